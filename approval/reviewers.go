package approval

import "context"

// reviewers answers who may see and decide a request, by its tenant and by
// Options.CanReview.
type reviewers struct {
	server    string
	canReview func(ctx context.Context, reviewer Principal, r Request) (bool, error) // May be nil.
	records   *records
	report    *reporter
	shown     shownCache
}

// allow reports whether who may see and decide r.
func (rv *reviewers) allow(ctx context.Context, who Principal, r *record) (bool, error) {
	if who.Tenant != r.Caller.Tenant {
		return false, nil
	}
	if rv.canReview == nil {
		return true, nil
	}
	if r.isBatch() {
		return rv.allowItems(ctx, who, r)
	}
	// The hook is shown the arguments and the plan.
	if r.body == nil && r.stored() {
		var err error
		if r, err = rv.records.load(ctx, r.ID); err != nil {
			return false, err
		}
	}
	allowed := false
	err := recoverPanic(func() (err error) {
		allowed, err = rv.canReview(ctx, who.clone(), r.request(rv.server))
		return err
	})
	if err != nil && r.Erased != 0 {
		return false, nil // It has no arguments for the hook to read, and must not fail every listing.
	}
	if err != nil {
		rv.report.fault(ctx, "CanReview failed", err)
		return false, newCallError(ErrUnavailable, "the server could not check the reviewer").withCause(err)
	}
	return allowed, nil
}

// allowItems asks CanReview about each item, since the hook is written for one
// call. A batch whose items have all been pruned is shown to nobody.
func (rv *reviewers) allowItems(ctx context.Context, who Principal, batch *record) (bool, error) {
	items, err := rv.records.loadItems(ctx, batch)
	if err != nil {
		return false, err
	}
	for _, item := range items {
		if allowed, err := rv.allow(ctx, who, item); err != nil || !allowed {
			return false, err
		}
	}
	return len(items) > 0, nil
}

// checkReview makes the checks that every decision shares.
func (rv *reviewers) checkReview(ctx context.Context, review Review, r *record) error {
	allowed, err := rv.allow(ctx, review.By, r)
	switch {
	case err != nil:
		return err
	case !allowed:
		return newReviewError(ErrForbidden, "you may not review this request")
	}
	return checkDigest(review, r)
}

// checkRejection is checkReview for a no, which a caller can always give its own request.
func (rv *reviewers) checkRejection(ctx context.Context, review Review, r *record) error {
	if review.By.is(r.Caller) {
		return checkDigest(review, r)
	}
	return rv.checkReview(ctx, review, r)
}

func checkDigest(review Review, r *record) error {
	if review.Digest != "" && review.Digest != r.shownDigest() {
		return newReviewError(ErrStale, "the plan that you saw is not this request's")
	}
	return nil
}

// standingBallots returns r's ballots less those of reviewers whom CanReview
// now refuses, and the ids of those. They may have lost the right, or have
// voted through an attached gate, which has no hook.
func (rv *reviewers) standingBallots(ctx context.Context, r *record) (standing []ballot, refused []string, err error) {
	for _, b := range r.Ballots {
		allowed := true // CanReview does not govern the caller's own form.
		if b.Via == ViaReviewer {
			if allowed, err = rv.allow(ctx, b.By, r); err != nil {
				return nil, nil, err
			}
		}
		if allowed {
			standing = append(standing, b)
		} else {
			refused = append(refused, b.By.ID)
		}
	}
	return standing, refused, nil
}
