package approval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/safetext"
)

// A Review is a person's decision on a request, made outside the chat.
type Review struct {
	// By is the reviewer, whom you have authenticated. Required.
	By Principal
	// Reason reaches the model and the audit trail. Up to 500 characters are kept,
	// with their line breaks.
	Reason string
	// Phrase must repeat the request's, if it has one, to approve.
	Phrase string
	// Digest, if given, must be the request's, or the error is [ErrStale]. It
	// ties the decision to the plan that was on the reviewer's screen.
	Digest string
	// Repeats is the id in the [Request.SameAs] that the reviewer was shown. An
	// approval of a repeat under [Action.Once] counts only if it names the request
	// that is repeated. Any other is dropped with no error, and the request stays
	// pending and says why. [Request.Repeats] gives it for a batch too.
	Repeats string
	// LeaveOut are the ids of items that [Gate.Approve] rejects for good, in
	// approving the rest of their batch.
	LeaveOut []string
	// Overrule lets [Gate.Reject] stop a request that is approved and has not
	// started. Without it the first decision stands.
	Overrule bool

	together *Together // Set by [Gate.DecideTogether].
}

// Approve casts a reviewer's vote for a request, which is approved once it has
// all the votes it needs. It runs nothing.
//
// Where no quorum is required, anyone of the tenant whom [Options.CanReview]
// accepts will do, the caller included. A quorum takes one vote from each
// reviewer and none from the caller.
func (g *Gate) Approve(ctx context.Context, requestID string, review Review) error {
	return g.decide(ctx, requestID, review, g.reviewers.checkReview, func(ch *change) error {
		r := ch.rec
		if r.State == StatePlanned || r.State == StatePending {
			if err := g.refreshForApproval(ctx, ch, review); err != nil {
				return err
			}
		}
		if err := r.checkApprover(review.By); err != nil {
			return err
		}
		if err := g.checkTogether(ctx, review, r); err != nil {
			return err
		}
		if r.Need.Phrase != "" && strings.TrimSpace(review.Phrase) != r.Need.Phrase {
			return newReviewError(ErrInvalidArguments, "approving this request needs its phrase typed exactly: %s", r.Need.Phrase)
		}
		if err := checkDigest(review, r); err != nil {
			return err // An origin has been added since the first check.
		}
		b := review.ballot(r, DecisionApprove)
		if !r.Need.coveredBy(b) {
			e := ch.logForFollowers(EventRaised)
			e.By = []string{review.By.ID}
			e.Reason = "an approval does not count, since it does not name the repeat: " + r.Need.why()
			return nil
		}
		ch.castVote(b, cmp.Or(r.Asked, r.Created))
		return nil
	})
}

// refreshForApproval looks up what the request repeats, and takes the items that
// the review leaves out of it.
func (g *Gate) refreshForApproval(ctx context.Context, ch *change, review Review) error {
	r := ch.rec
	ch.leftOut = map[string]Vote{}
	for _, id := range review.LeaveOut {
		if !slices.Contains(r.Items, id) {
			return newReviewError(ErrInvalidArguments, "%.40q is not an item of this request", id)
		}
		vote := review.ballot(r, DecisionReject).Vote
		vote.Time = ch.now.Time()
		ch.leftOut[id] = vote
	}
	if !r.isBatch() {
		return g.records.refreshTwins(ctx, r)
	}
	items, err := g.records.refreshItems(ctx, r, ch.leftOut)
	if err != nil {
		return err
	}
	for _, item := range items {
		if item.started() && slices.Contains(review.LeaveOut, item.ID) {
			return newReviewError(ErrDecided, "item %s is already %s, so it is too late to leave it out", item.ID, item.State)
		}
	}
	remains := func(item *record) bool { return item.State.Waiting() && !slices.Contains(review.LeaveOut, item.ID) }
	if !slices.ContainsFunc(items, remains) {
		return newReviewError(ErrInvalidArguments, "no item would be left to approve; reject the batch instead")
	}
	return nil
}

