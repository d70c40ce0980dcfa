package model

import (
	"context"
	"errors"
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

	pauseToken string
}

func (s *script) insist(call func() error) approval.Code {
	for range 3 {
		s.gate = 1 - s.gate
		code := s.code(call())
		s.rest()
		if code != approval.ErrUnavailable {
			return code
		}
	}
	require.Fail(s.t, "one fault made three calls fail")
	return ""
}

func (s *script) plan(tool string) (p approval.Plan[sale]) {
	require.Equal(s.t, done, s.insist(func() (err error) {
		p, err = s.op(s.gate, tool).Plan(ctx, ana, order{}, nil)
		return err
	}))
	return p
}

// call makes a call that may cause an effect.
func (s *script) call(f func() (result, error)) approval.Code {
	return s.insist(func() error {
		res, err := f()
		_ = s.outcome(res, err)
		if err == nil {
			s.heard[res.RequestID] = done
		}
		if e, ok := errors.AsType[*approval.Error](err); ok && e.Continue != "" {
			s.pauseToken = e.Continue
		}
		return err
	})
}

func (s *script) apply(tool string, p approval.Plan[sale], opts *approval.CallOptions) approval.Code {
	return s.call(func() (result, error) {
		return s.op(s.gate, tool).Apply(ctx, ana, p.Ticket, opts)
	})
}

func (s *script) run(tool string, opts *approval.CallOptions) approval.Code {
	return s.call(func() (result, error) {
		return s.op(s.gate, tool).Run(ctx, ana, order{}, opts)
	})
}

// decide accepts "decided", which a repeat hears if the first try landed.
func (s *script) decide(f func(*approval.Gate) error) {
	require.Contains(s.t, []approval.Code{done, approval.ErrDecided}, s.insist(func() error { return f(s.gates[s.gate]) }))
}

func (s *script) approve(id string, v voter) {
	s.yes = true
	s.decide(func(g *approval.Gate) error { return g.Approve(ctx, id, by(v.of(0))) })
}

func (s *script) form(d approval.Decision) *approval.CallOptions {
	return &approval.CallOptions{Confirm: func(context.Context, approval.Prompt) (approval.Answer, error) {
		s.yes = s.yes || d != approval.DecisionReject
		return approval.Answer{Decision: d}, nil
	}}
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
						require.Equal(t, spending{sc.used}, s.used())
						s.requireNoLeak(ana)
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
