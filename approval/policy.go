package approval

import (
	"cmp"

	"github.com/planapply/planapply/internal/policyfile"
)

// A Policy is a policy file, for [Options.Policy]. Get one from Open in package
// policy. It cannot be implemented elsewhere.
type Policy interface{ policyfile.Source }

// A PolicyNote says, in an [Event], what the policy file made of a call.
type PolicyNote struct {
	// Digest identifies the version of the file.
	Digest string `json:"digest"`
	// Verdict is the file's own, and is empty if it gave none. Rule names the
	// rule that held, if one did.
	Verdict PolicyVerdict `json:"verdict,omitempty"`
	Rule    string        `json:"rule,omitempty"`

	// Observed means that the file only observed, and was not enforced. The fields
	// below are set only then.
	Observed bool `json:"observed,omitempty"`
	// Did is how the call was judged, and Would how it would have been by the file
	// and the code together.
	Did   PolicyVerdict `json:"did,omitempty"`
	Would PolicyVerdict `json:"would,omitempty"`
	// Repeat means that it would have needed a person as a repeat.
	Repeat bool `json:"repeat,omitempty"`
	// OverBudget describes the file's budget that would have refused it.
	OverBudget string `json:"over_budget,omitempty"`
	// Untrusted means that it would have needed a person only for the file's origins.
	Untrusted bool `json:"untrusted,omitempty"`
}

// A PolicyVerdict is a [Verdict] in one word.
type PolicyVerdict string

// The verdicts.
const (
	PolicyAllow PolicyVerdict = "allow"
	PolicyAsk   PolicyVerdict = "ask"
	PolicyDeny  PolicyVerdict = "deny"
	// PolicyError means that an expression failed, which runs nothing.
	PolicyError PolicyVerdict = "error"
)

// String words the note, as in `policy 3f2a9c1b: allow (rule "small")`.
func (n PolicyNote) String() string {
	const shortDigest = 8
	text := "policy " + n.Digest[:min(len(n.Digest), shortDigest)]
	switch {
	case n.Would != "":
		return text + ": would " + string(n.Would) + " (" + n.why() + ")"
	case n.Verdict != "":
		return text + ": " + string(n.Verdict) + " (" + n.why() + ")"
	}
	return text
}

// why says what decided, or would have.
func (n PolicyNote) why() string {
	switch {
	case n.OverBudget != "":
		return "over the budget of " + n.OverBudget
	case n.Repeat:
		return "it is a repeat"
	case n.Verdict == PolicyError:
		return "an expression fails"
	case n.Verdict == "" && n.Would == PolicyDeny && n.Did != PolicyDeny:
		return "the gate refuses its caller or its arguments"
	case n.Verdict == "":
		return "the file has no rules for it"
	case n.Would != "" && n.Would != n.Verdict:
		return "the code is stricter"
	case n.Rule != "":
		return `rule "` + n.Rule + `"`
	case n.Verdict == PolicyAllow:
		return "the tool is not gated"
	case n.Verdict == PolicyDeny:
		return "the tool is hidden"
	}
	return "no rule holds"
}

// clone returns a copy for user code. n may be nil.
func (n *PolicyNote) clone() *PolicyNote {
	if n == nil {
		return nil
	}
	return new(*n)
}

func (v Verdict) decision() policyfile.Decision {
	switch {
	case v.deny:
		return policyfile.Deny
	case v.allow:
		return policyfile.Allow
	}
	return policyfile.Ask
}

// verdictOfFile converts an entry's verdict, which must not be the zero one.
func verdictOfFile(v policyfile.Verdict) Verdict {
	converted := Verdict{
		allow:  v.Decision == policyfile.Allow,
		deny:   v.Decision == policyfile.Deny,
		reason: v.Reason,
		phrase: v.Phrase,
	}
	for _, q := range v.Reviewers {
		converted = converted.From(q.Role, q.Count)
	}
	return converted
}

// stricterOf returns a verdict that asks for all that either does.
func stricterOf(code, file Verdict) Verdict {
	switch {
	case code.deny || file.allow:
		return code
	case file.deny || code.allow:
		return file
	}
	both := code
	both.reason = joinDifferent(code.reason, "; ", file.reason)
	both.phrase = joinDifferent(code.phrase, " ", file.phrase)
	for _, q := range file.reviewers {
		both = both.From(q.Role, q.Count) // Of two quorums of one role, a need keeps the larger.
	}
	return both
}

func joinDifferent(a, separator, b string) string {
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b)
	}
	return a + separator + b
}
