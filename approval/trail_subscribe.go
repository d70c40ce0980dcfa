package approval

import (
	"context"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/outbox"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/exactjson"
)

// SubscribeOptions configure [Gate.Subscribe].
type SubscribeOptions struct {
	// Attempts bounds the tries at one event. The pause after a failure starts at
	// 5 seconds and triples, up to an hour. By default an event is tried at least
	// ten times, until it is as old as the gate's ApprovalTTL, and after that for
	// as long as its request waits.
	Attempts int
	// Concurrency is how many deliveries may be under way in one process (1). One
	// starts beside another only when that has taken a quarter of a second.
	Concurrency int
	// Interval is the least time between the starts of two deliveries in one process.
	Interval time.Duration
	// Kinds, if given, are the only kinds of event to deliver. Beside the usual
	// ones they can name those that follow a request which was queued, voted on
	// by a reviewer, or unknown: voted, raised, reminder, blocked, withdrawn,
	// applied, failed, stale and erased. Without Kinds a withdrawal comes as rejected.
	Kinds []EventKind
}

// Subscribe calls deliver, in the background, for each event that a person
// outside the chat should hear of: a request is queued, approved, rejected,
// expired in the queue, unknown or resolved. A request that is first shown in a
// form is queued when that form comes back with no decision. Of a batch's items,
// subscribers hear only when one turns unknown.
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
	if name == "" || deliver == nil || opts.Attempts < 0 || opts.Concurrency < 0 || opts.Interval < 0 {
		return nil, newReviewError(ErrInvalidArguments, "a subscription needs a name, a function and no negative Attempts, Concurrency or Interval")
	}
	var topics []string
	for _, kind := range opts.Kinds {
		if !slices.Contains(deliverableKinds, kind) {
			return nil, newReviewError(ErrInvalidArguments, "subscribers cannot hear of events of kind %.40q, only of %v", kind, deliverableKinds)
		}
		topics = append(topics, string(kind))
	}
	subscriber := &outbox.Subscriber{
		Topics:      topics,
		Space:       g.space,
		ID:          kv.Fingerprint(name),
		GiveUp:      g.giveUpAfter(int64(opts.Attempts)),
		Concurrency: opts.Concurrency,
		Interval:    opts.Interval,
		Fault:       g.report.fault,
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

// giveUpAfter returns the rule of [SubscribeOptions.Attempts].
func (g *Gate) giveUpAfter(attempts int64) func(context.Context, store.Entry, int64) bool {
	const fewestTries = 10
	return func(ctx context.Context, message store.Entry, tries int64) bool {
		if attempts > 0 {
			return tries >= attempts
		}
		var e Event
		_ = kv.Decode(message, &e) // One that cannot be read counts as old, and about no request.
		if tries < fewestTries || g.space.Now().Time().Sub(e.Time) < g.opts.ApprovalTTL {
			return false
		}
		r, err := g.records.loadCurrent(ctx, e.RequestID)
		if err != nil {
			return g.records.goneOrUnreadable(ctx, err)
		}
		return !r.State.Waiting()
	}
}

var deliverableKinds = []EventKind{
	EventQueued, EventApproved, EventRejected, EventExpired, EventUnknown, EventResolved,
	EventVoted, EventRaised, EventReminder, EventBlocked, EventWithdrawn, EventApplied, EventFailed, EventStale, EventErased,
}

// An audience says which subscribers hear of an event.
type audience int

const (
	nobody          audience = iota
	thoseWhoAsk              // Those whose Kinds name it.
	everySubscriber          // Those too who gave no Kinds.
)

// notices returns the operations that set e aside for the subscribers who are to hear of it.
func (t *trail) notices(e *Event, subscribers []outbox.Recipient) ([]store.Op, error) {
	var ops []store.Op
	for _, s := range subscribers {
		asked := e.audience != nobody && slices.Contains(s.Topics, string(e.Kind))
		usual := e.audience == everySubscriber && len(s.Topics) == 0
		if !asked && !usual {
			continue
		}
		notice := *e
		if usual && e.Kind == EventWithdrawn {
			notice.Kind = EventRejected
		}
		message, err := exactjson.Marshal(&notice)
		if err != nil {
			return nil, err
		}
		ops = append(ops, outbox.Enqueue(t.space.Keys, s.ID, e.ID, message))
	}
	return ops, nil
}
