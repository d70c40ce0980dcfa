package approval

import (
	"context"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
)

// Refusals are what [Gate.CheckReviewer] found: for each decision, the error that
// the reviewer would get, or nil if it would be accepted.
type Refusals struct {
	// Approve supposes that the request's phrase, if it has one, is typed.
	Approve error
	// Reject supposes that [Review.Overrule] is set.
	Reject  error
	Resolve error
}

// CheckReviewer says which decisions who could make on a request as it stands,
// so that a screen offers only those. It decides nothing and leaves no event.
func (g *Gate) CheckReviewer(ctx context.Context, requestID string, who Principal) (Refusals, error) {
	if !who.valid() {
		return Refusals{}, newReviewError(ErrUnauthenticated, "the reviewer has no usable identity")
	}
	refusals, err := g.checkReviewer(ctx, requestID, who)
	return refusals, g.report.toReaderError(ctx, err)
}

func (g *Gate) checkReviewer(ctx context.Context, id string, who Principal) (Refusals, error) {
	if !kv.LooksLikeID(id) {
		return Refusals{}, errNoRequest()
	}
	r, err := g.records.loadWithoutBody(ctx, id)
	if err != nil {
		return Refusals{}, err
	}
	if r.Caller.Tenant != who.Tenant {
		return Refusals{}, errNoRequest()
	}
	allowed, err := g.reviewers.allow(ctx, who, r)
	if err == nil {
		r, err = g.records.catchUp(ctx, r)
	}
	if err == nil {
		r, err = g.records.withTwins(ctx, r) // A repeat can undo a vote.
	}
	if err != nil {
		return Refusals{}, err
	}
	const overrule = true
	refusals := Refusals{
		Approve: r.checkApprover(who),
		Reject:  r.checkRejecter(who, overrule),
		Resolve: r.checkResolver(who, g.space.Now()),
	}
	if !allowed {
		forbidden := newReviewError(ErrForbidden, "you may not review this request")
		refusals.Approve = forbidden
		refusals.Resolve = forbidden
		if !who.is(r.Caller) {
			refusals.Reject = forbidden
		}
	}
	return refusals, nil
}

func (r *record) checkApprover(by Principal) error {
	hasApproved := slices.ContainsFunc(r.Ballots, func(b ballot) bool { return b.By.is(by) && r.counts(b) })
	switch {
	case r.isItem():
		return errIsItem(r)
	case !r.State.Waiting() || r.State == StateApproved:
		return errTooLate(r)
	case r.Need.hasQuorum() && !r.fitsQuorum(by):
		return errNotInQuorum(r, by)
	case hasApproved:
		return newReviewError(ErrDecided, "you have already approved this request; it still needs %s", joinQuorums(r.missingReviewers()))
	}
	return nil
}

func (r *record) checkRejecter(by Principal, overrule bool) error {
	switch {
	case r.isItem():
		return errIsItem(r)
	case !r.State.Waiting() || r.State == StateApproved && !overrule:
		return errTooLate(r)
	case r.Need.hasQuorum() && !r.fitsQuorum(by) && !by.is(r.Caller):
		return errNotInQuorum(r, by)
	}
	return nil
}

func (r *record) checkResolver(by Principal, now kv.Instant) error {
	switch {
	case r.State.claimed() && now < r.Attempt.Lease:
		return newReviewError(ErrRunning, "an attempt is still at work on this request, with a lease until %s", r.Attempt.Lease)
	case r.State != StateUnknown:
		return newReviewError(ErrDecided, "this request is %s, and only an unknown one can be resolved", r.State)
	case r.Need.hasQuorum() && !r.fitsQuorum(by):
		return errNotInQuorum(r, by)
	}
	return nil
}

func errTooLate(r *record) *Error {
	switch r.State {
	case StateExpired:
		return newReviewError(ErrExpired, "this request expired at %s", r.Expires)
	case StateRejected:
		return newReviewError(ErrDecided, "this request is already rejected: %s", r.Message)
	}
	return newReviewError(ErrDecided, "this request is already %s", r.State)
}

func errNotInQuorum(r *record, by Principal) *Error {
	if by.is(r.Caller) {
		return newReviewError(ErrForbidden, "this is your own request, and it needs %s other than you", joinQuorums(r.Need.Reviewers))
	}
	return newReviewError(ErrForbidden, "this request needs %s, and you do not have that role", joinQuorums(r.Need.Reviewers))
}
