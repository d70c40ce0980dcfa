package origins

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// This file keeps each caller's sets within a bound. A count beside them holds
// the sum of their weights, and changes in the same write as they do.

const (
	// maxHashes is the most that one set holds.
	maxHashes = 40_000
	// entryWeight is what a set weighs beyond its hashes. It bounds their number.
	entryWeight = 50
	// maxWeight is the bound, which makes about 1 MB.
	maxWeight = 100_000
	// keptWeight is what [squeeze] leaves, so that it is not needed again soon.
	keptWeight = maxWeight * 3 / 4
	// maxSets is more than fit, so that one scan reads them all in one state.
	maxSets = 2 * maxWeight / entryWeight
)

// add stores new sets for a caller.
func (b *Book) add(ctx context.Context, caller string, sets []*set) error {
	keys := b.space.Keys
	var ops []store.Op
	var weight int64
	for _, s := range sets {
		ops = append(ops, s.put(keys.OriginSets(caller)))
		weight += s.weight()
	}
	ops = append(ops, store.Add(keys.OriginWeights()+caller, weight, nil).IfBetween(0, maxWeight-weight))
	for range kv.MaxRounds {
		var err error
		if weight <= maxWeight {
			err = b.space.Store.Write(ctx, ops...)
		}
		if weight > maxWeight || kv.IsConflict(err) {
			err = b.addToFull(ctx, caller, sets)
		}
		if !kv.IsConflict(err) {
			return err
		}
	}
	return kv.ErrContended
}

// addToFull makes room for new sets and stores them, in one write.
func (b *Book) addToFull(ctx context.Context, caller string, added []*set) error {
	prefix := b.space.Keys.OriginSets(caller)
	count, err := b.space.Get(ctx, b.space.Keys.OriginWeights()+caller)
	if err != nil {
		return err
	}
	stored, err := b.read(ctx, caller, 0)
	if err != nil {
		return err
	}

	var ops []store.Op
	var weight int64
	kept := map[string]bool{}
	for _, s := range squeeze(slices.Concat(stored, added), b.space.Now()) {
		kept[s.entry.Key] = true
		weight += s.weight()
		if s.weight() != s.entry.N {
			ops = append(ops, s.put(prefix))
		}
	}
	for _, s := range stored {
		if !kept[s.entry.Key] {
			ops = append(ops, store.Delete(s.entry.Key).If(s.entry.N))
		}
	}
	return b.space.Store.Write(ctx, append(ops, store.Add(count.Key, weight-count.N, nil).If(count.N))...)
}

// read returns a caller's sets that last beyond a time, those that last longest first.
func (b *Book) read(ctx context.Context, caller string, after kv.Instant) ([]*set, error) {
	prefix := b.space.Keys.OriginSets(caller)
	live := kv.After(prefix, after)
	live.Limit = maxSets
	live.Reverse = true
	entries, err := b.space.Store.Scan(ctx, live)
	sets := make([]*set, len(entries))
	for i, e := range entries {
		sets[i] = decodeSet(e, prefix)
	}
	return sets, err
}

// squeeze returns sets that say the same within keptWeight. It drops what has
// ended, and hashes that a later set has too. If that is not enough it drops
// what clears values, and then the oldest untrusted sets, which is a loss.
func squeeze(sets []*set, now kv.Instant) []*set {
	sets = slices.DeleteFunc(sets, func(s *set) bool { return s.Until <= now })
	order := []kind{lost, untrusted, cleared}
	slices.SortStableFunc(sets, func(a, b *set) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)),
			compareBools(a.Observed, b.Observed), // What only observes must crowd nothing out.
			cmp.Compare(b.Until, a.Until),
		)
	})

	var kept []*set
	var weight int64
	seen := map[header]map[uint64]bool{}
	lostUntil := map[bool]kv.Instant{} // By Observed.
	for _, s := range sets {
		if s.Kind == lost {
			lostUntil[s.Observed] = max(lostUntil[s.Observed], s.Until)
			continue
		}
		meaning := header{Kind: s.Kind, Secret: s.Secret, Action: s.Action, Observed: s.Observed}
		if seen[meaning] == nil {
			seen[meaning] = map[uint64]bool{}
		}
		s = s.without(seen[meaning])
		switch {
		case s.size() == 0:
		case weight+s.weight() <= keptWeight:
			kept = append(kept, s)
			weight += s.weight()
		case s.Kind == untrusted:
			lostUntil[s.Observed] = max(lostUntil[s.Observed], s.Until, now.Add(s.Window))
		}
	}
	for observed, until := range lostUntil {
		kept = append(kept, lostSet(until, observed))
	}
	return kept
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// without returns s less the hashes in seen, and adds the others to seen.
func (s *set) without(seen map[uint64]bool) *set {
	rest := &set{header: s.header, entry: s.entry}
	for i := range s.size() {
		if sum := s.hash(i); !seen[sum] {
			seen[sum] = true
			rest.hashes = binary.BigEndian.AppendUint64(rest.hashes, sum)
		}
	}
	return rest
}

// RemoveEnded removes every caller's sets whose time has passed.
func RemoveEnded(ctx context.Context, space *kv.Space) error {
	counts := space.Keys.OriginWeights()
	for count, err := range space.Scan(ctx, kv.Under(counts)) {
		if err != nil {
			return err
		}
		prefix := space.Keys.OriginSets(count.Key[len(counts):])
		_, err := kv.Drain(func() (int, error) {
			ended, err := space.Store.Scan(ctx, kv.UpTo(prefix, space.Now()))
			if err != nil || len(ended) == 0 {
				return 0, err
			}
			var ops []store.Op
			var weight int64
			for _, e := range ended {
				ops = append(ops, store.Delete(e.Key).If(e.N))
				weight += e.N
			}
			return len(ended), space.Store.Write(ctx, append(ops, store.Add(count.Key, -weight, nil))...)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
