package approval

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// A request goes stale when it is no longer what planning would give. Either
// the server's code has changed, or the world has.

// whyOutdated says how the server's code now sees the call's request other
// than as it was planned, or returns "" if it does not. What the record says
// decides its budgets, its resource and its reviewers, so a request that was
// planned before a deploy would otherwise escape those that came with it.
func (c *call) whyOutdated(ctx context.Context) (string, error) {
	r := c.rec
	if !r.stored() {
		return "", nil // This very call planned it.
	}
	if why := c.act.differenceFrom(r); why != "" || r.isBatch() {
		return why, nil // Each item of a batch is compared in its turn.
	}
	impact, err := c.describe(r.body.effect)
	if err != nil {
		return "", c.planFailed(ctx, r, err)
	}
	summaryChanged, err := c.fillAgain(ctx, &impact)
	switch {
	case err != nil:
		return "", err
	case summaryChanged:
		return "the server describes it differently since it was planned", nil
	case !maps.Equal(impact.Amounts, r.Amounts):
		return "the server counts its amounts differently since it was planned", nil
	case impact.Resource != r.Resource:
		return "the server names its resource differently since it was planned", nil
	case r.keyChanged(impact.Key):
		return "the server gives it another key since it was planned", nil
	case impact.NeedsPerson != "" && !r.Need.InPerson:
		return "the server has come to doubt it since it was planned", nil
	case risk.Assess(c.act.name, impact.Risk, c.g.opts.Risk).Level > r.Risk.Level:
		return "the server rates its risk higher since it was planned", nil
	}
	return "", nil
}

// whyReplaced says why planning the call's waiting request afresh would give
// another, or returns "" if it would not.
func (c *call) whyReplaced(ctx context.Context) (string, error) {
	why, err := c.whyOutdated(ctx)
	if err != nil || why != "" || c.rec.isBatch() {
		return why, err
	}
	err = c.recheckInTime(ctx, c.rec)
	switch {
	case err == nil:
		return "", nil
	case markOf(err) == markStale:
		return c.errorText(c.rec, err), nil
	}
	return "", c.planFailed(ctx, c.rec, err)
}

// recheckInTime is recheck outside an attempt, under the timeout that one would have.
func (c *call) recheckInTime(ctx context.Context, r *record) error {
	ctx, cancel := context.WithTimeout(ctx, c.act.timeout)
	defer cancel()
	return c.recheck(ctx, r)
}

// recheck returns a [Stale] error if r's effect is no longer what its arguments
// lead to, or its preview has changed. Any other error is a hook's own.
func (c *call) recheck(ctx context.Context, r *record) error {
	if err := c.recheckEffect(ctx, r); err != nil {
		return err
	}
	return c.recheckPreview(ctx, r)
}

func (c *call) recheckEffect(ctx context.Context, r *record) error {
	ctx, served := c.forHook(ctx, r)
	if c.act.recheck != nil {
		return c.act.recheck(ctx, served, r.body.args, r.body.effect)
	}
	effect, err := c.act.plan(ctx, served, r.body.args)
	if err != nil || bytes.Equal(effect.json, r.body.effect) {
		return err
	}
	names := c.secretNames(slices.Concat(r.body.notes.Boxed, effect.boxed))
	changed := redact.Diff(r.body.effect, effect.json, effect.typ, names...)
	if len(changed) == 0 {
		return nil // It is only spelled differently.
	}
	fields := strings.Join(changed, ", ")
	c.warnOfUnsteadyPlan(ctx, r, fields)
	return Stale("the effect changed since it was planned (" + fields + ")")
}

// warnOfUnsteadyPlan names, once, the fields that made a request stale. The
// engine cannot tell a world that has changed from a Plan that never repeats itself.
func (c *call) warnOfUnsteadyPlan(ctx context.Context, r *record, fields string) {
	fields = safetext.Line(c.withoutSecrets(r, fields), maxSummary)
	if c.g.report.firstTime("unsteady " + r.Tool + " " + fields) {
		c.g.report.warn(ctx, "a request went stale, because Plan gave other values the second time. If they come from a clock or a random source, "+
			"no request can ever run: keep them out of the effect, or write a Recheck",
			slog.String("tool", r.Tool), slog.String("fields", fields), slog.String("request_id", r.ID))
	}
}
