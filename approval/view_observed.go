package approval

import (
	"cmp"
	"slices"
)

// An Observation is what one version of a policy file would have done, while it
// only observed. Each request counts once, as it was first judged.
type Observation struct {
	// Digest identifies the version.
	Digest string `json:"digest"`
	Calls  int    `json:"calls"`
	// PromptsAdded counts the calls that would have needed a person and did not,
	// and PromptsSaved those that did and would not have.
	PromptsAdded int `json:"prompts_added"`
	PromptsSaved int `json:"prompts_saved"`
	// Refused counts those that it would have refused.
	Refused int `json:"refused"`
	// Rows are sorted by tool.
	Rows []ObservedCalls `json:"rows"`
}

// ObservedCalls are the calls of one tool that an [Observation] saw go one way.
type ObservedCalls struct {
	Tool  string        `json:"tool"`
	Did   PolicyVerdict `json:"did"`
	Would PolicyVerdict `json:"would"`
	// Reason names the rule, the budget or whatever else would have decided.
	Reason string `json:"reason"`
	Calls  int    `json:"calls"`
}

// observations add up the notes of observing files. The zero value is empty.
type observations struct {
	versions map[string]*observedVersion // By digest.
}

type observedVersion struct {
	// lastEventID sorts the versions by time.
	lastEventID string
	calls       map[ObservedCalls]int // The keys have no Calls.
}

// add takes events in any order.
func (s *observations) add(e *Event) {
	first := e.Kind == EventPlanned || e.Kind == EventObserved
	// The model names an advisory action, so those could make any number of rows.
	if !first || e.Advisory || e.Policy == nil || e.Policy.Would == "" {
		return
	}
	if s.versions == nil {
		s.versions = map[string]*observedVersion{}
	}
	version := s.versions[e.Policy.Digest]
	if version == nil {
		version = &observedVersion{calls: map[ObservedCalls]int{}}
		s.versions[e.Policy.Digest] = version
	}
	version.lastEventID = max(version.lastEventID, e.ID)
	version.calls[ObservedCalls{Tool: e.Tool, Did: e.Policy.Did, Would: e.Policy.Would, Reason: e.Policy.why()}]++
}

// newestFirst returns nil if nothing was observed.
func (s *observations) newestFirst() []Observation {
	var all []Observation
	for digest, version := range s.versions {
		all = append(all, version.total(digest))
	}
	slices.SortFunc(all, func(a, b Observation) int {
		return cmp.Compare(s.versions[b.Digest].lastEventID, s.versions[a.Digest].lastEventID)
	})
	return all
}

func (v *observedVersion) total(digest string) Observation {
	o := Observation{Digest: digest}
	for row, calls := range v.calls {
		row.Calls = calls
		o.Rows = append(o.Rows, row)
		o.Calls += calls
		switch {
		case row.Would == row.Did:
		case row.Would == PolicyAsk:
			o.PromptsAdded += calls
		case row.Did == PolicyAsk:
			o.PromptsSaved += calls
		}
		if row.Would == PolicyDeny {
			o.Refused += calls
		}
	}
	slices.SortFunc(o.Rows, func(a, b ObservedCalls) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Would, b.Would), cmp.Compare(a.Did, b.Did), cmp.Compare(a.Reason, b.Reason))
	})
	return o
}
