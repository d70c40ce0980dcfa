package approval

import (
	"fmt"

	"github.com/planapply/planapply/approval/internal/kv"
)

// This file is the one place that says what a caller should do about a request,
// so that an apply and a look at its status cannot disagree.

// failure returns the error that r's outcome amounts to, or nil if it has none.
func (r *record) failure() *Error {
	var code Code
	switch {
	case r.State == StateFailed:
		code = ErrFailed
	case r.State == StateStale:
		code = ErrStale
	case r.State == StateExpired:
		code = ErrExpired
	case r.State == StateUnknown:
		code = ErrUnknown
	case r.State == StateRejected && r.Grant.Via == ViaHook:
		code = ErrDenied
	case r.State == StateRejected:
		code = ErrRejected
	default:
		return nil
	}
	e := newCallError(code, "%s", r.Message)
	switch {
	case r.State == StateFailed && r.NotApplied:
		return e.withRan(RanNo).withNext("Fix the cause and start again, or tell the user.")
	case r.RanInPart, r.State == StateFailed && r.isBatch():
		return e.withRan(RanMaybe).withNext("Repeat the call that applies the batch, which runs nothing twice, to see which items ran.")
	case r.GivenUp:
		return e.withNext("The user has agreed to go on. Start afresh to run it again.")
	case r.Withdrawn && !r.rejectedByPerson():
		return e.withNext("It will not run. Start afresh only if the user wants it after all.")
	case r.Ticketless && (code == ErrStale || code == ErrExpired):
		return e.withNext("Call again to start afresh, if the user still wants it.")
	}
	return e
}

// advice says what r's caller should do next, in any state.
func (g *Gate) advice(r *record, opts *CallOptions) string {
	switch {
	case r.isItem() && r.State.Waiting():
		return "This item has not run. It is decided and run with its batch, " + r.Batch + "."
	case r.isItem() && r.State == StateUnknown:
		return "This item may have run. Do not plan it again. Repeat the call that applies its batch, " + r.Batch + ", and follow what that says of it."
	case r.isBatch() && r.State.Waiting() && r.State != StatePending:
		return "Pass its ticket to the tool that applies a batch of " + r.Tool + ". That runs the items which have not run, and reports on each."
	}
	switch r.State {
	case StatePlanned:
		return "Nothing has run. " + r.howToRun()
	case StatePending:
		return r.adviceForPending(opts)
	case StateApproved:
		if r.Message != "" {
			return r.adviceForBlocked()
		}
		return "Nothing has run yet. " + r.howToRun() + " Do not plan it again, or do it another way."
	case StateRunning:
		return advice[ErrRunning].next
	case StateApplied:
		return advice[ErrAlreadyApplied].next
	case StateUnknown:
		return r.adviceForUnknown(r.Attempt.Reconcilable, r.Attempt.Idempotent && r.keyRemembered(g.space.Now()), g.userCanGoOn(r, opts))
	}
	return r.failure().Next
}

func (r *record) howToRun() string {
	if r.Ticketless {
		return fmt.Sprintf("Repeat your %s call exactly, and the server will run it.", r.Tool)
	}
	return fmt.Sprintf("Pass its ticket to the apply tool of %s, and the server will run it.", r.Tool)
}

func (r *record) adviceForPending(opts *CallOptions) string {
	if r.awaitsOnlyAForm(opts) {
		return "Tell the user that it needs their approval in a form. Repeat this same call to show the form again, but only if they ask."
	}
	return "Tell the user that a reviewer can approve it from the queue, and repeat this same call once that is done."
}

// awaitsOnlyAForm reports whether there is no queue from which to approve r.
func (r *record) awaitsOnlyAForm(opts *CallOptions) bool {
	return opts.WithoutForm == Refuse && opts.Confirm != nil && !r.Need.hasQuorum()
}

// adviceForBlocked is for a pending or approved request that could not start.
func (r *record) adviceForBlocked() string {
	standing := "is still approved"
	if r.State == StatePending {
		standing = "still waits for approval"
	}
	return fmt.Sprintf("Request %s %s and may yet run, so do not do it another way. To end it, withdraw it or have it rejected.", r.ID, standing)
}

func (r *record) adviceForUnknown(reconcilable, retryIsSafe, userCanGoOn bool) string {
	switch {
	case retryIsSafe:
		return "Do not plan it again. Repeat this same call in a minute: it is safe to retry."
	case reconcilable:
		return "Do not plan it again. Repeat this same call in a minute: the server will look up what happened, and runs nothing twice."
	case userCanGoOn && r.isItem():
		return "Do not do it another way. Ask the user to check whether it took effect. " +
			"If they want to go on, plan this item by itself, outside a batch."
	case userCanGoOn:
		return "Do not do it another way. Ask the user to check whether it took effect. " +
			"If they want to go on, repeat this same call: once this attempt is over, a form lets them."
	}
	return advice[ErrUnknown].next
}

// userCanGoOn reports whether the caller's next call is sure to be offered the
// form of [CallOptions.CallerResolves]. With a CanReview, that is up to the hook.
func (g *Gate) userCanGoOn(r *record, opts *CallOptions) bool {
	return opts.CallerResolves && opts.Confirm != nil && !r.Need.hasQuorum() && g.opts.CanReview == nil
}

// keyRemembered reports whether a service can be expected still to know r's
// idempotency key.
func (r *record) keyRemembered(now kv.Instant) bool {
	return now < r.Attempt.Started.Add(r.ApprovalTTL)
}

// warningOf tells r's caller that it is the same as s.
func (r *record) warningOf(s *SameAs) string {
	if s.RequestID == r.ID {
		return fmt.Sprintf("This was planned before, so this is the same request again, and it is %s.", s.State)
	}
	subject := "This"
	if r.isBatch() {
		subject = "The first item marked same_as"
	}
	const onlyIfWanted = "Go on only if the user wants it done a second time."
	switch {
	case s.State.Waiting():
		return fmt.Sprintf("%s is the same as request %s, which is %s and may yet run. %s", subject, s.RequestID, s.State, onlyIfWanted)
	case s.State == StateApplied:
		return fmt.Sprintf("%s is the same as request %s, which was applied. %s", subject, s.RequestID, onlyIfWanted)
	}
	return fmt.Sprintf("%s is the same as request %s, which is %s and may have taken effect. %s", subject, s.RequestID, s.State, onlyIfWanted)
}

// withWarning adds to the advice for a waiting request that it may be a repeat.
func (r *record) withWarning(next string, twin *SameAs) string {
	if twin == nil || !r.State.Waiting() {
		return next
	}
	return next + " " + r.warningOf(twin)
}

// withStanding adds to a refusal that the call's request may yet run, and what it repeats.
func (c *call) withStanding(e *Error) *Error {
	r := c.rec
	if r == nil || !r.stored() || e.Ran != RanNo || r.State != StatePending && r.State != StateApproved {
		return e
	}
	e.Waiting = true
	e.SameAs = r.SameAs.clone()
	if c.twins != nil {
		e.SameAs = c.twins.sameAs()
	}
	e.Next = r.withWarning(e.Next, e.SameAs)
	return e
}