// Reject ends a request that has not been approved. One rejection is enough,
// from anyone who could approve it or from its caller.
func (g *Gate) Reject(ctx context.Context, requestID string, review Review) error {
	return g.decide(ctx, requestID, review, g.reviewers.checkRejection, func(ch *change) error {
		r := ch.rec
		if err := r.checkRejecter(review.By, review.Overrule); err != nil {
			return err
		}
		if err := g.checkTogether(ctx, review, r); err != nil {
			return err
		}
		r.OutcomeUndelivered = true
		ch.castVote(review.ballot(r, DecisionReject), cmp.Or(r.Asked, r.Created))
		return nil
	})
}

// Resolve records what an operator found out about an unknown request, and
// frees its resource. to is [StateApplied], or [StateFailed] if nothing
// happened, which gives its budget back. It takes one reviewer who could have
// approved the request. The error is [ErrRunning] while the attempt's lease is alive.
func (g *Gate) Resolve(ctx context.Context, requestID string, to State, review Review) error {
	var finding string
	switch to {
	case StateApplied:
		finding = "an operator found that it was applied"
	case StateFailed:
		finding = "an operator found that it was not applied"
	default:
		return newReviewError(ErrInvalidArguments, "a request is resolved as applied or failed, not %.40q", to)
	}
	finding = withReason(finding, keptReason(review.Reason))
	return g.decide(ctx, requestID, review, g.reviewers.checkReview, func(ch *change) error {
		r := ch.rec
		if err := r.checkResolver(review.By, ch.now); err != nil {
			return err
		}
		r.NotApplied = to == StateFailed
		r.OutcomeUndelivered = true
		ch.resolve(to, finding, grant{Via: ViaReviewer, By: []string{review.By.ID}})
		return nil
	})
}

// A reviewCheck refuses a review whose reviewer may not make it.
type reviewCheck func(ctx context.Context, review Review, r *record) error

// decide loads a request, applies a reviewer's decision to it, and audits a refusal.
func (g *Gate) decide(ctx context.Context, id string, review Review, check reviewCheck, edit func(*change) error) error {
	if !review.By.valid() {
		return newReviewError(ErrUnauthenticated, "a decision needs Review.By")
	}
	r, err := g.records.load(ctx, id)
	if err != nil {
		return g.report.toReaderError(ctx, err)
	}
	if r.Caller.Tenant != review.By.Tenant {
		return errNoRequest()
	}
	err = check(ctx, review, r)
	if err == nil {
		_, err = g.records.updateCurrent(ctx, r, edit)
	}
	if err == nil {
		return nil
	}
	refusal := g.report.toPublicError(ctx, err)
	refusal.RequestID = r.ID
	if !refusal.noEvent {
		e := r.event(EventRefused)
		e.Via = ViaReviewer
		e.By = []string{review.By.ID}
		e.Outcome = refusal.Code
		e.Reason = refusal.Message
		g.trail.auditRefusal(ctx, e)
	}
	return g.report.toReaderError(ctx, refusal)
}

func (review Review) ballot(r *record, d Decision) ballot {
	vote := Vote{By: review.By.clone(), Decision: d, Via: ViaReviewer, Reason: keptReason(review.Reason)}
	b := ballot{Vote: vote, Phrase: r.Need.Phrase, Origins: r.Need.Provenance.Count, Together: review.together}
	named := slices.DeleteFunc(strings.Split(review.Repeats, ","), func(id string) bool { return !kv.LooksLikeID(id) })
	b.Repeats = strings.Join(named[:min(len(named), max(1, len(r.Items)))], ",")
	return b
}

// keptReason returns what a person typed, made safe to show, with its line breaks.
func keptReason(typed string) string {
	text, _ := safetext.Paragraph(strings.TrimSpace(strings.ReplaceAll(typed, "\r\n", "\n")), maxSummary, maxSummary)
	return text
}
