package approval_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// These tests are about claims after the first: an idempotent retry, and the
// continuation of a paused request.

func sendsKey(a *refundAction) { a.Idempotent = true }

// endingsInTurn makes each entry into Apply return the next of errs, and nil
// after the last. Actions that are given the same value share the turns.
func endingsInTurn(errs ...error) func(*refundAction) {
	var entered atomic.Int64
	return applying(func(context.Context) error {
		turn := int(entered.Add(1)) - 1
		if turn >= len(errs) {
			return nil
		}
		return errs[turn]
	})
}

func continuing(paused approval.Error) *approval.CallOptions {
	return &approval.CallOptions{Continue: paused.Continue}
}

func TestARetryNeedsTheKeyInEveryAttempt(t *testing.T) {
	for _, c := range []struct{ first, retry bool }{{false, true}, {true, false}} {
		t.Run(fmt.Sprintf("idempotent first %v, then %v", c.first, c.retry), func(t *testing.T) {
			s := newShop(t)
			endings := endingsInTurn(approval.Unknown(errBoom))
			before := s.op(endings, func(a *refundAction) { a.Idempotent = c.first })
			after := s.op(endings, func(a *refundAction) { a.Idempotent = c.retry })
			p := s.plan(before, small)
			s.refused(approval.ErrUnknown)(before.Apply(s.ctx, ana, p.Ticket, nil))

			e := s.refused(approval.ErrUnknown)(after.Apply(s.ctx, ana, p.Ticket, nil))
			assert.NotContains(t, e.Next, "safe to retry")
			s.refused(approval.ErrUnknown)(after.Resume(s.ctx, p.RequestID))
			s.ran(1)
		})
	}

	t.Run("a continuation sent none", func(t *testing.T) {
		s := newShop(t)
		endings := endingsInTurn(approval.Pause(), approval.Unknown(errBoom))
		withKey := s.op(endings, sendsKey)
		paused := s.refused(approval.ErrRunning)(withKey.Run(s.ctx, ana, small, nil))
		s.refused(approval.ErrUnknown)(s.op(endings).Run(s.ctx, ana, small, continuing(paused)))

		s.refused(approval.ErrUnknown)(withKey.Run(s.ctx, ana, small, nil))
		s.ran(2)
	})
}

func TestAPausedRetryGoesOnOnlyWhileARetryIsSafe(t *testing.T) {
	const ttl = time.Hour
	cases := map[string]struct {
		idempotent bool
		wait       time.Duration
		safe       bool
	}{
		"it is safe":               {idempotent: true, safe: true},
		"the action sends no key":  {idempotent: false},
		"the key may be forgotten": {idempotent: true, wait: 2 * time.Minute},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, func(o *approval.Options) { o.ApprovalTTL = ttl })
			endings := endingsInTurn(approval.Unknown(errBoom), approval.Pause())
			op := s.op(endings, sendsKey)
			s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, small, nil))
			s.advance(ttl - time.Minute)
			paused := s.refused(approval.ErrRunning)(op.Run(s.ctx, ana, small, nil))

			s.advance(c.wait)
			op = s.op(endings, func(a *refundAction) { a.Idempotent = c.idempotent })
			res, err := op.Run(s.ctx, ana, small, continuing(paused))
			if c.safe {
				s.ok(res, err)
				s.ran(3)
				return
			}
			s.refused(approval.ErrUnknown)(res, err)
			s.ran(2)
		})
	}
}

// An authority is what lets a request run, and can be taken away.
type authority struct {
	*shop
	refusedReviewer atomic.Bool
	canReviewFails  atomic.Bool
	verdict         approval.Verdict
	caller          approval.Principal
	rule            approval.Rule
}

func newAuthority(t *testing.T) *authority {
	a := &authority{caller: approval.Principal{ID: "ana", Scopes: []string{"refunds"}}}
	a.shop = newShop(t, func(o *approval.Options) {
		o.CanReview = func(context.Context, approval.Principal, approval.Request) (bool, error) {
			if a.canReviewFails.Load() {
				return false, errBoom
			}
			return !a.refusedReviewer.Load(), nil
		}
	})
	return a
}

// grant returns an action and a plan of it that may run, by way of via.
func (a *authority) grant(via approval.Via, ending error) (*refundOp, approval.Plan[refund]) {
	policy := func(action *refundAction) {
		action.RequiresApproval = func(context.Context, approval.Call, refund) (approval.Verdict, error) { return a.verdict, nil }
	}
	a.verdict = approval.Ask("a refund")
	switch via {
	case approval.ViaHook:
		a.verdict = approval.Allow()
	case approval.ViaRule:
		policy = hookless("update_order")
		a.rule = a.addRule(sam, "update_*", &approval.RuleOptions{TTL: 5 * time.Minute})
	}
	op := a.op(policy, sendsKey, endingsInTurn(ending), func(action *refundAction) { action.Scopes = []string{"refunds"} })
	p, err := op.Plan(a.ctx, a.caller, small, nil)
	require.NoError(a.t, err)
	if via == approval.ViaReviewer {
		a.approve(p.RequestID, sam)
	}
	return op, p
}

