// Package policy reads a policy file, which says who must approve what and can be
// changed while a server runs. [Open] it, and give it to the gate:
//
//	file, err := policy.Open("policy.yaml", nil)
//	...
//	gate, err := approval.New(ctx, &approval.Options{Policy: file})
//
// [Check] tries a file before it is used, and [Replay] shows what it would have
// made of past requests. [Init] writes a first one for a server.
//
// The file is YAML, and its expressions are CEL. This is the only package that
// links either. [Schema] has every key, and
// https://github.com/planapply/planapply/blob/main/docs/policy.md walks
// through a file. What follows are the finer points.
//
// # Names
//
// Names match in any letter case, and globs have * and ?. "hide" comes first,
// then "tools", then "pass". A glob in "pass" skips tools that are marked
// destructive or whose names are of high risk; only an exact name passes those.
// No entry matches request_approval, whose action the model names.
//
// # Expressions
//
// Values are typed from the tool's schema, and integers are exact. An expression
// fails on a missing field, a value of the wrong type, an overflow, or too much
// work, and the call is then refused as unavailable. An action's plan has no
// published schema, so a wrong field there shows only in a test, a replay or a
// call. The file's tests try the file alone, without the code.
//
// # The file and the code
//
// With a RequiresApproval hook, the stricter verdict holds. With none the entry's
// rules decide, but "allow" never overrides a Confirm list or
// [approval.Options.Reviewers]. An entry without rules gives no verdict. No
// standing rule answers an "ask".
//
// An entry's summary, amounts, resource and key fill what Describe leaves empty.
// The longer "once" holds. Budgets of the same unit, window, "per" and tools are
// one counter, with the lower limit.
//
// # Observing
//
// Under "mode: observe" every call goes as it would with no file, and the audit
// trail records what the file would have done. The file's "secrets" are masked
// all the same. Observing cannot see repeats by key, or those of a tool that is
// not gated yet.
//
// # Changes
//
// A waiting request goes stale if a new version gives it another summary,
// amounts, resource or key. If its tool is no longer gated, identical calls still
// go through the request until it ends. Looking for such a request costs each
// ungated call one read of the store, so while the store is down an enforced file
// lets only read-only tools through.
//
// Clients are not told when "hide" changes. A hidden tool is refused all the
// same.
package policy
