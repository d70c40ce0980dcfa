package approval_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

func onceAnHour(a *refundAction) { a.Once = time.Hour }

// describing edits what the shop's action says of an effect.
func describing(edit func(refund, *approval.Impact)) func(*refundAction) {
	return func(a *refundAction) {
		describe := a.Describe
		a.Describe = func(r refund) approval.Impact {
			impact := describe(r)
			edit(r, &impact)
			return impact
		}
	}
}

var keyedByOrder = describing(func(r refund, impact *approval.Impact) {
	impact.Key = r.Order
	impact.Resource = ""
})

func sameAs(id string, state approval.State) *approval.SameAs {
	return &approval.SameAs{RequestID: id, State: state}
}

func TestARepeatSaysSoForADay(t *testing.T) {
	s := newShop(t)
	op := s.op()
	first := s.pending(op, large)
	assert.Nil(t, first.SameAs)
	second := s.pending(op, large)
	assert.Equal(t, sameAs(first.RequestID, approval.StatePending), second.SameAs)

	s.approve(first.RequestID, sam)
	s.ok(op.Apply(s.ctx, ana, first.Ticket, nil))
	applied := sameAs(first.RequestID, approval.StateApplied)
	assert.Equal(t, applied, s.get(second.RequestID).SameAs)
	page, err := s.gate.AsOperator().List(s.ctx, &approval.Filter{State: approval.StatePending})
	require.NoError(t, err)
	assert.Equal(t, applied, page.Requests[0].SameAs)

	var prompts []approval.Prompt
	s.refused(approval.ErrRejected)(op.Apply(s.ctx, ana, second.Ticket, answering(no, &prompts)))
	assert.Contains(t, prompts[0].Text, "the same as request "+first.RequestID+", which was applied")

	others, err := op.Plan(s.ctx, bob, large, nil)
	require.NoError(t, err)
	assert.Nil(t, others.SameAs)
	s.advance(24*time.Hour + time.Second)
	assert.Nil(t, s.plan(op, large).SameAs)
}

func TestOnceReturnsTheOpenRequest(t *testing.T) {
	s := newShop(t)
	op := s.op(onceAnHour)
	plans := make([]approval.Plan[refund], 8)
	var planners sync.WaitGroup
	for i := range plans {
		replica := approval.Bind(s.open(), s.action(onceAnHour))
		planners.Go(func() { plans[i] = s.plan(replica, large) })
	}
	planners.Wait()
	s.approve(plans[0].RequestID, sam)
	assert.False(t, s.plan(op, large).NeedsApproval, "it is approved already")
	for _, p := range plans {
		assert.Equal(t, plans[0].RequestID, p.RequestID)
		s.ok(op.Apply(s.ctx, ana, p.Ticket, nil))
	}
	s.ran(1)
}

func TestNothingStandsInForThePersonWhoSeesARepeat(t *testing.T) {
	s := newShop(t)
	op := s.op(onceAnHour)
	first := s.ok(op.Run(s.ctx, ana, small, nil))
	s.refused(approval.ErrAlreadyApplied)(op.Run(s.ctx, ana, small, nil))

	s.advance(59 * time.Minute)
	repeat := s.plan(op, small)
	assert.True(t, repeat.NeedsApproval)
	assert.Contains(t, repeat.Reason, first.RequestID)
	for _, opts := range []*approval.CallOptions{nil, {WithoutForm: approval.RunUnconfirmed}, {ClientPrompt: true, Summary: repeat.Summary}} {
		s.refused(approval.ErrPending)(op.Apply(s.ctx, ana, repeat.Ticket, opts))
	}
	s.approve(repeat.RequestID, sam)
	assert.Equal(t, approval.StatePending, s.get(repeat.RequestID).State, "the approval did not name the repeat")

	require.NoError(t, s.gate.Approve(s.ctx, repeat.RequestID, approval.Review{By: sam, Repeats: first.RequestID}))
	s.ok(op.Apply(s.ctx, ana, repeat.Ticket, nil))
	s.advance(2 * time.Minute)
	s.ok(op.Run(s.ctx, ana, small, answering(yes, nil)))
	s.advance(time.Hour)
	s.ok(op.Run(s.ctx, ana, small, nil))
	s.ran(4)
}

func TestOnceIgnoresARequestThatCausedNoEffect(t *testing.T) {
	s := newShop(t)
	s.refused(approval.ErrFailed)(s.op(onceAnHour, failing(approval.NotApplied(errBoom))).Run(s.ctx, ana, small, nil))
	s.refused(approval.ErrFailed)(s.op(onceAnHour, failing(errBoom)).Run(s.ctx, ana, small, nil))
	s.refused(approval.ErrPending)(s.op(onceAnHour).Run(s.ctx, ana, small, nil))
}

func TestAnApprovalFromBeforeTheRepeatIsDropped(t *testing.T) {
	s := newShop(t)
	op := s.op(onceAnHour, keyedByOrder)
	first := s.pending(op, large)
	second := s.pending(op, refundArgs{"A1", 600})
	s.approve(first.RequestID, sam)
	s.approve(second.RequestID, sam)
	s.ok(op.Resume(s.ctx, first.RequestID))
	s.refused(approval.ErrPending)(op.Resume(s.ctx, second.RequestID))

	request := s.get(second.RequestID)
	assert.Equal(t, approval.StatePending, request.State)
	assert.Empty(t, request.Votes)
	assert.Contains(t, request.Reason, "it repeats request "+first.RequestID)
	s.ran(1)
}

