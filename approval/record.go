package approval

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
)

// A record is the stored form of a request. Once stored it is never changed in
// place, slices included: a [change] edits a copy.
type record struct {
	facts
	progress

	version     int64 // The entry's N; 0 until it is first written.
	slotVersion int64 // For an unwritten ticketless request, the N of its call's slot.
	body        *body // Nil unless it was loaded.
	// firstWriteConditions must hold in the write that stores a draft.
	firstWriteConditions []store.Op
}

// facts are fixed when a request is planned.
type facts struct {
	ID       string    `json:"id"`
	Caller   Principal `json:"caller"`
	Tool     string    `json:"tool"`
	Advisory bool      `json:"advisory,omitempty"`
	// Ticketless marks a request made by [Op.Run].
	Ticketless bool `json:"ticketless,omitempty"`
	// Call is a fingerprint of the caller, the action and the arguments.
	Call string `json:"call"`
	// Intent is a fingerprint of the caller, the action and the effect. Requests
	// that share one are the same. Old format 1 records have none.
	Intent string `json:"intent,omitempty"`
	// Key is a fingerprint of the tenant, the action and [Impact.Key].
	Key string `json:"once_key,omitempty"`
	// Items are the ids of a batch's items, and Batch is that of an item's batch.
	Items []string `json:"items,omitempty"`
	Batch string   `json:"batch,omitempty"`
	// Digest is the hash of the body.
	Digest string `json:"digest"`
	// Previewed means that the body has a preview.
	Previewed bool `json:"previewed,omitempty"`
	// Shape is a fingerprint of the effect's type.
	Shape   string `json:"shape"`
	Version string `json:"version,omitempty"`
	// Scopes are those that the action needed, for readers who do not have the action.
	Scopes         []string        `json:"scopes,omitempty"`
	IdempotencyKey string          `json:"key"`
	Summary        string          `json:"summary"`
	Resource       string          `json:"resource,omitempty"`
	Amounts        Amounts         `json:"amounts,omitempty"`
	Risk           risk.Assessment `json:"risk"`
	// Filled says which of the above a policy file gave.
	Filled filledParts `json:"filled,omitzero"`
	// Args are masked and bounded, for events.
	Args        json.RawMessage `json:"args"`
	Created     kv.Instant      `json:"created"`
	ApprovalTTL time.Duration   `json:"ttl"`
	// LongRepeatWindow is the action's RepeatWindow, if that is longer than sameWindow.
	LongRepeatWindow time.Duration `json:"repeat_window,omitempty"`
}

