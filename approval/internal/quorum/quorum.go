// Package quorum works out, with [Missing], how many more reviewers a request
// needs when some must have particular roles and people have several.
package quorum

import "slices"

// A Quorum is a number of reviewers who have a role. An empty role means anyone.
type Quorum struct {
	Role  string
	Count int
}

// Admits reports whether a reviewer with the given roles can count toward q.
func (q Quorum) Admits(roles []string) bool { return q.Role == "" || slices.Contains(roles, q.Role) }

// Missing returns what is left of each quorum that is not met. voters holds
// the roles of each person who has approved.
//
// A voter counts for one named role only, whichever leaves least missing. A
// quorum of anyone counts every voter.
func Missing(quorums []Quorum, voters [][]string) []Quorum {
	s := seating{quorums: quorums, seated: make([][][]string, len(quorums))}
	for _, roles := range voters {
		s.seat(roles, make([]bool, len(quorums)))
	}
	var missing []Quorum
	for i, q := range quorums {
		have := len(s.seated[i])
		if q.Role == "" {
			have = len(voters)
		}
		if have < q.Count {
			missing = append(missing, Quorum{Role: q.Role, Count: q.Count - have})
		}
	}
	return missing
}

// A seating is a bipartite matching of voters to the quorums of named roles.
type seating struct {
	quorums []Quorum
	seated  [][][]string // For each quorum, the roles of each voter who counts toward it.
}

// seat finds a voter a place. If every quorum that admits the voter is full,
// it tries to move someone from one of them to a quorum that is not yet tried.
func (s *seating) seat(roles []string, tried []bool) bool {
	for i, q := range s.quorums {
		if tried[i] || q.Role == "" || !q.Admits(roles) {
			continue
		}
		tried[i] = true
		if len(s.seated[i]) < q.Count {
			s.seated[i] = append(s.seated[i], roles)
			return true
		}
		for j, occupant := range s.seated[i] {
			if s.seat(occupant, tried) {
				s.seated[i][j] = roles
				return true
			}
		}
	}
	return false
}
