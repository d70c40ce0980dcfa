package approval

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"sync"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/exactjson"
)

// A chain is a run of events, each holding the hash of the one before, with a
// head that holds the hash of the last. A chain belongs to one process and to
// one write at a time, so writers never wait for each other.
type chain struct {
	id string
	link
}

// A link is a place in a chain: an event's number, from 1, and its hash.
type link struct {
	seq  int64
	hash string
}

// An event's id is its stamp followed by its chain's id.
const chainIDLength = 12

// A storedEvent is the value of an event's entry.
type storedEvent struct {
	*Event
	Prev string `json:"prev"`
}

func hashEvent(e store.Entry) string {
	h := sha256.New()
	var lengths [16]byte
	binary.BigEndian.PutUint64(lengths[:], uint64(e.N))
	binary.BigEndian.PutUint64(lengths[8:], uint64(len(e.Key)))
	h.Write(lengths[:])
	h.Write([]byte(e.Key))
	h.Write(e.Value)
	return hex.EncodeToString(h.Sum(nil))
}

type chainPool struct {
	mu   sync.Mutex
	idle []chain
}

func (p *chainPool) take() chain {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := len(p.idle)
	if n == 0 {
		return chain{id: strings.ToLower(rand.Text()[:chainIDLength])}
	}
	c := p.idle[n-1]
	p.idle = p.idle[:n-1]
	return c
}

func (p *chainPool) put(c chain) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
}

// write stores events and the operations from build in one write, so neither
// lands without the other. Events are stamped no earlier than after, and build
// is given the last stamp.
func (g *Gate) write(ctx context.Context, after instant, events []*Event, build func(stamp instant) ([]store.Op, error)) error {
	subscribers, err := g.subscribersFor(ctx, events)
	if err != nil {
		return err
	}
	start := g.chains.take()
	c, now, stamp := start, g.clock.now(), after
	trail := make([]store.Op, 0, 2*len(events)+2)
	for _, e := range events {
		stamp = g.clock.stamp(max(now, after))
		e.ID, e.Time, e.Server = stamp.key()+c.id, now.time(), g.opts.Name
		value, err := exactjson.Marshal(storedEvent{e, c.hash})
		if err != nil {
			return err
		}
		entry := store.Entry{Key: g.key.events() + e.ID, N: c.seq + 1, Value: value}
		c.link = link{entry.N, hashEvent(entry)}
		trail = append(trail, store.Put(entry.Key, entry.N, value))
		if e.RequestID != "" {
			trail = append(trail, store.Put(g.key.eventsOf(e.RequestID)+e.ID, 1, nil))
		}
		for _, name := range subscribers {
			if e.notify {
				trail = append(trail, store.Put(g.key.outbox(name)+now.key()+e.ID, 1, value))
			}
		}
	}
	if len(events) > 0 {
		trail = append(trail, store.Put(g.key.heads()+c.id, c.seq, []byte(c.hash)))
		if start.seq == 0 {
			trail = append(trail, store.Add(g.key.chainCount(), 1, nil))
		}
	}
	ops, err := build(stamp)
	if err != nil {
		return err
	}
	// After any other error nobody knows where the chain ends, so it is left.
	switch err = g.store.Write(ctx, append(ops, trail...)...); {
	case err == nil:
		g.chains.put(c)
	case isConflict(err):
		g.chains.put(start)
	}
	for _, name := range subscribers {
		g.changed.raise(g.key.outbox(name))
	}
	return err
}

// audit stores an event that changes no request, together with ops.
func (g *Gate) audit(caller context.Context, e *Event, ops ...store.Op) error {
	ctx, cancel := detach(caller)
	defer cancel()
	if err := g.write(ctx, 0, []*Event{e}, func(instant) ([]store.Op, error) { return ops, nil }); err != nil {
		return err
	}
	g.publish(caller, e)
	g.shed(ctx)
	return nil
}
