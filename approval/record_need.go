package approval

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/internal/quorum"
)

// A need is the approval that a request requires. Apart from Repeats, it only
// ever rises.
type need struct {
	Person bool `json:"person,omitempty"`
	// AskedByHook means that a policy asked, so no standing rule stands in.
	AskedByHook bool `json:"firm,omitempty"`
	// InPerson means that someone must be shown our own prompt or page: no rule,
	// client's prompt or [RunUnconfirmed] stands in.
	InPerson       bool   `json:"in_person,omitempty"`
	InPersonReason string `json:"in_person_reason,omitempty"`
	// Repeats is the id of a request that this one repeats within Once. Only a
	// ballot that names it counts, and nothing stands in. A batch has those of
	// its items, with commas between.
	Repeats string `json:"repeats,omitempty"`
	// Provenance can need a person too, and then nothing stands in.
	Provenance provenance `json:"provenance,omitzero"`
	// Reason is the policy's. See [need.why].
	Reason    string   `json:"reason,omitempty"`
	Reviewers []Quorum `json:"reviewers,omitempty"`
	Phrase    string   `json:"phrase,omitempty"`
}

// raise returns the higher of n and other in every respect, and whether that
// is more than n.
func (n need) raise(other need) (need, bool) {
	rose := false
	raiseFlag := func(have *bool, want bool) {
		if want && !*have {
			*have = true
			rose = true
		}
	}
	raiseFlag(&n.Person, other.Person)
	raiseFlag(&n.AskedByHook, other.AskedByHook)
	if other.Phrase != "" && other.Phrase != n.Phrase {
		n.Phrase = other.Phrase
		rose = true
	}
	n.Reviewers = slices.Clone(n.Reviewers)
	for _, wanted := range other.Reviewers {
		i := slices.IndexFunc(n.Reviewers, func(have Quorum) bool { return have.Role == wanted.Role })
		switch {
		case i < 0:
			n.Reviewers = append(n.Reviewers, wanted)
			rose = true
		case n.Reviewers[i].Count < wanted.Count:
			n.Reviewers[i] = wanted
			rose = true
		}
	}
	if rose && other.Reason != "" {
		n.Reason = other.Reason
	}
	return n, rose
}

// why says why a person is needed.
func (n need) why() string {
	var reasons []string
	if strings.Contains(n.Repeats, ",") {
		reasons = append(reasons, "it repeats several requests that may have run")
	} else if n.Repeats != "" {
		reasons = append(reasons, "it repeats request "+n.Repeats+", which may have run")
	}
	for _, reason := range []string{n.Provenance.why(), n.InPersonReason, n.Reason} {
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	if n.Person && len(reasons) == 0 {
		return "it was a repeat when it was planned" // And its Once has ended since.
	}
	return strings.Join(reasons, "; ")
}

// asRepeatOf returns n for a request that repeats the one with the given id, or
// none if that is empty.
func (n need) asRepeatOf(id string) need {
	n.Repeats = id
	n.Person = n.Person || id != ""
	return n
}

func (n need) hasQuorum() bool { return len(n.Reviewers) > 0 }

// allowsStandIn reports whether something less than a person's vote, such as a
// rule or a client's own prompt, can meet the need.
func (n need) allowsStandIn() bool {
	return !n.InPerson && !n.Provenance.needsPerson() && n.Repeats == "" && !n.hasQuorum() && n.Phrase == ""
}

// coveredBy reports whether b's voter knew of the repeat, if there is one, and of
// each untrusted value.
func (n need) coveredBy(b ballot) bool {
	return namesAll(b.Repeats, n.Repeats) && b.Origins >= n.Provenance.Count
}

// namesAll reports whether one list of request ids has all those of another.
func namesAll(named, wanted string) bool {
	for id := range strings.SplitSeq(wanted, ",") {
		if !strings.Contains(named, id) {
			return false
		}
	}
	return true
}

// ballotsCovering returns the ballots that [need.coveredBy] accepts.
func (n need) ballotsCovering(ballots []ballot) []ballot {
	return slices.DeleteFunc(slices.Clone(ballots), func(b ballot) bool { return !n.coveredBy(b) })
}

// A ballot is a stored vote, with what its voter was required to confirm.
type ballot struct {
	Vote
	Phrase string `json:"phrase,omitempty"`
	// Together is set if it was part of one decision on several requests.
	Together *Together `json:"together,omitempty"`
	// Repeats is the id of the twin that its voter was shown.
	Repeats string `json:"repeats,omitempty"`
	// Origins is how many untrusted values its voter was told of.
	Origins int `json:"origins,omitempty"`
}

// counts reports whether b is an approval under the request's present need.
func (r *record) counts(b ballot) bool {
	switch {
	case b.Decision != DecisionApprove || !r.Need.coveredBy(b):
		return false
	case r.Need.Phrase != "" && b.Phrase != r.Need.Phrase:
		return false
	case r.Need.hasQuorum():
		return b.Via == ViaReviewer && r.fitsQuorum(b.By)
	}
	return true
}

// fitsQuorum reports whether p's approval would count toward one of r's quorums.
func (r *record) fitsQuorum(p Principal) bool {
	if p.is(r.Caller) {
		return false
	}
	return slices.ContainsFunc(r.Need.Reviewers, func(q Quorum) bool { return quorum.Quorum(q).Admits(p.Roles) })
}

// missingReviewers returns what is left of each quorum.
func (r *record) missingReviewers() []Quorum {
	var required []quorum.Quorum
	for _, q := range r.Need.Reviewers {
		required = append(required, quorum.Quorum(q))
	}
	var voters [][]string
	for _, b := range r.Ballots {
		if r.counts(b) {
			voters = append(voters, b.By.Roles)
		}
	}
	var missing []Quorum
	for _, q := range quorum.Missing(required, voters) {
		missing = append(missing, Quorum(q))
	}
	return missing
}

// approved reports whether people have given all the approval that r needs.
func (r *record) approved() bool {
	return slices.ContainsFunc(r.Ballots, r.counts) && len(r.missingReviewers()) == 0
}

// grantByVotes names who approved r, and how the last of them did.
func (r *record) grantByVotes() grant {
	var g grant
	for _, b := range r.Ballots {
		if r.counts(b) {
			g.By = append(g.By, b.By.ID)
			g.Via = b.Via
		}
	}
	return g
}
