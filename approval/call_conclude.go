package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// This file records how an attempt ended, and tells its caller.

// pauseLease is how long a paused request waits for its caller.
const pauseLease = 10 * time.Minute

// An attemptResult is an ending, with what the record must say of it.
type attemptResult struct {
	ending
	// continueToken is set for a pause.
	continueToken string
	// callerWaits means that the call which claimed the request gets the reply.
	callerWaits bool
}

func (a *attempt) resultOf(end ending) attemptResult {
	result := attemptResult{ending: end, callerWaits: !a.answered.Swap(true)}
	if end.state == StateRunning {
		result.continueToken = rand.Text()
	}
	return result
}

// conclude records an attempt's last ending. The caller gets its reply even if
// the store fails, and the write is then repeated until the gate closes.
func (a *attempt) conclude(ctx context.Context, end ending) {
	c := a.call
	result := a.resultOf(end)
	a.lease.stopRenewing()
	if end.state == StateUnknown {
		c.warnOfDeadEnd(ctx)
	}
	replyOwed := result.callerWaits
	mayHaveLanded := false
	c.keepTrying(ctx, "recording an outcome failed", c.rec, func() error {
		stored, err := a.lease.writeLast(ctx, func(ch *change) {
			ch.rec.Attempt.Lease = 0
			a.recordOutcome(ch, result)
		})
		if replyOwed {
			a.replies <- a.reply(result, stored, err)
			replyOwed = false
		}
		switch {
		case !errors.Is(err, errClaimLost):
			mayHaveLanded = true
			return err
		case !end.agreesWith(stored):
			a.auditLateOutcome(ctx, end)
		case mayHaveLanded:
			// An earlier try is visible, but was never acknowledged.
			return c.g.records.secure(ctx, stored)
		}
		return nil
	})
}

// agreesWith reports whether r is in the state that the ending leads to. A
// request that is handed back may wait in any.
func (end ending) agreesWith(r *record) bool {
	return r.State == end.state || r.State.Waiting() && end.state.Waiting()
}

// concludeForNow records a timeout, after which Apply may yet return. The lease
// goes on, so that nobody retries or resolves the request meanwhile.
func (a *attempt) concludeForNow(ctx context.Context, end ending) {
	result := a.resultOf(end)
	a.call.warnOfDeadEnd(ctx)
	stored, err := a.lease.write(ctx, func(ch *change) { a.recordOutcome(ch, result) })
	if result.callerWaits {
		a.replies <- a.reply(result, stored, err)
	}
	if err != nil && !errors.Is(err, errClaimLost) {
		a.call.fault(ctx, "recording an outcome failed", a.call.rec, err)
	}
}

func (a *attempt) auditLateOutcome(ctx context.Context, end ending) {
	c := a.call
	e := c.rec.event(EventRefused)
	e.State = ""
	e.Outcome = ErrUnknown
	e.Reason = "an attempt ended as " + string(end.state) + " after its request was resolved or retried"
	c.fault(ctx, "an outcome came too late to record", c.rec, errors.New(e.Reason))
	c.g.trail.auditRefusal(ctx, e)
}

func (a *attempt) recordOutcome(ch *change, result attemptResult) {
	c := a.call
	r := ch.rec
	switch {
	case result.state == StateRunning:
		r.State = StateRunning
		r.Attempt.Continue = result.continueToken
		r.Attempt.Lease = ch.now.Add(pauseLease)
		ch.log(EventPaused)
	case result.state.Waiting():
		r.HandedBack = true
		// In this same write, so that no worker finds the request without it.
		r.CallerTurnedAway = r.CallerTurnedAway || result.callerWaits && !c.resuming
		ch.handBack(c.g.report.toPublicError(context.Background(), result.cause))
	case result.state == r.State:
		ch.forceWrite = true // It is unknown already, but the lease may have ended.
	default:
		r.NotApplied = result.noEffect
		ch.refund = result.noEffect
		if !result.callerWaits || c.resuming {
			r.OutcomeUndelivered = true
		}
		c.keepResult(r, result.result)
		ch.finish(result.state, result.message)
	}
}

func (c *call) keepResult(r *record, result success) {
	if len(result.json) <= c.g.opts.Limits.ResultBytes {
		r.Result = result.json
	}
}

// reply words an ending for the caller, whether or not it could be recorded.
func (a *attempt) reply(result attemptResult, stored *record, writeErr error) reply {
	c := a.call
	r := stored
	if writeErr != nil {
		r = new(*c.rec)
		r.State = result.state
		r.Message = result.message
		r.NotApplied = result.noEffect
	}

	var e *Error
	switch {
	case result.state == StateApplied:
		return reply{rec: r, step: done(result.result)}
	case result.noEffect && errors.Is(writeErr, errClaimLost):
		r = stored
		e = newCallError(ErrUnavailable, "this attempt caused no effect, but the request was retried or resolved meanwhile").
			withRan(RanMaybe).withNext("Do not plan it again. Repeat this same call to get its outcome.")
	case result.state.Waiting():
		// A copy, since recordOutcome reads the cause again if the write is repeated.
		e = new(*c.g.report.toPublicError(context.Background(), result.cause))
		e.fromStore = writeErr != nil // The store does not hold r, so nothing may build on it.
	case result.state == StateRunning:
		e = newCallError(ErrRunning, "it needs more input from its caller").withNext("Answer its question.").withCause(result.cause)
		e.Continue = result.continueToken
	case result.state == StateUnknown:
		e = c.errUnknown(r).withCause(result.cause)
	default:
		e = r.failure().withCause(result.cause)
	}
	return reply{rec: r, step: refused(e.withoutEvent())}
}
