package approval

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/store"
)

// SubscribeOptions configure [Gate.Subscribe].
type SubscribeOptions struct {
	// Attempts bounds the tries at one event (10). The pause after a failure
	// starts at 5 seconds and triples, up to an hour.
	Attempts int
}

const (
	deliveryTimeout = 20 * time.Second
	// A subscriber that has not run for this long gets no more events.
	subscriberTTL = 7 * 24 * time.Hour
)

// Subscribe calls deliver, in the background, for each event that a person
// outside the chat should hear of: a request is queued, approved, rejected,
// expired in the queue, unknown or resolved.
//
// Events are set aside for name in the write that causes them, by every
// process of the server, from now until name has not run for 7 days. Each is
// delivered at least once, across restarts, by one of the processes that
// subscribe under name; a retry can overtake a later event. deliver has 20
// seconds, and an error means try again.
//
// ctx bounds only the set-up. Delivery ends when stop is called or the gate
// closes. opts may be nil.
func (g *Gate) Subscribe(ctx context.Context, name string, deliver func(context.Context, Event) error, opts *SubscribeOptions) (stop func(), err error) {
	if opts == nil {
		opts = &SubscribeOptions{}
	}
	if name == "" || deliver == nil || opts.Attempts < 0 {
		return nil, objection(ErrInvalidArguments, "a subscription needs a name, a function and no negative Attempts")
	}
	s := &subscriber{g: g, id: fingerprint(name), deliver: deliver, attempts: int64(cmp.Or(opts.Attempts, 10))}
	if err := s.checkIn(ctx); err != nil {
		return nil, g.forReader(ctx, err)
	}
	if !g.enter() {
		return nil, g.forReader(ctx, errClosed())
	}
	life, cancel := context.WithCancel(g.life)
	done := make(chan struct{})
	go func() {
		defer g.working.Done()
		defer close(done)
		s.run(life)
	}()
	return func() { cancel(); <-done }, nil
}

// subscribersFor returns the live subscribers, if any of events is for them.
func (g *Gate) subscribersFor(ctx context.Context, events []*Event) ([]string, error) {
	if !slices.ContainsFunc(events, func(e *Event) bool { return e.notify }) {
		return nil, nil
	}
	var ids []string
	for e, err := range scan(ctx, g.store, under(g.key.subscribers())) {
		if err != nil {
			return nil, err
		}
		if g.clock.now() < instant(e.N).add(subscriberTTL) {
			ids = append(ids, e.Key[len(g.key.subscribers()):])
		}
	}
	return ids, nil
}

type subscriber struct {
	g        *Gate
	id       string
	deliver  func(context.Context, Event) error
	attempts int64
	seen     instant
}

func (s *subscriber) checkIn(ctx context.Context) error {
	now := max(1, s.g.clock.now())
	if s.seen != 0 && now < s.seen.add(time.Hour) {
		return nil
	}
	err := s.g.store.Write(ctx, store.Put(s.g.key.subscribers()+s.id, int64(now), nil))
	if err == nil {
		s.seen = now
	}
	return err
}

func (s *subscriber) run(ctx context.Context) {
	wake, stop := s.g.changed.listen(s.g.key.outbox(s.id))
	defer stop()
	for pause := time.Duration(0); doze(ctx, pause, wake); {
		pause = pollInterval
		if err := cmp.Or(s.checkIn(ctx), s.drain(ctx)); err != nil && ctx.Err() == nil {
			s.g.fault(ctx, "reading a subscriber's events failed", err)
			pause = 5 * time.Second
		}
	}
}

func (s *subscriber) drain(ctx context.Context) error {
	for e, err := range scan(ctx, s.g.store, before(s.g.key.outbox(s.id), s.g.clock.now())) {
		if err == nil {
			err = cmp.Or(ctx.Err(), unlessConflict(s.attempt(ctx, e)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// attempt delivers one entry, whose N is the number of the try. It first moves
// the entry past the time that a delivery can take, which keeps other
// processes off it and brings it back if this one dies.
func (s *subscriber) attempt(ctx context.Context, e store.Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	try := e.N
	e, err := s.postpone(ctx, e, try+1, deliveryTimeout+writeTimeout)
	if err != nil {
		return err
	}
	var event Event
	failure := decode(e, &event)
	if failure == nil {
		callCtx, cancel := context.WithTimeout(ctx, deliveryTimeout)
		failure = contain(func() error { return s.deliver(callCtx, event) })
		cancel()
	}
	stopping := ctx.Err() != nil
	ctx, cancel := detach(ctx)
	defer cancel()
	attrs := []slog.Attr{slog.String("event", event.ID), slog.Int64("attempt", try)}
	switch {
	case failure != nil && stopping:
		_, err = s.postpone(ctx, e, try, 0)
		return err
	case failure != nil && try < s.attempts:
		s.g.fault(ctx, "delivering an event failed; it will be tried again", failure, attrs...)
		pause := 5 * time.Second
		for range try - 1 {
			pause = min(3*pause, time.Hour)
		}
		_, err = s.postpone(ctx, e, try+1, pause)
		return err
	case failure != nil:
		s.g.fault(ctx, "delivering an event failed for the last time", failure, attrs...)
	}
	return s.g.store.Write(ctx, store.Delete(e.Key))
}

func (s *subscriber) postpone(ctx context.Context, e store.Entry, try int64, d time.Duration) (store.Entry, error) {
	prefix := s.g.key.outbox(s.id)
	moved := store.Entry{Key: prefix + s.g.clock.now().add(d).key() + e.Key[len(prefix)+instantWidth:], N: try, Value: e.Value}
	if moved.Key == e.Key {
		return moved, s.g.store.Write(ctx, store.Put(e.Key, try, e.Value).If(e.N))
	}
	return moved, s.g.store.Write(ctx, store.Delete(e.Key).If(e.N), store.Put(moved.Key, try, e.Value))
}
