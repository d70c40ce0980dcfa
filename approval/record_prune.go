package approval

import (
	"context"
	"strings"
	"sync"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A pruner removes finished requests. It reads only their index, so a damaged
// record goes like any other.
type pruner struct {
	space *kv.Space
	log   *auditlog.Log
	mu    sync.Mutex // Held while making room.
}

// removeRequests removes the requests that finished by cutoff, and returns how many.
func (p *pruner) removeRequests(ctx context.Context, cutoff kv.Instant) (int, error) {
	return kv.Drain(func() (int, error) {
		removed, err := p.removeBatch(ctx, cutoff)
		return len(removed), err
	})
}

// removeBatch removes the oldest few of the requests that finished by cutoff,
// and returns their entries in the index of finished requests.
func (p *pruner) removeBatch(ctx context.Context, cutoff kv.Instant) ([]store.Entry, error) {
	keys := p.space.Keys
	oldest := kv.UpTo(keys.Finished(), cutoff)
	oldest.Limit = kv.BatchSize / 4 // Each request has several entries.
	index, err := p.space.Store.Scan(ctx, oldest)
	if err != nil || len(index) == 0 {
		return nil, err
	}
	ops := make([]store.Op, 0, 8*len(index))
	for _, e := range index {
		id := kv.IDIn(e)
		ops = append(ops, store.Delete(e.Key).If(e.N), store.Delete(keys.Record(id)), store.Delete(keys.Body(id)), store.Delete(keys.Messages(id)))
		for key := range strings.SplitSeq(string(e.Value), "\n") {
			if strings.HasSuffix(key, id) {
				ops = append(ops, store.Delete(key))
				continue
			}
			// The call's slot, which a newer request may have taken over.
			if !strings.HasPrefix(key, keys.Slot("")) {
				continue // The entry is damaged.
			}
			slot, err := p.space.Get(ctx, key)
			if err != nil {
				return nil, err
			}
			if string(slot.Value) == id {
				ops = append(ops, store.Delete(key).If(slot.N))
			}
		}
	}
	if err := p.space.Store.Write(ctx, ops...); err != nil {
		return nil, err
	}
	return index, nil
}

// A boundedStore says how full it is, as store.Memory does.
type boundedStore interface{ Usage() (used, bound int64) }

// makeRoom keeps a bounded store under three quarters full, by removing its
// oldest finished requests and the events of their time.
func (p *pruner) makeRoom(ctx context.Context) {
	if !p.crowded() {
		return
	}
	// Writers wait here, or they could outrun the one that makes room.
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.crowded() {
		if removed, err := p.removeOldest(ctx); err != nil || removed == 0 {
			return
		}
	}
}

func (p *pruner) crowded() bool {
	s, ok := p.space.Store.(boundedStore)
	if !ok {
		return false
	}
	used, bound := s.Usage()
	return used > bound/4*3
}

// removeOldest returns how many requests and events it removed.
func (p *pruner) removeOldest(ctx context.Context) (int, error) {
	requests, err := p.removeBatch(ctx, kv.EndOfTime)
	if err != nil {
		return 0, err
	}
	if len(requests) == 0 {
		return p.log.PruneBatch(ctx, kv.EndOfTime)
	}
	newest := requests[len(requests)-1].Key
	cutoff := kv.InstantIn(newest[len(p.space.Keys.Finished()):])
	events, err := kv.Drain(func() (int, error) { return p.log.PruneBatch(ctx, cutoff) })
	return len(requests) + events, err
}
