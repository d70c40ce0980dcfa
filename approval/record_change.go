package approval

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/safetext"
)

// A change is an edit of one request, which [records.commit] writes. Every
// write of a request is one, so its record, indexes, counts, resource and
// events cannot disagree.
type change struct {
	keys        kv.Keys
	now         kv.Instant
	remindAfter time.Duration // Options.RemindAfter
	old         *record
	rec         *record // The copy being edited.

	events []*Event
	// ops are written too, and their conditions must hold.
	ops []store.Op
	// leftOut holds the votes that leave items out of a batch, by item.
	leftOut map[string]Vote
	// refund gives the request's charges back.
	refund bool
	// forceWrite makes [records.update] write although there is no event.
	forceWrite bool
}

// edit starts a change of r. If r is new, the change stores it.
func (s *records) edit(r *record) *change {
	ch := &change{keys: s.space.Keys, now: s.space.Now(), remindAfter: s.remindAfter, old: r, rec: new(*r)}
	if !r.stored() {
		ch.log(EventPlanned)
	}
	return ch
}

// log adds an event that describes the request as it now stands.
func (ch *change) log(kind EventKind) *Event {
	e := ch.rec.event(kind)
	ch.events = append(ch.events, e)
	return e
}

// logForFollowers is log for an event that subscribers can ask to hear of, if
// they know of the request.
func (ch *change) logForFollowers(kind EventKind) *Event {
	e := ch.log(kind)
	if ch.rec.followed() {
		e.audience = thoseWhoAsk
	}
	return e
}

// finish moves the request to an outcome, whose event has the state's name.
func (ch *change) finish(to State, message string) *Event {
	r := ch.rec
	r.State = to
	r.Message = message
	if to.Final() {
		r.Finished = ch.now
	}
	e := ch.logForFollowers(EventKind(to))
	e.Reason = message
	if to == StateUnknown {
		r.Followed = true
		e.audience = everySubscriber
	}
	if failure := r.failure(); failure != nil {
		e.Outcome = failure.Code
	}
	return e
}

// present moves a request's deadline from its ticket's to its own, once.
func (ch *change) present() {
	r := ch.rec
	if !r.Presented && ch.now < r.Expires {
		r.Presented = true
		r.Expires = ch.now.Add(r.ApprovalTTL)
	}
}

// makePending makes the request one that waits for a person.
func (ch *change) makePending() {
	ch.present()
	ch.rec.State = StatePending
	ch.rec.Asked = cmp.Or(ch.rec.Asked, ch.now)
}

// takeBackApproval returns an approved request to pending, if its ballots no
// longer meet its need.
func (ch *change) takeBackApproval() {
	r := ch.rec
	if r.State != StateApproved || r.approved() {
		return
	}
	r.State = StatePending
	r.Message = ""
	r.Followed = ch.old.followed()
	r.Queued = false // Reviewers must be told again.
}

// enqueue tells reviewers of the request, once.
func (ch *change) enqueue() {
	if ch.rec.Queued {
		return
	}
	ch.makePending()
	ch.rec.Queued = true
	if ch.remindAfter > 0 {
		ch.rec.RemindAt = ch.now.Add(ch.remindAfter)
	}
	e := ch.log(EventQueued)
	e.Reason = ch.rec.Need.why()
	e.audience = everySubscriber
}

// castVote records a vote on a question that was put at asked, and what it settles.
func (ch *change) castVote(b ballot, asked kv.Instant) {
	r := ch.rec
	b.Time = ch.now.Time()
	// A person has one ballot, so a new one replaces one that no longer counts.
	r.Ballots = slices.DeleteFunc(slices.Clone(r.Ballots), func(old ballot) bool { return old.By.is(b.By) })
	r.Ballots = append(r.Ballots, b)

	var e *Event
	switch {
	case r.Withdrawn:
		// The user's late no. The request has ended, and subscribers have heard so.
		e = ch.log(EventRejected)
		ch.ops = append(ch.ops, store.Delete(r.streakKey(ch.keys)))
	case b.Decision == DecisionReject:
		r.Grant = grant{Via: b.Via, By: []string{b.By.ID}}
		what := safetext.Line(b.By.ID, maxLabel) + " rejected it"
		if b.Via == ViaForm {
			what += " through their client"
		}
		e = ch.finish(StateRejected, withReason(what, b.Reason))
		e.audience = everySubscriber
		ch.ops = append(ch.ops, store.Delete(r.streakKey(ch.keys)))
	case r.approved() && r.State != StateApproved:
		r.State = StateApproved
		e = ch.log(EventApproved)
		e.audience = everySubscriber
		ch.ops = append(ch.ops, store.Add(r.streakKey(ch.keys), 1, nil))
	default:
		e = ch.logForFollowers(EventVoted)
	}
	e.Decision = b.Decision
	e.Together = b.Together
	e.Via = b.Via
	e.By = []string{b.By.ID}
	e.Reason = b.Reason
	e.Took = max(0, ch.now.Sub(asked))
}

// withReason makes a message, which is one line though a reason may have several.
func withReason(what, reason string) string {
	if reason == "" {
		return what
	}
	return what + ` (reason: "` + strings.ReplaceAll(reason, "\n", " ") + `")`
}

// handBack returns a request that has caused no effect to the state that it
// was claimed from, and refunds its charges.
func (ch *change) handBack(why *Error) {
	r := ch.rec
	r.State = r.Attempt.From
	r.Message = ""
	r.Attempt = claim{}
	r.Grant = grant{}
	r.RetryKey = ""
	ch.takeBackApproval() // A continuation may have dropped a ballot.
	ch.refund = true
	ch.logRelease(why)
}

func (ch *change) logRelease(why *Error) {
	e := ch.log(EventReleased)
	e.Outcome = why.Code
	e.Reason = why.Message
}

// resolve ends an unknown request, as someone has found it to have ended. If
// the record says NotApplied, its charges are refunded.
func (ch *change) resolve(to State, finding string, by grant) {
	e := ch.log(EventResolved)
	e.State = to
	e.Via = by.Via
	e.By = by.By
	e.Rule = ""
	e.Reason = finding
	e.audience = everySubscriber
	ch.refund = ch.rec.NotApplied
	ch.finish(to, finding)
}
