package approval

import (
	"context"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// What enforces Once must last for Once, however soon its request is pruned or
// erased. So it has entries of its own, which are removed by time alone.

// appendOnceOps appends the entries that outlive a request which has just
// finished, and the reminder to remove them.
func (r *record) appendOnceOps(ops []store.Op, keys kv.Keys) []store.Op {
	if r.Once == 0 {
		return ops
	}
	until := r.Finished
	var toRemove []string
	for _, prefix := range r.twinPrefixes(keys, true) {
		if r.mayHaveRun() {
			key := prefix + groupOnce + r.placeAmongFinished()
			ops = append(ops, store.Put(key, 1, []byte(r.State)))
			toRemove = append(toRemove, key)
			until = r.Finished.Add(r.Once)
		}
		toRemove = append(toRemove, prefix+guardSuffix)
	}
	return append(ops, store.Put(keys.OnceEnds()+until.Key()+r.ID, 1, []byte(strings.Join(toRemove, "\n"))))
}

// removeEndedOnce removes the entries of requests whose Once has ended.
func (p *pruner) removeEndedOnce(ctx context.Context) error {
	for entries, err := range p.space.Batches(ctx, kv.UpTo(p.space.Keys.OnceEnds(), p.space.Now())) {
		if err != nil {
			return err
		}
		var ops []store.Op
		for _, e := range entries {
			ops = append(ops, store.Delete(e.Key))
			for key := range strings.SplitSeq(string(e.Value), "\n") {
				if strings.HasSuffix(key, kv.IDIn(e)) {
					ops = append(ops, store.Delete(key))
				}
			}
		}
		if err := p.removeGuards(ctx, entries); err != nil {
			return err
		}
		if err := p.space.Store.Write(ctx, ops...); err != nil {
			return err
		}
	}
	return nil
}

// removeGuards removes the guards that ended entries name, unless a request
// still relies on them. That request names its guards again when it ends.
//
// Removing one sooner would be unsafe: a call that had found it absent before a
// twin was claimed would find it absent still, and run the effect again.
func (p *pruner) removeGuards(ctx context.Context, ended []store.Entry) error {
	endedIDs := map[string]bool{}
	guards := map[string]bool{}
	for _, e := range ended {
		endedIDs[kv.IDIn(e)] = true
		for key := range strings.SplitSeq(string(e.Value), "\n") {
			if strings.HasSuffix(key, "/"+guardSuffix) {
				guards[key] = true
			}
		}
	}
	for key := range guards {
		guard, err := p.space.Get(ctx, key)
		if err != nil {
			return err
		}
		inUse, err := p.guardInUse(ctx, strings.TrimSuffix(key, guardSuffix), endedIDs)
		if err != nil {
			return err
		}
		if inUse || guard.N == 0 {
			continue
		}
		if err := kv.IgnoreConflict(p.space.Store.Write(ctx, store.Delete(key).If(guard.N))); err != nil {
			return err
		}
	}
	return nil
}

func (p *pruner) guardInUse(ctx context.Context, prefix string, endedIDs map[string]bool) (bool, error) {
	for _, group := range []string{groupWaiting, groupClaimed, groupOnce} {
		for e, err := range p.space.Scan(ctx, kv.Under(prefix+group)) {
			if err != nil || !endedIDs[kv.IDIn(e)] {
				return true, err
			}
		}
	}
	return false, nil
}
