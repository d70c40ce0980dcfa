// Package policy reads a policy file, which says who must approve what and can
// be changed while a server runs.
//
//	file, err := policy.Open("policy.yaml", nil)
//	...
//	gate, err := approval.New(ctx, &approval.Options{Policy: file})
//
// [Check] tries a file before it is used, and [Replay] shows what it would
// have made of past requests. [Init] writes a first one for a server.
//
// The file is YAML, and its expressions are CEL. This is the only package that
// links either. The format is described at
// https://github.com/planapply/planapply/blob/main/docs/policy.md.
package policy
