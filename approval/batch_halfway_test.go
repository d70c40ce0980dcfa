package approval_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// halfDone returns a batch whose first item is applied, and whose second does
// not fit centsBudget.
func (s *shop) halfDone(op *refundOp) approval.Plan[[]refund] {
	s.t.Helper()
	p := s.planBatch(op, refundsOf(600, 500))
	require.Equal(s.t, "applied over_budget", s.codes(op, p.Ticket, nil))
	return p
}

// losingTheFirstCall makes the first attempt unknown, with no effect.
func losingTheFirstCall(a *refundAction) {
	apply := a.Apply
	lost := false
	a.Apply = func(ctx context.Context, c approval.Call, r refund) (receipt, error) {
		if !lost {
			lost = true
			return receipt{}, approval.Unknown(errBoom)
		}
		return apply(ctx, c, r)
	}
}

func withIdempotentRetries(a *refundAction) { a.Idempotent = true }

func TestAnUnknownItemIsNotRetriedOnceItsBatchIsRejected(t *testing.T) {
	for name, end := range map[string]func(s *shop, id string) error{
		"rejected": func(s *shop, id string) error {
			return s.gate.Reject(s.ctx, id, approval.Review{By: sam, Overrule: true})
		},
		"withdrawn": func(s *shop, id string) error { return s.gate.Withdraw(s.ctx, id, ana) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, centsBudget)
			op := s.op(losingTheFirstCall, withIdempotentRetries)
			p := s.pendingBatch(op, refundsOf(600, 500))
			s.approve(p.RequestID, sam)
			require.Equal(t, "unknown over_budget", s.codes(op, p.Ticket, nil))
			require.NoError(t, end(s, p.RequestID))

			res, err := op.ApplyBatch(s.ctx, ana, p.Ticket, nil)
			require.NoError(t, err)
			assert.ErrorContains(t, res.Items[0].Err, "an operator must check")
			s.ran(0)
		})
	}
}

func TestAnUnknownItemIsRetriedUnderTheStandInThatStartedIt(t *testing.T) {
	s := newShop(t)
	op := s.op(losingTheFirstCall, withIdempotentRetries)
	p := s.planBatch(op, refundsOf(600, 500))
	unconfirmed := &approval.CallOptions{WithoutForm: approval.RunUnconfirmed}
	require.Equal(t, "unknown applied", s.codes(op, p.Ticket, unconfirmed))
	assert.Equal(t, "unknown applied", s.codes(op, p.Ticket, nil))
	assert.Equal(t, "applied applied", s.codes(op, p.Ticket, unconfirmed))
	s.ran(2)
}

func TestWithNoOperatorAnUnknownItemHasAWayOn(t *testing.T) {
	s := newShop(t)
	op := s.op(losingTheFirstCall, onceAnHour)
	var prompts []approval.Prompt
	opts := answering(yes, &prompts)
	opts.CallerResolves = true
	res, err := op.ApplyBatch(s.ctx, ana, s.planBatch(op, refundsOf(5)).Ticket, opts)
	require.NoError(t, err)
	assert.ErrorContains(t, res.Items[0].Err, "plan this item by itself")
	status, err := s.gate.Status(s.ctx, res.Items[0].RequestID, ana, 0, opts)
	require.NoError(t, err)
	assert.Contains(t, status.Next, "Repeat the call that applies its batch")

	s.ok(op.Apply(s.ctx, ana, s.plan(op, refundsOf(5)[0]).Ticket, opts))
	assert.Contains(t, prompts[0].Text, "It may already have run")
}

func TestNoRefusalOfAHalfDoneBatchSaysThatNothingRan(t *testing.T) {
	s := newShop(t, centsBudget)
	op := s.op(byCents(nil))
	p := s.halfDone(op)
	_, err := op.ApplyBatch(s.ctx, ana, p.Ticket, &approval.CallOptions{Summary: "another"})
	assert.ErrorContains(t, err, "Earlier calls started 1 of its 2 items. It may have taken effect")

	s.advance(time.Hour)
	_, err = s.gate.Prune(s.ctx, &approval.PruneOptions{RequestsBefore: s.time()})
	require.NoError(t, err)
	require.NoError(t, s.gate.Withdraw(s.ctx, p.RequestID, ana))
	_, err = op.ApplyBatch(s.ctx, ana, p.Ticket, nil)
	assert.ErrorContains(t, err, "no longer kept or cannot be read. It may have taken effect")
}

func TestAHalfDoneBatchIsAskedAboutAsItStands(t *testing.T) {
	s := newShop(t, centsBudget)
	verdicts := map[int64]approval.Verdict{}
	op := s.op(byCents(verdicts))
	p := s.halfDone(op)
	verdicts[500] = approval.Ask("no longer allowed")
	var prompts []approval.Prompt
	_, err := op.ApplyBatch(s.ctx, ana, p.Ticket, answering(approval.Answer{}, &prompts))
	require.ErrorIs(t, err, approval.ErrPending)
	assert.Contains(t, prompts[0].Text, "Budget: this is 100 over 1000 cents")

	err = s.gate.Approve(s.ctx, p.RequestID, approval.Review{By: sam, LeaveOut: s.itemIDs(p.RequestID)[:1]})
	assert.ErrorContains(t, err, "is already applied, so it is too late to leave it out")
	assert.Equal(t, approval.StatePending, s.get(p.RequestID).State)
}

func TestPlanningAHalfDoneBatchAgainSaysHowFarItGot(t *testing.T) {
	s := newShop(t, centsBudget)
	op := s.op(byCents(nil), onceAnHour)
	p := s.halfDone(op)
	_, err := s.gate.Erase(s.ctx, &approval.EraseOptions{Containing: []string{"order:A0"}, By: sam})
	require.ErrorIs(t, err, approval.ErrRunning, "the item is erased, and its batch is open")

	again := s.planBatch(op, refundsOf(600, 500))
	assert.Equal(t, p.RequestID, again.RequestID)
	assert.Contains(t, again.Warning, "Earlier calls started 1 of its 2 items.")
}

func TestARejectionJustBeforeAnItemsRetryStopsIt(t *testing.T) {
	s := newShop(t, centsBudget)
	meanwhile := func() {}
	op := s.op(losingTheFirstCall, withIdempotentRetries, func(a *refundAction) {
		a.RequiresApproval = func(_ context.Context, _ approval.Call, r refund) (approval.Verdict, error) {
			if r.Cents == 600 {
				meanwhile()
			}
			return approval.Ask("a large sum"), nil
		}
	})
	p := s.pendingBatch(op, refundsOf(600, 500))
	s.approve(p.RequestID, sam)
	require.Equal(t, "unknown over_budget", s.codes(op, p.Ticket, nil))

	meanwhile = func() { assert.NoError(t, s.gate.Withdraw(s.ctx, p.RequestID, ana)) }
	assert.Equal(t, "unknown rejected", s.codes(op, p.Ticket, nil))
	s.ran(0)
}

func TestAHalfDoneBatchThatNeededNobodyExpiresAsNotApplied(t *testing.T) {
	s := newShop(t, centsBudget)
	op := s.op(byCents(nil))
	p := s.halfDone(op)
	s.advance(25 * time.Hour)
	r, err := s.gate.AsOperator().Get(s.ctx, p.RequestID)
	require.NoError(t, err)
	assert.Equal(t, approval.StateExpired, r.State)
	assert.Contains(t, r.Message, "the plan was not applied by")
}
