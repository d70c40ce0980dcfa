package auditlog

import (
	"maps"
	"slices"

	"github.com/planapply/planapply/approval/store"
)

// This file checks that each event with no text was erased, and not just edited.

// expectReceipt notes an event whose text is gone. A later one must account for it.
func (v *verifier) expectReceipt(e store.Entry) {
	var hash string
	if formerHash(e) != "" {
		hash = hashOf(e)
	}
	v.unaccounted[v.log.idOf(e)] = hash
}

// takeReceipt settles the events that e, which is sound, says were erased.
func (v *verifier) takeReceipt(e store.Entry, receipt Receipt) {
	inCheckpoint := e.N <= v.earlier[chainIn(v.log.idOf(e))].number
	for eventID, hash := range receipt {
		found, expected := v.unaccounted[eventID]
		if !expected || found != hash {
			continue
		}
		delete(v.unaccounted, eventID)
		if hash == "" {
			v.report.Erased++
			continue
		}
		v.report.Rewritten++
		if v.earlier != nil && !inCheckpoint {
			v.report.RewrittenSince++
		}
	}
}

func (v *verifier) checkAccounted() {
	for _, eventID := range slices.Sorted(maps.Keys(v.unaccounted)) {
		if v.unaccounted[eventID] == "" {
			v.problem("the text of event %q was removed, and no erasure accounts for that", eventID)
		} else {
			v.problem("event %q was rewritten, and not as any erasure left it", eventID)
		}
	}
}
