package reviewui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/planapply/planapply/approval"
)

// An observation is what the figures page shows of a policy file that only observes.
type observation struct {
	approval.Observation
	Version string
	// Changes are the commonest rows that would have gone another way, and More counts the rest.
	Changes []observedChange
	More    int
}

type observedChange struct{ approval.ObservedCalls }

// latestObservation returns nil if nothing was observed.
func latestObservation(newestFirst []approval.Observation) *observation {
	if len(newestFirst) == 0 {
		return nil
	}
	const shortDigest = 8
	latest := newestFirst[0]
	o := &observation{Observation: latest, Version: latest.Digest[:min(len(latest.Digest), shortDigest)]}
	for _, row := range latest.Rows {
		if row.Would != row.Did {
			o.Changes = append(o.Changes, observedChange{row})
		}
	}
	slices.SortStableFunc(o.Changes, func(a, b observedChange) int { return cmp.Compare(b.Calls, a.Calls) })
	o.More = max(0, len(o.Changes)-maxBars)
	o.Changes = o.Changes[:len(o.Changes)-o.More]
	return o
}

// Sentence says what would have become of the calls.
func (c observedChange) Sentence() string {
	did := "ran with nobody asked"
	if c.Did == approval.PolicyAsk {
		did = "needed a person"
	}
	would := map[approval.PolicyVerdict]string{
		approval.PolicyAllow: "run with nobody asked",
		approval.PolicyAsk:   "needed a person",
		approval.PolicyDeny:  "been refused",
	}
	return fmt.Sprintf("%s that %s would have %s.", count(c.Calls, "call"), did, would[c.Would])
}
