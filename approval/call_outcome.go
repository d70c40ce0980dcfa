package approval

import (
	"context"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
)

// This file answers a call whose request an earlier call has started or ended.

// recallOutcome answers from a finished request.
func (c *call) recallOutcome(ctx context.Context) step {
	if len(c.rec.calls()) > 0 && c.rec.OutcomeUndelivered && !c.resuming {
		ch := c.edit()
		ch.rec.OutcomeUndelivered = false
		// If this fails, the next call hears the outcome once more.
		if err := kv.IgnoreConflict(c.commit(ctx, ch)); err != nil {
			c.fault(ctx, "noting a reported outcome failed", c.rec, err)
		}
	}
	r := c.rec
	switch {
	case r.State != StateApplied:
		return refused(r.failure())
	case r.Result == nil:
		return alreadyApplied(r, newCallError(ErrAlreadyApplied, "it succeeded at %s, and its result was not kept", r.Finished))
	case c.opts.RetryKey != "" && kv.Fingerprint(c.opts.RetryKey) != r.RetryKey:
		return alreadyApplied(r, newCallError(ErrAlreadyApplied, "it succeeded at %s under another idempotency key", r.Finished))
	}
	return done(success{json: r.Result, replayed: true})
}

// alreadyApplied refuses a call, and gives it r's result all the same.
func alreadyApplied(r *record, e *Error) step {
	return step{success: &success{json: r.Result, replayed: true}, err: e}
}

// awaitAttempt waits for another call's attempt. It waits about as long as that
// has already run, so a duplicate is answered soon and a poller seldom.
func (c *call) awaitAttempt(ctx context.Context) step {
	age := c.g.space.Now().Sub(c.rec.Attempt.Started)
	waitCtx, cancel := context.WithTimeout(ctx, min(max(age, 2*time.Second), c.patience()))
	defer cancel()
	latest, err := c.g.records.waitFor(waitCtx, c.rec, func(r *record) bool { return r.State != StateRunning || r.paused() })
	c.rec = latest
	c.waited = true
	switch {
	case err == nil:
		return goOn()
	case waitCtx.Err() != nil:
		c.keepOutcomeForCaller(ctx)
		return refused(errRunning())
	}
	return refused(err)
}

// keepOutcomeForCaller is for a ticketless caller who is told to come back for
// the outcome, and whose next call would otherwise be a new request.
func (c *call) keepOutcomeForCaller(ctx context.Context) {
	if !c.ticketless {
		return
	}
	ctx, cancel := kv.Detach(ctx)
	defer cancel()
	_, err := c.g.records.update(ctx, c.rec, func(ch *change) error {
		ch.forceWrite = !ch.rec.OutcomeUndelivered
		ch.rec.OutcomeUndelivered = true
		return nil
	})
	if err != nil {
		c.fault(ctx, "noting an unreported outcome failed", c.rec, err)
	}
}

func errRunning() *Error { return newCallError(ErrRunning, "it has started and has not ended yet") }