// progress is what happens to a request.
type progress struct {
	State    State     `json:"state"`
	Features []feature `json:"features,omitempty"`
	Task     string    `json:"task,omitempty"`
	Client   string    `json:"client,omitempty"`

	// Repeats.

	// Traced means that its origins are looked up, even by a worker that tracks none.
	Traced bool `json:"traced,omitempty"`
	// Once is the action's, as it was when the request's twins were last looked for.
	Once time.Duration `json:"once,omitempty"`
	// SameAs is its most telling twin, when that was last looked for.
	SameAs *SameAs `json:"same_as,omitempty"`
	// OtherCalls are ticketless calls, with other arguments, whose slots lead here.
	OtherCalls []string `json:"other_calls,omitempty"`

	// The wait for approval.

	Expires kv.Instant `json:"expires"`
	// Presented means that Expires has moved from the ticket's deadline to the request's.
	Presented bool `json:"presented,omitempty"`
	Need      need `json:"need,omitzero"`
	// Grounds are those of its latest verdict.
	Grounds grounds `json:"grounds,omitzero"`
	// Asked is when a person was first asked.
	Asked kv.Instant `json:"asked,omitempty"`
	// Queued means that reviewers were told.
	Queued bool `json:"queued,omitempty"`
	// Followed stays set once subscribers have heard of it. See [record.followed].
	Followed bool `json:"followed,omitempty"`
	// RemindAt is when reviewers are reminded of it, or 0.
	RemindAt kv.Instant `json:"remind_at,omitempty"`
	Forms    []form     `json:"forms,omitempty"`
	// EarlierForms are the tokens of the open forms of requests that this one
	// replaced. A no to one of them rejects this one, and a yes means nothing.
	EarlierForms []string `json:"earlier_forms,omitempty"`
	Ballots      []ballot `json:"ballots,omitempty"`
	// CallerTurnedAway means that its caller last heard that it could not start.
	CallerTurnedAway bool `json:"turned_away,omitempty"`
	// BlockedBy are the causes that have kept it from starting, the latest last.
	BlockedBy []Code `json:"blocked_by,omitempty"`

	// The run.

	Grant grant `json:"grant,omitzero"`
	// RetryKey is a fingerprint of [CallOptions.RetryKey].
	RetryKey string          `json:"retry_key,omitempty"`
	Charges  []budget.Charge `json:"charges,omitempty"`
	Attempt  claim           `json:"attempt,omitzero"`
	// HandedBack means that an attempt has given up at its last check.
	HandedBack bool `json:"released,omitempty"`

	// The outcome.

	Finished   kv.Instant      `json:"finished,omitempty"`
	Message    string          `json:"message,omitempty"`
	NotApplied bool            `json:"not_applied,omitempty"`
	Result     json.RawMessage `json:"result,omitempty"`
	// Withdrawn means that its caller ended it.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// RanInPart means that a batch was ended after some of its items had started.
	RanInPart bool `json:"ran_in_part,omitempty"`
	// GivenUp means that it was unknown, and its caller's user chose to go on.
	GivenUp bool `json:"given_up,omitempty"`
	// OutcomeUndelivered means that the caller has yet to hear how it ended. A
	// ticketless caller's next identical call then gets that, not a new request.
	OutcomeUndelivered bool `json:"owed,omitempty"`
	// Erased is when it lost its body and its text. [record.erasedCopy] names what stays.
	Erased kv.Instant `json:"erased,omitempty"`

	// LastEventTime is the stamp of the newest event. Later events must sort after it.
	LastEventTime kv.Instant `json:"stamp"`
}

// A grant says what let a request run, or rejected it.
type grant struct {
	Via  Via      `json:"via"`
	By   []string `json:"by,omitempty"`
	Rule string   `json:"rule,omitempty"`
}

// A claim is the right of one attempt to run a request and write its outcome.
type claim struct {
	ID string `json:"id"`
	// From is the state that handing the claim back leads to.
	From State `json:"from"`
	// Started is when the first attempt did.
	Started kv.Instant `json:"started"`
	// Lease is how long the attempt is taken to be alive. It is 0 once Apply has returned.
	Lease kv.Instant `json:"lease,omitempty"`
	// OverBy is when the latest attempt's effect can no longer be on its way.
	OverBy kv.Instant `json:"over_by,omitempty"`
	// Reconcilable means that the action had a Reconcile, for readers who do not have the action.
	Reconcilable bool `json:"reconcilable,omitempty"`
	// Continue is the single-use token of a paused attempt.
	Continue string `json:"continue,omitempty"`
	// Idempotent means that every attempt was made by an idempotent action,
	// and so sent the key that makes a retry safe.
	Idempotent bool `json:"idempotent,omitempty"`
	// Retried means that an earlier attempt may have worked, whatever this one does.
	Retried bool `json:"retried,omitempty"`
}

// A form is a prompt that was shown to the caller's own user.
type form struct {
	Token string     `json:"token"`
	Shown kv.Instant `json:"shown"`
	// Origins is how many untrusted values it told of.
	Origins int `json:"origins,omitempty"`
	// OffersRule means that "approve always" was among its choices.
	OffersRule bool `json:"always,omitempty"`
	// Repeats is the id of the twin that it showed.
	Repeats string `json:"repeats,omitempty"`
	// Resolves means that it asked whether to give up on an unknown request.
	Resolves bool `json:"resolves,omitempty"`
	Spent    bool `json:"spent,omitempty"`
	// Approved means that it got a yes.
	Approved bool `json:"approved,omitempty"`
}

