package approval

import (
	"context"
	"errors"
	"time"
)

// failure returns the error that r's outcome amounts to, or nil if it has none.
func (r *record) failure() *Error {
	var code Code
	switch r.State {
	case StateFailed:
		code = ErrFailed
	case StateStale:
		code = ErrStale
	case StateExpired:
		code = ErrExpired
	case StateUnknown:
		code = ErrUnknown
	case StateRejected:
		if code = ErrRejected; r.Grant.Via == ViaHook {
			code = ErrDenied
		}
	default:
		return nil
	}
	e := refusal(code, "%s", r.Message)
	switch {
	case r.State == StateFailed && r.NotApplied:
		e.Ran, e.Next = RanNo, "Mend the cause and start again, or tell the user."
	case r.Ticketless && (code == ErrStale || code == ErrExpired):
		e.Next = "Call again to start afresh, if the user still wants it."
	}
	return e
}

func (r *record) replay() outcome { return outcome{rec: r, json: r.Result, replayed: true} }

// recall answers from a finished request.
func (c *call) recall(ctx context.Context, r *record) (outcome, error) {
	if r.Ticketless && r.Owed && !c.resuming {
		ch := c.edit(r)
		ch.rec.Owed = false
		// If this fails, the next call hears the outcome once more.
		if err := c.try(ctx, ch); err != nil && !errors.Is(err, errAgain) {
			c.fault(ctx, "noting a reported outcome failed", r, err)
		}
	}
	switch {
	case r.State != StateApplied:
		return outcome{}, r.failure()
	case r.Result == nil:
		return r.replay(), refusal(ErrAlreadyApplied, "it succeeded at %s, and its result was not kept", r.Finished)
	case c.opts.RetryKey != "" && fingerprint(c.opts.RetryKey) != r.RetryKey:
		return r.replay(), refusal(ErrAlreadyApplied, "it succeeded at %s under another idempotency key", r.Finished)
	}
	return r.replay(), nil
}

// await waits for another call's attempt. It waits about as long as that has
// already run, so a duplicate is answered soon and a poller seldom.
func (c *call) await(ctx context.Context, r *record) error {
	age := time.Duration(c.g.clock.now() - r.Attempt.Started)
	waitCtx, cancel := context.WithTimeout(ctx, min(max(age, 2*time.Second), c.patience()))
	defer cancel()
	c.waited = true
	now, err := c.g.watch(waitCtx, r, func(r *record) bool { return r.State != StateRunning || r.Attempt.Continue != "" })
	switch {
	case err == nil:
		c.rec = now
		return errAgain
	case waitCtx.Err() != nil:
		c.owe(ctx, now)
		return errRunning()
	}
	return err
}

// owe keeps a running request's outcome for a ticketless caller who is told
// to come back for it, and whose next call would otherwise be a new request.
func (c *call) owe(ctx context.Context, r *record) {
	if !r.Ticketless || c.resuming {
		return
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	_, err := c.g.update(ctx, r, func(ch *change) error {
		ch.quiet, ch.rec.Owed = !ch.rec.Owed, true
		return nil
	})
	if err != nil {
		c.fault(ctx, "noting an unreported outcome failed", r, err)
	}
}

func errRunning() *Error { return refusal(ErrRunning, "it has started and has not ended yet") }
