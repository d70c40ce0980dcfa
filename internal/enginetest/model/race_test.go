package model

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// A race is a call, and a rival that goes to the other gate in the middle of it.
// The rival reports whether it has won, so that the call must not enter Apply.
type race struct {
	call  func()
	rival func() (won bool)
}

// underRule makes a first attempt under a rule, if ending is given, and returns
// the race of the next claim with the rule's revocation.
func underRule(ending string) func(*script) race {
	return func(s *script) race {
		rule, err := s.gates[0].AddRule(ctx, sam.of(0), "*", nil)
		require.NoError(s.t, err)
		s.world.idempotent = true
		p := s.plan(label)
		if ending != "" {
			s.world.ending = ending
			_ = s.apply(label, p, nil)
			s.world.ending = "ok"
		}
		return race{
			call:  func() { _ = s.apply(label, p, &approval.CallOptions{Continue: s.pauseToken}) },
			rival: func() bool { return s.gates[1].RevokeRule(ctx, rule.ID, sam.of(0)) == nil },
		}
	}
}

// underOnce returns the race of ana's allowed call with a twin.
func underOnce(withTicket bool, twin identity) func(*script) race {
	return func(s *script) race {
		s.setup = setup{once: true, keyed: twin.caller != 0}
		s.world.verdict = "allow"
		r := race{
			call: func() { _ = s.run(pay, nil) },
			rival: func() bool {
				res, err := s.op(1, pay).Run(ctx, callers[twin.caller], twin.order(), nil)
				return err == nil && !res.Replayed
			},
		}
		if withTicket {
			p := s.plan(pay)
			r.call = func() { _ = s.apply(pay, p, nil) }
		}
		return r
	}
}

var races = map[string]func(*script) race{
	"a first claim and a revocation":   underRule(""),
	"a retry and a revocation":         underRule("unknown"),
	"a continuation and a revocation":  underRule("pause"),
	"a call and its rewording":         underOnce(false, identity{wording: 1}),
	"a call and another with its key":  underOnce(false, identity{caller: 1}),
	"a ticket and a call with its key": underOnce(true, identity{caller: 1}),
	"a claim and a withdrawal": func(s *script) race {
		p := s.plan(pay)
		return race{
			call:  func() { _ = s.apply(pay, p, s.form(approval.DecisionApprove)) },
			rival: func() bool { return s.gates[1].Withdraw(ctx, p.RequestID, ana) == nil },
		}
	},
}

// TestAClaimLosesToWhateverIsWrittenBeforeIt lets each rival go just before the
// k-th write of its call, for every k up to the claim.
func TestAClaimLosesToWhateverIsWrittenBeforeIt(t *testing.T) {
	for name, prepare := range races {
		reached := true
		for k := 1; reached; k++ {
			reached = false
			t.Run(fmt.Sprintf("%s/%d", name, k), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s := &script{rig: newRig(t), heard: map[string]approval.Code{}}
					defer s.close()
					r := prepare(s)
					runs := s.allRuns()
					writes := 0
					s.store.beforeWrite = func() {
						writes++
						if writes == k && s.allRuns() == runs {
							reached = true
							require.True(t, r.rival(), "nothing has started, so the rival wins")
							runs = s.allRuns()
						}
					}
					r.call()
					if reached {
						require.Equal(t, runs, s.allRuns())
					} else {
						require.Greater(t, k, 1)
						require.Equal(t, runs+1, s.allRuns(), "with no rival")
					}
				})
			})
		}
	}
}

func (r *rig) allRuns() (runs int) {
	for _, req := range r.requests() {
		runs += len(r.entries(req.ID))
	}
	return runs
}
