package approval_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// A meteredStore counts what is read from it.
type meteredStore struct {
	store.Store
	entries, bytes atomic.Int64
}

func (m *meteredStore) count(entries []store.Entry, err error) ([]store.Entry, error) {
	m.entries.Add(int64(len(entries)))
	for _, e := range entries {
		m.bytes.Add(int64(len(e.Value)))
	}
	return entries, err
}

func (m *meteredStore) Get(ctx context.Context, keys ...string) ([]store.Entry, error) {
	return m.count(m.Store.Get(ctx, keys...))
}

func (m *meteredStore) Scan(ctx context.Context, r store.Range) ([]store.Entry, error) {
	return m.count(m.Store.Scan(ctx, r))
}

// metered returns another gate on the shop's store, and what it reads.
func (s *shop) metered(configure ...func(*approval.Options)) (*approval.Gate, *meteredStore) {
	m := &meteredStore{Store: s.store}
	return s.open(append(configure, func(o *approval.Options) { o.Store = m })...), m
}

func TestAnIdleWatchDoesNotReadTheQueue(t *testing.T) {
	bubble(t, func(t *testing.T, s *shop) {
		op := s.op()
		for i := range 100 {
			s.pending(op, refundArgs{fmt.Sprint(i), 500})
		}
		gate, read := s.metered(func(o *approval.Options) { o.Now = nil })
		seen := make(chan string, 200)
		go func() {
			for r, err := range gate.AsReviewer(sam).Watch(s.ctx, nil) {
				assert.NoError(t, err)
				seen <- r.ID
			}
		}()
		synctest.Wait()
		require.Len(t, seen, 100)
		for range 100 {
			<-seen
		}
		read.entries.Store(0)
		time.Sleep(5 * time.Second)
		assert.Less(t, read.entries.Load(), int64(100))

		// One that is approved and then needs more is new again.
		p := s.pending(op, large)
		time.Sleep(time.Second)
		s.approve(p.RequestID, sam)
		time.Sleep(time.Second)
		stricter := s.op(verdict(approval.Ask("more").From("finance", 2)))
		s.refused(approval.ErrPending)(stricter.Apply(s.ctx, ana, p.Ticket, nil))
		time.Sleep(time.Second)
		require.Len(t, seen, 2)
		assert.Equal(t, []string{p.RequestID, p.RequestID}, []string{<-seen, <-seen})
	})
}

// busyTrail gives the shop more events than a page or a survey reads.
func (s *shop) busyTrail() {
	op := s.op()
	for i := range 1700 {
		s.ok(op.Run(s.ctx, approval.Principal{ID: "busy", Tenant: "large"}, refundArgs{fmt.Sprint(i), 1}, nil))
	}
}

func TestALongTrailIsReadInBoundedParts(t *testing.T) {
	s := newShop(t)
	op := s.op()
	quorum := s.op(verdict(approval.Ask("large").From("finance", 2)))
	for i, decide := range []func(string){
		func(id string) { s.approve(id, sam); s.approve(id, kim) },
		func(id string) { s.approve(id, kim); s.approve(id, sam) },
		func(id string) {
			s.approve(id, sam)
			require.NoError(t, s.gate.Reject(s.ctx, id, approval.Review{By: kim}))
		},
		func(id string) { s.approve(id, sam) },
	} {
		p := s.pending(quorum, refundArgs{fmt.Sprint(i), 500})
		s.advance(time.Duration(i+1) * time.Minute)
		decide(p.RequestID)
	}
	s.ok(op.Run(s.ctx, ana, large, answering(yes, nil)))
	s.ok(op.Run(s.ctx, ana, small, nil))
	s.advance(time.Second)
	s.busyTrail()
	gate, read := s.metered()

	t.Run("figures", func(t *testing.T) {
		whole, err := gate.AsOperator().Fatigue(s.ctx, &approval.EventFilter{Principal: "ana"})
		require.NoError(t, err)
		o := whole.Overall
		assert.Equal(t, approval.Tally{Asked: 5, Approved: 3, Rejected: 1}, whole.Requests.Overall)
		assert.Equal(t, []int{7, 1}, []int{o.Approvals, o.Rejections}, "votes")

		sample, err := gate.AsReviewer(sam).Fatigue(s.ctx, &approval.EventFilter{Principal: "ana", Sample: true})
		require.NoError(t, err)
		whole.Sampled = true
		whole.SampleSize = 6
		assert.Equal(t, whole, sample, "a sample of all the requests says what their events do")

		sample, err = gate.AsReviewer(approval.Principal{ID: "x", Tenant: "large"}).Fatigue(s.ctx, &approval.EventFilter{Sample: true})
		require.NoError(t, err)
		assert.Equal(t, 1000, sample.SampleSize)
	})

	t.Run("events", func(t *testing.T) {
		read.entries.Store(0)
		page, err := gate.AsOperator().ListEvents(s.ctx, &approval.EventFilter{Principal: "nobody"})
		require.NoError(t, err)
		assert.Empty(t, page.Events)
		assert.NotEmpty(t, page.Next, "it says that it has not looked at all")
		assert.LessOrEqual(t, read.entries.Load(), int64(5120))

		want := s.events(&approval.EventFilter{Principal: "ana"})
		for _, newestFirst := range []bool{false, true} {
			var got []approval.Event
			f := &approval.EventFilter{Principal: "ana", Limit: 7, NewestFirst: newestFirst}
			for more := true; more; more = f.Cursor != "" {
				page, err := gate.AsOperator().ListEvents(s.ctx, f)
				require.NoError(t, err)
				got = append(got, page.Events...)
				f.Cursor = page.Next
			}
			assert.Equal(t, want, got)
			slices.Reverse(want)
		}
		_, err = gate.AsOperator().ListEvents(s.ctx, &approval.EventFilter{Cursor: strings.Repeat("/", 28)})
		require.ErrorIs(t, err, approval.ErrInvalidArguments)
	})
}
