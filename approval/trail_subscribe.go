package approval

import (
	"cmp"
	"context"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/outbox"
	"github.com/planapply/planapply/approval/store"
)

// SubscribeOptions configure [Gate.Subscribe].
type SubscribeOptions struct {
	// Attempts bounds the tries at one event (10). The pause after a failure
	// starts at 5 seconds and triples, up to an hour.
	Attempts int
}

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
		return nil, newReviewError(ErrInvalidArguments, "a subscription needs a name, a function and no negative Attempts")
	}
	subscriber := &outbox.Subscriber{
		Space:    g.space,
		ID:       kv.Fingerprint(name),
		Attempts: int64(cmp.Or(opts.Attempts, 10)),
		Fault:    g.report.fault,
		Deliver: func(ctx context.Context, message store.Entry) error {
			var e Event
			if err := kv.Decode(message, &e); err != nil {
				return err
			}
			return recoverPanic(func() error { return deliver(ctx, e) })
		},
	}
	if err := subscriber.CheckIn(ctx); err != nil {
		return nil, g.report.toReaderError(ctx, err)
	}
	if !g.life.begin() {
		return nil, g.report.toReaderError(ctx, errClosed())
	}
	running, cancel := context.WithCancel(g.life.open)
	stopped := make(chan struct{})
	go func() {
		defer g.life.end()
		defer close(stopped)
		subscriber.Run(running)
	}()
	return func() {
		cancel()
		<-stopped
	}, nil
}
