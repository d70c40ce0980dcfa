package approval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/internal/itemlist"
	"github.com/planapply/planapply/internal/safetext"
)

// This file words a batch's items for a form. It cannot list hundreds, so it
// shows the largest, and every one that a person must not miss.

const (
	maxFlaggedItems = 12
	largestItems    = 8
)

// flagged reports whether a waiting item is a repeat, carries an untrusted value
// or has [Impact.NeedsPerson]. One that is only the same as a plan that was never
// used is just counted.
func (r *record) flagged() bool {
	repeat := r.SameAs != nil && r.SameAs.State != StatePlanned
	return r.State.Waiting() && (repeat || r.Need.InPerson || r.Need.Provenance.Count > 0)
}

// whyUnshowable says why no one decision can cover these items, or returns "".
func whyUnshowable(items []*record) string {
	var flagged []string
	for i, item := range items {
		if item.State.Waiting() && item.Need.Phrase != "" {
			return itemlist.Name(i) + " needs a typed confirmation, so it must be planned by itself"
		}
		if item.flagged() {
			flagged = append(flagged, itemlist.Name(i))
		}
	}
	if len(flagged) <= maxFlaggedItems {
		return ""
	}
	return fmt.Sprintf("%d items are repeats, carry an untrusted value or must be seen by a person, and a prompt can show %d: %s",
		len(flagged), maxFlaggedItems, strings.Join(flagged, ", "))
}

// addFlaggedItems comes near the top of a prompt.
func addFlaggedItems(lines *promptLines, items []*record, now time.Time) {
	alsoPlanned := 0
	for _, item := range items {
		if !item.flagged() {
			if item.State.Waiting() && item.SameAs != nil {
				alsoPlanned++
			}
			continue
		}
		lines.add("Look at this item: %s", safetext.Line(item.Summary, promptWidth))
		var notes promptLines
		addOrigins(&notes, item.Need.Provenance, now)
		addSameAs(&notes, item.SameAs)
		if item.Need.InPersonReason != "" {
			notes.add("%s", item.Need.InPersonReason)
		}
		for _, note := range notes {
			lines.add("  %s", note)
		}
	}
	if alsoPlanned > 0 {
		lines.add("Note: %d of the items are also in an earlier plan, which has not been applied.", alsoPlanned)
	}
}

// addLargestItems is addEffect for a batch.
func (c *call) addLargestItems(lines *promptLines, batch *record) {
	waiting := slices.DeleteFunc(slices.Clone(c.batch.items), func(item *record) bool { return !item.State.Waiting() })
	if len(waiting) < len(batch.Items) {
		lines.add("Note: %d of the %d items are still to run. The totals are of all of them.", len(waiting), len(batch.Items))
	}
	slices.SortStableFunc(waiting, func(a, b *record) int {
		return cmp.Or(cmp.Compare(largestShare(b, batch), largestShare(a, batch)), cmp.Compare(b.Risk.Level, a.Risk.Level))
	})
	shown := waiting[:min(len(waiting), largestItems)]
	lines.add("What will run, largest first (values may come from the agent):")
	for _, item := range shown {
		lines.add("  %s", safetext.Line(item.Summary, promptWidth))
	}
	if hidden := len(waiting) - len(shown); hidden > 0 {
		lines.add("%d more items are not shown.", hidden)
	}
	const whole, guessed = false, false // It shows summaries, and no item's values.
	c.addWhereToLook(lines, batch, whole, guessed)
}

// largestShare returns the largest part that an item has in any of its batch's
// totals, which makes items in different units comparable.
func largestShare(item, batch *record) float64 {
	largest := 0.0
	for unit, amount := range item.Amounts {
		if amount > 0 {
			largest = max(largest, float64(amount)/float64(batch.Amounts[unit]))
		}
	}
	return largest
}
