package approval

import (
	"context"
	"encoding/json"

	"github.com/planapply/planapply/internal/safetext"
)

// A Revealed is a value that was masked, in whole or in part, on a guess.
type Revealed struct {
	// Path is as in [Request.Guessed].
	Path string `json:"path"`
	// Value may come from a model: escape it for display. A field inside it that
	// is declared secret is still masked.
	Value json.RawMessage `json:"value"`
}

// Reveal returns what was masked in a request only because its key or its shape
// suggested a secret. It never returns a secret that a tag or a list declares, or
// what [Impact.Details] leaves out. Nor does it return anything of a request of
// format 1, which does not say whether a tag or a guess hid a value.
//
// It takes a reviewer who could approve the request, in any state. Nothing is
// returned unless an [EventRevealed] has been stored, which names the reviewer and
// the paths but not the values. Where a guess hid nothing, the result is empty and
// there is no event.
func (g *Gate) Reveal(ctx context.Context, requestID string, review Review) ([]Revealed, error) {
	if !review.By.valid() {
		return nil, newReviewError(ErrUnauthenticated, "revealing needs Review.By")
	}
	r, err := g.records.loadCurrent(ctx, requestID)
	if err != nil {
		return nil, g.report.toReaderError(ctx, err)
	}
	if r.Caller.Tenant != review.By.Tenant {
		return nil, errNoRequest()
	}
	e := r.event(EventRevealed)
	e.Via = ViaReviewer
	e.By = []string{review.By.ID}
	e.Rule = ""

	err = g.reviewers.checkReview(ctx, review, r)
	if err == nil && r.Need.hasQuorum() && !r.fitsQuorum(review.By) {
		err = errNotInQuorum(r, review.By)
	}
	if err != nil {
		refusal := g.report.toPublicError(ctx, err)
		refusal.RequestID = r.ID
		e.Kind = EventRefused
		e.Outcome = refusal.Code
		e.Reason = "nothing was revealed: " + refusal.Message
		g.trail.auditRefusal(ctx, e)
		return nil, g.report.toReaderError(ctx, refusal)
	}

	revealed := r.body.revealed()
	if len(revealed) == 0 {
		return nil, nil
	}
	const named = 10
	e.Reason = withReason(r.body.notes.nameGuessed(named), safetext.Line(review.Reason, maxSummary))
	if err := g.trail.audit(ctx, e); err != nil {
		return nil, g.report.toReaderError(ctx, err)
	}
	return revealed, nil
}
