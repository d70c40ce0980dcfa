package compat

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

const once = 72 * time.Hour

// oncePerPayee makes the payee the key, and the memo no part of the intent.
func oncePerPayee(a *payAction) {
	a.Once = once
	a.Describe = func(p payment) approval.Impact {
		impact := describePayment(p)
		impact.Key = p.To
		impact.Identity = impact.Summary
		return impact
	}
}

func withLongRepeatWindow(a *payAction) { a.RepeatWindow = 48 * time.Hour }

func writeRepeats(s *stage) {
	s.at(-time.Hour)
	s.start(approval.Options{})
	pay := s.bind("pay", oncePerPayee)
	s.run(pay, "pruned", payment{To: "pruned", Cents: small}, nil, nil)
	s.at(0)
	_, err := s.gate.Prune(s.ctx, &approval.PruneOptions{RequestsBefore: made})
	require.NoError(s.t, err)

	s.run(pay, "first", payment{To: "twice", Cents: small}, nil, nil)
	s.queue(pay, "approved repeat", payment{To: "twice", Cents: small})
	s.approve("approved repeat", sam)
	s.plan(pay, "prompted repeat", payment{To: "twice", Cents: small + 1})
	s.apply(pay, "prompted repeat", s.leaveForm("prompted repeat"), approval.ErrPending)

	s.run(pay, "reworded", payment{To: "reworded", Cents: large, Memo: "one way"}, nil, approval.ErrPending)
	s.run(pay, "reworded", payment{To: "reworded", Cents: large, Memo: "another way"}, nil, approval.ErrPending)

	hangsUp := s.bind("pay", func(a *payAction) {
		oncePerPayee(a)
		endsWith(errHungUp)(a)
	})
	s.run(hangsUp, "unknown", payment{To: "unknown", Cents: small}, nil, approval.ErrUnknown)

	tip := s.bind("tip", withLongRepeatWindow)
	s.run(tip, "tip", payment{To: "tip", Cents: small}, nil, nil)
	for _, name := range []string{"rejected", "rejected again"} {
		s.run(tip, name, payment{To: "nagged", Cents: large}, answering(approval.DecisionReject), approval.ErrRejected)
	}
}

func checkRepeats(s *stage) {
	s.start(approval.Options{})
	pay := s.bind("pay", oncePerPayee)

	// Another caller and another amount share only the key.
	byKey, err := pay.Plan(s.ctx, eve, payment{To: "pruned", Cents: small + 1}, nil)
	require.NoError(s.t, err)
	require.True(s.t, byKey.NeedsApproval)
	require.Equal(s.t, &approval.SameAs{RequestID: s.IDs["pruned"], State: approval.StateApplied}, byKey.SameAs)
	_, err = pay.Run(s.ctx, eve, payment{To: "unknown", Cents: small + 1}, nil)
	require.ErrorIs(s.t, err, approval.ErrBusy)
	require.NoError(s.t, s.gate.Resolve(s.ctx, s.IDs["unknown"], approval.StateFailed, approval.Review{By: sam}))

	// The ballot and the form both name the first. Once the one repeat has run, that is not enough for the other.
	require.Equal(s.t, s.IDs["first"], s.get("approved repeat").SameAs.RequestID)
	s.apply(pay, "approved repeat", nil, nil)
	s.apply(pay, "prompted repeat", s.answerForm("prompted repeat", approval.DecisionApprove), approval.ErrPending)
	s.requireRan("twice")

	twin := s.plan(pay, "twin", payment{To: "reworded", Cents: large, Memo: "a third way"})
	require.Equal(s.t, s.IDs["reworded"], twin.RequestID)
	s.approve("reworded", sam)
	s.run(pay, "reworded", payment{To: "reworded", Cents: large, Memo: "another way"}, nil, nil)
	s.requireRan("reworded")

	tip := s.bind("tip", withLongRepeatWindow)
	_, err = tip.Run(s.ctx, ana, payment{To: "nagged", Cents: large}, answering(approval.DecisionApprove))
	require.ErrorIs(s.t, err, approval.ErrRejected, "it was just rejected twice")
	s.at(47 * time.Hour)
	s.run(tip, "tip", payment{To: "tip", Cents: small}, nil, approval.ErrAlreadyApplied)

	s.at(once)
	s.run(pay, "after its Once", payment{To: "pruned", Cents: small}, nil, nil)
	s.requireRan("pruned")
}
