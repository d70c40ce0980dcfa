package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/planapply/planapply/approval"
)

const (
	automaticLimit = 100_00  // In pence. Above it the caller confirms.
	financeLimit   = 1000_00 // Above it two finance reviewers approve.
)

// budgets hold whoever approves.
var budgets = []approval.Budget{{Unit: "pence", Limit: 5000_00, Window: 24 * time.Hour, Per: approval.PerServer}}

type refundArgs struct {
	Order string `json:"order" jsonschema:"The order's id, such as A-1001."`
	Pence int64  `json:"pence" jsonschema:"minimum=1,description=How much to refund in pence."`
}

type refund struct {
	Order   string `json:"order"`
	Account string `json:"account"`
	Pence   int64  `json:"pence"`
	Earlier int64  `json:"already_refunded_pence"`
}

type receipt struct {
	RefundID string `json:"refund_id"`
}

func (s *shop) refund() approval.Action[refundArgs, refund, receipt] {
	action := approval.Action[refundArgs, refund, receipt]{
		Name:        "refund",
		Description: "Refund part or all of an order.",
		Plan: func(ctx context.Context, _ approval.Call, in refundArgs) (refund, error) {
			o, err := s.order(ctx, in.Order)
			if err != nil {
				return refund{}, err
			}
			if left := o.Pence - o.Refunded; in.Pence > left {
				return refund{}, fmt.Errorf("only %s is left to refund on order %s", pounds(left), o.ID)
			}
			return refund{Order: o.ID, Account: o.Account, Pence: in.Pence, Earlier: o.Refunded}, nil
		},
		Describe: func(r refund) approval.Impact {
			return approval.Impact{
				Summary:  fmt.Sprintf("Refund %s to %s on order %s", pounds(r.Pence), r.Account, r.Order),
				Resource: "order:" + r.Order,
				Amounts:  approval.Amounts{"pence": r.Pence},
				// Planned again, a paid refund has another Earlier, and so is another effect.
				Key: fmt.Sprintf("%s/%d", r.Order, r.Pence),
			}
		},
		RequiresApproval: func(_ context.Context, _ approval.Call, r refund) (approval.Verdict, error) {
			// The limits are on the order's total, so splitting a refund does not dodge them.
			switch total := r.Earlier + r.Pence; {
			case total > financeLimit:
				return approval.Ask("refunds on this order would pass "+pounds(financeLimit)).From("finance", 2), nil
			case total > automaticLimit:
				return approval.Ask("above the automatic limit of " + pounds(automaticLimit)), nil
			}
			return approval.Allow(), nil
		},
		Apply: func(ctx context.Context, c approval.Call, r refund) (receipt, error) {
			// A real shop would hand the same key to its payment provider.
			_, err := s.db.ExecContext(ctx, `INSERT INTO refunds VALUES (?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`,
				c.IdempotencyKey, r.Order, r.Pence, c.Principal.ID)
			return receipt{RefundID: c.IdempotencyKey}, err
		},
		Reconcile: func(ctx context.Context, c approval.Call, _ refund) (receipt, approval.Ran, error) {
			var paid receipt
			err := s.db.QueryRowContext(ctx, `SELECT id FROM refunds WHERE id = ?`, c.IdempotencyKey).Scan(&paid.RefundID)
			if errors.Is(err, sql.ErrNoRows) {
				// The insert is over by now. A provider may still have a call in its queue,
				// so a real shop would cancel the key before it answered no.
				return receipt{}, approval.RanNo, nil
			}
			return paid, approval.RanYes, err
		},
		Idempotent: true,
		// For a day, the same amount on the same order needs a person who sees that it is a repeat.
		Once: 24 * time.Hour,
	}
	if s.limitsInFile {
		action.RequiresApproval = nil
	}
	return action
}

func pounds(pence int64) string { return fmt.Sprintf("£%d.%02d", pence/100, pence%100) }
