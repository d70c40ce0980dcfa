package policyfile

import (
	"maps"
	"time"
)

// A Past is a stored request, with what any policy file had added taken out.
type Past struct {
	// Call has no schemas, and only the amounts that the code gave.
	Call
	// HasSecrets means that people were not shown all of its arguments and effect.
	HasSecrets bool

	RequestID string
	Summary   string
	Advisory  bool
	Selection Selection
	Created   time.Time

	// Intent is shared by requests that are the same. Key is shared by those to
	// which the code gave one key. Either may be empty.
	Intent string
	Key    string

	// Was is how it was judged, and Code what the code spelled out, if anything.
	Was  Decision
	Code Decision
	// Reviewers are the quorums that it needed.
	Reviewers []Quorum
	// ByHook means that Code came from a hook.
	ByHook bool
	// Once is the code's own.
	Once time.Duration
	// InPerson means that the code wanted a person, whatever any policy said.
	InPerson bool
	// AskedForOrigins means that what its caller had read called for a person. A
	// replay cannot trace values again, so that stands.
	AskedForOrigins bool
	// ByStandingRule means that a standing rule took a person's place.
	ByStandingRule bool
	// MayHaveRun means that it used its budgets, and that a like one would be a repeat.
	MayHaveRun bool
}

// Stricter returns the stricter of two decisions. An empty one is no decision.
func Stricter(a, b Decision) Decision {
	for _, d := range []Decision{Deny, Ask, Allow} {
		if a == d || b == d {
			return d
		}
	}
	return ""
}

// Filled returns amounts with the units added that only given has.
func Filled(amounts, given map[string]int64) map[string]int64 {
	if len(given) == 0 {
		return amounts
	}
	all := maps.Clone(given)
	maps.Copy(all, amounts)
	return all
}
