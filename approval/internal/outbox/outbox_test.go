package outbox_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/outbox"
	"github.com/planapply/planapply/approval/store"
)

const pager = "pager"

// An office has one subscriber, which any number of processes may run. It must
// live in a synctest bubble.
type office struct {
	t     *testing.T
	space *kv.Space

	mu    sync.Mutex
	tries map[string][]time.Duration // When each message was tried, since the start.
	start time.Time
}

func newOffice(t *testing.T) *office {
	clock, err := kv.NewClock(t.Context(), nil, time.Now)
	require.NoError(t, err)
	space := &kv.Space{Store: store.NewMemory(nil), Keys: kv.NewKeys("shop"), Clock: clock}
	return &office{t: t, space: space, tries: map[string][]time.Duration{}, start: time.Now()}
}

func (o *office) send(messages ...string) {
	for _, message := range messages {
		require.NoError(o.t, o.space.Store.Write(o.t.Context(), outbox.Enqueue(o.space.Keys, pager, message, []byte(message))))
	}
}

// run runs the subscriber for a while, with three tries at each message.
func (o *office) run(d time.Duration, deliver func(ctx context.Context, message string) error) {
	ctx, cancel := context.WithTimeout(o.t.Context(), d)
	defer cancel()
	s := &outbox.Subscriber{Space: o.space, ID: pager, Fault: func(context.Context, string, error, ...slog.Attr) {}}
	s.GiveUp = func(_ context.Context, _ store.Entry, tries int64) bool { return tries == 3 }
	s.Deliver = func(ctx context.Context, e store.Entry) error {
		o.mu.Lock()
		o.tries[string(e.Value)] = append(o.tries[string(e.Value)], time.Since(o.start))
		o.mu.Unlock()
		return deliver(ctx, string(e.Value))
	}
	s.Run(ctx)
}

func (o *office) waiting() []store.Entry {
	entries, err := o.space.Store.Scan(o.t.Context(), kv.Under(o.space.Keys.Outbox(pager)))
	require.NoError(o.t, err)
	return entries
}

func TestEachMessageGoesToOneProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOffice(t)
		messages := []string{"a", "b", "c", "d", "e"}
		o.send(messages...)
		var processes sync.WaitGroup
		for range 3 {
			processes.Go(func() {
				o.run(time.Minute, func(context.Context, string) error {
					time.Sleep(time.Second)
					return nil
				})
			})
		}
		processes.Wait()
		for _, message := range messages {
			assert.Len(t, o.tries[message], 1, message)
		}
		assert.Empty(t, o.waiting())
	})
}

func TestAFailingMessageIsTriedWithGrowingPausesAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOffice(t)
		o.send("bad", "good")
		o.run(5*time.Minute, func(_ context.Context, message string) error {
			if message == "bad" {
				return errors.New("refused")
			}
			return nil
		})
		assert.Equal(t, []time.Duration{0}, o.tries["good"])
		tries := o.tries["bad"]
		require.Len(t, tries, 3)
		assert.Greater(t, tries[2]-tries[1], tries[1]-tries[0])
		assert.Empty(t, o.waiting())
	})
}

func TestATryThatAStopCutsShortDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOffice(t)
		o.send("a")
		for range 5 {
			o.run(time.Second, func(ctx context.Context, _ string) error {
				<-ctx.Done()
				return ctx.Err()
			})
		}
		assert.Len(t, o.tries["a"], 5)
		assert.Len(t, o.waiting(), 1)
	})
}

func TestASubscriberIsForgottenAfterAWeekAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const week = 7 * 24 * time.Hour
		o := newOffice(t)
		require.NoError(t, (&outbox.Subscriber{Space: o.space, ID: pager}).CheckIn(t.Context()))
		o.send("a")
		remaining := func() []outbox.Recipient {
			require.NoError(t, outbox.RemoveLapsed(t.Context(), o.space))
			recipients, err := outbox.Subscribers(t.Context(), o.space)
			require.NoError(t, err)
			return recipients
		}
		time.Sleep(week - time.Second)
		assert.Equal(t, []outbox.Recipient{{ID: pager, Topics: []string{}}}, remaining())
		assert.Len(t, o.waiting(), 1)
		time.Sleep(time.Second)
		assert.Empty(t, remaining())
		assert.Empty(t, o.waiting())
	})
}
