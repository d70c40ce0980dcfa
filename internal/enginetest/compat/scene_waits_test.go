package compat

import (
	"context"
	"errors"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// startReminding starts a gate that reminds after an hour, and returns the ids that it reminds of.
func (s *stage) startReminding() <-chan string {
	reminded := make(chan string, 100)
	s.start(approval.Options{RemindAfter: time.Hour, OnEvent: func(_ context.Context, e approval.Event) {
		if e.Kind == approval.EventReminder {
			reminded <- e.RequestID
		}
	}})
	return reminded
}

func withVersion(version string) func(*payAction) {
	return func(a *payAction) { a.Version = version }
}

func writeWaits(s *stage) {
	s.at(-2 * time.Hour)
	reminded := s.startReminding()
	pay := s.bind("pay", nil)
	s.queue(pay, "reminded", payment{To: "reminded", Cents: huge})
	s.at(0)
	await(s.t, reminded)
	s.approve("reminded", sam)
	s.queue(pay, "to remind", payment{To: "to remind", Cents: large})

	s.queue(pay, "withdrawn", payment{To: "withdrawn", Cents: large})
	require.NoError(s.t, s.gate.Withdraw(s.ctx, s.IDs["withdrawn"], ana))

	s.queue(pay, "blocked", payment{To: "blocked", Cents: large})
	blocked := approval.Pick{RequestID: s.IDs["blocked"], Digest: s.get("blocked").Digest}
	results, err := s.gate.DecideTogether(s.ctx, approval.DecisionApprove, []approval.Pick{blocked}, approval.Review{By: sam})
	require.NoError(s.t, errors.Join(err, errors.Join(results...)))
	bankIsClosed := s.bind("pay", func(a *payAction) {
		a.Recheck = func(context.Context, approval.Call, payment, payment) error { return errors.New("the bank is closed") }
	})
	s.apply(bankIsClosed, "blocked", nil, approval.ErrPlanFailed)

	s.queue(pay, "raised", payment{To: "raised", Cents: large})
	s.approve("raised", sam)
	stricter := s.bind("pay", func(a *payAction) {
		a.RequiresApproval = func(context.Context, approval.Call, payment) (approval.Verdict, error) {
			return approval.Ask("a stricter policy").From("finance", 2), nil
		}
	})
	s.apply(stricter, "raised", nil, approval.ErrPending)

	// A deploy replaces a request while its form is open, and the next form is cancelled.
	replaced := payment{To: "replaced", Cents: large}
	s.run(s.bind("tip", withVersion("1")), "replaced", replaced, s.leaveForm("replaced"), approval.ErrPending)
	s.run(s.bind("tip", withVersion("2")), "replacement", replaced, answering(""), approval.ErrPending)
}

func checkWaits(s *stage) {
	reminded := s.startReminding()
	pay := s.bind("pay", nil)
	s.apply(pay, "withdrawn", nil, approval.ErrRejected)
	require.NoError(s.t, s.gate.Withdraw(s.ctx, s.IDs["withdrawn"], ana), "withdrawing again is no error")

	require.Contains(s.t, s.get("blocked").Message, "the bank is closed")
	require.Equal(s.t, approval.ErrPlanFailed, s.events("blocked", approval.EventBlocked)[0].Outcome)
	require.Equal(s.t, 1, s.events("blocked", approval.EventApproved)[0].Together.Requests)
	s.apply(pay, "blocked", nil, nil)

	s.apply(pay, "raised", nil, approval.ErrPending) // A need never falls.
	require.Equal(s.t, []approval.Quorum{{Role: "finance", Count: 1}}, s.get("raised").Missing)
	s.approve("raised", kim)
	s.apply(pay, "raised", nil, nil)
	s.requireRan("blocked", "raised")

	lateNo := s.answerForm("replaced", approval.DecisionReject)
	s.run(s.bind("tip", withVersion("2")), "replacement", payment{To: "replaced", Cents: large}, lateNo, approval.ErrRejected)

	s.at(time.Hour + time.Second)
	require.Equal(s.t, s.IDs["to remind"], await(s.t, reminded))
	require.Len(s.t, s.events("reminded", approval.EventReminder), 1)
	require.Equal(s.t, 2*time.Hour, s.events("reminded", approval.EventVoted)[0].Took)
}
