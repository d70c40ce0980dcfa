// Package outbox delivers messages at least once, across restarts. [Enqueue]
// returns the operations that set a message aside for a subscriber, to go in
// the write that causes it. A [Subscriber] takes them from there.
package outbox

import (
	"context"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// subscriberTTL is how long a subscriber that has stopped still gets messages.
const subscriberTTL = 7 * 24 * time.Hour

// lapsed reports whether a subscriber's entry, whose N is when it was last
// seen, is too old to count.
func lapsed(subscriber store.Entry, now kv.Instant) bool {
	return now >= kv.Instant(subscriber.N).Add(subscriberTTL)
}

// A Recipient is a subscriber as writers see it.
type Recipient struct {
	ID string
	// Topics are those of the [Subscriber] that last checked in.
	Topics []string
}

// Subscribers returns those who get new messages.
func Subscribers(ctx context.Context, space *kv.Space) ([]Recipient, error) {
	prefix := space.Keys.Subscribers()
	var recipients []Recipient
	for e, err := range space.Scan(ctx, kv.Under(prefix)) {
		if err != nil {
			return nil, err
		}
		if !lapsed(e, space.Now()) {
			recipients = append(recipients, Recipient{ID: e.Key[len(prefix):], Topics: strings.Fields(string(e.Value))})
		}
	}
	return recipients, nil
}

// dueAtOnce is the time in the key of a new message. It is not the present, so
// that a writer whose clock is ahead delays nothing.
const dueAtOnce kv.Instant = 0

// Enqueue returns the operation that sets a message aside. New messages are
// delivered in the order of their ids.
func Enqueue(keys kv.Keys, subscriber, messageID string, message []byte) store.Op {
	const firstTry = 1
	return store.Put(keys.Outbox(subscriber)+dueAtOnce.Key()+messageID, firstTry, message)
}

// Wake tells a subscriber in this process that a message may have come.
func Wake(space *kv.Space, subscriber string) { space.Signals.Raise(space.Keys.Outbox(subscriber)) }

// RemoveLapsed forgets the subscribers that have stopped for good, and their messages.
func RemoveLapsed(ctx context.Context, space *kv.Space) error {
	for subscriber, err := range space.Scan(ctx, kv.Under(space.Keys.Subscribers())) {
		if err != nil {
			return err
		}
		if !lapsed(subscriber, space.Now()) {
			continue
		}
		// A conflict means that it has just come back.
		if err := kv.IgnoreConflict(remove(ctx, space, subscriber)); err != nil {
			return err
		}
	}
	return nil
}

func remove(ctx context.Context, space *kv.Space, subscriber store.Entry) error {
	id := subscriber.Key[len(space.Keys.Subscribers()):]
	stillAway := store.Check(subscriber.Key).If(subscriber.N)
	for message, err := range space.Scan(ctx, kv.Under(space.Keys.Outbox(id))) {
		if err != nil {
			return err
		}
		if err := space.Store.Write(ctx, stillAway, store.Delete(message.Key)); err != nil {
			return err
		}
	}
	return space.Store.Write(ctx, store.Delete(subscriber.Key).If(subscriber.N))
}
