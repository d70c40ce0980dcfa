package approval

import (
	"slices"
	"strings"
)

// A need is the approval that a request requires. It only ever rises.
type need struct {
	Person bool `json:"person,omitempty"`
	// Firm means that a hook asked, so no standing rule stands in.
	Firm      bool     `json:"firm,omitempty"`
	Reason    string   `json:"reason,omitempty"`
	Reviewers []Quorum `json:"reviewers,omitempty"`
	Phrase    string   `json:"phrase,omitempty"`
}

// raise returns the higher of n and m in every respect, and whether that is
// more than n.
func (n need) raise(m need) (need, bool) {
	rose := m.Person && !n.Person || m.Firm && !n.Firm || m.Phrase != "" && m.Phrase != n.Phrase
	n.Person, n.Firm = n.Person || m.Person, n.Firm || m.Firm
	if m.Phrase != "" {
		n.Phrase = m.Phrase
	}
	n.Reviewers = slices.Clone(n.Reviewers)
	for _, q := range m.Reviewers {
		i := slices.IndexFunc(n.Reviewers, func(have Quorum) bool { return have.Role == q.Role })
		switch {
		case i < 0:
			n.Reviewers, rose = append(n.Reviewers, q), true
		case n.Reviewers[i].Count < q.Count:
			n.Reviewers[i], rose = q, true
		}
	}
	if rose && m.Reason != "" {
		n.Reason = m.Reason
	}
	return n, rose
}

// light reports whether a bare yes from anyone meets the need.
func (n need) light() bool { return len(n.Reviewers) == 0 && n.Phrase == "" }

// A ballot is a stored vote.
type ballot struct {
	Vote
	Phrase string `json:"phrase,omitempty"`
}

// counts reports whether b is an approval under the request's present need.
func (r *record) counts(b ballot) bool {
	if b.Decision != DecisionApprove || r.Need.Phrase != "" && b.Phrase != r.Need.Phrase {
		return false
	}
	return len(r.Need.Reviewers) == 0 || b.Via == ViaReviewer && r.eligible(b.By)
}

// eligible reports whether p's approval would count toward a quorum.
func (r *record) eligible(p Principal) bool {
	return !p.is(r.Caller) && slices.ContainsFunc(r.Need.Reviewers, func(q Quorum) bool { return q.admits(p) })
}

// missing returns what is left of each quorum. A reviewer counts for one named
// role only, whichever leaves least; a quorum of any role counts everyone.
func (r *record) missing() []Quorum {
	s := seating{quorums: r.Need.Reviewers, seated: make([][]Principal, len(r.Need.Reviewers))}
	voters := 0
	for _, b := range r.Ballots {
		if r.counts(b) {
			voters++
			s.seat(b.By, make([]bool, len(s.quorums)))
		}
	}
	var left []Quorum
	for i, q := range s.quorums {
		if q.Count -= len(s.seated[i]); q.Role == "" {
			q.Count -= voters
		}
		if q.Count > 0 {
			left = append(left, q)
		}
	}
	return left
}

// A seating matches reviewers to the quorums of named roles.
type seating struct {
	quorums []Quorum
	seated  [][]Principal
}

// seat finds p a place, moving others to quorums not yet tried if it must.
func (s *seating) seat(p Principal, tried []bool) bool {
	for i, q := range s.quorums {
		if tried[i] || q.Role == "" || !q.admits(p) {
			continue
		}
		if tried[i] = true; len(s.seated[i]) < q.Count {
			s.seated[i] = append(s.seated[i], p)
			return true
		}
		for j, other := range s.seated[i] {
			if s.seat(other, tried) {
				s.seated[i][j] = p
				return true
			}
		}
	}
	return false
}

// approved reports whether people have given all the approval that r needs.
func (r *record) approved() bool {
	return slices.ContainsFunc(r.Ballots, r.counts) && len(r.missing()) == 0
}

// approvers returns who approved, and how the last of them did.
func (r *record) approvers() (ids []string, via Via) {
	for _, b := range r.Ballots {
		if r.counts(b) {
			ids, via = append(ids, b.By.ID), b.Via
		}
	}
	return ids, via
}

func wordQuorums(qs []Quorum) string {
	words := make([]string, len(qs))
	for i, q := range qs {
		words[i] = q.String()
	}
	return strings.Join(words, " and ")
}
