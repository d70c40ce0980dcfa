package compat

import (
	"context"
	"errors"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

var (
	centsBudget = approval.Options{Budgets: []approval.Budget{budget}}
	errHungUp   = approval.Unknown(errors.New("the bank hung up"))
)

// reconciling returns an action whose Apply hangs up, and whose Reconcile finds ran.
func (s *stage) reconciling(ran approval.Ran) *payOp {
	return s.bind("wire", func(a *payAction) {
		endsWith(errHungUp)(a)
		a.Reconcile = func(_ context.Context, _ approval.Call, p payment) (receipt, approval.Ran, error) {
			return receipt{"found " + p.To}, ran, nil
		}
	})
}

// Each amount is a power of two, so that the budget's total says which are charged.
func writeEndings(s *stage) {
	s.start(centsBudget)
	end := func(op *payOp, name string, cents int64, want error) approval.Error {
		s.plan(op, name, payment{To: name, Cents: cents})
		return s.apply(op, name, nil, want)
	}
	end(s.bind("pay", endsWith(approval.Partial(errors.New("half of it went")))), "partial", 1, approval.ErrFailed)
	end(s.bind("pay", endsWith(approval.NotApplied(errors.New("the bank declined")))), "not applied", 2, approval.ErrFailed)
	s.Tokens["paused"] = end(s.bind("pay", endsWith(approval.Pause())), "paused", 4, approval.ErrRunning).Continue

	end(s.reconciling(approval.RanMaybe), "reconciled", 8, approval.ErrUnknown)
	s.apply(s.reconciling(approval.RanYes), "reconciled", nil, nil)
	end(s.reconciling(approval.RanMaybe), "to reconcile", 16, approval.ErrUnknown)

	idempotent := s.bind("tip", func(a *payAction) {
		endsWith(errHungUp)(a)
		a.Idempotent = true
	})
	end(idempotent, "retried", 32, approval.ErrUnknown)
	s.apply(idempotent, "retried", nil, approval.ErrUnknown)
	s.Tokens["idempotency key"] = s.get("retried").IdempotencyKey

	hangsUp := s.bind("pay", endsWith(errHungUp))
	end(hangsUp, "given up", 64, approval.ErrUnknown)
	goOn := answering(approval.DecisionApprove)
	goOn.CallerResolves = true
	s.apply(hangsUp, "given up", goOn, approval.ErrFailed)

	// A worker runs it, so its caller has yet to hear.
	pay := s.bind("pay", nil)
	s.run(pay, "owed", payment{To: "owed", Cents: 128}, nil, approval.ErrPending)
	s.approve("owed", sam)
	_, err := pay.Resume(s.ctx, s.IDs["owed"])
	require.NoError(s.t, err)
}

func checkEndings(s *stage) {
	s.start(centsBudget)
	pay := s.bind("pay", nil)
	require.Equal(s.t, approval.RanMaybe, s.apply(pay, "partial", nil, approval.ErrFailed).Ran)
	require.Equal(s.t, approval.RanNo, s.apply(pay, "not applied", nil, approval.ErrFailed).Ran)
	require.Equal(s.t, approval.RanMaybe, s.apply(pay, "given up", nil, approval.ErrFailed).Ran)
	s.run(pay, "owed", payment{To: "owed", Cents: 128}, nil, nil)
	s.requireRan()

	for range 2 {
		s.apply(pay, "paused", &approval.CallOptions{Continue: s.Tokens["paused"]}, nil)
	}
	s.requireRan("paused")

	found, err := s.reconciling(approval.RanNo).Apply(s.ctx, ana, s.Tickets["reconciled"], nil)
	require.NoError(s.t, err)
	require.Equal(s.t, receipt{"found reconciled"}, found.Value)
	require.Equal(s.t, approval.RanNo, s.apply(s.reconciling(approval.RanNo), "to reconcile", nil, approval.ErrFailed).Ran)

	idempotent := s.bind("tip", func(a *payAction) {
		a.Idempotent = true
		a.Apply = func(_ context.Context, c approval.Call, _ payment) (receipt, error) {
			s.noteEffect(c.IdempotencyKey)
			return receipt{}, nil
		}
	})
	s.apply(idempotent, "retried", nil, nil)
	s.requireRan(s.Tokens["idempotency key"])

	usage, err := s.gate.AsOperator().Budgets(s.ctx)
	require.NoError(s.t, err)
	require.EqualValues(s.t, 1+4+8+32+64+128, usage[0].Used)
}