func TestOneKeyRunsOnceAmongRacingCallers(t *testing.T) {
	s := newShop(t)
	var callers sync.WaitGroup
	for i := range 12 {
		op := approval.Bind(s.open(), s.action(onceAnHour, keyedByOrder))
		who := approval.Principal{ID: fmt.Sprint("caller", i)}
		callers.Go(func() { _, _ = op.Run(s.ctx, who, refundArgs{"A1", int64(i + 1)}, nil) })
	}
	callers.Wait()
	s.ran(1)
	s.ok(s.op(onceAnHour, keyedByOrder).Run(s.ctx, approval.Principal{ID: "ana", Tenant: "other"}, small, nil))
}

func TestAnUnknownRequestKeepsItsKeyBusy(t *testing.T) {
	s := newShop(t)
	op := s.op(onceAnHour, keyedByOrder, failing(approval.Unknown(errBoom)))
	unknown := s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, small, nil))
	s.advance(48 * time.Hour)
	s.refused(approval.ErrBusy)(op.Run(s.ctx, bob, small, answering(yes, nil)))
	assert.Equal(t, unknown.RequestID, s.plan(op, small).RequestID)
	s.ran(1)
}

func TestAKeyOutlivesPruningAndThenGoes(t *testing.T) {
	s := newShop(t)
	op := s.op(onceAnHour, keyedByOrder)
	s.ok(op.Run(s.ctx, ana, small, nil))
	pruneAll := func() {
		_, err := s.gate.Prune(s.ctx, &approval.PruneOptions{RequestsBefore: s.time().Add(time.Second)})
		require.NoError(t, err)
	}
	pruneAll()
	s.refused(approval.ErrPending)(op.Run(s.ctx, bob, small, nil))

	s.advance(48 * time.Hour)
	pruneAll()
	assert.Empty(t, s.keysUnder("s/default/m/"))
	assert.Empty(t, s.keysUnder("s/default/once/"))
}

// A comment is an effect whose Note makes no difference.
type comment struct {
	To   string `json:"to"`
	Note string `json:"note"`
}

func (s *shop) commenting(once time.Duration, v approval.Verdict) *approval.Op[comment, comment, receipt] {
	return approval.Bind(s.gate, approval.Action[comment, comment, receipt]{
		Name:             "comment",
		Once:             once,
		Plan:             func(_ context.Context, _ approval.Call, in comment) (comment, error) { return in, nil },
		Describe:         func(c comment) approval.Impact { return approval.Impact{Identity: c.To} },
		RequiresApproval: func(context.Context, approval.Call, comment) (approval.Verdict, error) { return v, nil },
		Apply:            func(context.Context, approval.Call, comment) (receipt, error) { return receipt{s.effects.Add(1)}, nil },
	})
}

func TestARewordedCallIsARetry(t *testing.T) {
	s := newShop(t)
	op := s.commenting(0, approval.Allow())
	s.ok(op.Run(s.ctx, ana, comment{To: "x"}, nil))
	s.refused(approval.ErrAlreadyApplied)(op.Run(s.ctx, ana, comment{To: "x", Note: "again"}, nil))
	s.ran(1)
}

func TestRewordedCallsShareARequestUnderOnce(t *testing.T) {
	s := newShop(t)
	op := s.commenting(time.Hour, approval.Ask("always"))
	first := s.refused(approval.ErrPending)(op.Run(s.ctx, ana, comment{To: "x", Note: "a"}, nil))
	second := s.refused(approval.ErrPending)(op.Run(s.ctx, ana, comment{To: "x", Note: "b"}, nil))
	assert.Equal(t, first.RequestID, second.RequestID)
	s.approve(first.RequestID, sam)
	s.ok(op.Resume(s.ctx, first.RequestID))
	s.advance(10 * time.Minute)
	assert.True(t, s.ok(op.Run(s.ctx, ana, comment{To: "x", Note: "c"}, nil)).Replayed, "the outcome was owed")
	s.ran(1)
}

func TestRewordingGetsNoMoreForms(t *testing.T) {
	for answer, want := range map[approval.Decision]int{approval.DecisionReject: 2, "cancel": 3} {
		s := newShop(t)
		op := s.commenting(0, approval.Ask("always"))
		var prompts []approval.Prompt
		ask := func(note int) {
			_, err := op.Run(s.ctx, ana, comment{To: "x", Note: fmt.Sprint(note)}, answering(approval.Answer{Decision: answer}, &prompts))
			require.Error(t, err)
		}
		for note := range 8 {
			ask(note)
		}
		assert.Len(t, prompts, want)
		s.advance(10 * time.Minute)
		ask(8)
		assert.Len(t, prompts, want+1)
	}
}

func TestAPromptCountsTheCallersRejections(t *testing.T) {
	s := newShop(t)
	op := s.op()
	var prompts []approval.Prompt
	for cents := range int64(4) {
		s.refused(approval.ErrRejected)(op.Run(s.ctx, ana, refundArgs{"A1", 500 + cents}, answering(no, &prompts)))
	}
	assert.NotContains(t, prompts[0].Text, "rejected")
	assert.Contains(t, prompts[3].Text, "3 of this caller's refund requests were rejected")
}
