package policyfile

import (
	"encoding/json"

	"github.com/planapply/planapply/risk"
)

// Expressions are the computed parts of an [Entry]. After an error the call
// must not run. The error names a place in the file and can quote an argument,
// so it is for the operator's log and not for the caller.
type Expressions interface {
	// Describe returns the entry's summary, amounts, resource and key. It reads
	// only the call's tool, arguments, plan and caller.
	Describe(Call) (Impact, error)
	// Judge returns the verdict of the first rule that holds, or Ask if none
	// does. For an entry without rules it returns the zero verdict.
	Judge(Call) (Verdict, error)
	// PreviewArguments returns the JSON object to send to [Preview.Tool]. It
	// reads only the call's tool, arguments and caller.
	PreviewArguments(Call) (json.RawMessage, error)
}

// A Call is what expressions are evaluated over.
type Call struct {
	Tool string
	// Args and Plan are JSON, with no secret masked. Plan is the effect.
	Args []byte
	Plan []byte
	// ArgsSchema and PlanSchema are JSON Schemas that give them their types.
	// Without one, each value has the type that it is written in.
	ArgsSchema []byte
	PlanSchema []byte

	Amounts map[string]int64
	Risk    risk.Assessment
	Caller  Caller
	// Untrusted means that the call carries a value from untrusted content.
	Untrusted bool
}

// A Caller has the fields of a principal of package approval, and converts from one.
type Caller struct {
	ID     string
	Tenant string
	Scopes []string
	Roles  []string
}

// An Impact is what an entry says that a call means. What it does not say is empty.
type Impact struct {
	Summary  string
	Resource string
	Key      string
	Amounts  map[string]int64
}

// A Decision is what a rule does with a call.
type Decision string

// The decisions, from the most lenient to the strictest.
const (
	Allow Decision = "allow"
	Ask   Decision = "ask"
	Deny  Decision = "deny"
)

// A Verdict is an entry's answer for one call. The zero value is no answer.
type Verdict struct {
	Decision Decision
	// Rule names the rule that held. It is empty if none did.
	Rule   string
	Reason string
	// Reviewers and Phrase are set only with Ask. Reviewers must not be changed.
	Reviewers []Quorum
	Phrase    string
}

// A Quorum has the fields of a quorum of package approval, and converts to one.
type Quorum struct {
	Role  string
	Count int
}
