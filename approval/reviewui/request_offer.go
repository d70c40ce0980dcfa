package reviewui

import (
	"slices"

	"github.com/planapply/planapply/approval"
)

// An offer is the forms that a request's page has for its reader.
type offer struct {
	CanApprove, CanReject, CanStop, CanResolve bool
	// Standing says why the reviewer cannot approve or resolve it.
	Standing string
	// Last means that this reviewer's approval would complete it.
	Last bool
}

func voted(r approval.Request, who approval.Principal) bool {
	return slices.ContainsFunc(r.Votes, func(vote approval.Vote) bool {
		return vote.By.ID == who.ID && vote.Via == approval.ViaReviewer
	})
}

func admits(q approval.Quorum, who approval.Principal) bool {
	return q.Role == "" || slices.Contains(who.Roles, q.Role)
}

// fitsQuorum reports whether who's vote would count, as far as r's quorums go.
func fitsQuorum(r approval.Request, who approval.Principal) bool {
	hasRole := slices.ContainsFunc(r.Reviewers, func(q approval.Quorum) bool { return admits(q, who) })
	return len(r.Reviewers) == 0 || who.ID != r.Principal.ID && hasRole
}

func (v *visit) offerFor(r approval.Request) (offer, error) {
	who := v.actingIn(r.Principal.Tenant)
	own := who.ID == r.Principal.ID
	eligible := fitsQuorum(r, who)
	counted := len(r.Reviewers) > 0 && voted(r, who)
	var o offer
	o.Last = !slices.ContainsFunc(r.Missing, func(q approval.Quorum) bool { return q.Count > 1 || !admits(q, who) })

	switch r.State {
	case approval.StateApproved:
		o.CanStop = eligible || own
		return o, nil
	case approval.StateUnknown:
		o.CanResolve = eligible
	case approval.StatePlanned, approval.StatePending:
		o.CanApprove = eligible && !counted
		o.CanReject = eligible || own
	default:
		return o, nil
	}
	switch {
	case o.CanApprove || o.CanResolve:
	case own && r.State == approval.StateUnknown:
		o.Standing = "This is your own request, so someone else must record what happened. " + v.opts.RoleHelp
	case own:
		o.Standing = "This is your own request, so others must approve it. " + v.opts.RoleHelp
	case counted && eligible:
		o.Standing = "You have approved this. It still needs " + quorums(r.Missing) + ". " + v.opts.RoleHelp
	default:
		o.Standing = "Only " + quorums(r.Reviewers) + " can decide this, and you do not have that role. " + v.opts.RoleHelp
	}
	return o, nil
}
