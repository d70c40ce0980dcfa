package approval

import (
	"context"
	"errors"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/safetext"
)

// A request that is pending or approved can run later, with its caller gone. So
// when a call cannot start one, "nothing ran" is not the whole truth: a model
// that hears only that will get the job done another way, and it is done twice.
// A planned request is noted too, since a reviewer can approve one unasked.

// noteRefusal records that the call's request could not start, and then tells
// the caller that it may yet run. The write is conditional, so if a worker has
// just claimed the request, the call goes on and reports that instead.
func (c *call) noteRefusal(ctx context.Context, last step) step {
	r := c.rec
	if last.err == nil || r == nil || !r.stored() || !r.State.Waiting() {
		return last
	}
	if r.isItem() || c.batch.turns != nil {
		return last // See [call.noteBlockedItems].
	}
	refusal := c.g.report.toPublicError(ctx, last.err)
	blocked := blocks(refusal.Code)
	if !blocked && refusal.Code != ErrPending {
		return refused(refusal)
	}
	if !refusal.fromStore {
		err := c.recordRefusal(ctx, refusal, blocked)
		if kv.IsConflict(err) || errors.Is(err, ErrNotFound) {
			return goOn()
		}
		if err != nil && blocked {
			refusal = c.g.report.toPublicError(ctx, err)
		}
	}
	if blocked && r.State != StatePlanned {
		refusal.Next = r.adviceForBlocked() + " " + refusal.Next
	}
	return refused(refusal)
}

// blocks reports whether a refusal with this code leaves a request able to start later.
func blocks(code Code) bool {
	return code == ErrPlanFailed || code == ErrOverBudget || code == ErrBusy || code == ErrUnavailable
}

func (c *call) recordRefusal(ctx context.Context, refusal *Error, blocked bool) error {
	ch := c.edit()
	r := ch.rec
	if !c.resuming && r.CallerTurnedAway != blocked {
		r.CallerTurnedAway = blocked
		ch.forceWrite = true
	}
	if blocked && r.State == StateApproved && !c.g.life.closing() {
		ch.noteCause(refusal)
	}
	if !ch.forceWrite {
		return nil
	}
	return c.commit(ctx, ch)
}

// noteCause shows on an approved request why it cannot start. Those who follow
// it hear of each cause once.
func (ch *change) noteCause(refusal *Error) {
	r := ch.rec
	latestCause := len(r.BlockedBy) > 0 && r.BlockedBy[len(r.BlockedBy)-1] == refusal.Code
	if latestCause && r.Message != "" {
		return
	}
	ch.forceWrite = true
	r.Message = safetext.Line("it cannot start: "+refusal.Message, maxMessage)
	if r.followed() && !slices.Contains(r.BlockedBy, refusal.Code) {
		e := ch.logForFollowers(EventBlocked)
		e.Outcome = refusal.Code
		e.Reason = r.Message
	}
	r.BlockedBy = slices.DeleteFunc(slices.Clone(r.BlockedBy), func(code Code) bool { return code == refusal.Code })
	r.BlockedBy = append(r.BlockedBy, refusal.Code)
}
