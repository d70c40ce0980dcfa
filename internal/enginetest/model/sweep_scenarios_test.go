package model

import (
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

func ending(name string) func(*script) approval.Code {
	return func(s *script) approval.Code {
		s.world.ending = name
		return s.apply(pay, s.plan(pay), s.form(approval.DecisionApprove))
	}
}

// scenarios are what [TestEveryWriteFails] plays, each with its last outcome,
// its entries into Apply and its use of the budget.
var scenarios = []struct {
	name string
	want approval.Code
	runs int
	used int64
	play func(*script) approval.Code
}{
	{"form", done, 1, 2, ending("ok")},
	{"error", approval.ErrFailed, 1, 2, ending("error")},
	{"not applied", approval.ErrFailed, 1, 0, ending("not applied")},
	{"panic", approval.ErrUnknown, 1, 2, ending("panic")},
	{"quorum and replay", done, 1, 2, func(s *script) approval.Code {
		s.world.verdict = "quorum"
		p := s.plan(pay)
		require.Equal(s.t, approval.ErrPending, s.apply(pay, p, nil))
		s.approve(p.RequestID, sam)
		require.Equal(s.t, approval.ErrPending, s.apply(pay, p, nil))
		s.approve(p.RequestID, kim)
		_ = s.apply(pay, p, nil)
		return s.apply(pay, p, nil)
	}},
	{"requirement rises", approval.ErrPending, 0, 0, func(s *script) approval.Code {
		p := s.plan(pay)
		s.approve(p.RequestID, itsCaller)
		s.world.verdict = "quorum"
		require.Equal(s.t, approval.ErrPending, s.apply(pay, p, nil))
		s.approve(p.RequestID, sam)
		return s.apply(pay, p, nil)
	}},
	{"rejected", approval.ErrRejected, 0, 0, func(s *script) approval.Code {
		p := s.plan(pay)
		_ = s.apply(pay, p, nil)
		s.decide(func(g *approval.Gate) error { return g.Reject(ctx, p.RequestID, by(sam.of(0))) })
		return s.apply(pay, p, s.form(approval.DecisionApprove))
	}},
	{"stale", approval.ErrStale, 0, 0, func(s *script) approval.Code {
		p := s.plan(pay)
		s.world.prices[0]++
		return s.apply(pay, p, s.form(approval.DecisionApprove))
	}},
	{"handed back", done, 1, 2, func(s *script) approval.Code {
		p := s.plan(pay)
		s.approve(p.RequestID, sam)
		s.world.planFails = true
		_ = s.apply(pay, p, nil)
		s.world.planFails = false
		return s.apply(pay, p, nil)
	}},
	{"expired", approval.ErrExpired, 0, 0, func(s *script) approval.Code {
		p := s.plan(pay)
		s.minute.Add(ticketTTL)
		return s.apply(pay, p, s.form(approval.DecisionApprove))
	}},
	{"resolved as not applied", approval.ErrFailed, 1, 0, func(s *script) approval.Code {
		s.world.ending = "unknown"
		p := s.plan(pay)
		require.Equal(s.t, approval.ErrUnknown, s.apply(pay, p, s.form(approval.DecisionApprove)))
		s.decide(func(g *approval.Gate) error { return g.Resolve(ctx, p.RequestID, approval.StateFailed, by(sam.of(0))) })
		return s.apply(pay, p, nil)
	}},
	{"idempotent retry", done, 2, 2, func(s *script) approval.Code {
		s.world.ending = "unknown"
		s.world.idempotent = true
		p := s.plan(pay)
		_ = s.apply(pay, p, s.form(approval.DecisionApprove))
		s.world.ending = "ok"
		return s.apply(pay, p, nil)
	}},
	{"pause", done, 2, 2, func(s *script) approval.Code {
		s.world.ending = "pause"
		p := s.plan(pay)
		require.Equal(s.t, approval.ErrRunning, s.apply(pay, p, s.form(approval.DecisionApprove)))
		s.world.ending = "ok"
		return s.apply(pay, p, &approval.CallOptions{Continue: s.pauseToken})
	}},
	{"pause, and its approver is refused", approval.ErrFailed, 1, 2, func(s *script) approval.Code {
		s.world.ending = "pause"
		p := s.plan(pay)
		s.approve(p.RequestID, sam)
		require.Equal(s.t, approval.ErrRunning, s.apply(pay, p, nil))
		s.world.barred = sam
		return s.apply(pay, p, &approval.CallOptions{Continue: s.pauseToken})
	}},
	{"reconciled", done, 1, 2, func(s *script) approval.Code {
		s.reconciles = true
		s.world.idempotent = true
		s.world.ending = "error"
		s.world.finding = approval.RanYes
		p := s.plan(pay)
		_ = s.apply(pay, p, s.form(approval.DecisionApprove))
		return s.apply(pay, p, nil)
	}},
	{"a twin overtakes an approval", approval.ErrPending, 1, 1, func(s *script) approval.Code {
		s.setup = setup{once: true, keyed: true}
		overtaken := s.plan(pay)
		s.approve(overtaken.RequestID, sam)
		s.world.prices[0] = 1
		twin := s.plan(pay)
		require.Equal(s.t, done, s.apply(pay, twin, s.form(approval.DecisionApprove)))
		s.world.prices[0] = 2
		return s.apply(pay, overtaken, nil)
	}},
	{"run and repeat", approval.ErrAlreadyApplied, 1, 2, func(s *script) approval.Code {
		s.world.verdict = "allow"
		s.yes = true
		_ = s.run(pay, nil)
		return s.run(pay, nil)
	}},
	{"run and always allow", approval.ErrAlreadyApplied, 1, 2, func(s *script) approval.Code {
		_ = s.run(label, s.form(approval.DecisionApproveAlways))
		return s.run(label, nil)
	}},
}
