package auditlog

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A Log is one server's audit trail. It is safe for concurrent use.
type Log struct {
	space *kv.Space

	mu   sync.Mutex
	idle []chain // This process's chains that no write is using.
}

// New returns the log of a space.
func New(space *kv.Space) *Log { return &Log{space: space} }

type chain struct {
	id        string
	head      link
	lastStamp kv.Instant
}

const chainIDLength = 12

// takeChain returns a chain for one write.
func (l *Log) takeChain(now kv.Instant) chain {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.idle) > 0 {
		c := l.idle[len(l.idle)-1]
		l.idle = l.idle[:len(l.idle)-1]
		// A chain's stamps only rise, so one that a wrong clock took ahead is left.
		if c.lastStamp <= now.Add(kv.MaxSkew) {
			return c
		}
	}
	return chain{id: strings.ToLower(rand.Text()[:chainIDLength])}
}

func (l *Log) returnChain(c chain) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, c)
}

// Entries collects the events of one write.
type Entries struct {
	space  *kv.Space
	format int
	now    kv.Instant
	chain  chain
	ops    []store.Op
}

// NextID returns the id for the next event, and the stamp in it, which is not
// before notBefore. Ids sort as their stamps do.
func (w *Entries) NextID(notBefore kv.Instant) (string, kv.Instant) {
	stamp := w.space.Clock.Stamp(w.now, max(notBefore, w.chain.lastStamp+1))
	w.chain.lastStamp = stamp
	return stamp.Key() + w.chain.id, stamp
}

// Add appends an event to the chain.
func (w *Entries) Add(e Event) {
	keys := w.space.Keys
	entry := store.Entry{
		Key:   keys.Events() + e.ID,
		N:     w.chain.head.number + 1,
		Value: e.encode(w.format, w.chain.head.hash),
	}
	w.chain.head = linkOf(entry)
	w.ops = append(w.ops, store.Put(entry.Key, entry.N, entry.Value))
	if e.RequestID != "" {
		w.ops = append(w.ops, store.Put(keys.EventsOf(e.RequestID)+e.ID, 1, nil))
	}
}

// Write stores the events that build adds, in the given format, together with
// the operations that it returns: neither lands without the other. build may
// be called more than once. The error is build's or the store's.
func (l *Log) Write(ctx context.Context, format int, now kv.Instant, build func(*Entries) ([]store.Op, error)) error {
	for {
		before := l.takeChain(now)
		entries := Entries{space: l.space, format: format, now: now, chain: before}
		ops, err := build(&entries)
		if err != nil {
			l.returnChain(before)
			return err
		}
		after := entries.chain
		headKey := l.space.Keys.Heads() + before.id
		if len(entries.ops) > 0 {
			ops = append(ops, entries.ops...)
			ops = append(ops, store.Put(headKey, after.head.number, []byte(after.head.hash)).If(before.head.number))
			if before.head.number == 0 {
				ops = append(ops, store.Add(l.space.Keys.ChainCount(), 1, nil))
			}
		}

		err = l.space.Store.Write(ctx, ops...)
		key, conflict := kv.ConflictKey(err)
		switch {
		case err == nil:
			l.returnChain(after)
		case conflict && key == headKey && before.head.number > 0:
			continue // The chain was retired while it lay idle. Take another.
		case conflict:
			l.returnChain(before)
		default:
			// Nobody knows where the chain ends, so it is not used again.
		}
		return err
	}
}
