package approval

import (
	"context"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/risk"
)

// MaxTogether is the most requests that [Gate.DecideTogether] takes.
const MaxTogether = 500

// A Pick names a request for [Gate.DecideTogether], with the [Request.Digest] that
// was on the reviewer's screen.
type Pick struct {
	RequestID string `json:"request_id"`
	Digest    string `json:"digest"`
}

// Together marks the votes that were one decision on several requests.
type Together struct {
	// ID is the same for all of them.
	ID string `json:"id"`
	// Requests is how many were picked, including any that were then refused.
	Requests int `json:"requests"`
}

// WhyAlone says why r cannot be part of [Gate.DecideTogether], or returns "" if it
// can. Such a request has something that a line in a list does not show.
func (r Request) WhyAlone() string {
	switch {
	case r.ItemCount > 0:
		return "it is a batch"
	case r.SameAs != nil:
		return "it repeats another request"
	case len(r.Origins) > 0:
		return "it carries a value from content that the model read"
	case r.Phrase != "":
		return "it needs a typed phrase"
	case r.Risk.Level >= risk.Critical:
		return "its risk is critical"
	}
	return ""
}

// DecideTogether approves or rejects an exact list of requests, as one decision
// of the reviewer's. Each succeeds or fails by itself, as with [Gate.Approve] or
// [Gate.Reject], and results has its error, or nil, in the order of picks. One for
// which [Request.WhyAlone] gives a reason gets [ErrForbidden]. Only the By and
// Reason of review are used.
//
// err is about the list as a whole, and means that nothing was decided.
func (g *Gate) DecideTogether(ctx context.Context, decision Decision, picks []Pick, review Review) (results []error, err error) {
	decide := g.Approve
	switch {
	case !review.By.valid():
		return nil, newReviewError(ErrUnauthenticated, "a decision needs Review.By")
	case decision == DecisionReject:
		decide = g.Reject
	case decision != DecisionApprove:
		return nil, newReviewError(ErrInvalidArguments, "the decision must be approve or reject, not %.40q", decision)
	}
	if err := checkPicks(picks); err != nil {
		return nil, err
	}
	// The id follows from the decision, so one that is sent again after a lost
	// reply, or cut short and finished, is still one.
	parts := []string{string(decision), review.By.Tenant, review.By.ID}
	for _, pick := range picks {
		parts = append(parts, pick.RequestID)
	}
	together := &Together{ID: kv.Fingerprint(parts...), Requests: len(picks)}
	for _, pick := range picks {
		results = append(results, decide(ctx, pick.RequestID, Review{By: review.By, Reason: review.Reason, Digest: pick.Digest, together: together}))
	}
	return results, nil
}

func checkPicks(picks []Pick) error {
	if len(picks) == 0 || len(picks) > MaxTogether {
		return newReviewError(ErrInvalidArguments, "pick from 1 to %d requests, not %d", MaxTogether, len(picks))
	}
	for i, pick := range picks {
		switch {
		case pick.RequestID == "" || pick.Digest == "":
			return newReviewError(ErrInvalidArguments, "each request needs its id and its digest, and number %d lacks one", i+1)
		case slices.ContainsFunc(picks[:i], func(earlier Pick) bool { return earlier.RequestID == pick.RequestID }):
			return newReviewError(ErrInvalidArguments, "request %.40q is listed twice", pick.RequestID)
		}
	}
	return nil
}

// checkTogether refuses to decide among others a request that must be decided
// alone. It is called on the record that the vote's write is conditional on.
func (g *Gate) checkTogether(ctx context.Context, review Review, r *record) error {
	if review.together == nil {
		return nil
	}
	r, err := g.records.withTwins(ctx, r)
	if err != nil {
		return err
	}
	if why := r.request(g.opts.Name).WhyAlone(); why != "" {
		return newReviewError(ErrForbidden, "this request must be decided alone, since %s", why)
	}
	return nil
}
