package approval

import (
	"context"
	"errors"
	"fmt"

	"github.com/planapply/planapply/approval/internal/kv"
)

// run finds or makes the one request for a ticketless call, and drives it. The
// call's slot names its latest request, and a new one is stored only if the
// slot is as it was read. So identical calls that race share a request.
func (c *call) run(ctx context.Context, in any) step {
	args, err := c.acceptArguments(ctx, in)
	if err != nil {
		return refused(err)
	}
	c.ticketless = true
	for range kv.MaxRounds {
		c.rec = nil
		c.twins = nil
		c.startOver = false
		c.justApplied = nil
		if result := c.runOnce(ctx, args); !result.again {
			c.mentionEarlierSuccess(result.err)
			return result
		}
	}
	return refused(errContended())
}

// mentionEarlierSuccess is for a caller who may have missed the success of an
// identical call, and would take "nothing ran" to cover that one too.
func (c *call) mentionEarlierSuccess(err error) {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Ran != RanNo || c.justApplied == nil {
		return
	}
	e.Next = fmt.Sprintf("But an identical call, request %s, succeeded at %s; if this was a retry of it, the work is done. Otherwise: %s",
		c.justApplied.ID, c.justApplied.Finished, e.Next)
}

func (c *call) runOnce(ctx context.Context, args arguments) step {
	slot, err := c.g.space.Get(ctx, c.g.space.Keys.Slot(args.call))
	if err != nil {
		return refused(c.lookupFailed(ctx, err))
	}
	latest, err := c.g.records.loadCurrent(ctx, string(slot.Value))
	if errors.Is(err, ErrNotFound) {
		return c.runNew(ctx, args, slot.N, nil)
	}
	if err != nil {
		return refused(c.lookupFailed(ctx, err))
	}

	c.rec = latest
	carriesItsAnswer := latest.formOf(c.opts.Answer) >= 0 || latest.isRejectedThroughEarlierForm(c.opts.Answer)
	switch {
	case carriesItsAnswer && latest.State == StateApplied && !latest.OutcomeUndelivered:
		return c.answerRepeat(latest) // The answer that ran it has been sent again.
	case carriesItsAnswer || latest.owesOutcome(c.g.space.Now()):
		return c.drive(ctx)
	case latest.State.Final():
		if c.withinRepeatWindow(latest) {
			c.justApplied = latest
		}
		return c.runNew(ctx, args, slot.N, latest.formsToPassOn())
	case latest.paused() && c.opts.Continue == "":
		ch := c.edit()
		ch.endPause("it asked its caller a question, and the caller started over")
		return c.commitAndStartOver(ctx, ch)
	case latest.State.claimed():
		return c.drive(ctx)
	default:
		return c.runWaiting(ctx)
	}
}

// withinRepeatWindow reports whether r succeeded so lately that the same call is
// taken for a retry.
func (c *call) withinRepeatWindow(r *record) bool {
	return r.State == StateApplied && c.g.space.Now() < r.Finished.Add(c.act.repeatWindow)
}

// owesOutcome reports whether r has ended in a way that its ticketless caller
// has yet to hear of, and should, before an identical call makes a new request.
func (r *record) owesOutcome(now kv.Instant) bool {
	switch r.State {
	case StateRejected:
		return r.OutcomeUndelivered
	case StateApplied, StateFailed:
		return r.OutcomeUndelivered && now < r.Finished.Add(r.ApprovalTTL)
	}
	return false
}

// runWaiting goes on with the call's waiting request, unless the same arguments
// now lead to another effect. Then a new request takes its place.
func (c *call) runWaiting(ctx context.Context) step {
	why, err := c.whyReplaced(ctx)
	if err != nil {
		return c.noteRefusal(ctx, refused(err))
	}
	if why == "" {
		return c.drive(ctx)
	}
	c.remark = "This replaces an earlier request, because " + why + "."
	ch := c.edit()
	ch.finish(StateStale, why)
	return c.commitAndStartOver(ctx, ch)
}

// commitAndStartOver ends a request that cannot answer the call.
func (c *call) commitAndStartOver(ctx context.Context, ch *change) step {
	ch.rec.OutcomeUndelivered = false
	if err := c.commit(ctx, ch); err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	return goOn()
}

// runNew plans a new request and drives it. It is stored by its first step that writes.
func (c *call) runNew(ctx context.Context, args arguments, slotVersion int64, earlierForms []string) step {
	c.rec = nil
	if c.opts.Continue != "" {
		return refused(newCallError(ErrExpired, "the question that this answers is no longer open").
			withRan(RanMaybe).withNext("Check what happened before you call again."))
	}
	impact, err := c.draft(ctx, args)
	if err != nil {
		if c.justApplied != nil {
			return c.answerRepeat(c.justApplied) // Its success is the likely reason why planning now fails.
		}
		return refused(err)
	}
	c.rec.Ticketless = true
	c.rec.slotVersion = slotVersion
	c.rec.EarlierForms = earlierForms
	return c.runDraft(ctx, impact.Identity != "")
}

// answerRepeat answers a call that is most likely a retry of r after a lost reply.
func (c *call) answerRepeat(r *record) step {
	c.rec = r
	e := newCallError(ErrAlreadyApplied, "this same call succeeded at %s", r.Finished)
	if until := r.Finished.Add(c.act.repeatWindow); c.g.space.Now() < until {
		e.Next = "If the user wants it done a second time, call again after " + until.String() + "."
	}
	return alreadyApplied(r, e)
}
