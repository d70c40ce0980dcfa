package approval_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// refundsOf returns a refund of each amount, on orders A0, A1 and so on.
func refundsOf(cents ...int64) []refundArgs {
	var items []refundArgs
	for i, amount := range cents {
		items = append(items, refundArgs{fmt.Sprint("A", i), amount})
	}
	return items
}

func manyRefunds(count int, cents int64) []refundArgs {
	amounts := make([]int64, count)
	for i := range amounts {
		amounts[i] = cents
	}
	return refundsOf(amounts...)
}

func (s *shop) planBatch(op *refundOp, items []refundArgs) approval.Plan[[]refund] {
	s.t.Helper()
	p, err := op.PlanBatch(s.ctx, ana, items, nil)
	require.NoError(s.t, err)
	return p
}

func (s *shop) pendingBatch(op *refundOp, items []refundArgs) approval.Plan[[]refund] {
	s.t.Helper()
	p := s.planBatch(op, items)
	_, err := op.ApplyBatch(s.ctx, ana, p.Ticket, nil)
	require.ErrorIs(s.t, err, approval.ErrPending)
	return p
}

// codes applies a batch, and returns the items' codes with spaces between.
func (s *shop) codes(op *refundOp, ticket string, opts *approval.CallOptions) string {
	s.t.Helper()
	res, err := op.ApplyBatch(s.ctx, ana, ticket, opts)
	require.NoError(s.t, err)
	var codes []string
	for _, item := range res.Items {
		code := "applied"
		if e, ok := errors.AsType[*approval.Error](item.Err); ok {
			code = string(e.Code)
		}
		codes = append(codes, code)
	}
	return strings.Join(codes, " ")
}

func (s *shop) itemIDs(batchID string) []string {
	var ids []string
	for _, item := range s.get(batchID).Items {
		ids = append(ids, item.ID)
	}
	return ids
}

// byCents gives the shop's action a verdict for some amounts, and allows the rest.
func byCents(verdicts map[int64]approval.Verdict) func(*refundAction) {
	return func(a *refundAction) {
		a.RequiresApproval = func(_ context.Context, _ approval.Call, r refund) (approval.Verdict, error) {
			if v, ok := verdicts[r.Cents]; ok {
				return v, nil
			}
			return approval.Allow(), nil
		}
	}
}

func TestABatchSharesOnePromptAndOneRow(t *testing.T) {
	s := newShop(t)
	op := s.op()
	items := manyRefunds(500, 50)
	items[321].Cents = 900
	p := s.pendingBatch(op, items)
	s.ran(0)
	page, err := s.gate.AsOperator().List(s.ctx, nil)
	require.NoError(t, err)
	require.Len(t, page.Requests, 1)
	assert.Equal(t, 500, page.Requests[0].ItemCount)

	var prompts []approval.Prompt
	assert.Equal(t, 500, strings.Count(s.codes(op, p.Ticket, answering(yes, &prompts)), "applied"))
	require.Len(t, prompts, 1)
	assert.Contains(t, prompts[0].Text, "Batch of 500 refund calls, 25850 cents in all")
	assert.Contains(t, prompts[0].Text, "agent):\n  Refund 900 on A321\n")
	assert.Contains(t, prompts[0].Text, "492 more items")
	assert.Equal(t, approval.StateApplied, s.get(p.RequestID).State)
	assert.Equal(t, 500, strings.Count(s.codes(op, p.Ticket, nil), "applied"))
	s.ran(500)
}

func TestPlanningABatchNamesEveryWrongItem(t *testing.T) {
	s := newShop(t)
	op := s.op(byCents(map[int64]approval.Verdict{7: approval.Deny("unlucky"), 8: approval.Ask("").Typing("pay")}))
	items := append(refundsOf(1, 7, 8, 7), refundArgs{"A0", 1}, refundArgs{"A0", 2})
	_, err := op.PlanBatch(s.ctx, ana, items, nil)
	require.ErrorIs(t, err, approval.ErrDenied)
	for _, part := range []string{"items[1], items[3]: unlucky", "items[2]: it needs a typed", "items[4]: it has the same effect as items[0]", "items[5]: it has the same resource"} {
		assert.ErrorContains(t, err, part)
	}
	assert.Empty(t, s.keysUnder("s/default/r/"))
	for _, count := range []int{0, 501} {
		_, err = op.PlanBatch(s.ctx, ana, manyRefunds(count, 1), nil)
		assert.ErrorIs(t, err, approval.ErrInvalidArguments)
	}
}

