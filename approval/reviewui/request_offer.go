package reviewui

import (
	"errors"
	"net/url"
	"slices"

	"github.com/planapply/planapply/approval"
)

// An offer is what a request's page lets its reader do.
type offer struct {
	CanApprove, CanReject, CanStop, CanResolve bool
	// Standing says why the reviewer cannot approve or resolve it.
	Standing string
	// Last means that this reviewer's approval would complete it.
	Last bool

	// Place is the query that keeps the inbox's filters and page.
	Place string
	// Decided is the decision that led here, if one did.
	Decided *receipt
}

// A receipt tells a reviewer what their last decision did.
type receipt struct {
	approval.Request
	Approved bool
}

func admits(q approval.Quorum, who approval.Principal) bool {
	return q.Role == "" || slices.Contains(who.Roles, q.Role)
}

// offerFor asks the engine which decisions it would take, so that no form is
// shown only to be refused.
func (v *visit) offerFor(r approval.Request) (offer, error) {
	q := v.query(append([]string{"decided"}, inboxParameters...)...)
	o := offer{Place: q.only(inboxParameters...), Decided: v.receiptFor(q.Get("decided"))}
	if r.State.Final() {
		return o, nil
	}
	refusals, err := v.gate.CheckReviewer(v.r.Context(), r.ID, v.actingIn(r.Principal.Tenant))
	if err != nil {
		return offer{}, err
	}
	o.Last = !slices.ContainsFunc(r.Missing, func(q approval.Quorum) bool { return q.Count > 1 || !admits(q, v.who) })
	switch r.State {
	case approval.StateApproved:
		o.CanStop = refusals.Reject == nil
	case approval.StateUnknown:
		o.CanResolve = refusals.Resolve == nil
		o.Standing = v.standing(r, refusals.Resolve)
	case approval.StatePlanned, approval.StatePending:
		o.CanApprove = refusals.Approve == nil
		// One who has approved can still change their mind, but is not asked to.
		o.CanStop = refusals.Reject == nil && errors.Is(refusals.Approve, approval.ErrDecided)
		o.CanReject = refusals.Reject == nil && !o.CanStop
		o.Standing = v.standing(r, refusals.Approve)
	}
	return o, nil
}

// standing words the refusal that this reviewer's decision on r would meet.
func (v *visit) standing(r approval.Request, refused error) string {
	hasRole := slices.ContainsFunc(r.Reviewers, func(q approval.Quorum) bool { return admits(q, v.who) })
	own := v.who.ID == r.Principal.ID
	var text string
	switch {
	case refused == nil || r.BatchID != "" && r.State.Waiting():
		return ""
	case errors.Is(refused, approval.ErrRunning):
		return "It may still be at work, so its outcome cannot be recorded yet. Look again " + v.words.relative(r.LeaseUntil) + "."
	case errors.Is(refused, approval.ErrDecided) && v.ownVote(r) == approval.DecisionApprove:
		text = "You have approved this. It still needs " + quorums(r.Missing) + "."
	case len(r.Reviewers) == 0 || hasRole && !own:
		text = sentence(v.problem(refused).Message)
	case own && r.State == approval.StateUnknown:
		text = "This is your own request, so someone else must record what happened."
	case own:
		text = "This is your own request, so others must approve it."
	default:
		text = "Only " + quorums(r.Reviewers) + " can decide this, and you do not have that role."
	}
	if v.opts.RoleHelp != "" {
		text += " " + v.opts.RoleHelp
	}
	return text
}

// receiptFor reads a decision back from the store, so that no link can claim one.
func (v *visit) receiptFor(id string) *receipt {
	if id == "" {
		return nil
	}
	r, err := v.view.Get(v.r.Context(), id)
	if err != nil || v.ownVote(r) == "" {
		return nil
	}
	return &receipt{Request: r, Approved: v.ownVote(r) == approval.DecisionApprove}
}

// skip leads from a request to the next in the inbox, or else to the inbox.
func (v *visit) skip() error {
	q := v.query(inboxParameters...)
	f := q.inboxFilter()
	if q.err != nil {
		return q.err
	}
	current, err := v.view.Get(v.r.Context(), v.id)
	if err != nil {
		return err
	}
	next, err := v.nextInInbox(f, current)
	if err != nil {
		return err
	}
	if next == "" {
		return v.redirect(v.route.root() + q.only(inboxParameters...))
	}
	return v.redirect("../" + url.PathEscape(next) + q.only(inboxParameters...))
}
