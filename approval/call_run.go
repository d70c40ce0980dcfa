package approval

import (
	"context"
	"errors"

	"github.com/planapply/planapply/ticket"
)

// run finds or makes the one request for a call, and drives it. The call's
// slot names its latest request, and a new one is stored only if the slot is
// as it was read.
func (c *call) run(ctx context.Context, in any) (outcome, error) {
	args, err := c.accept(ctx, in)
	if err != nil {
		return outcome{}, err
	}
	for range maxRounds {
		c.rec, c.repeats = nil, nil
		out, err := c.runOnce(ctx, args)
		if errors.Is(err, errAgain) {
			continue
		}
		// The caller may have missed that success, and would take "nothing ran" to cover it.
		if e, ok := errors.AsType[*Error](err); ok && e.Ran == RanNo && c.repeats != nil {
			e.Next = "But an identical call, request " + c.repeats.ID + ", succeeded at " + c.repeats.Finished.String() +
				"; if this was a retry of it, the work is done. Otherwise: " + e.Next
		}
		return out, err
	}
	return outcome{}, refusal(ErrUnavailable, "%v", errAgain)
}

func (c *call) runOnce(ctx context.Context, args arguments) (outcome, error) {
	slot, err := c.g.get(ctx, c.g.key.slot(c.fingerprint(args)))
	if err != nil {
		return outcome{}, c.unread(ctx, err)
	}
	last, err := c.g.load(ctx, string(slot.Value))
	if err == nil {
		last, err = c.g.settle(ctx, last)
	}
	switch {
	case errors.Is(err, ErrNotFound):
	case err != nil:
		return outcome{}, c.unread(ctx, err)
	case last.State == StateApplied && !last.Owed && last.form(c.opts.Answer) >= 0:
		return c.repeated(last) // The answer that ran it has been sent again.
	default:
		current, err := c.current(ctx, last)
		if err != nil {
			return outcome{}, err
		}
		if current {
			return c.drive(ctx, last)
		}
		if last.State == StateApplied && c.g.clock.now() < last.Finished.add(c.act.repeatWindow) {
			c.repeats = last
		}
	}
	c.rec = nil
	if c.opts.Continue != "" {
		e := refusal(ErrExpired, "the question that this answers is no longer open").then("Check what happened before you call again.")
		e.Ran = RanMaybe
		return outcome{}, e
	}
	r, err := c.draft(ctx, ticket.NewID(), args)
	if err != nil {
		if c.repeats != nil {
			return c.repeated(c.repeats) // Its success is the likely reason why planning now fails.
		}
		return outcome{}, err
	}
	r.Ticketless, r.slot = true, slot.N
	return c.drive(ctx, r)
}

// current reports whether the call's latest request is still the one that
// answers it. It ends one that is open but cannot.
func (c *call) current(ctx context.Context, r *record) (bool, error) {
	c.rec = r
	var to State
	var why string
	switch {
	case r.form(c.opts.Answer) >= 0:
		return true, nil
	case r.State == StateRejected:
		return r.Owed, nil
	case r.State.Final():
		ran := r.State == StateApplied || r.State == StateFailed
		return ran && r.Owed && c.g.clock.now() < r.Finished.add(r.ApprovalTTL), nil
	case r.State == StateRunning && r.Attempt.Continue != "" && c.opts.Continue == "":
		to, why = StateFailed, "it asked its caller a question, and the caller started over"
	case r.State.claimed():
		return true, nil
	default:
		err := c.recheck(ctx, r)
		if err == nil {
			return true, nil
		}
		if markOf(err) != markStale {
			return false, c.planFailed(ctx, r, err)
		}
		to, why = StateStale, errorText(err)
		c.remark = "This replaces an earlier request, because " + why + "."
	}
	if err := c.end(ctx, r, to, why); c.rec.State != to {
		return false, err
	}
	return false, nil
}

// repeated answers a call that is most likely a retry of r after a lost reply.
func (c *call) repeated(r *record) (outcome, error) {
	c.rec = r
	e := refusal(ErrAlreadyApplied, "this same call succeeded at %s", r.Finished)
	if until := r.Finished.add(c.act.repeatWindow); c.g.clock.now() < until {
		e.Next = "If the user wants it done a second time, call again after " + until.String() + "."
	}
	return r.replay(), e
}
