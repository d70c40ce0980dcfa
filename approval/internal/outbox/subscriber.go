package outbox

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

const (
	deliveryTimeout = 20 * time.Second
	// headStart is how long a delivery has to itself before the next may start
	// beside it. So a receiver that answers promptly gets its messages in order.
	headStart = 250 * time.Millisecond
)

// ErrGone is how an error of Deliver says that the receiver wants no more. The
// subscriber stops, and its messages stay for the next one under its id.
var ErrGone = errors.New("nothing more is sent to it until the server restarts")

// A SlowDown is an error of Deliver after which no message is tried for a while.
// It binds the process that got it; each of the others hears it for itself.
type SlowDown struct {
	Cause error
	For   time.Duration
}

func (e *SlowDown) Error() string { return e.Cause.Error() }

// A Subscriber delivers the messages set aside under its id. Any number of
// processes can run one with the same id, and each message goes to one of them.
type Subscriber struct {
	Space *kv.Space
	ID    string
	// Topics are words that tell writers which messages it wants.
	Topics []string
	// Deliver hands over one entry, whose value is the message. An error means try again.
	Deliver func(ctx context.Context, message store.Entry) error
	// GiveUp says whether to drop a message that has failed so many times.
	GiveUp func(ctx context.Context, message store.Entry, tries int64) bool
	// Concurrency bounds the deliveries under way. Zero means one.
	Concurrency int
	// Interval is the least time between the starts of two deliveries.
	Interval time.Duration
	// Fault is told of what goes wrong.
	Fault func(ctx context.Context, what string, err error, attrs ...slog.Attr)

	checkedIn kv.Instant
	slots     chan struct{} // It holds a value for each delivery under way.
	underWay  sync.WaitGroup
	gone      atomic.Bool

	mu        sync.Mutex
	heldUntil kv.Instant // By a SlowDown.
}

// CheckIn tells writers that the subscriber is there. Messages are set aside
// for it from when the first call returns.
func (s *Subscriber) CheckIn(ctx context.Context) error {
	now := max(1, s.Space.Now())
	if s.checkedIn != 0 && now.Sub(s.checkedIn).Abs() < time.Hour {
		return nil
	}
	topics := []byte(strings.Join(s.Topics, " "))
	if err := s.Space.Store.Write(ctx, store.Put(s.Space.Keys.Subscribers()+s.ID, int64(now), topics)); err != nil {
		return err
	}
	s.checkedIn = now
	return nil
}

// Run delivers messages until ctx ends or the receiver is gone.
func (s *Subscriber) Run(ctx context.Context) {
	wake, stop := s.Space.Signals.Listen(s.Space.Keys.Outbox(s.ID))
	defer stop()
	s.slots = make(chan struct{}, max(1, s.Concurrency))
	defer s.underWay.Wait()
	for !s.gone.Load() {
		pause := kv.PollInterval
		if err := s.deliverDue(ctx); err != nil && ctx.Err() == nil {
			s.Fault(ctx, "reading a subscriber's events failed", err)
			pause = 5 * time.Second
		}
		if !kv.SleepOrWake(ctx, pause, wake) {
			return
		}
	}
}

func (s *Subscriber) deliverDue(ctx context.Context) error {
	if err := s.CheckIn(ctx); err != nil {
		return err
	}
	if s.held() {
		return nil
	}
	oldestFirst := func(a, b store.Entry) int { return strings.Compare(s.messageID(a), s.messageID(b)) }
	for batch, err := range s.Space.Batches(ctx, kv.UpTo(s.Space.Keys.Outbox(s.ID), s.Space.Now())) {
		if err != nil {
			return err
		}
		// A message that met a SlowDown is due after those that waited behind it.
		for _, e := range slices.SortedFunc(slices.Values(batch), oldestFirst) {
			// A conflict means that another process has taken the message.
			if err := kv.IgnoreConflict(s.start(ctx, e)); err != nil || s.held() {
				return err
			}
		}
	}
	return nil
}

