package approval

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// policy returns the approval that r needs by the hook and options as they
// are now. A verdict of Deny is [ErrDenied].
func (c *call) policy(ctx context.Context, r *record) (need, error) {
	var v Verdict
	if c.act.policy != nil {
		hookCtx, call := c.hook(ctx, r)
		var err error
		if v, err = c.act.policy(hookCtx, call, r.body.effect); err == nil {
			err = v.check()
		}
		if err != nil {
			c.fault(ctx, "RequiresApproval failed", r, err)
			return need{}, refusal(ErrUnavailable, "the server could not work out whether this needs approval").because(err)
		}
	}
	switch {
	case v.deny:
		return need{}, refusal(ErrDenied, "%s", safetext.Line(cmp.Or(v.reason, "the server's policy forbids this call"), maxSummary))
	case v.allow:
		return need{}, nil
	}
	n := need{
		Person: true, Firm: c.act.policy != nil, Reviewers: v.Reviewers(),
		Reason: safetext.Line(cmp.Or(v.reason, c.act.reason, "this action needs a person's approval"), maxSummary),
		Phrase: safetext.Line(strings.TrimSpace(v.phrase), maxLabel),
	}
	for level := risk.Low; level <= r.Risk.Level; level++ {
		if q, ok := c.g.opts.Reviewers[level]; ok {
			n.Reviewers = append(n.Reviewers, q)
		}
	}
	return n, nil
}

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

// mayReview reports whether who may see and decide r.
func (g *Gate) mayReview(ctx context.Context, who Principal, r *record) (bool, error) {
	if who.Tenant != r.Caller.Tenant {
		return false, nil
	}
	if g.opts.CanReview == nil {
		return true, nil
	}
	if r.body == nil && r.version != 0 {
		full, err := g.load(ctx, r.ID)
		if err != nil {
			return false, err
		}
		r = full
	}
	ok := false
	err := contain(func() (err error) {
		ok, err = g.opts.CanReview(ctx, who.clone(), g.request(r))
		return err
	})
	if err != nil {
		g.fault(ctx, "CanReview failed", err)
		return false, refusal(ErrUnavailable, "the server could not check the reviewer").because(err)
	}
	return ok, nil
}

// standingBallots returns r's ballots less those of reviewers whom CanReview
// now refuses. They may have lost the right, or voted through an attached gate.
func (g *Gate) standingBallots(ctx context.Context, r *record) (kept []ballot, dropped []string, err error) {
	for _, b := range r.Ballots {
		ok := b.Via != ViaReviewer
		if !ok {
			if ok, err = g.mayReview(ctx, b.By, r); err != nil {
				return nil, nil, err
			}
		}
		if ok {
			kept = append(kept, b)
		} else {
			dropped = append(dropped, b.By.ID)
		}
	}
	return kept, dropped, nil
}
