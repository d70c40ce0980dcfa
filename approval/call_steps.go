package approval

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
)

// A step is what one step of a call came to: go on, done or refused.
type step struct {
	// again means that the request has changed, or may have, so the call reads
	// it again and takes another step.
	again   bool
	success *success
	// err ends the call. It comes with a success if that was an earlier call's.
	err error
}

// A success is an effect's result, before it is given its type.
type success struct {
	value    any
	json     json.RawMessage
	replayed bool
}

func goOn() step             { return step{again: true} }
func done(s success) step    { return step{success: &s} }
func refused(err error) step { return step{err: err} }

// drive takes the call's request as far as it can go. It says "go on" only if
// a ticketless call must start over, such as with a draft that could not be stored.
func (c *call) drive(ctx context.Context) step {
	summary := strings.TrimSpace(c.opts.Summary)
	if c.rec.Erased == 0 && summary != c.rec.Summary && (summary != "" || c.opts.ClientPrompt) {
		return refused(newCallError(ErrSummaryMismatch, "the summary given is not the plan's, which is: %s", c.rec.Summary))
	}
	for range kv.MaxRounds {
		result := c.noteRefusal(ctx, c.takeStep(ctx))
		if !result.again || !c.rec.stored() || c.startOver {
			return result
		}
		latest, err := c.g.records.reload(ctx, c.rec)
		if errors.Is(err, ErrNotFound) {
			return refused(newCallError(ErrInvalidTicket, "the request has ended and is no longer kept").
				withRan(RanMaybe).withNext("Check what happened before you plan it again."))
		}
		if err != nil {
			return refused(err)
		}
		c.rec = latest
	}
	return refused(errContended())
}

func errContended() *Error { return newCallError(ErrUnavailable, "%v", kv.ErrContended) }

// takeStep does what the request's state calls for.
func (c *call) takeStep(ctx context.Context) step {
	current, err := c.g.records.catchUp(ctx, c.rec)
	if err != nil {
		return refused(err)
	}
	c.rec = current
	switch {
	case !c.mayWork():
		return step{}
	case c.rec.canTakeAnswer(c.opts.Answer):
		return c.takeAnswer(ctx, *c.opts.Answer)
	case c.rec.State.Final() && c.rec.isBatch():
		return c.recallItems(ctx)
	case c.rec.State.Final():
		return c.recallOutcome(ctx)
	case c.rec.State == StateUnknown:
		return c.settleUnknown(ctx)
	case c.rec.paused():
		return c.continuePaused(ctx)
	case c.rec.State == StateRunning:
		return c.awaitAttempt(ctx)
	default:
		return c.startWaiting(ctx)
	}
}

// startWaiting runs a waiting request if it may run, and otherwise asks for
// what it lacks.
func (c *call) startWaiting(ctx context.Context) step {
	why, err := c.whyOutdated(ctx)
	if err != nil {
		return refused(err)
	}
	if why != "" {
		return c.end(ctx, StateStale, why)
	}
	found, err := c.authorize(ctx)
	if err != nil {
		return refused(err)
	}
	if found.traced != nil {
		return c.recordOrigins(ctx, found.traced)
	}
	if found.denial != "" {
		return c.deny(ctx, found.denial)
	}
	if twin := found.claimedTwin; twin != nil {
		return c.refuseBlocked(ctx, twin, newCallError(ErrBusy, "request %s, which does the same, is %s", twin.ID, twin.State))
	}
	if err := c.recordRequirement(ctx, found); err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	switch {
	case c.rec.isBatch():
		return c.startBatch(ctx, found)
	case c.rec.isItem() && (found.permit == nil || c.turn == nil):
		return refused(errNotItsTurn()) // Its batch does the asking.
	case found.permit == nil:
		return c.seekApproval(ctx, found.history)
	}
	return c.claimFirst(ctx, *found.permit)
}

// deny ends a request that the policy forbids. A draft is not stored for that.
func (c *call) deny(ctx context.Context, why string) step {
	if !c.rec.stored() {
		return refused(newCallError(ErrDenied, "%s", why))
	}
	ch := c.edit()
	ch.rec.Grant = grant{Via: ViaHook}
	e := ch.finish(StateRejected, why)
	if c.rec.Queued {
		e.audience = everySubscriber
	}
	return c.commitEnding(ctx, ch)
}

// end gives the request an outcome other than success, and refuses the call with it.
func (c *call) end(ctx context.Context, to State, why string) step {
	ch := c.edit()
	ch.finish(to, why)
	return c.commitEnding(ctx, ch)
}

func (c *call) commitEnding(ctx context.Context, ch *change) step {
	ch.rec.OutcomeUndelivered = c.resuming
	if err := c.commit(ctx, ch); err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	return refused(c.rec.failure().withoutEvent())
}

// recordRequirement stores what an authorisation found to have changed: a
// higher need, and ballots that no longer stand. It also starts the clock of a
// request that was approved before its ticket was presented.
func (c *call) recordRequirement(ctx context.Context, found authorization) error {
	if !c.rec.stored() {
		c.rec.Need = found.need // Nobody else can see it yet.
		return nil
	}
	approvedUnpresented := c.rec.State == StateApproved && !c.rec.Presented && !c.rec.isItem()
	needChanged := found.needRose || found.need.Repeats != c.rec.Need.Repeats
	if !needChanged && len(found.refusedVoters) == 0 && !approvedUnpresented {
		return nil
	}
	ch := c.edit()
	r := ch.rec
	r.Need = found.need
	r.Ballots = found.ballots
	if r.State == StateApproved && !r.isItem() {
		ch.present()
		ch.takeBackApproval()
	}
	if found.needRose {
		ch.logForFollowers(EventRaised).Reason = r.Need.why()
	}
	if len(found.refusedVoters) > 0 {
		e := ch.logForFollowers(EventRaised)
		e.By = found.refusedVoters
		e.Reason = "an approval no longer counts: CanReview refuses its reviewer"
	}
	return c.commit(ctx, ch)
}

// afterFailedWrite says what a call does when [call.commit] has failed. After a
// lost race it goes on from what is now stored.
func (c *call) afterFailedWrite(ctx context.Context, err error) step {
	key, conflict := kv.ConflictKey(err)
	if !conflict {
		return refused(err)
	}
	if key != c.rec.openCountKey(c.g.space.Keys) {
		return goOn()
	}
	// Requests that are overdue count as open until that is written.
	expired, err := c.g.records.expireSome(ctx)
	switch {
	case err != nil:
		return refused(err)
	case expired:
		return goOn()
	}
	return refused(newCallError(ErrOverBudget, "you have %d open requests, which is the limit (OpenRequests)", c.g.opts.Limits.OpenRequests).
		withNext("Apply the plans that you have, or wait until they expire."))
}
