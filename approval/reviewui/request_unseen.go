package reviewui

import (
	"slices"

	"github.com/planapply/planapply/approval"
)

// This file words what a request's page does not show.

// Promise says what a last approval leads to. Only a page that shows the whole
// effect may say "exactly as shown".
func (d requestData) Promise() string {
	switch {
	case d.Advisory:
		return "The agent is then given the go-ahead, once."
	case d.PlanIsDetails:
		return "It can then go ahead, once. You have seen the server's description of it."
	case d.Shown.Hidden() > 0 || d.Shown.Shortened > 0 || d.Previewed.Shortened:
		return "All of it can then go ahead, once, including what this page leaves out."
	case d.GuessedCount > 0:
		return "It can then go ahead, once, with the values that are hidden here."
	}
	return "It can then go ahead, once, exactly as shown."
}

// MoreGuessed is the number of places that Guessed does not name.
func (d requestData) MoreGuessed() int { return d.GuessedCount - len(d.Guessed) }

// mayReveal reports whether to offer who the button. The engine has the last word.
func mayReveal(r approval.Request, who approval.Principal) bool {
	hasRole := slices.ContainsFunc(r.Reviewers, func(q approval.Quorum) bool { return admits(q, who) })
	return len(r.Reviewers) == 0 || hasRole && who.ID != r.Principal.ID
}
