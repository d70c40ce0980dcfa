package approval

import (
	"bytes"
	"context"
	"math"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/store"
)

// PruneOptions configure [Gate.Prune].
type PruneOptions struct {
	// RequestsBefore removes the requests that finished before it. The default
	// is [Options.Retention] ago.
	RequestsBefore time.Time
	// EventsBefore removes the audit events before it. By default all are kept.
	EventsBefore time.Time
	// By is the operator, for the event that records a pruning of events.
	By Principal
}

// Pruned counts what [Gate.Prune] removed.
type Pruned struct {
	Requests int `json:"requests"`
	Events   int `json:"events"`
}

// Prune removes finished requests and, if asked, old audit events, in small
// batches that stall no caller. Waiting, running and unknown requests are never
// removed. A gate prunes requests by itself too. opts may be nil.
func (g *Gate) Prune(ctx context.Context, opts *PruneOptions) (Pruned, error) {
	if opts == nil {
		opts = &PruneOptions{}
	}
	var done Pruned
	now := g.clock.now()
	cutoff := now.add(-g.opts.Retention)
	if !opts.RequestsBefore.IsZero() {
		cutoff = instantOf(opts.RequestsBefore).add(-1)
	}
	err := g.settleAll(ctx)
	if err == nil {
		done.Requests, err = g.tidy(ctx, cutoff)
	}
	if err != nil || opts.EventsBefore.IsZero() {
		return done, g.forReader(ctx, err)
	}

	// The record of a pruning is written first, and is newer than its cutoff.
	cutoff = min(instantOf(opts.EventsBefore), g.clock.stamp(g.clock.now())).add(-1)
	oldest := before(g.key.events(), cutoff)
	oldest.Limit = 1
	if found, err := g.store.Scan(ctx, oldest); err != nil || len(found) == 0 {
		return done, g.forReader(ctx, err)
	}
	e := &Event{Kind: EventPruned, Reason: "events up to " + cutoff.String()}
	if opts.By.valid() {
		e.By = []string{opts.By.ID}
	}
	if err = g.audit(ctx, e); err == nil {
		done.Events, err = repeat(func() (int, error) { return g.dropEvents(ctx, cutoff) })
	}
	return done, g.forReader(ctx, err)
}

// dropRequests removes one batch of the requests that finished by the cutoff.
// It returns their number and when the last of them finished.
func (g *Gate) dropRequests(ctx context.Context, cutoff instant) (int, instant, error) {
	r := before(g.key.finished(), cutoff)
	r.Limit = batchSize / 4 // Each request has several entries.
	index, err := g.store.Scan(ctx, r)
	if err != nil || len(index) == 0 {
		return 0, 0, err
	}
	ops := make([]store.Op, 0, 6*len(index))
	for _, e := range index {
		id := idIn(e)
		ops = append(ops, store.Delete(e.Key).If(e.N), store.Delete(g.key.record(id)), store.Delete(g.key.body(id)))
		for key := range strings.SplitSeq(string(e.Value), "\n") {
			if strings.HasSuffix(key, id) {
				ops = append(ops, store.Delete(key))
				continue
			}
			// The call's slot, which a newer request may have taken over.
			slot, err := g.get(ctx, key)
			if err != nil {
				return 0, 0, err
			}
			if string(slot.Value) == id {
				ops = append(ops, store.Delete(key).If(slot.N))
			}
		}
	}
	if err := g.store.Write(ctx, ops...); err != nil {
		return 0, 0, err
	}
	return len(index), instantIn(index[len(index)-1].Key[len(g.key.finished()):]), nil
}

// dropEvents removes one batch of the events stamped by the cutoff. Each
// chain's floor takes over the hash that its oldest kept event follows from.
func (g *Gate) dropEvents(ctx context.Context, cutoff instant) (int, error) {
	entries, err := g.store.Scan(ctx, before(g.key.events(), cutoff))
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	ops := make([]store.Op, 0, 2*len(entries)+1)
	last := map[string]store.Entry{}
	for _, e := range entries {
		id := e.Key[len(g.key.events()):]
		ops = append(ops, store.Delete(e.Key).If(e.N))
		last[id[min(len(id), instantWidth):]] = e
		// Decoding would double the cost. A match in the arguments of an event
		// with no request names an entry that does not exist.
		if _, rest, _ := bytes.Cut(e.Value, []byte(`"request_id":"`)); len(rest) > idLength && idLike(string(rest[:idLength])) {
			ops = append(ops, store.Delete(g.key.eventsOf(string(rest[:idLength]))+id))
		}
	}
	for chainID, e := range last {
		ops = append(ops, store.Put(g.key.floors()+chainID, e.N, []byte(hashEvent(e))))
	}
	if err := g.store.Write(ctx, ops...); err != nil {
		return 0, err
	}
	return len(entries), nil
}

// A boundedStore says how full it is, as store.Memory does.
type boundedStore interface{ Usage() (used, bound int64) }

// shed keeps a bounded store under three quarters full, by removing its oldest
// finished requests and the events of their time.
func (g *Gate) shed(ctx context.Context) {
	s, ok := g.store.(boundedStore)
	tight := func() bool {
		used, bound := s.Usage()
		return used > bound/4*3
	}
	if !ok || !tight() {
		return
	}
	// Writers wait here, or they could outrun the one that sheds.
	g.shedding.Lock()
	defer g.shedding.Unlock()
	for tight() {
		requests, cutoff, err := g.dropRequests(ctx, math.MaxInt64)
		events := 0
		switch {
		case err != nil:
		case requests == 0:
			events, err = g.dropEvents(ctx, math.MaxInt64)
		default:
			events, err = repeat(func() (int, error) { return g.dropEvents(ctx, cutoff) })
		}
		if err != nil || requests+events == 0 {
			return
		}
	}
}
