package approval

import (
	"context"
	"time"

	"github.com/planapply/planapply/approval/internal/budget"
)

// afterFullAccount follows a claim that found an account's total too high. The
// total may hold charges that have left the window, so those go first.
func (c *call) afterFullAccount(ctx context.Context, b bill) step {
	if err := budget.RemoveOldBuckets(ctx, c.g.space, b.account.Prefix); err != nil {
		return refused(err)
	}
	return c.refuseBill(ctx, b)
}

// refuseBill refuses a call whose bill did not fit, unless it does by now.
func (c *call) refuseBill(ctx context.Context, b bill) step {
	balance, err := b.account.Balance(ctx, c.g.space)
	if err != nil {
		return refused(err)
	}
	if balance.Fits(b.amount) {
		return goOn()
	}
	e := newCallError(ErrOverBudget, "this needs %d %s, the limit is %s, and %d is used", b.amount, b.budget.Unit, b.budget, balance.Used)
	if room := balance.RoomAt(b.amount); room != 0 {
		// Rounded up, since it is printed to the second.
		e.Message += ". There will be room at " + room.Add(time.Second-1).String()
	} else {
		e.Message += ". It exceeds the whole limit, so there will never be room"
	}
	return refused(e)
}
