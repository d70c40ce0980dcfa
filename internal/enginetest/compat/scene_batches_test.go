package compat

import (
	"context"
	"errors"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// queueBatch leaves to reviewers a batch with a large payment to each payee.
func (s *stage) queueBatch(op *payOp, name string, payees ...string) {
	var items []payment
	for _, to := range payees {
		items = append(items, payment{To: to, Cents: large})
	}
	plan, err := op.PlanBatch(s.ctx, ana, items, nil)
	require.NoError(s.t, err)
	s.IDs[name] = plan.RequestID
	s.Tickets[name] = plan.Ticket
	_, err = op.ApplyBatch(s.ctx, ana, plan.Ticket, nil)
	require.ErrorIs(s.t, err, approval.ErrPending)
}

// applyBatch requires the outcome of each item, which is nil for success.
func (s *stage) applyBatch(op *payOp, name string, want ...error) {
	s.t.Helper()
	result, err := op.ApplyBatch(s.ctx, ana, s.Tickets[name], nil)
	require.NoError(s.t, err, name)
	require.Len(s.t, result.Items, len(want), name)
	for i, item := range result.Items {
		require.ErrorIs(s.t, item.Err, want[i], "%s, item %d", name, i)
	}
}

func writeBatches(s *stage) {
	s.start(approval.Options{})
	pay := s.bind("pay", nil)
	s.queueBatch(pay, "pending", "p1", "p2")
	s.queueBatch(pay, "approved", "a1", "left out")
	leftOut := s.get("approved").Items[1].ID
	require.NoError(s.t, s.gate.Approve(s.ctx, s.IDs["approved"], approval.Review{By: sam, LeaveOut: []string{leftOut}}))

	s.queueBatch(pay, "withdrawn half way", "w1", "w2")
	s.approve("withdrawn half way", sam)
	secondIsBlocked := s.bind("pay", func(a *payAction) {
		a.Recheck = func(_ context.Context, _ approval.Call, _, p payment) error {
			if p.To == "w2" {
				return errors.New("the bank is closed")
			}
			return nil
		}
	})
	s.applyBatch(secondIsBlocked, "withdrawn half way", nil, approval.ErrPlanFailed)
	require.NoError(s.t, s.gate.Withdraw(s.ctx, s.IDs["withdrawn half way"], ana))

	s.queueBatch(pay, "crashed", "c1", "c2", "c3")
	s.approve("crashed", sam)
	crashesInSecond := s.bind("pay", func(a *payAction) {
		a.Apply = func(_ context.Context, _ approval.Call, p payment) (receipt, error) {
			if p.To == "c2" {
				s.crash()
			}
			return receipt{"R-" + p.To}, nil
		}
	})
	s.applyBatch(crashesInSecond, "crashed", nil, nil, nil)
}

func checkBatches(s *stage) {
	s.start(approval.Options{})
	pay := s.bind("pay", nil)
	page, err := s.gate.AsReviewer(sam).List(s.ctx, &approval.Filter{State: approval.StatePending, Search: "p2"})
	require.NoError(s.t, err)
	require.Len(s.t, page.Requests, 1)
	require.Equal(s.t, s.IDs["pending"], page.Requests[0].ID)
	require.Equal(s.t, approval.Amounts{"cents": 2 * large}, page.Requests[0].Amounts)

	_, err = pay.ApplyBatch(s.ctx, ana, s.Tickets["pending"], nil)
	require.ErrorIs(s.t, err, approval.ErrPending)
	s.approve("pending", sam)
	for range 2 {
		s.applyBatch(pay, "pending", nil, nil)
		s.applyBatch(pay, "approved", nil, approval.ErrRejected)
		s.applyBatch(pay, "withdrawn half way", nil, approval.ErrRejected)
	}
	s.requireRan("p1", "p2", "a1")
	require.Equal(s.t, approval.StateApplied, s.get("approved").State)

	s.at(time.Minute) // The lease of the item that was running has ended.
	s.applyBatch(pay, "crashed", nil, approval.ErrUnknown, nil)
	s.requireRan("c3")
	require.NoError(s.t, s.gate.Resolve(s.ctx, s.get("crashed").Items[1].ID, approval.StateApplied, approval.Review{By: sam}))
	s.applyBatch(pay, "crashed", nil, approval.ErrAlreadyApplied, nil)
	require.True(s.t, s.get("crashed").State.Final())
}
