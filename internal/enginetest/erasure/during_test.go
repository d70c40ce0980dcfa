package erasure

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/store"
)

// A dyingStore takes some writes, and then is as gone as a process that crashed.
type dyingStore struct {
	store.Store
	writesLeft int
	largest    int
}

func (d *dyingStore) Write(ctx context.Context, ops ...store.Op) error {
	if d.writesLeft == 0 {
		return errors.New("the process has died")
	}
	d.writesLeft--
	d.largest = max(d.largest, len(ops))
	return d.Store.Write(ctx, ops...)
}

func (s *shop) attach(st store.Store) *approval.Gate {
	return approvaltest.NewGate(s.t, &approval.Options{Store: st, Attach: true, Now: s.clock.Now, Logger: slog.New(slog.DiscardHandler)})
}

func TestAnErasureThatDiesAtAnyWriteIsFinishedByTheNext(t *testing.T) {
	for writes := 0; ; writes++ {
		s := newShop(t, store.NewMemory(nil))
		s.subscribeAndLeave()
		// Each has the address in one entry only, and its name in all.
		for _, place := range []string{"effect", "comment", "result"} {
			s.drive(order{Name: "private-" + place, Has: place})
		}
		s.drive(order{Name: "private", Has: "refusal", Ends: "unplanned"})
		s.clock.Advance(48 * time.Hour)
		checkpoint := s.verify("").Checkpoint

		dying := s.attach(&dyingStore{Store: s.store, writesLeft: writes})
		_, err := dying.Erase(s.ctx, &approval.EraseOptions{Containing: []string{address}, By: operator})
		require.Empty(t, s.verify(checkpoint).Problems, "after %d writes", writes)
		s.erase(theAddress)
		require.Empty(t, s.holders("private"), "after %d writes", writes)
		require.Empty(t, s.holders("/erasing/"))
		require.Empty(t, s.verify(checkpoint).Problems)
		if err == nil {
			require.Greater(t, writes, 5)
			return
		}
	}
}

func TestManyRequestsAreErasedInSmallWritesWhileCallsGoOn(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	for i := range 100 {
		s.drive(order{Name: fmt.Sprint(i), To: address, Ends: "unasked"})
	}
	checkpoint := s.verify("").Checkpoint
	watched := &dyingStore{Store: s.store, writesLeft: -1}
	results := make(chan error)
	for _, gate := range []*approval.Gate{s.attach(watched), s.attach(s.store)} {
		go func() {
			_, err := gate.Erase(s.ctx, &approval.EraseOptions{Containing: []string{address}, By: operator})
			results <- err
		}()
	}
	for i := range 5 {
		s.drive(order{Name: fmt.Sprint("later", i)})
		require.Empty(t, s.verify(checkpoint).Problems)
	}
	require.NoError(t, errors.Join(<-results, <-results))
	require.Empty(t, s.holders(trace))
	require.Empty(t, s.verify(checkpoint).Problems)
	require.Less(t, watched.largest, 256)
}

func TestADeliveryThatFailsDoesNotBringTheTextBack(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	deliveries := make(chan approval.Event)
	answers := make(chan error)
	stop, err := s.gate.Subscribe(s.ctx, "pager", func(_ context.Context, e approval.Event) error {
		deliveries <- e
		return <-answers
	}, &approval.SubscribeOptions{Kinds: []approval.EventKind{approval.EventRejected}})
	require.NoError(t, err)
	defer stop()
	id := s.drive(order{Name: "a", Has: "everywhere", Ends: "rejected"}).RequestID
	require.Contains(t, (<-deliveries).Summary, trace)

	require.Equal(t, 1, s.erase(theAddress).Notifications)
	s.clock.Advance(time.Second)
	answers <- errors.New("the receiver is down")
	s.clock.Advance(time.Hour)
	again := <-deliveries
	answers <- nil
	require.Equal(t, id, again.RequestID)
	require.True(t, again.Erased)
	require.Equal(t, []string{"sam"}, again.By)
	require.Empty(t, s.holders(trace))
}

func TestAHookThatNeedsThePlanDoesNotBreakAReviewersList(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	kept := s.drive(order{Name: "kept"}).RequestID
	s.erase(byID(s.drive(order{Name: "erased"}).RequestID))
	gate := approvaltest.NewGate(t, &approval.Options{
		Store: s.store, Attach: true, Now: s.clock.Now,
		CanReview: func(_ context.Context, _ approval.Principal, r approval.Request) (bool, error) {
			return r.Plan[0] == '{', nil
		},
	})
	page, err := gate.AsReviewer(sam).List(s.ctx, nil)
	require.NoError(t, err)
	require.Len(t, page.Requests, 1)
	require.Equal(t, kept, page.Requests[0].ID)
}
