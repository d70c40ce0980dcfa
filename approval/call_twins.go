package approval

import (
	"context"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// This file keeps one intent to one effect: it finds the call's twins, and
// sends the call to an open one where a new request would be a second.

// lookForTwins notes the twins of the call's request. The call's next change
// stores what it found.
func (c *call) lookForTwins(ctx context.Context) error {
	found, err := c.g.records.findTwins(ctx, c.rec, c.act.once)
	if err != nil {
		return err
	}
	c.twins = &found
	if !c.rec.stored() {
		c.rec.SameAs = found.sameAs()
		c.rec.firstWriteConditions = found.guards
	}
	return nil
}

// openTwin returns the whole record of the open request that a draft must give
// way to under Once, or nil.
func (c *call) openTwin(ctx context.Context) (*record, error) {
	for _, twin := range []*record{c.twins.claimed, c.twins.waiting} {
		// One that only shares a key stays apart, and so does one that this code cannot run.
		if twin == nil || twin.Intent != c.rec.Intent || c.act.differenceFrom(twin) != "" {
			continue
		}
		if !twin.isItem() {
			return c.g.records.load(ctx, twin.ID)
		}
		// An item cannot be applied by itself.
		if c.act.once > 0 && twin.State.Waiting() && !twin.isUnusedPlan() {
			return nil, errTwinWaits(twin)
		}
	}
	return nil, nil
}

// twinInPlaceOfPlan looks for a draft's twins, and returns the one that its plan
// must be answered with under Once, or nil.
func (c *call) twinInPlaceOfPlan(ctx context.Context) (*record, error) {
	if err := c.lookForTwins(ctx); err != nil || c.act.once == 0 {
		return nil, err
	}
	return c.openTwin(ctx)
}

// isUnusedPlan reports whether r has been planned and no more.
func (r *record) isUnusedPlan() bool { return r.State == StatePlanned && !r.Presented }

// planTwin answers a plan under Once with the open twin of its draft. It returns
// nil if that twin turns out to have changed or ended, so that the call must look again.
func (c *call) planTwin(ctx context.Context, twin *record) (*madePlan, error) {
	c.rec = twin
	c.twins = nil
	if twin.State.Waiting() {
		why, err := c.whyReplaced(ctx)
		if err != nil {
			return nil, err
		}
		if why != "" {
			ch := c.edit()
			ch.finish(StateStale, why)
			return nil, kv.IgnoreConflict(c.commit(ctx, ch))
		}
	}
	if err := c.renewTicketTime(ctx); err != nil {
		return nil, kv.IgnoreConflict(err)
	}
	made, err := c.finishPlan(ctx)
	made.sameAs = &SameAs{RequestID: twin.ID, State: twin.State}
	return &made, err
}

// renewTicketTime gives a planned request, whose ticket is handed out again, the
// time that a new one would have.
func (c *call) renewTicketTime(ctx context.Context) error {
	ch := c.edit()
	if !ch.rec.isUnusedPlan() || ch.rec.overdue(ch.now) {
		return nil
	}
	ch.rec.Expires = max(ch.rec.Expires, ch.now.Add(c.act.ticketTTL))
	return c.commit(ctx, ch)
}

// runDraft drives a ticketless call's draft, unless a twin answers the call.
//
// Calls whose arguments differ are retries of each other under Once, and also
// where an [Impact.Identity] says so.
func (c *call) runDraft(ctx context.Context, hasIdentity bool) step {
	if err := c.lookForTwins(ctx); err != nil {
		return refused(c.lookupFailed(ctx, err))
	}
	if c.act.once == 0 && !hasIdentity {
		return c.drive(ctx)
	}
	open, err := c.openTwin(ctx)
	if err != nil {
		return refused(c.lookupFailed(ctx, err))
	}
	if open != nil && (c.act.once > 0 || open.State.claimed() && open.Ticketless) {
		return c.join(ctx, open)
	}

	finished, err := c.finishedTwin(ctx)
	if err != nil {
		return refused(c.lookupFailed(ctx, err))
	}
	if finished != nil && finished.owesOutcome(c.g.space.Now()) {
		c.rec = finished
		return c.recallOutcome(ctx)
	}
	if finished != nil && c.withinRepeatWindow(finished) {
		c.justApplied = finished
	}
	if c.justApplied != nil && c.act.once > 0 {
		return c.answerRepeat(c.justApplied) // A lost reply must not open a second request.
	}
	return c.drive(ctx)
}

// finishedTwin returns the ticketless request of the draft's own intent that
// last may have run, or nil.
func (c *call) finishedTwin(ctx context.Context) (*record, error) {
	if c.twins.ran == nil {
		return nil, nil
	}
	twin, err := c.g.records.load(ctx, c.twins.ran.RequestID)
	if c.g.records.goneOrUnreadable(ctx, err) {
		return nil, nil
	}
	if err != nil || twin.Intent != c.rec.Intent || len(twin.calls()) == 0 {
		return nil, err
	}
	return twin, nil
}

// maxOtherCalls bounds the record of a request that a model keeps rewording.
const maxOtherCalls = 32

// join points the call's slot at an open twin, so that this call and the
// identical ones after it go through that request.
func (c *call) join(ctx context.Context, twin *record) step {
	draft := c.rec
	c.rec = twin
	c.twins = nil
	known := slices.Contains(twin.calls(), draft.Call)
	if !known && len(twin.OtherCalls) >= maxOtherCalls {
		return c.drive(ctx)
	}
	ch := c.g.records.edit(twin)
	if !known {
		ch.rec.OtherCalls = append(slices.Clip(twin.OtherCalls), draft.Call)
	}
	ch.ops = append(ch.ops, store.Put(ch.keys.Slot(draft.Call), kv.NewVersion(), []byte(twin.ID)).If(draft.slotVersion))
	if err := c.commit(ctx, ch); err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	return goOn()
}
