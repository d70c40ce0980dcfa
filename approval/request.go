package approval

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/planapply/planapply/risk"
)

// A Request is one planned call, as people see it. Secrets are masked, and it
// holds no ticket. Its text may come from a model: escape it for display.
type Request struct {
	// ID is a handle, not a secret: it runs nothing.
	ID        string    `json:"request_id"`
	Server    string    `json:"server"`
	State     State     `json:"state"`
	Principal Principal `json:"principal"`
	Tool      string    `json:"tool"`
	Advisory  bool      `json:"advisory,omitempty"`
	Task      string    `json:"task,omitempty"`
	Client    string    `json:"client,omitempty"`

	Summary  string          `json:"summary"`
	Resource string          `json:"resource,omitempty"`
	Amounts  Amounts         `json:"amounts,omitempty"`
	Risk     risk.Assessment `json:"risk"`
	// Digest covers the arguments, the effect and the origins. See [Review.Digest].
	Digest string `json:"digest"`
	// Arguments and Plan are left out of listings. Plan is the effect, or the
	// [Impact.Details] that stand for it.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Plan      json.RawMessage `json:"plan,omitempty"`
	// PlanIsDetails says which of those it is. Listings leave out this and the
	// four fields after it too.
	PlanIsDetails bool `json:"plan_is_details,omitempty"`
	// Brief is the [Impact.Brief], which the model saw in place of Plan.
	Brief json.RawMessage `json:"brief,omitempty"`
	// Preview is the text of [Action.Preview].
	Preview string `json:"preview,omitempty"`
	// Guessed are the first 20 of the GuessedCount places where something was masked
	// only on a guess; see [Gate.Reveal]. Each is a path in Plan, a path after
	// "arguments." or "brief.", or "(summary)", "(resource)" or "(preview)".
	Guessed      []string `json:"guessed,omitempty"`
	GuessedCount int      `json:"guessed_count,omitempty"`
	// Budgets are those that a waiting request would be charged to. Only
	// [View.Get] and a [Prompt] fill them in.
	Budgets []Usage `json:"budgets,omitempty"`

	// ItemCount is set for a batch, whose Amounts are its items' totals and whose
	// Risk is their highest. Listings leave out its Items.
	ItemCount int       `json:"item_count,omitempty"`
	Items     []Request `json:"items,omitempty"`
	// BatchID is set for an item of a batch. Only an unknown or running one is listed.
	BatchID string `json:"batch_id,omitempty"`

	// SameAs is set if this may be a repeat. See [Review.Repeats].
	SameAs *SameAs `json:"same_as,omitempty"`

	// Reason says why a person is needed.
	Reason string `json:"reason,omitempty"`
	// Origins are its untrusted values, up to 100. Show at least the first five,
	// which an approval clears for later calls of the action.
	Origins []Origin `json:"origins,omitempty"`
	// Reviewers are the quorums required, and Missing what is left of them.
	Reviewers []Quorum `json:"reviewers,omitempty"`
	Missing   []Quorum `json:"missing,omitempty"`
	// Phrase is what an approver must type.
	Phrase string `json:"phrase,omitempty"`
	Votes  []Vote `json:"votes,omitempty"`
	// Via says how it came to run, or to be rejected.
	Via Via `json:"via,omitempty"`

	// Message says why it ended other than well, or why it cannot start though
	// it is approved.
	Message string `json:"message,omitempty"`
	// Result is shown only to the caller, and only if it was kept.
	Result json.RawMessage `json:"result,omitempty"`
	// Erased means that [Gate.Erase] has taken what it said. Summary then says so.
	Erased bool `json:"erased,omitempty"`
	// IdempotencyKey finds the effect at a service that was given it.
	IdempotencyKey string `json:"idempotency_key"`

	CreatedAt time.Time `json:"created_at"`
	// ExpiresAt is set while it waits.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// LeaseUntil is how long a running or unknown request's attempt is taken to be alive.
	LeaseUntil time.Time `json:"lease_until,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// Repeats returns what [Review.Repeats] must say for a reviewer who was shown r
// and its Items.
func (r Request) Repeats() string {
	if r.ItemCount == 0 && r.SameAs != nil {
		return r.SameAs.RequestID
	}
	var ids []string
	for _, item := range r.Items {
		if item.State.Waiting() && item.SameAs != nil && !item.SameAs.State.Waiting() {
			ids = append(ids, item.SameAs.RequestID)
		}
	}
	return strings.Join(ids, ",")
}

// SameAs names another request of the same caller, action and effect, which
// waits, runs, or may have run in the last 24 hours. Under [Action.Once] it can
// also be one with the same [Impact.Key], and be as old as Once.
type SameAs struct {
	RequestID string `json:"request_id"`
	State     State  `json:"state"`
}

func (s *SameAs) clone() *SameAs {
	if s == nil {
		return nil
	}
	return new(*s)
}

// A Vote is one person's decision on a request.
type Vote struct {
	By Principal `json:"by"`
	// Decision is [DecisionApprove] or [DecisionReject].
	Decision Decision  `json:"decision"`
	Via      Via       `json:"via"`
	Reason   string    `json:"reason,omitempty"`
	Time     time.Time `json:"time"`
}

// A Decision is what a person chose.
type Decision string

// The choices of a person who is asked.
const (
	DecisionReject  Decision = "reject"
	DecisionApprove Decision = "approve"
	// DecisionApproveAlways approves, and makes a standing rule for like calls.
	// A form suggests it once people have approved a caller's action five times
	// since the last rejection.
	DecisionApproveAlways Decision = "approve_always"
)

// Via says how a decision was reached.
type Via string

// The ways to a decision.
const (
	ViaHook         Via = "hook"          // [Action.RequiresApproval] or [Options.Policy] decided.
	ViaRule         Via = "rule"          // A standing rule covered the call.
	ViaForm         Via = "form"          // The caller's client answered a form.
	ViaClientPrompt Via = "client_prompt" // The client's own prompt was trusted.
	ViaReviewer     Via = "reviewer"      // Someone decided from the queue.
	ViaSkipped      Via = "skipped"       // It ran under [RunUnconfirmed].
	ViaReconcile    Via = "reconcile"     // [Action.Reconcile] found out how it ended.
)