// A feature is something in a record that its safety rests on, and that a
// release which does not know it would overlook. Such a release refuses the record.
type feature string

const (
	featureInPerson feature = "in_person" // See need.InPerson.
	featurePreview  feature = "preview"   // See [Action.Preview].
	featureOnce     feature = "once"      // See [Action.Once].
	featureOrigins  feature = "origins"   // See [Origin].
	featureBatch    feature = "batch"     // A batch, or an item of one.
)

var knownFeatures = []feature{featureInPerson, featurePreview, featureOnce, featureOrigins, featureBatch}

// featuresUsed returns what a reader of r must know.
func (r *record) featuresUsed() []feature {
	var used []feature
	if r.Need.InPerson {
		used = append(used, featureInPerson)
	}
	if r.Previewed {
		used = append(used, featurePreview)
	}
	if r.Once > 0 {
		used = append(used, featureOnce)
	}
	if r.isBatch() || r.isItem() {
		used = append(used, featureBatch)
	}
	if r.Traced {
		used = append(used, featureOrigins)
	}
	return used
}

// check refuses a decoded record that this release cannot safely act on.
func (r *record) check(id string) error {
	if r.ID != id || !r.State.known() {
		return fmt.Errorf("it is not the record of request %s", id)
	}
	for _, f := range r.Features {
		if !slices.Contains(knownFeatures, f) {
			return fmt.Errorf("it uses %q, a feature of a newer release", f)
		}
	}
	return nil
}

func (r *record) stored() bool { return r.version != 0 }

func (r *record) paused() bool { return r.State == StateRunning && r.Attempt.Continue != "" }

// mayHaveRun reports whether r has ended, or is unknown, with some or all of
// its effect possibly done.
func (r *record) mayHaveRun() bool {
	return r.State == StateApplied || r.State == StateUnknown || r.State == StateFailed && !r.NotApplied
}

// rejectedByPerson reports whether someone said no to r. A withdrawal is no
// such thing, unless the user then says no in a form that was still open.
func (r *record) rejectedByPerson() bool {
	if r.Withdrawn {
		return slices.ContainsFunc(r.Ballots, func(b ballot) bool { return b.Decision == DecisionReject })
	}
	return r.State == StateRejected && r.Grant.Via != ViaHook
}

// followed reports whether someone outside the chat knows of r, and so should
// hear how it goes on.
func (r *record) followed() bool {
	if r.isItem() {
		return r.Followed // Its ballots are its batch's, and so are its followers.
	}
	return r.Queued || r.Followed || slices.ContainsFunc(r.Ballots, func(b ballot) bool { return b.Via == ViaReviewer })
}

// calls returns the ticketless calls whose slots may lead to r.
func (r *record) calls() []string {
	if !r.Ticketless || r.Call == "" {
		return r.OtherCalls
	}
	return append([]string{r.Call}, r.OtherCalls...)
}

// keyOf returns the Key that r has if its [Impact.Key] is key.
func (r *record) keyOf(key string) string {
	if key == "" {
		return ""
	}
	return kv.Fingerprint("key", r.Caller.Tenant, r.Tool, actionKind(r.Advisory), key)
}

// intentOf returns the intent that r has if identity stands for its effect.
func (r *record) intentOf(identity []byte) string {
	sum := sha256.Sum256(identity) // It can be megabytes, which Fingerprint would copy.
	return kv.Fingerprint("intent", r.Caller.Tenant, r.Caller.ID, r.Tool, actionKind(r.Advisory), string(sum[:]))
}

// actionKind keeps an advisory action apart from a real one of the same name.
func actionKind(advisory bool) string {
	if advisory {
		return "advisory"
	}
	return "gated"
}
