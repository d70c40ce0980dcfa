package approval_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// withBubbleShop runs a test whose shop has the clock of a synctest bubble.
func withBubbleShop(t *testing.T, test func(*testing.T, *shop), configure ...func(*approval.Options)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, newShop(t, append(configure, func(o *approval.Options) { o.Now = time.Now })...))
	})
}

func letPass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// listen subscribes, and returns a function that says what was heard of a request.
func (s *shop) listen(kinds ...approval.EventKind) func(id string) []approval.EventKind {
	var mu sync.Mutex
	heard := map[string][]approval.EventKind{}
	_, err := s.gate.Subscribe(s.ctx, fmt.Sprint("listener", kinds), func(_ context.Context, e approval.Event) error {
		mu.Lock()
		defer mu.Unlock()
		heard[e.RequestID] = append(heard[e.RequestID], e.Kind)
		return nil
	}, &approval.SubscribeOptions{Kinds: kinds})
	require.NoError(s.t, err)
	return func(id string) []approval.EventKind {
		mu.Lock()
		defer mu.Unlock()
		return heard[id]
	}
}

func (s *shop) approved(op *refundOp, in refundArgs) approval.Plan[refund] {
	p := s.pending(op, in)
	s.approve(p.RequestID, sam)
	return p
}

func TestSubscribersHearHowEachLateApprovalEnds(t *testing.T) {
	withBubbleShop(t, func(t *testing.T, s *shop) {
		usual := s.listen()
		asked := s.listen("applied", "failed", "stale", "blocked", "withdrawn", "reminder")
		op := s.op(func(a *refundAction) {
			a.Recheck = func(_ context.Context, _ approval.Call, in refundArgs, _ refund) error {
				return map[string]error{"stale": approval.Stale("gone"), "blocked": errBoom}[in.Order]
			}
			a.Apply = func(_ context.Context, _ approval.Call, r refund) (receipt, error) {
				return receipt{}, map[string]error{"failed": errBoom}[r.Order]
			}
		})
		ids := map[approval.EventKind]string{}
		for _, kind := range []approval.EventKind{"applied", "failed", "stale", "blocked"} {
			ids[kind] = s.approved(op, refundArgs{string(kind), 500}).RequestID
		}
		ids["reminder"] = s.pending(op, large).RequestID
		ids["withdrawn"] = s.pending(op, large).RequestID
		require.NoError(t, s.gate.Withdraw(s.ctx, ids["withdrawn"], ana))
		unqueued := s.ok(op.Run(s.ctx, ana, small, nil)).RequestID
		go op.Work(s.ctx, nil)
		letPass(5 * time.Minute)

		for kind, id := range ids {
			assert.Equal(t, []approval.EventKind{kind}, asked(id))
		}
		assert.Empty(t, asked(unqueued))
		assert.Equal(t, []approval.EventKind{"queued", "approved"}, usual(ids["applied"]))
		assert.Equal(t, []approval.EventKind{"queued", "rejected"}, usual(ids["withdrawn"]))
		assert.Equal(t, "it cannot start: boom", s.get(ids["blocked"]).Message)
	}, func(o *approval.Options) { o.RemindAfter = time.Minute })
}

func TestACallerHearsThatItsBlockedRequestMayYetRun(t *testing.T) {
	for onlyPending, effects := range map[bool]int{false: 1, true: 0} {
		withBubbleShop(t, func(t *testing.T, s *shop) {
			op := s.op()
			p := s.approved(op, large)
			s.setCard("")
			e := s.refused(approval.ErrPlanFailed)(op.Apply(s.ctx, ana, p.Ticket, nil))
			assert.Contains(t, e.Next, "is still approved and may yet run")
			status, err := s.gate.Status(s.ctx, p.RequestID, ana, 0, nil)
			require.NoError(t, err)
			assert.Contains(t, e.Next, status.Next)

			s.setCard("visa")
			go op.Work(s.ctx, &approval.WorkOptions{OnlyPending: onlyPending})
			letPass(time.Minute)
			s.ran(effects)
			s.ok(op.Apply(s.ctx, ana, p.Ticket, nil))
			s.ran(1)
		})
	}
}

func TestAWorkerLeavesOtherVersionsAlone(t *testing.T) {
	withBubbleShop(t, func(t *testing.T, s *shop) {
		p := s.approved(s.op(), large)
		go s.op(func(a *refundAction) { a.Version = "2" }).Work(s.ctx, nil)
		letPass(time.Minute)
		assert.Equal(t, approval.StateApproved, s.get(p.RequestID).State)
	})
}

func TestAWorkerKeepsToItsConcurrency(t *testing.T) {
	for concurrency, started := range map[int]int{0: 1, 2: 2} {
		withBubbleShop(t, func(_ *testing.T, s *shop) {
			op := s.op(applying(func(context.Context) error {
				time.Sleep(3 * time.Minute)
				return nil
			}))
			for _, order := range []string{"A", "B", "C"} {
				s.approved(op, refundArgs{order, 500})
			}
			go op.Work(s.ctx, &approval.WorkOptions{Concurrency: concurrency})
			letPass(179 * time.Second)
			s.ran(started)
			letPass(4 * time.Minute)
			s.ran(3)
		})
	}
}

func TestAWorkerReconcilesWithGrowingPauses(t *testing.T) {
	withBubbleShop(t, func(t *testing.T, s *shop) {
		heard := s.listen()
		var asked []time.Time
		op := s.op(failing(errBoom), func(a *refundAction) {
			a.Reconcile = func(context.Context, approval.Call, refund) (receipt, approval.Ran, error) {
				asked = append(asked, time.Now())
				if len(asked) < 6 {
					return receipt{}, "", errBoom
				}
				return receipt{}, approval.RanYes, nil
			}
		})
		id := s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, small, nil)).RequestID
		go op.Work(s.ctx, nil)
		letPass(time.Minute)
		require.Len(t, asked, 6)
		assert.GreaterOrEqual(t, asked[5].Sub(asked[4]), 16*time.Second)
		assert.Equal(t, []approval.EventKind{"unknown", "resolved"}, heard(id))
		s.ran(1)
	})
}
