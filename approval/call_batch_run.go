package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
)

// This file gives each item of a batch its turn. An item's turn is an ordinary
// call on its record, so it reaches its effect as every request does.

// startBatch runs a waiting batch's items if it may, and otherwise asks for what it lacks.
func (c *call) startBatch(ctx context.Context, found authorization) step {
	if found.permit != nil {
		return c.runItems(ctx, *found.permit)
	}
	if why := whyUnshowable(c.batch.items); why != "" {
		return c.end(ctx, StateStale, "since it was planned, "+why)
	}
	return c.seekApproval(ctx, found.history)
}

// runItems starts a waiting batch that has its permit, or goes on with it.
func (c *call) runItems(ctx context.Context, p permit) step {
	if !c.rec.Presented {
		// Its items may take longer than a ticket lasts.
		ch := c.edit()
		ch.present()
		if err := c.commit(ctx, ch); err != nil {
			return c.afterFailedWrite(ctx, err)
		}
	}
	items, err := c.g.records.loadItems(ctx, c.rec)
	if err != nil {
		return refused(err)
	}
	c.takeTurns(ctx, items, p.grant)

	// The caller is owed its answer whatever happens to these writes. The next
	// call, or the batch's deadline, makes them again.
	ctx, cancel := kv.Detach(ctx)
	defer cancel()
	latest, err := c.g.records.closeBatch(ctx, c.rec, p.grant)
	c.rec = latest
	if err == nil && latest.State.Waiting() {
		err = c.noteBlockedItems(ctx)
	}
	if kv.IgnoreConflict(err) != nil {
		c.fault(ctx, "recording how far a batch has got failed", c.rec, err)
	}
	return c.sumUpTurns()
}

// recallItems answers from a batch that has ended. An unknown item may yet be
// reconciled or retried.
func (c *call) recallItems(ctx context.Context) step {
	hadTurns := c.rec.State == StateApplied || c.rec.State == StateFailed || c.rec.RanInPart
	if !hadTurns {
		return refused(c.rec.failure())
	}
	items, err := c.g.records.loadItems(ctx, c.rec)
	if err != nil {
		return refused(err)
	}
	c.takeTurns(ctx, items, c.rec.Grant)
	return c.sumUpTurns()
}

// takeTurns drives the items in order, for as long as the caller waits, and
// leaves in c.batch.turns what came of each. by is what let the batch run.
func (c *call) takeTurns(ctx context.Context, items []*record, by grant) {
	turn := &batchTurn{batch: c.rec, byStandIn: by.Via == ViaClientPrompt || by.Via == ViaSkipped, opts: &c.opts}
	c.batch.turns = make([]reply, len(c.rec.Items))
	for i, id := range c.rec.Items {
		gone := newCallError(ErrNotFound, "it has ended and is no longer kept, or cannot be read")
		c.batch.turns[i] = reply{rec: &record{facts: facts{ID: id}}, step: refused(gone.withRan(RanMaybe).withNext("Check what happened before you plan it again."))}
	}
	storeFailed := false
	started := 0
	for _, r := range items {
		item := c.forItem(r)
		item.turn = turn
		item.resuming = c.resuming
		if c.worker != nil {
			item.worker = &WorkOptions{} // OnlyPending has been applied to the batch.
		}
		if turn.byStandIn {
			item.opts.Summary = r.Summary
			item.opts.ClientPrompt = c.opts.ClientPrompt
			item.opts.WithoutForm = c.opts.WithoutForm
		}

		// Each call starts one item at least, so that repeating it always gets somewhere.
		outOfTime := c.worker == nil && started > 0 && time.Since(c.began) >= c.g.opts.Patience
		var last step
		if !r.State.Final() && (outOfTime || storeFailed || ctx.Err() != nil || c.g.life.closing()) {
			last = refused(item.errSkipped())
		} else {
			last = item.driveItem(ctx)
		}
		if last.err != nil {
			e := item.refuseItem(ctx, last.err, r)
			storeFailed = storeFailed || e.fromStore
			last.err = e
		}
		if r.State.Waiting() && !item.rec.State.Waiting() {
			started++
		}
		c.batch.turns[slices.Index(c.rec.Items, r.ID)] = reply{rec: item.rec, step: last}
	}
}

