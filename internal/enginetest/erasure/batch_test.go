package erasure

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// queueBatch returns a pending batch whose first item is the address's, and its items' ids.
func (s *shop) queueBatch() (plan approval.Plan[[]effect], theirs, others string) {
	return s.queueBatchEnding("")
}

// queueBatchEnding is queueBatch with the way in which the first item is to end.
func (s *shop) queueBatchEnding(ends string) (plan approval.Plan[[]effect], theirs, others string) {
	a := s.action()
	a.RequiresApproval = func(_ context.Context, _ approval.Call, e effect) (approval.Verdict, error) {
		return approval.Ask(e.text("reason")), nil
	}
	s.op = approval.Bind(s.gate, a)
	s.subscribeAndLeave()
	plan, err := s.op.PlanBatch(s.ctx, ana, []order{{Name: "a", To: address, Has: "everywhere", Ends: ends}, {Name: other}}, nil)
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

// applyBatch runs a batch whose reviewer left a comment that has no address.
func (s *shop) applyBatch() (batch, theirs string) {
	plan, theirs, _ := s.queueBatch()
	require.NoError(s.t, s.gate.Approve(s.ctx, plan.RequestID, approval.Review{By: sam, Reason: nickname}))
	_, err := s.op.ApplyBatch(s.ctx, ana, plan.Ticket, nil)
	require.NoError(s.t, err)
	return plan.RequestID, theirs
}

// nickname stands for what a reviewer says of the customer, and no search names.
const nickname = "our friend from the harbour"

// prune removes the finished requests, and their events too if asked.
func (s *shop) prune(withEvents bool) {
	s.clock.Advance(time.Minute)
	opts := &approval.PruneOptions{RequestsBefore: s.clock.Now()}
	if withEvents {
		opts.EventsBefore = s.clock.Now()
	}
	pruned, err := s.gate.Prune(s.ctx, opts)
	require.NoError(s.t, err)
	require.Positive(s.t, pruned.Requests)
}

func TestACommentOnABatchIsInNoOtherItem(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	batch, theirs := s.applyBatch()
	require.Equal(t, nickname, s.get(batch).Votes[0].Reason)
	require.Equal(t, sam, s.get(theirs).Votes[0].By)
	s.erase(byID(theirs))
	require.Empty(t, s.holders(nickname))
	require.NotEmpty(t, s.holders(other))
}

func TestAPrunedBatchStillNamesItsItems(t *testing.T) {
	for _, itemFirst := range []bool{false, true} {
		s := newShop(t, store.NewMemory(nil))
		batch, theirs := s.applyBatch()
		bystander := s.drive(order{Name: "unrelated"}).RequestID
		if itemFirst { // The batch's events then no longer say that it is one.
			s.erase(byID(theirs))
		}
		s.prune(false)

		erased := s.erase(byID(batch))
		require.Len(t, erased.Requests, 3)
		require.Empty(t, s.holders(trace))
		require.Empty(t, s.holders(other))
		require.False(t, s.events(bystander)[0].Erased)
		require.Empty(t, s.verify("").Problems)
	}
}

func TestAPrunedItemIsErasedWithItsBatch(t *testing.T) {
	for _, byText := range []bool{false, true} {
		s := newShop(t, store.NewMemory(nil))
		batch, theirs := s.applyBatch()
		s.prune(false)
		opts := byID(theirs)
		if byText {
			opts = approval.EraseOptions{Containing: []string{"result for " + address, "summary for " + address}}
		}
		require.ElementsMatch(t, []string{batch, theirs}, s.erase(opts).Requests)
		require.Empty(t, s.holders(trace))
		require.Empty(t, s.holders(nickname))
		require.NotEmpty(t, s.holders(other))
	}
}

func TestAnItemThatOutlivesItsBatchIsErasedByTheBatchsID(t *testing.T) {
	for _, withEvents := range []bool{false, true} {
		s := newShop(t, store.NewMemory(nil))
		plan, theirs, _ := s.queueBatchEnding("unknown")
		require.NoError(t, s.gate.Approve(s.ctx, plan.RequestID, approval.Review{By: sam}))
		_, err := s.op.ApplyBatch(s.ctx, ana, plan.Ticket, nil)
		require.NoError(t, err)
		s.clock.Advance(25 * time.Hour)
		require.True(t, s.get(plan.RequestID).State.Final())
		s.prune(withEvents)

		_, err = s.gate.Erase(s.ctx, &approval.EraseOptions{RequestIDs: []string{plan.RequestID}, Tenants: []string{"zenith"}, By: operator})
		require.ErrorIs(t, err, approval.ErrNotFound)
		erased, err := s.gate.Erase(s.ctx, &approval.EraseOptions{RequestIDs: []string{plan.RequestID}, By: operator})
		require.ErrorIs(t, err, approval.ErrRunning)
		require.Equal(t, []string{theirs}, erased.Open)

		require.NoError(t, s.gate.Resolve(s.ctx, theirs, approval.StateApplied, approval.Review{By: sam}))
		s.erase(byID(plan.RequestID))
		require.Empty(t, s.holders(trace))
		require.Empty(t, s.holders(other))
	}
}

func TestABatchThatWasOpenWhenItsItemWasErasedGoesNextTime(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	plan, theirs, _ := s.queueBatch()
	require.NoError(t, s.gate.Approve(s.ctx, plan.RequestID, approval.Review{By: sam, Reason: nickname, LeaveOut: []string{theirs}}))
	onlyInTheItem := approval.EraseOptions{Containing: []string{"summary for " + address}, By: operator}
	for range 2 {
		erased, err := s.gate.Erase(s.ctx, &onlyInTheItem)
		require.ErrorIs(t, err, approval.ErrRunning)
		require.Equal(t, []string{plan.RequestID}, erased.Open)
	}

	_, err := s.op.ApplyBatch(s.ctx, ana, plan.Ticket, nil)
	require.NoError(t, err)
	require.Equal(t, []string{plan.RequestID}, s.erase(onlyInTheItem).Requests)
	require.Empty(t, s.holders(trace))
	require.Empty(t, s.holders(nickname))
	require.Empty(t, s.erase(onlyInTheItem).Requests)
}
