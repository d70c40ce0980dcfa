package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/planapply/planapply/approval"
)

// largePlans loads an unchanged inbox of 50 requests under CanReview, with large
// effects beside small ones. They are 4 MB when a million requests are stored.
func largePlans(ctx context.Context, c config, b *backend) error {
	size := 4 * c.stored
	large, err := inboxOfPlans(ctx, b, size)
	if err != nil {
		return err
	}
	small, err := inboxOfPlans(ctx, b, 10)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("an unchanged inbox of 50 plans of %d kB under CanReview on %s", size/1000, b.name)
	return c.compare(row{work: work, beside: "small plans", target: 1.5}, 1, large, small)
}

func inboxOfPlans(ctx context.Context, b *backend, size int) (side, error) {
	db, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	gate, err := approval.New(ctx, &approval.Options{
		Store:     db,
		CanReview: func(context.Context, approval.Principal, approval.Request) (bool, error) { return true, nil },
	})
	if err != nil {
		return nil, err
	}
	b.later(gate.Close)
	action := refundAction
	action.Plan = func(_ context.Context, _ approval.Call, in refundArgs) (refund, error) {
		return refund{in.OrderID, in.Cents, strings.Repeat("x", size)}, nil
	}
	action.Describe = func(r refund) approval.Impact {
		impact := refundAction.Describe(r)
		impact.Details = refundArgs{r.OrderID, r.Cents}
		return impact
	}
	return visit(ctx, gate, "", "/", "50 requests"), queueOrders(ctx, approval.Bind(gate, action), "", 50)
}