func TestEachItemHasItsOwnOutcome(t *testing.T) {
	s := newShop(t, centsBudget)
	verdicts := map[int64]approval.Verdict{}
	keys := map[string]bool{}
	op := s.op(byCents(verdicts), func(a *refundAction) {
		a.Recheck = func(_ context.Context, _ approval.Call, _ refundArgs, r refund) error {
			return map[int64]error{2: approval.Stale("gone")}[r.Cents]
		}
		a.Apply = func(_ context.Context, c approval.Call, r refund) (receipt, error) {
			keys[c.IdempotencyKey] = true
			return receipt{}, map[int64]error{3: errBoom, 4: approval.Unknown(errBoom), 6: approval.Pause()}[r.Cents]
		}
	})
	p := s.planBatch(op, refundsOf(1, 2, 3, 4, 5, 6, 900, 901))
	verdicts[5] = approval.Deny("no longer")
	assert.Equal(t, "applied stale failed unknown denied failed applied over_budget", s.codes(op, p.Ticket, nil))
	assert.Len(t, keys, 5)
	assert.EqualValues(t, 908, s.used())

	require.NoError(t, s.gate.Resolve(s.ctx, s.itemIDs(p.RequestID)[3], approval.StateApplied, approval.Review{By: sam}))
	s.advance(24*time.Hour - time.Second)
	assert.Equal(t, "applied stale failed already_applied denied failed applied over_budget", s.codes(op, p.Ticket, nil))
	s.advance(time.Second)
	assert.Equal(t, "applied stale failed already_applied denied failed applied expired", s.codes(op, p.Ticket, nil))
	assert.Contains(t, s.get(p.RequestID).Message, "4 of its 8 items had started")
}

func TestADecisionMustMeetEveryItemsNeed(t *testing.T) {
	s := newShop(t)
	verdicts := map[int64]approval.Verdict{2: approval.Ask("large").From("finance", 1)}
	op := s.op(byCents(verdicts))
	p := s.pendingBatch(op, refundsOf(1, 2, 3))
	s.approve(p.RequestID, sam)
	verdicts[3] = approval.Ask("odd").From("legal", 1)
	_, err := op.ApplyBatch(s.ctx, ana, p.Ticket, answering(yes, nil))
	require.ErrorIs(t, err, approval.ErrPending)
	s.ran(0)
	s.approve(p.RequestID, approval.Principal{ID: "lee", Roles: []string{"legal"}})
	assert.Equal(t, "applied applied applied", s.codes(op, p.Ticket, nil))
}

func TestCanReviewIsAskedAboutEachItem(t *testing.T) {
	s := newShop(t, func(o *approval.Options) {
		o.CanReview = func(_ context.Context, who approval.Principal, r approval.Request) (bool, error) {
			return who.ID == kim.ID || r.Resource != "order:A1", nil
		}
	})
	op := s.op()
	p := s.pendingBatch(op, refundsOf(500, 500))
	require.ErrorIs(t, s.gate.Approve(s.ctx, p.RequestID, approval.Review{By: sam}), approval.ErrForbidden)
	s.approve(p.RequestID, kim)
	assert.Equal(t, "applied applied", s.codes(op, p.Ticket, nil))
}

func TestAReviewerCanLeaveItemsOut(t *testing.T) {
	s := newShop(t)
	op := s.op()
	p := s.pendingBatch(op, refundsOf(500, 500, 500))
	ids := s.itemIDs(p.RequestID)
	for _, wrong := range [][]string{ids, {p.RequestID}} {
		require.ErrorIs(t, s.gate.Approve(s.ctx, p.RequestID, approval.Review{By: sam, LeaveOut: wrong}), approval.ErrInvalidArguments)
	}
	require.NoError(t, s.gate.Approve(s.ctx, p.RequestID, approval.Review{By: sam, LeaveOut: ids[1:2]}))
	assert.Equal(t, "applied rejected applied", s.codes(op, p.Ticket, nil))
	assert.Equal(t, approval.StateApplied, s.get(p.RequestID).State)
}

