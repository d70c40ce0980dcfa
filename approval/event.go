package approval

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// An Event is one line of the audit trail. Secrets are masked, and it holds no
// ticket. Its text may come from a model: escape it for display.
type Event struct {
	// ID is unique, and sorts events by time. It is empty for a refusal past
	// [Limits.RefusalEvents], which is not stored.
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Server string    `json:"server"`
	Kind   EventKind `json:"kind"`

	RequestID string `json:"request_id,omitempty"`
	// BatchID is set if the request is an item of a batch.
	BatchID string `json:"batch_id,omitempty"`
	// State is the request's, after the event.
	State     State  `json:"state,omitempty"`
	Tenant    string `json:"tenant,omitempty"`
	Principal string `json:"principal,omitempty"`
	// Tool is the action's name, or a rule's pattern.
	Tool     string `json:"tool,omitempty"`
	Advisory bool   `json:"advisory,omitempty"`
	// Arguments past 4 KiB are cut down to a string that says so.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Summary   string          `json:"summary,omitempty"`
	Amounts   Amounts         `json:"amounts,omitempty"`
	Risk      risk.Level      `json:"risk,omitempty"`
	// Origins are the first five of [Request.Origins].
	Origins []Origin `json:"origins,omitempty"`
	Client  string   `json:"client,omitempty"`
	Task    string   `json:"task,omitempty"`
	SameAs  *SameAs  `json:"same_as,omitempty"`

	// Decision is set on a person's vote, with the time that it Took.
	Decision Decision      `json:"decision,omitempty"`
	Took     time.Duration `json:"took_ns,omitempty"`
	// Together is set on a vote that was part of one decision on several requests.
	Together *Together `json:"together,omitempty"`
	// Via and By say how it was decided and by whom. Every event from running
	// on repeats them. For a standing Rule, By is its author.
	Via  Via      `json:"via,omitempty"`
	By   []string `json:"by,omitempty"`
	Rule string   `json:"rule,omitempty"`
	// Policy is what [Options.Policy] made of the call, when it was last judged.
	Policy *PolicyNote `json:"policy,omitempty"`

	// Outcome is the code that the caller got, or will get.
	Outcome Code   `json:"outcome,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Count is how many events a suppressed event stands for, or an erased one took the text of.
	Count int64 `json:"count,omitempty"`
	// Erased means that [Gate.Erase] has taken its text. Summary then says so.
	Erased bool `json:"erased,omitempty"`

	audience audience
	receipt  auditlog.Receipt // The events whose text goes in the write of this one.
}

// An EventKind says what happened. Later releases may add kinds.
type EventKind string

// The kinds of event.
const (
	EventPlanned    EventKind = "planned"    // A request was made.
	EventPrompted   EventKind = "prompted"   // A form was sent to the caller's client.
	EventUnanswered EventKind = "unanswered" // A form came back with no decision that counts.
	EventQueued     EventKind = "queued"     // The request waits for a reviewer.
	EventVoted      EventKind = "voted"      // An approval that does not complete a quorum.
	EventRaised     EventKind = "raised"     // The request needs more approval than it did.
	EventReleased   EventKind = "released"   // The claim was handed back, with nothing run.
	EventPaused     EventKind = "paused"     // Apply asked its caller a question.
	EventResolved   EventKind = "resolved"   // Someone found out how an unknown request ended.
	EventWithdrawn  EventKind = "withdrawn"  // Its caller ended it, and its state is rejected.
	EventBlocked    EventKind = "blocked"    // It is approved and cannot start; see Outcome.
	EventReminder   EventKind = "reminder"   // It has been queued for [Options.RemindAfter].

	// The request entered the state of the same name.
	EventApproved EventKind = "approved"
	EventRejected EventKind = "rejected"
	EventExpired  EventKind = "expired"
	EventRunning  EventKind = "running"
	EventApplied  EventKind = "applied"
	EventFailed   EventKind = "failed"
	EventStale    EventKind = "stale"
	EventUnknown  EventKind = "unknown"

	EventRefused     EventKind = "refused"      // A call or a decision changed nothing; see Outcome.
	EventReplayed    EventKind = "replayed"     // A caller got an earlier result.
	EventSuppressed  EventKind = "suppressed"   // A count of refusals and replays that were not stored.
	EventRuleAdded   EventKind = "rule_added"   // A standing rule was made.
	EventRuleRevoked EventKind = "rule_revoked" // A standing rule was revoked.
	EventPruned      EventKind = "pruned"       // An operator removed old events.
	EventErased      EventKind = "erased"       // An operator erased a request, or the text of Count events.

	// EventRevealed says that a reviewer was shown what a guess had masked. Its reason says where.
	EventRevealed EventKind = "revealed"
	// EventObserved says what a policy file that only observes would have done
	// with a call that is not gated.
	EventObserved EventKind = "observed"
	// EventPinsChanged says that a proxy pinned or hid tools, or that a person accepted them.
	EventPinsChanged EventKind = "pins_changed"
	// EventSettingsChanged says that a gate started without a budget that its
	// server had, with another limit, or with a shorter retention.
	EventSettingsChanged EventKind = "settings_changed"
)

// clone returns a copy that shares nothing with e, for user code.
func (e *Event) clone() Event {
	own := *e
	own.Arguments = slices.Clone(e.Arguments)
	own.Amounts = maps.Clone(e.Amounts)
	own.By = slices.Clone(e.By)
	own.Policy = e.Policy.clone()
	own.SameAs = e.SameAs.clone()
	if e.Together != nil {
		own.Together = new(*e.Together)
	}
	return own
}

const maxExcerpt = 4 << 10

// excerpt bounds masked arguments for an event, keeping some of every field.
func excerpt(shown []byte) json.RawMessage {
	if len(shown) <= maxExcerpt {
		return shown
	}
	const fieldCount, fieldWidth = 20, 160
	fields := safetext.Fields(shown, fieldCount, fieldWidth)
	cut, _ := json.Marshal("cut short: " + strings.Join(fields, "; ")) // A string always encodes.
	return cut
}
