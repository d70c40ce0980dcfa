package outbox

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

const deliveryTimeout = 20 * time.Second

// A Subscriber delivers the messages set aside under its id. Any number of
// processes can run one with the same id, and each message goes to one of them.
type Subscriber struct {
	Space *kv.Space
	ID    string
	// Topics are words that tell writers which messages it wants.
	Topics []string
	// Deliver hands over one entry, whose value is the message. An error means try again.
	Deliver func(ctx context.Context, message store.Entry) error
	// Attempts bounds the tries at one message.
	Attempts int64
	// Fault is told of what goes wrong.
	Fault func(ctx context.Context, what string, err error, attrs ...slog.Attr)

	checkedIn kv.Instant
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

// Run delivers messages until ctx ends.
func (s *Subscriber) Run(ctx context.Context) {
	wake, stop := s.Space.Signals.Listen(s.Space.Keys.Outbox(s.ID))
	defer stop()
	for {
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
	for e, err := range s.Space.Scan(ctx, kv.UpTo(s.Space.Keys.Outbox(s.ID), s.Space.Now())) {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		// A conflict means that another process has taken the message.
		if err := kv.IgnoreConflict(s.try(ctx, e)); err != nil {
			return err
		}
	}
	return nil
}

// try delivers one entry, whose N is the number of the try. It first moves the
// entry past the time that a delivery can take, which keeps other processes off
// it and brings it back if this one dies.
func (s *Subscriber) try(ctx context.Context, e store.Entry) error {
	number := e.N
	e, err := s.postpone(ctx, e, number+1, deliveryTimeout+kv.WriteTimeout)
	if err != nil {
		return err
	}
	deliveryCtx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	failure := s.Deliver(deliveryCtx, e)
	cancel()

	stopping := ctx.Err() != nil
	ctx, cancel = kv.Detach(ctx)
	defer cancel()
	attrs := []slog.Attr{slog.String("event", s.messageID(e)), slog.Int64("attempt", number)}
	switch {
	case failure != nil && stopping: // This try does not count.
		_, err = s.postpone(ctx, e, number, 0)
		return err
	case failure != nil && number < s.Attempts:
		s.Fault(ctx, "delivering an event failed; it will be tried again", failure, attrs...)
		_, err = s.postpone(ctx, e, number+1, pauseAfter(number))
		return err
	case failure != nil:
		s.Fault(ctx, "delivering an event failed for the last time", failure, attrs...)
	}
	return s.Space.Store.Write(ctx, store.Delete(e.Key))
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
