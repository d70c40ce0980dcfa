package model

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// A script is a client that repeats each call while it hears unavailable, on
// the other gate. A late write can therefore race with its own repeat.
type script struct {
	*rig
	gate  int
	heard map[string]approval.Code // The last outcome, by request.
	yes   bool                     // Someone has tried to approve.
}

func (s *script) insist(call func() error) approval.Code {
	for range 3 {
		s.gate = 1 - s.gate
		code := s.code(call())
		if s.rest(); code != approval.ErrUnavailable {
			return code
		}
	}
	require.Fail(s.t, "one fault made three calls fail")
	return ""
}

func (s *script) plan(tool string) (p approval.Plan[sale]) {
	require.Equal(s.t, done, s.insist(func() (err error) {
		p, err = s.ops[s.gate][tool].Plan(ctx, principal("ana"), order{}, nil)
		return err
	}))
	return p
}

// call makes a call that may cause an effect.
func (s *script) call(f func() (approval.Result[string], error)) approval.Code {
	return s.insist(func() error {
		res, err := f()
		if _ = s.outcome(res, err); err == nil {
			s.heard[res.RequestID] = done
		}
		return err
	})
}

func (s *script) apply(tool string, p approval.Plan[sale], opts *approval.CallOptions) approval.Code {
	return s.call(func() (approval.Result[string], error) {
		return s.ops[s.gate][tool].Apply(ctx, principal("ana"), p.Ticket, opts)
	})
}

func (s *script) run(tool string, opts *approval.CallOptions) approval.Code {
	return s.call(func() (approval.Result[string], error) {
		return s.ops[s.gate][tool].Run(ctx, principal("ana"), order{}, opts)
	})
}

// decide accepts "decided", which a repeat hears if the first try landed.
func (s *script) decide(f func(*approval.Gate) error) {
	require.Contains(s.t, []approval.Code{done, approval.ErrDecided}, s.insist(func() error { return f(s.gates[s.gate]) }))
}

func (s *script) approve(id, name string) {
	s.yes = true
	s.decide(func(g *approval.Gate) error { return g.Approve(ctx, id, by(name)) })
}

func (s *script) form(d approval.Decision) *approval.CallOptions {
	return &approval.CallOptions{Confirm: func(context.Context, approval.Prompt) (approval.Answer, error) {
		s.yes = s.yes || d != approval.DecisionReject
		return approval.Answer{Decision: d}, nil
	}}
}

func ending(name string) func(*script) approval.Code {
	return func(s *script) approval.Code {
		s.world.ending = name
		return s.apply(pay, s.plan(pay), s.form(approval.DecisionApprove))
	}
}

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
		s.approve(p.RequestID, "sam")
		require.Equal(s.t, approval.ErrPending, s.apply(pay, p, nil))
		s.approve(p.RequestID, "kim")
		_ = s.apply(pay, p, nil)
		return s.apply(pay, p, nil)
	}},
	{"requirement rises", approval.ErrPending, 0, 0, func(s *script) approval.Code {
		p := s.plan(pay)
		s.approve(p.RequestID, "ana")
		s.world.verdict = "quorum"
		require.Equal(s.t, approval.ErrPending, s.apply(pay, p, nil))
		s.approve(p.RequestID, "sam")
		return s.apply(pay, p, nil)
	}},
	{"rejected", approval.ErrRejected, 0, 0, func(s *script) approval.Code {
		p := s.plan(pay)
		_ = s.apply(pay, p, nil)
		s.decide(func(g *approval.Gate) error { return g.Reject(ctx, p.RequestID, by("sam")) })
		return s.apply(pay, p, s.form(approval.DecisionApprove))
	}},
	{"stale", approval.ErrStale, 0, 0, func(s *script) approval.Code {
		p := s.plan(pay)
		s.world.prices[0]++
		return s.apply(pay, p, s.form(approval.DecisionApprove))
	}},
	{"handed back", done, 1, 2, func(s *script) approval.Code {
		p := s.plan(pay)
		s.approve(p.RequestID, "sam")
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
		s.decide(func(g *approval.Gate) error { return g.Resolve(ctx, p.RequestID, approval.StateFailed, by("sam")) })
		return s.apply(pay, p, nil)
	}},
	{"idempotent retry", done, 2, 2, func(s *script) approval.Code {
		s.world.ending = "unknown"
		p := s.plan(mirror)
		_ = s.apply(mirror, p, s.form(approval.DecisionApprove))
		s.world.ending = "ok"
		return s.apply(mirror, p, nil)
	}},
	{"run and repeat", approval.ErrAlreadyApplied, 1, 2, func(s *script) approval.Code {
		s.world.verdict, s.yes = "allow", true
		_ = s.run(pay, nil)
		return s.run(pay, nil)
	}},
	{"run and always allow", approval.ErrAlreadyApplied, 1, 2, func(s *script) approval.Code {
		_ = s.run(label, s.form(approval.DecisionApproveAlways))
		return s.run(label, nil)
	}},
}

// TestEveryWriteFails fails the k-th write of each scenario, for every k and
// in every way. The scenario must end as it does with no fault.
func TestEveryWriteFails(t *testing.T) {
	for _, sc := range scenarios {
		for _, f := range faults {
			for k, reached := 1, true; reached; k++ {
				reached = false
				t.Run(fmt.Sprintf("%s/%s/%d", sc.name, f, k), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						s := &script{rig: newRig(t), heard: map[string]approval.Code{}}
						defer s.close()
						s.store.arm(f, k)
						code := sc.play(s)
						reached = s.store.flush()
						require.True(t, reached || k > 2, "every scenario writes twice")

						require.Equal(t, sc.want, code)
						require.Equal(t, sc.runs, s.tally())
						require.Equal(t, [2]int64{sc.used, 0}, s.used())
						s.requireNoLeak()
						s.requireIntactTrail()
					})
				})
			}
		}
	}
}

// tally checks each effect against the store, and returns their number.
func (s *script) tally() (runs int) {
	requests := s.requests()
	for id := range s.heard {
		i := slices.IndexFunc(requests, func(r approval.Request) bool { return r.ID == id })
		require.Equal(s.t, approval.StateApplied, requests[i].State, "a result that the caller heard was lost")
	}
	for _, req := range requests {
		if n := len(s.entries(req.ID)); n > 0 {
			runs += n
			require.True(s.t, s.yes, "it ran unapproved")
			s.requireAudited(req)
		}
	}
	return runs
}