func (s *Subscriber) held() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gone.Load() || s.Space.Now() < s.heldUntil
}

func (s *Subscriber) hold(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heldUntil = max(s.heldUntil, s.Space.Now().Add(d))
}

// start begins the delivery of one entry, whose N is the number of the try, and
// returns when the next may begin. It first moves the entry past the time that a
// delivery can take, which keeps other processes off it and brings it back if
// this one dies.
func (s *Subscriber) start(ctx context.Context, e store.Entry) error {
	select {
	case s.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if ctx.Err() != nil || s.held() {
		<-s.slots
		return ctx.Err()
	}
	taken, err := s.postpone(ctx, e, e.N+1, deliveryTimeout+kv.WriteTimeout)
	if err != nil {
		<-s.slots
		return err
	}

	began := time.Now()
	ended := make(chan struct{})
	s.underWay.Go(func() {
		defer close(ended)
		defer func() { <-s.slots }()
		if err := kv.IgnoreConflict(s.try(ctx, taken, e.N)); err != nil {
			s.Fault(ctx, "recording a delivery failed", err)
		}
	})
	kv.SleepOrWake(ctx, headStart, ended)
	kv.Sleep(ctx, s.Interval-time.Since(began))
	return nil
}

// try delivers an entry that has been taken, and records how that went.
func (s *Subscriber) try(ctx context.Context, e store.Entry, number int64) error {
	deliveryCtx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	failure := s.Deliver(deliveryCtx, e)
	cancel()

	stopping := ctx.Err() != nil
	ctx, cancel = kv.Detach(ctx)
	defer cancel()
	attrs := []slog.Attr{slog.String("event", s.messageID(e)), slog.Int64("attempt", number)}
	pause := pauseAfter(number)
	if slowDown, ok := errors.AsType[*SlowDown](failure); ok {
		pause = max(pause, slowDown.For)
		s.hold(slowDown.For)
	}
	if errors.Is(failure, ErrGone) {
		stopping = true
		if !s.gone.Swap(true) {
			s.Fault(ctx, "a subscription has stopped", failure)
		}
	}

	var err error
	switch {
	case failure == nil:
		err = s.Space.Store.Write(ctx, store.Delete(e.Key))
	case stopping: // This try does not count.
		_, err = s.postpone(ctx, e, number, 0)
	case s.GiveUp(ctx, e, number):
		s.Fault(ctx, "delivering an event failed for the last time", failure, attrs...)
		err = s.Space.Store.Write(ctx, store.Delete(e.Key))
	default:
		s.Fault(ctx, "delivering an event failed; it will be tried again", failure, attrs...)
		_, err = s.postpone(ctx, e, number+1, pause)
	}
	return err
}

// pauseAfter starts at five seconds and triples with each try, up to an hour.
func pauseAfter(tries int64) time.Duration {
	pause := 5 * time.Second
	for range tries - 1 {
		pause = min(3*pause, time.Hour)
	}
	return pause
}

func (s *Subscriber) messageID(e store.Entry) string {
	start := len(s.Space.Keys.Outbox(s.ID)) + kv.InstantWidth
	return e.Key[min(start, len(e.Key)):]
}

// postpone makes an entry due after delay, for the try of the given number.
func (s *Subscriber) postpone(ctx context.Context, e store.Entry, number int64, delay time.Duration) (store.Entry, error) {
	due := s.Space.Now().Add(delay)
	moved := store.Entry{Key: s.Space.Keys.Outbox(s.ID) + due.Key() + s.messageID(e), N: number, Value: e.Value}
	put := store.Put(moved.Key, moved.N, moved.Value)
	if moved.Key == e.Key {
		return moved, s.Space.Store.Write(ctx, put.If(e.N))
	}
	return moved, s.Space.Store.Write(ctx, store.Delete(e.Key).If(e.N), put)
}
