package main

import (
	"context"
	"fmt"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/risk"
)

// A Refund is the effect: what will really happen.
type Refund struct {
	OrderID string `json:"order_id"`
	Cents   int64  `json:"cents"`
	Card    string `json:"card"`
}

func (s *Shop) refundAction() approval.Action[RefundArgs, Refund, Receipt] {
	return approval.Action[RefundArgs, Refund, Receipt]{
		Name:             "refund",
		Description:      "Refund part or all of a paid order.",
		Plan:             s.planRefund,
		Describe:         describeRefund,
		RequiresApproval: judgeRefund,
		Apply:            s.applyRefund,
		Reconcile:        s.lookUpRefund,
		Once:             24 * time.Hour,
	}
}

func (s *Shop) planRefund(ctx context.Context, _ approval.Call, in RefundArgs) (Refund, error) {
	order, err := s.order(ctx, in.OrderID)
	if err != nil {
		return Refund{}, err
	}
	if in.Cents < 1 || in.Cents > order.Cents {
		return Refund{}, fmt.Errorf("this order has %d cents left to refund", order.Cents)
	}
	return Refund{OrderID: in.OrderID, Cents: in.Cents, Card: order.Card}, nil
}

func describeRefund(r Refund) approval.Impact {
	return approval.Impact{
		Summary: fmt.Sprintf("Refund $%d.%02d on order %s to %s", r.Cents/100, r.Cents%100, r.OrderID, r.Card),
		Amounts: approval.Amounts{"usd_cents": r.Cents},
		Key:     r.OrderID,
		Risk:    risk.Facts{Undo: risk.Irreversible},
	}
}

func judgeRefund(_ context.Context, _ approval.Call, r Refund) (approval.Verdict, error) {
	switch {
	case r.Cents <= 100_00:
		return approval.Allow(), nil
	case r.Cents <= 1000_00:
		return approval.Ask("above the automatic limit"), nil
	}
	return approval.Ask("a large sum").From("finance", 1), nil
}

func (s *Shop) applyRefund(ctx context.Context, c approval.Call, r Refund) (Receipt, error) {
	return s.payBack(ctx, c.IdempotencyKey, r.OrderID, r.Cents)
}

func (s *Shop) lookUpRefund(ctx context.Context, c approval.Call, _ Refund) (Receipt, approval.Ran, error) {
	if receipt, found := s.findRefund(ctx, c.IdempotencyKey); found {
		return receipt, approval.RanYes, nil
	}
	return Receipt{}, approval.RanNo, nil
}
