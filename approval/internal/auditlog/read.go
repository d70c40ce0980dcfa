package auditlog

import (
	"context"
	"iter"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A Query selects events by their stamps. A zero field selects all.
type Query struct {
	From kv.Instant
	// To is inclusive.
	To kv.Instant
	// RequestID must pass [kv.LooksLikeID].
	RequestID   string
	NewestFirst bool
	// After is the id of an event that [Log.Read] starts past, in its order.
	After string
}

// Read yields the entries that q selects, for [Decode]. An error ends it.
func (l *Log) Read(ctx context.Context, q Query) iter.Seq2[store.Entry, error] {
	prefix := l.space.Keys.Events()
	if q.RequestID != "" {
		prefix = l.space.Keys.EventsOf(q.RequestID)
	}
	r := kv.Under(prefix)
	if q.To != 0 {
		r = kv.UpTo(prefix, q.To)
	}
	r.From = prefix + q.From.Key()
	r.Reverse = q.NewestFirst
	switch {
	case q.After == "":
	case q.NewestFirst:
		r.To = min(r.To, prefix+q.After)
	default:
		r.From = max(r.From, kv.Successor(prefix+q.After))
	}

	return func(yield func(store.Entry, error) bool) {
		for entries, err := range l.space.Batches(ctx, r) {
			if err == nil && q.RequestID != "" {
				entries, err = l.lookUp(ctx, prefix, entries)
			}
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			for _, e := range entries {
				if e.N != 0 && !yield(e, nil) { // One that was pruned meanwhile is absent.
					return
				}
			}
		}
	}
}

// lookUp reads the events that the entries of a request's index point at.
func (l *Log) lookUp(ctx context.Context, prefix string, index []store.Entry) ([]store.Entry, error) {
	keys := make([]string, len(index))
	for i, e := range index {
		keys[i] = l.space.Keys.Events() + e.Key[len(prefix):]
	}
	return l.space.Store.Get(ctx, keys...)
}

// followInterval is longer than [kv.PollInterval], since a poll reads every chain's head.
const followInterval = 500 * time.Millisecond

// Follow is [Log.Read], oldest first, and then yields each new entry once,
// until ctx ends.
//
// It tells what is new from the chains' heads and not from the time. So it
// misses no event, whenever its write lands and whatever its writer's clock says.
func (l *Log) Follow(ctx context.Context, q Query) iter.Seq2[store.Entry, error] {
	q.NewestFirst = false
	return func(yield func(store.Entry, error) bool) {
		var done map[string]link // The heads up to which all has been yielded.
		for {
			heads, err := l.readLinks(ctx, l.space.Keys.Heads())
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			for e, err := range l.between(ctx, q, done, heads) {
				if !yield(e, err) || err != nil {
					return
				}
			}
			done = heads
			if !kv.Sleep(ctx, followInterval) {
				return
			}
		}
	}
}

// between yields the entries of q that come after the heads done, up to the
// heads now. If done is nil, they start at the beginning.
func (l *Log) between(ctx context.Context, q Query, done, now map[string]link) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		if done != nil {
			oldest, err := l.oldestAfter(ctx, done, now)
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			if oldest == kv.EndOfTime {
				return
			}
			q.From = max(q.From, oldest)
		}
		for e, err := range l.Read(ctx, q) {
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			chainID := chainIn(l.idOf(e))
			if done[chainID].number < e.N && e.N <= now[chainID].number && !yield(e, nil) {
				return
			}
		}
	}
}

// oldestAfter returns a stamp from which to read every event that the heads now
// have and the heads done lack, or [kv.EndOfTime] if there is no such event.
func (l *Log) oldestAfter(ctx context.Context, done, now map[string]link) (kv.Instant, error) {
	firstNew := map[string]int64{}
	for id, head := range now {
		if head.number > done[id].number {
			firstNew[id] = done[id].number + 1
		}
	}
	if len(firstNew) == 0 {
		return kv.EndOfTime, nil
	}
	for e, err := range l.Read(ctx, Query{NewestFirst: true}) {
		if err != nil {
			return 0, err
		}
		eventID := l.idOf(e)
		if e.N <= firstNew[chainIn(eventID)] {
			delete(firstNew, chainIn(eventID))
		}
		if len(firstNew) == 0 {
			return kv.InstantIn(eventID), nil
		}
	}
	return 0, nil // Some were pruned already.
}

func (l *Log) idOf(e store.Entry) string { return e.Key[len(l.space.Keys.Events()):] }

// readLinks returns the heads or the floors, by chain.
func (l *Log) readLinks(ctx context.Context, prefix string) (map[string]link, error) {
	links := map[string]link{}
	for e, err := range l.space.Scan(ctx, kv.Under(prefix)) {
		if err != nil {
			return nil, err
		}
		links[e.Key[len(prefix):]] = link{number: e.N, hash: string(e.Value)}
	}
	return links, nil
}
