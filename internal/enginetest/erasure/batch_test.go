package erasure

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// queueBatch returns a pending batch whose first item is the address's, and its items' ids.
func (s *shop) queueBatch() (plan approval.Plan[[]effect], theirs, others string) {
	a := s.action()
	a.RequiresApproval = func(_ context.Context, _ approval.Call, e effect) (approval.Verdict, error) {
		return approval.Ask(e.text("reason")), nil
	}
	s.op = approval.Bind(s.gate, a)
	s.subscribeAndLeave()
	plan, err := s.op.PlanBatch(s.ctx, ana, []order{{Name: "a", To: address, Has: "everywhere"}, {Name: other}}, nil)
	require.NoError(s.t, err)
	_, err = s.op.ApplyBatch(s.ctx, ana, plan.Ticket, nil)
	require.ErrorIs(s.t, err, approval.ErrPending)
	items := s.get(plan.RequestID).Items
	return plan, items[0].ID, items[1].ID
}

func TestAnItemIsErasedWithItsBatch(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	plan, _, others := s.queueBatch()
	require.NoError(t, s.gate.Approve(s.ctx, plan.RequestID, approval.Review{By: sam}))
	_, err := s.op.ApplyBatch(s.ctx, ana, plan.Ticket, nil)
	require.NoError(t, err)

	s.erase(theAddress)
	require.Empty(t, s.holders(trace))
	require.True(t, s.get(plan.RequestID).Erased)
	require.Contains(t, s.get(others).Summary, other)
	again, err := s.op.ApplyBatch(s.ctx, ana, plan.Ticket, nil)
	require.NoError(t, err)
	require.ErrorIs(t, again.Items[0].Err, approval.ErrAlreadyApplied)
	require.Equal(t, 2, s.runs)

	s.erase(byID(plan.RequestID))
	require.Empty(t, s.holders(other))
	require.Empty(t, s.verify("").Problems)
}

func TestABatchGoesOnWhenAnItemThatWasLeftOutIsErased(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	plan, theirs, _ := s.queueBatch()
	require.NoError(t, s.gate.Approve(s.ctx, plan.RequestID, approval.Review{By: sam, LeaveOut: []string{theirs}}))
	erased, err := s.gate.Erase(s.ctx, &approval.EraseOptions{Containing: []string{address}, By: operator})
	require.ErrorIs(t, err, approval.ErrRunning)
	require.Equal(t, []string{theirs}, erased.Requests)
	require.Equal(t, []string{plan.RequestID}, erased.Open)

	_, err = s.op.ApplyBatch(s.ctx, ana, plan.Ticket, nil)
	require.NoError(t, err)
	require.Equal(t, 1, s.runs)
	s.erase(theAddress)
	require.Empty(t, s.holders(trace))
}
