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

// currentMessage returns a batch's message as its items stand now. Its state is
// final, but an item that was unknown when it failed may have been resolved since.
func (r *record) currentMessage(items []*record) string {
	if r.State != StateFailed || r.Erased != 0 || len(items) < len(r.Items) {
		return r.Message
	}
	count := countOutcomes(r, items)
	if count.complete() {
		return "it ended with an unknown item, but in the end " + count.String()
	}
	return count.String()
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
