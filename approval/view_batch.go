package approval

import (
	"context"
	"slices"

	"github.com/planapply/planapply/approval/store"
)

// loadItemsWithoutBodies is [records.loadItems] for a reader of many batches.
func (s *records) loadItemsWithoutBodies(ctx context.Context, batch *record) ([]*record, error) {
	index := make([]store.Entry, len(batch.Items))
	for i, id := range batch.Items {
		index[i].Key = id
	}
	items, err := s.loadIndexed(ctx, index)
	return slices.DeleteFunc(items, func(item *record) bool { return item == nil }), err
}

// stillToRun returns r as it is yet to be charged: for a batch, with only those of
// its items that wait. The others were left out, or have been charged.
func (r *record) stillToRun(items []*record) *record {
	if !r.isBatch() {
		return r
	}
	rest := new(*r)
	rest.Items = nil
	rest.Amounts = Amounts{}
	for _, item := range items {
		if !item.State.Waiting() {
			continue
		}
		rest.Items = append(rest.Items, item.ID)
		for unit, amount := range item.Amounts {
			rest.Amounts[unit] += amount
		}
	}
	return rest
}