func TestEveryLaterClaimIsAuthorisedAfresh(t *testing.T) {
	losses := []struct {
		name string
		via  approval.Via
		lose func(*authority)
	}{
		{"the rule is revoked", approval.ViaRule, func(a *authority) { require.NoError(a.t, a.gate.RevokeRule(a.ctx, a.rule.ID, kim)) }},
		{"the rule expires", approval.ViaRule, func(a *authority) { a.advance(5 * time.Minute) }},
		{"the rule's author is refused", approval.ViaRule, func(a *authority) { a.refusedReviewer.Store(true) }},
		{"the approver is refused", approval.ViaReviewer, func(a *authority) { a.refusedReviewer.Store(true) }},
		{"CanReview fails", approval.ViaReviewer, func(a *authority) { a.canReviewFails.Store(true) }},
		{"a quorum is needed", approval.ViaReviewer, func(a *authority) { a.verdict = approval.Ask("large").From("finance", 2) }},
		{"the policy denies", approval.ViaReviewer, func(a *authority) { a.verdict = approval.Deny("frozen") }},
		{"the policy asks", approval.ViaHook, func(a *authority) { a.verdict = approval.Ask("doubtful") }},
		{"the scope is gone", approval.ViaHook, func(a *authority) { a.caller.Scopes = nil }},
	}
	routes := map[string]struct {
		ending error
		code   approval.Code
	}{
		"retry":        {approval.Unknown(errBoom), approval.ErrUnknown},
		"continuation": {approval.Pause(), approval.ErrRunning},
	}
	for routeName, route := range routes {
		for _, loss := range losses {
			// claimAgain makes a first attempt, calls between, and tries a second.
			claimAgain := func(t *testing.T, between func(*authority)) (effects int64, err error) {
				a := newAuthority(t)
				op, p := a.grant(loss.via, route.ending)
				first := a.refused(route.code)(op.Apply(a.ctx, a.caller, p.Ticket, nil))
				between(a)
				_, err = op.Apply(a.ctx, a.caller, p.Ticket, continuing(first))
				return a.effects.Load(), err
			}
			t.Run(routeName+"/"+loss.name, func(t *testing.T) {
				effects, err := claimAgain(t, func(*authority) {})
				require.NoError(t, err, "with nothing lost")
				require.EqualValues(t, 2, effects)

				effects, err = claimAgain(t, loss.lose)
				require.Error(t, err)
				require.EqualValues(t, 1, effects)
			})
		}
	}
}

func TestARepeatNamesTheLatestTwinThoughTheClockStandsStill(t *testing.T) {
	s := newShop(t)
	op := s.op(func(a *refundAction) { a.Once = time.Hour })
	latest := s.ok(op.Apply(s.ctx, ana, s.plan(op, small).Ticket, nil)).RequestID
	for range 12 {
		repeat := s.plan(op, small)
		require.Equal(t, latest, repeat.SameAs.RequestID)
		latest = s.ok(op.Apply(s.ctx, ana, repeat.Ticket, answering(yes, nil))).RequestID
	}
}

func TestARequestHandedBackWithoutItsApproverIsPending(t *testing.T) {
	a := newAuthority(t)
	op := a.op(hookless("update_order"), endingsInTurn(approval.Pause()))
	p := a.pending(op, small)
	a.approve(p.RequestID, kim)
	paused := a.refused(approval.ErrRunning)(op.Apply(a.ctx, ana, p.Ticket, nil))

	// A rule stands in for the approver, and then the last check fails.
	rule := a.addRule(sam, "update_*", nil)
	kimIsRefused := a.open(func(o *approval.Options) {
		o.CanReview = func(_ context.Context, who approval.Principal, _ approval.Request) (bool, error) {
			return who.ID != kim.ID, nil
		}
	})
	a.setCard("")
	a.refused(approval.ErrPlanFailed)(approval.Bind(kimIsRefused, a.action(hookless("update_order"))).Apply(a.ctx, ana, p.Ticket, continuing(paused)))
	require.NoError(t, a.gate.RevokeRule(a.ctx, rule.ID, sam))

	assert.Equal(t, approval.StatePending, a.get(p.RequestID).State)
	a.setCard("visa")
	a.approve(p.RequestID, sam)
	a.ok(op.Apply(a.ctx, ana, p.Ticket, nil))
}