// driveItem is [call.drive] for an item that was read before the items ahead of
// it ran. If its batch has ended meanwhile, so has it.
func (c *call) driveItem(ctx context.Context) step {
	last := c.drive(ctx)
	if !errors.Is(last.err, ErrPending) {
		return last
	}
	latest, err := c.g.records.loadCurrent(ctx, c.rec.ID)
	if err != nil || latest.State.Waiting() {
		return last
	}
	c.rec = latest
	return c.drive(ctx)
}

// errSkipped says how an item stands that the call had no time for.
func (c *call) errSkipped() *Error {
	switch c.rec.State {
	case StateRunning:
		return errRunning().withoutEvent()
	case StateUnknown:
		return c.errUnknown(c.rec).withoutEvent()
	}
	return newCallError(ErrNotStarted, "this call ended before its turn").withoutEvent()
}

// refuseItem is [call.refuse] for an item, which was as before when its turn
// came. Only a refusal to start is audited, or each repeat of a large batch
// would use up its caller's share of refusal events.
func (c *call) refuseItem(ctx context.Context, err error, before *record) *Error {
	e := c.g.report.toPublicError(ctx, err)
	if !before.State.Waiting() {
		e.noEvent = true
	}
	return c.refuse(ctx, e)
}

// noteBlockedItems is [call.noteRefusal] for a batch that still waits.
func (c *call) noteBlockedItems(ctx context.Context) error {
	var first *Error
	for _, turn := range c.batch.turns {
		e, ok := errors.AsType[*Error](turn.step.err)
		if !ok || !turn.rec.State.Waiting() || !blocks(e.Code) {
			continue
		}
		if c.rec.State != StatePlanned {
			e.Next = c.rec.adviceForBlocked() + " " + e.Next
		}
		if first == nil {
			first = newCallError(e.Code, "item %s: %s", turn.rec.ID, e.Message)
		}
	}
	return c.recordRefusal(ctx, first, first != nil)
}

// sumUpTurns returns the batch's own last step, for a caller such as
// [Op.Resume] that gets no answer for each item.
func (c *call) sumUpTurns() step {
	for _, turn := range c.batch.turns {
		if turn.rec.State == StateApplied || turn.rec.rejectedByPerson() && c.rec.State != StateRejected {
			continue
		}
		e := newCallError(ErrFailed, "not all of its items are applied, such as %s", turn.rec.ID).withNext("Look at each item.").withoutEvent()
		return refused(e)
	}
	return done(success{})
}

// mentionStartedItems keeps a refusal of a batch that is half done from saying
// that nothing ran.
func (c *call) mentionStartedItems(ctx context.Context, e *Error) {
	// No item starts before its batch has been presented.
	if !c.rec.isBatch() || !c.rec.Presented || e.Ran != RanNo {
		return
	}
	items := c.batch.items
	if items == nil && !e.fromStore {
		items, _ = c.g.records.loadItemsWithoutBodies(ctx, c.rec) // Those that it cannot read count as missing.
	}
	if note := c.rec.startedNote(items); note != "" {
		e.Ran = RanMaybe
		e.Message = sentence(e.Message) + " " + note
	}
}

// startedNote says that some of a batch's items have started, or may have. It
// returns "" if none has.
func (r *record) startedNote(items []*record) string {
	if started := countStarted(items); started > 0 {
		return fmt.Sprintf("Earlier calls started %d of its %d items", started, len(r.Items))
	}
	if missing := len(r.Items) - len(items); missing > 0 {
		return fmt.Sprintf("Earlier calls may have started %d of its %d items, which are no longer kept or cannot be read", missing, len(r.Items))
	}
	return ""
}