func TestAnItemIsNotDecidedOrRunByItself(t *testing.T) {
	s := newShop(t)
	op := s.op()
	p := s.pendingBatch(op, refundsOf(500, 1))
	id := s.itemIDs(p.RequestID)[1]
	assert.Equal(t, p.RequestID, s.get(id).BatchID)
	assert.Error(t, s.gate.Approve(s.ctx, id, approval.Review{By: sam}))
	assert.Error(t, s.gate.Withdraw(s.ctx, id, ana))
	s.approve(p.RequestID, sam)
	_, err := op.Resume(s.ctx, id)
	assert.Error(t, err)
	status, err := s.gate.Status(s.ctx, id, ana, 0, nil)
	require.NoError(t, err)
	assert.Empty(t, status.Ticket)
	s.refused(approval.ErrInvalidTicket)(op.Apply(s.ctx, ana, p.Ticket, nil))
	_, err = op.ApplyBatch(s.ctx, ana, s.plan(op, small).Ticket, nil)
	assert.ErrorIs(t, err, approval.ErrInvalidTicket)

	require.NoError(t, s.gate.Reject(s.ctx, p.RequestID, approval.Review{By: sam, Overrule: true}))
	assert.Equal(t, approval.StateRejected, s.get(id).State)
	_, err = op.ApplyBatch(s.ctx, ana, p.Ticket, nil)
	assert.ErrorIs(t, err, approval.ErrRejected)
	s.ran(0)
}

func TestWithdrawingABatchHalfWayStopsTheRest(t *testing.T) {
	s := newShop(t)
	var p approval.Plan[[]refund]
	op := s.op(applying(func(context.Context) error { return s.gate.Withdraw(s.ctx, p.RequestID, ana) }))
	p = s.planBatch(op, refundsOf(1, 2, 3))
	assert.Equal(t, "applied rejected rejected", s.codes(op, p.Ticket, nil))
	assert.Contains(t, s.get(p.RequestID).Message, "1 of its 3 items had started")
}

func TestABatchShowsItsRepeatsOrIsRefused(t *testing.T) {
	s := newShop(t)
	op := s.op(onceAnHour)
	s.codes(op, s.planBatch(op, manyRefunds(20, 1)).Ticket, nil)
	_, err := op.PlanBatch(s.ctx, ana, manyRefunds(20, 1), nil)
	require.ErrorContains(t, err, "20 items are repeats")

	p := s.pendingBatch(op, refundsOf(1, 1, 2))
	s.approve(p.RequestID, sam)
	request := s.get(p.RequestID)
	assert.Equal(t, approval.StatePending, request.State)
	require.NoError(t, s.gate.Approve(s.ctx, p.RequestID, approval.Review{By: sam, Repeats: request.Repeats()}))
	assert.Equal(t, "applied applied applied", s.codes(op, p.Ticket, nil))

	var prompts []approval.Prompt
	p = s.planBatch(op, refundsOf(1, 3))
	assert.Equal(t, "applied applied", s.codes(op, p.Ticket, answering(yes, &prompts)))
	assert.Contains(t, prompts[0].Text, "Look at this item: Refund 1 on A0\n  Repeat: this is the same as request "+request.Items[0].ID)
}

func TestUnderOnceAnItemWaitsInOnePlace(t *testing.T) {
	s := newShop(t)
	op := s.op(onceAnHour)
	unused := s.planBatch(op, refundsOf(500, 500, 500))
	p := s.pendingBatch(op, refundsOf(500, 500))
	assert.Equal(t, approval.StateStale, s.get(unused.RequestID).State)
	assert.Equal(t, p.RequestID, s.planBatch(op, refundsOf(500, 500)).RequestID)

	_, err := op.PlanBatch(s.ctx, ana, refundsOf(500), nil)
	assert.ErrorIs(t, err, approval.ErrBusy)
	_, err = op.Plan(s.ctx, ana, refundArgs{"A0", 500}, nil)
	assert.ErrorIs(t, err, approval.ErrBusy)
	s.refused(approval.ErrBusy)(op.Run(s.ctx, ana, refundArgs{"A0", 500}, answering(yes, nil)))
}

