package approval

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// An item is erased with its batch, since the reasons and comments on a batch can
// be about any of its items. A batch that is named by id is erased with all its
// items. Each is pruned by its own age, so either can outlive the other.

// findBatches adds the batch of each item that was found and has its record.
// [eraser.findRequestOf] has added those of the pruned ones.
func (x *eraser) findBatches(ctx context.Context) error {
	for _, id := range slices.Collect(maps.Keys(x.found)) {
		r, err := x.records.loadWithoutBody(ctx, id)
		switch {
		case err == nil && r.isItem():
			x.found[r.Batch] = true
		case err != nil && !errors.Is(err, ErrNotFound) && !x.skips(err):
			return err
		}
	}
	return nil
}

// mayBeOfBatch reports false if e shows that its request was no batch.
func mayBeOfBatch(e *Event) bool {
	if e.Kind == EventPlanned && !e.Erased {
		return bytes.HasPrefix(e.Arguments, []byte(`{"items":`)) // As [call.draftBatch] writes them.
	}
	return e.BatchID == ""
}

// findItemsOfPruned adds the items of batches that have no record. Only that
// listed them, so this reads every entry in which an item names its batch.
func (x *eraser) findItemsOfPruned(ctx context.Context, batches []string) error {
	if len(batches) == 0 {
		return nil
	}
	add := func(item, batch, tenant string) {
		if item != "" && slices.Contains(batches, batch) && x.inScope(tenant) {
			x.found[item] = true
			x.found[batch] = true
		}
	}
	namesOne := func(value []byte) bool {
		return slices.ContainsFunc(batches, func(id string) bool { return bytes.Contains(value, []byte(id)) })
	}
	return x.examineAll(ctx, namesOne, examiners{
		request: func(_ context.Context, entry store.Entry) error {
			if entry.Key != x.space.Keys.Record(kv.IDIn(entry)) {
				return nil // It is a body.
			}
			var r record
			err := kv.Decode(entry, &r)
			add(r.ID, r.Batch, r.Caller.Tenant)
			return err
		},
		event: func(_ context.Context, entry store.Entry) error {
			var e Event
			err := auditlog.Decode(entry, &e)
			add(e.RequestID, e.BatchID, e.Tenant)
			return err
		},
		notice: func(_ context.Context, entry store.Entry) error {
			var e Event
			err := kv.Decode(entry, &e)
			add(e.RequestID, e.BatchID, e.Tenant)
			return err
		},
	})
}

// batchesLeftOpen returns the open batches that have an item among those to be
// erased. That item may hold the only text by which its batch can be found.
func (x *eraser) batchesLeftOpen(open []*record) []string {
	isErased := func(id string) bool {
		_, found := slices.BinarySearch(x.result.Requests, id)
		return found
	}
	var ids []string
	for _, r := range open {
		if slices.ContainsFunc(r.Items, isErased) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}
