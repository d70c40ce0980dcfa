package approval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/safetext"
)

// A Verdict is the answer of [Action.RequiresApproval]. Its zero value asks a person.
type Verdict struct {
	allow     bool
	deny      bool
	reason    string
	reviewers []Quorum
	phrase    string
	typing    bool
}

// A Quorum is a number of reviewers, other than the caller, who must approve.
type Quorum struct {
	// Role is one that each of them must have. Empty means any reviewer.
	Role  string `json:"role,omitempty"`
	Count int    `json:"count"`
}

// String words the quorum, as in "2 finance reviewers".
func (q Quorum) String() string {
	noun := "reviewer"
	if q.Count != 1 {
		noun += "s"
	}
	if q.Role != "" {
		noun = safetext.Line(q.Role, maxLabel) + " " + noun
	}
	return fmt.Sprintf("%d %s", q.Count, noun)
}

func joinQuorums(quorums []Quorum) string {
	words := make([]string, len(quorums))
	for i, q := range quorums {
		words[i] = q.String()
	}
	return strings.Join(words, " and ")
}

// Allow lets the call run with nobody asked. Budgets still hold.
func Allow() Verdict { return Verdict{allow: true} }

// Ask requires a person's approval, and tells them why.
func Ask(why string) Verdict { return Verdict{reason: why} }

// Deny refuses the call whatever anyone approved, and tells the model why.
func Deny(why string) Verdict { return Verdict{deny: true, reason: why} }

// From requires n reviewers with the given role, or any role if it is empty.
// Each use adds a quorum, and turns Allow into Ask. The caller never counts. A
// reviewer counts for one named role at most, and also towards a quorum of any role.
func (v Verdict) From(role string, n int) Verdict {
	v.allow = false
	v.reviewers = append(slices.Clip(v.reviewers), Quorum{Role: role, Count: n})
	return v
}

// Typing requires everyone who approves to type phrase. It turns Allow into Ask.
func (v Verdict) Typing(phrase string) Verdict {
	v.allow = false
	v.typing = true
	v.phrase = phrase
	return v
}

// Allows reports whether the call may run with nobody asked.
func (v Verdict) Allows() bool { return v.allow }

// Asks reports whether the call needs a person.
func (v Verdict) Asks() bool { return !v.allow && !v.deny }

// Denies reports whether the call is refused.
func (v Verdict) Denies() bool { return v.deny }

// Reason returns what was given to [Ask] or [Deny].
func (v Verdict) Reason() string { return v.reason }

// Reviewers returns the quorums added by [Verdict.From].
func (v Verdict) Reviewers() []Quorum { return slices.Clone(v.reviewers) }

// Phrase returns what was given to [Verdict.Typing].
func (v Verdict) Phrase() string { return v.phrase }

// check refuses a verdict that would ask for less than its author meant.
func (v Verdict) check() error {
	switch {
	case v.deny:
		return nil
	case v.typing && strings.TrimSpace(v.phrase) == "":
		return errors.New("Verdict.Typing was given an empty phrase")
	case slices.ContainsFunc(v.reviewers, func(q Quorum) bool { return q.Count < 1 }):
		return errors.New("Verdict.From needs at least one reviewer")
	}
	return nil
}