func TestRacingCallsRunEachItemOnce(t *testing.T) {
	s := newShop(t)
	p := s.pendingBatch(s.op(), manyRefunds(20, 500))
	s.approve(p.RequestID, sam)
	var callers sync.WaitGroup
	for range 4 {
		op := approval.Bind(s.open(), s.action())
		callers.Go(func() { _, _ = op.ApplyBatch(s.ctx, ana, p.Ticket, nil) })
		callers.Go(func() { _, _ = op.Resume(s.ctx, p.RequestID) })
	}
	callers.Wait()
	s.ran(20)
	assert.Equal(t, approval.StateApplied, s.get(p.RequestID).State)
}

func TestASlowBatchGoesOnWhereItStopped(t *testing.T) {
	withBubbleShop(t, func(t *testing.T, s *shop) {
		heard := s.listen("queued", "applied")
		op := s.op(applying(func(context.Context) error {
			time.Sleep(30 * time.Second)
			return nil
		}))
		p := s.pendingBatch(op, manyRefunds(4, 500))
		s.approve(p.RequestID, sam)
		assert.Equal(t, "applied running not_started not_started", s.codes(op, p.Ticket, nil))
		go op.Work(s.ctx, nil)
		letPass(2 * time.Minute)
		s.ran(4)
		assert.Equal(t, []approval.EventKind{"queued", "applied"}, heard(p.RequestID))
		assert.Empty(t, heard(s.itemIDs(p.RequestID)[0]))
	})
}

func TestAClientsOwnPromptCanConfirmABatch(t *testing.T) {
	s := newShop(t)
	op := s.op()
	p := s.planBatch(op, refundsOf(1, 500))
	assert.Equal(t, "applied applied", s.codes(op, p.Ticket, &approval.CallOptions{ClientPrompt: true, Summary: p.Summary}))
}

func TestABatchSaysHowAnUnknownItemTurnedOut(t *testing.T) {
	s := newShop(t)
	op := approval.Bind(s.gate, s.action(func(a *refundAction) {
		a.Apply = func(_ context.Context, _ approval.Call, r refund) (receipt, error) {
			return receipt{}, map[int64]error{2: errBoom}[r.Cents]
		}
		a.Reconcile = func(context.Context, approval.Call, refund) (receipt, approval.Ran, error) {
			return receipt{}, approval.RanYes, nil
		}
	}))
	p := s.planBatch(op, refundsOf(1, 2))
	status := func() approval.Status {
		status, err := s.gate.Status(s.ctx, p.RequestID, ana, 0, nil)
		require.NoError(t, err)
		return status
	}

	require.Equal(t, "applied unknown", s.codes(op, p.Ticket, nil))
	assert.Equal(t, "1 of its 2 items were applied, and 1 more may have been", status().Request.Message)
	assert.Contains(t, status().Next, "to see which items ran")

	s.advance(time.Hour)
	require.Equal(t, "applied applied", s.codes(op, p.Ticket, nil))
	assert.Equal(t, "it ended with an unknown item, but in the end 2 of its 2 items were applied", status().Request.Message)

	again := s.planBatch(op, refundsOf(7, 2))
	assert.Contains(t, again.Warning, "The first item marked same_as is the same as request")
}

func TestOnlyABatchThatIsPlannedReplacesUnusedPlans(t *testing.T) {
	s := newShop(t)
	op := s.op(onceAnHour)
	items := manyRefunds(250, 500)
	var unused approval.Plan[refund]
	for _, item := range items[:249] {
		unused = s.plan(op, item)
	}
	waiting := s.pending(op, items[249])
	_, err := op.PlanBatch(s.ctx, ana, items, nil)
	require.ErrorIs(t, err, approval.ErrBusy)
	assert.Equal(t, approval.StatePlanned, s.get(unused.RequestID).State)

	require.NoError(t, s.gate.Withdraw(s.ctx, waiting.RequestID, ana))
	s.planBatch(op, items)
	assert.Equal(t, approval.StateStale, s.get(unused.RequestID).State)
}
