package reviewui

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/approval"
)

// maxItemValues is how many values of its items' plans a batch's page holds. The
// items after that have only their links.
const maxItemValues = 5000

// A batchItem is one line of a batch's page.
type batchItem struct {
	approval.Request
	// Number is its place in the batch, from 1.
	Number int
	// Shown is nil if the page has no room left for it.
	Shown *outline
	// OwnReason means that the batch does not already give its reason for needing approval.
	OwnReason bool
	// LeftOut means that its box was ticked in a form that was refused.
	LeftOut bool
}

// flagged reports whether an item has something that a reviewer must not miss.
func (item batchItem) flagged() bool { return item.State.Waiting() && item.WhyAlone() != "" }

// batchItems lays out a batch's items, the flagged ones first.
func (v *visit) batchItems(batch approval.Request) ([]batchItem, error) {
	var flagged, others []batchItem
	for i, r := range batch.Items {
		item := batchItem{Request: r, Number: i + 1, LeftOut: slices.Contains(v.r.PostForm["leave_out"], r.ID)}
		item.OwnReason = !strings.Contains(batch.Reason, r.Reason)
		if item.flagged() {
			flagged = append(flagged, item)
		} else {
			others = append(others, item)
		}
	}
	items := slices.Concat(flagged, others)
	room := maxItemValues
	for i := 0; i < len(items) && room > 0; i++ {
		shown, err := newOutline(items[i].Plan)
		if err != nil {
			return nil, err
		}
		items[i].Shown = &shown
		room -= shown.Shown
	}
	return items, nil
}

// leftOut returns how many of a batch's items a reviewer has left out.
func leftOut(batch approval.Request) int {
	n := 0
	for _, item := range batch.Items {
		if item.State == approval.StateRejected && len(item.Votes) > 0 {
			n++
		}
	}
	return n
}

// allRejected reports whether each of the named items of a batch is rejected.
func allRejected(batch approval.Request, ids []string) bool {
	return !slices.ContainsFunc(batch.Items, func(item approval.Request) bool {
		return slices.Contains(ids, item.ID) && item.State != approval.StateRejected
	})
}

// headline is a request's summary. A batch's is worded afresh, since the engine
// gives its totals in bare units.
func (w words) headline(r approval.Request) string {
	if r.ItemCount == 0 {
		return r.Summary
	}
	text := "Batch of " + count(r.ItemCount, label(r.Tool)+" call")
	if len(r.Amounts) > 0 {
		text += ", " + w.amounts(r.Amounts) + " in all"
	}
	return text
}
