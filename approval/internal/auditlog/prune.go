package auditlog

import (
	"bytes"
	"context"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// HasEventsUpTo reports whether any event is stamped at cutoff or before.
func (l *Log) HasEventsUpTo(ctx context.Context, cutoff kv.Instant) (bool, error) {
	oldest, err := l.space.First(ctx, kv.UpTo(l.space.Keys.Events(), cutoff))
	return oldest.N != 0, err
}

// PruneBatch removes some of the events stamped at cutoff or before, oldest
// first, and returns how many. Each chain's floor takes over the hash that its
// oldest remaining event follows from.
func (l *Log) PruneBatch(ctx context.Context, cutoff kv.Instant) (int, error) {
	keys := l.space.Keys
	entries, err := l.space.Store.Scan(ctx, kv.UpTo(keys.Events(), cutoff))
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	ops := make([]store.Op, 0, 2*len(entries)+1)
	lastOfChain := map[string]store.Entry{}
	for _, e := range entries {
		eventID := l.idOf(e)
		lastOfChain[chainIn(eventID)] = e
		ops = append(ops, store.Delete(e.Key).If(e.N))
		if requestID := requestIDIn(e.Value); requestID != "" {
			ops = append(ops, store.Delete(keys.EventsOf(requestID)+eventID))
		}
	}
	for chainID, e := range lastOfChain {
		ops = append(ops, store.Put(keys.Floors()+chainID, e.N, []byte(linkOf(e).hash)))
	}
	if err := l.space.Store.Write(ctx, ops...); err != nil {
		return 0, err
	}
	return len(entries), nil
}

// requestIDIn finds an event's request without decoding it, so that a damaged
// event is pruned like any other. A false match, in the arguments of an event
// that has no request, names an index entry that does not exist.
func requestIDIn(value []byte) string {
	_, rest, _ := bytes.Cut(value, []byte(`"request_id":"`))
	id := string(rest[:min(len(rest), kv.IDLength)])
	if !kv.LooksLikeID(id) {
		return ""
	}
	return id
}

// retired sums up the chains that [Log.Retire] has removed.
type retired struct {
	events int64
	// horizon is a stamp that none of their events came after.
	horizon kv.Instant
}

func (l *Log) readRetired(ctx context.Context) (retired, error) {
	e, err := l.space.Get(ctx, l.space.Keys.Retired())
	return retired{events: e.N, horizon: kv.InstantIn(string(e.Value))}, err
}

// Retire removes the head and floor of each chain whose events have all been
// pruned, up to cutoff. Without it, every process that ever ran would leave two
// entries for good. Only format 2 allows it, since the first release would go
// on writing to a retired chain.
func (l *Log) Retire(ctx context.Context, cutoff kv.Instant) error {
	keys := l.space.Keys
	for floors, err := range l.space.Batches(ctx, kv.Under(keys.Floors())) {
		if err != nil {
			return err
		}
		// A chain that has just grown conflicts, and is kept in the next round.
		_, err := kv.Drain(func() (int, error) { return 0, l.retireFinished(ctx, floors, cutoff) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) retireFinished(ctx context.Context, floors []store.Entry, cutoff kv.Instant) error {
	keys := l.space.Keys
	headKeys := make([]string, len(floors))
	for i, floor := range floors {
		headKeys[i] = keys.Heads() + floor.Key[len(keys.Floors()):]
	}
	heads, err := l.space.Store.Get(ctx, headKeys...)
	if err != nil {
		return err
	}
	var ops []store.Op
	var chains, events int64
	for i, head := range heads {
		// A head that differs from its floor in any way is left for Verify to judge.
		if head.N == floors[i].N && bytes.Equal(head.Value, floors[i].Value) {
			ops = append(ops, store.Delete(head.Key).If(head.N), store.Delete(floors[i].Key))
			chains++
			events += head.N
		}
	}
	if chains == 0 {
		return nil
	}
	before, err := l.readRetired(ctx)
	if err != nil {
		return err
	}
	horizon := max(before.horizon, cutoff)
	ops = append(ops,
		store.Add(keys.ChainCount(), -chains, nil),
		store.Add(keys.Retired(), events, []byte(horizon.Key())).If(before.events))
	return l.space.Store.Write(ctx, ops...)
}
