package approval

import (
	"context"
	"errors"
	"slices"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/origins"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/exactjson"
)

// requestsPerWrite keeps a write of erased requests short. Each has several entries.
const requestsPerWrite = kv.BatchSize / 4

// erase erases what [eraser.find] found. A dry run counts it and writes nothing.
//
// A request takes several writes, and the first may remove the only place where
// it held the text. So each is listed under [kv.Keys.Erasing] beforehand, and
// until its last write, which is how the next run finds it after a crash. An
// open batch whose item is erased stays listed, for a run after it has ended.
func (x *eraser) erase(ctx context.Context) error {
	list := func(key string) store.Op { return store.Put(key, 1, nil) }
	for ids := range slices.Chunk(slices.Concat(x.openBatches, x.result.Requests), kv.BatchSize) {
		if err := x.changeList(ctx, ids, list); err != nil {
			return err
		}
	}
	if err := x.eraseNotices(ctx); err != nil {
		return err
	}
	for ids := range slices.Chunk(x.result.Requests, requestsPerWrite) {
		if err := retryConflicts(func() error { return x.eraseRecords(ctx, ids) }); err != nil {
			return err
		}
		if err := x.eraseEventsOf(ctx, ids); err != nil {
			return err
		}
		if err := x.changeList(ctx, ids, store.Delete); err != nil {
			return err
		}
	}
	if err := x.eraseEvents(ctx, x.looseEvents); err != nil || x.opts.DryRun || len(x.opts.Containing) == 0 {
		return err
	}
	// These do not say whose they are, so Tenants cannot narrow it.
	return origins.RenameSources(ctx, x.space, x.search.In, auditlog.ErasedSummary)
}

// retryConflicts repeats a read and a write until the write loses no race.
func retryConflicts(readAndWrite func() error) error {
	_, err := kv.Drain(func() (int, error) { return 0, readAndWrite() })
	return err
}

func (x *eraser) changeList(ctx context.Context, ids []string, op func(key string) store.Op) error {
	if x.opts.DryRun {
		return nil
	}
	var ops []store.Op
	for _, id := range ids {
		ops = append(ops, op(x.space.Keys.Erasing()+id))
	}
	return x.space.Store.Write(ctx, ops...)
}

func (x *eraser) eraseRecords(ctx context.Context, ids []string) error {
	if x.opts.DryRun {
		return nil
	}
	var changes []*change
	for _, id := range ids {
		r, err := x.records.loadWithoutBody(ctx, id)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		ch := x.records.edit(r)
		ch.erase(x.opts.By)
		changes = append(changes, ch)
	}
	if len(changes) == 0 {
		return nil
	}
	return x.records.commit(ctx, changes...)
}

func (x *eraser) eraseEventsOf(ctx context.Context, ids []string) error {
	keys := x.space.Keys
	var eventKeys []string
	for _, id := range ids {
		index := keys.EventsOf(id)
		for e, err := range x.space.Scan(ctx, kv.Under(index)) {
			if err != nil {
				return err
			}
			eventKeys = append(eventKeys, keys.Events()+e.Key[len(index):])
		}
	}
	return x.eraseEvents(ctx, eventKeys)
}

func (x *eraser) eraseEvents(ctx context.Context, keys []string) error {
	for batch := range slices.Chunk(keys, kv.BatchSize) {
		if err := retryConflicts(func() error { return x.eraseEventBatch(ctx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

// eraseEventBatch removes the text of some events, in one write with the erased
// event that accounts for them.
func (x *eraser) eraseEventBatch(ctx context.Context, keys []string) error {
	entries, err := x.space.Store.Get(ctx, keys...)
	if err != nil {
		return err
	}
	var erasure auditlog.Erasure
	rewritten := 0
	for _, entry := range entries {
		added, err := x.addEvent(&erasure, entry)
		if err != nil && !x.skips(err) {
			return err
		}
		if added && auditlog.IsFormat1(entry) {
			rewritten++
		}
	}
	count := len(erasure.Ops)
	if count > 0 && !x.opts.DryRun {
		e := &Event{Kind: EventErased, By: []string{x.opts.By.ID}, Count: int64(count), receipt: erasure.Receipt}
		err := x.trail.write(ctx, erasure.NotBefore, []*Event{e}, func(kv.Instant) ([]store.Op, error) {
			return slices.Clip(erasure.Ops), nil
		})
		if err != nil {
			return err
		}
		x.trail.report.publish(ctx, e)
	}
	x.result.Events += count
	x.result.Rewritten += rewritten
	return nil
}

// addEvent adds an entry to an erasure, unless it has no text or has been pruned.
func (x *eraser) addEvent(erasure *auditlog.Erasure, entry store.Entry) (added bool, err error) {
	if entry.N == 0 || auditlog.IsErased(entry) {
		return false, nil
	}
	var e Event
	if err := auditlog.Decode(entry, &e); err != nil || e.Kind == EventErased {
		return false, err
	}
	stored, err := splitEvent(&e)
	if err == nil {
		err = x.trail.log.Erase(erasure, entry, stored.Facts)
	}
	return err == nil, err
}

// eraseNotices takes the text out of the requests' unsent notifications. A
// delivery moves its entry, so it looks again until it finds none.
func (x *eraser) eraseNotices(ctx context.Context) error {
	_, err := kv.Drain(func() (int, error) {
		before := x.result.Notifications
		for entries, err := range x.space.Batches(ctx, kv.Under(x.space.Keys.Outboxes())) {
			if err == nil {
				err = x.eraseNoticeBatch(ctx, entries)
			}
			if err != nil {
				return 0, err
			}
		}
		if x.opts.DryRun {
			return 0, nil
		}
		return x.result.Notifications - before, nil
	})
	return err
}

func (x *eraser) eraseNoticeBatch(ctx context.Context, entries []store.Entry) error {
	var ops []store.Op
	for _, entry := range entries {
		var e Event
		if kv.Decode(entry, &e) != nil || e.Erased || e.Kind == EventErased {
			continue // The search has noted an unreadable one that holds a text.
		}
		if _, selected := slices.BinarySearch(x.result.Requests, e.RequestID); !selected {
			continue
		}
		facts, _ := partEvent(&e)
		facts.Erased = true
		facts.Summary = auditlog.ErasedSummary
		message, err := exactjson.Marshal(&facts)
		if err != nil {
			return err
		}
		// N changes so that a delivery under way cannot put the old text back when it fails.
		ops = append(ops, store.Put(entry.Key, entry.N+1, message).If(entry.N))
	}
	if len(ops) > 0 && !x.opts.DryRun {
		if err := x.space.Store.Write(ctx, ops...); err != nil {
			return err
		}
	}
	x.result.Notifications += len(ops)
	return nil
}
