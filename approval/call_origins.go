package approval

import (
	"cmp"
	"context"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/origins"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/risk"
)

// This file asks whether a request carries a value from content that its caller read.

// maxGuardedTraces is how often a call yields to its caller's other reads. A
// result that is recorded after the call began cannot have steered it, so after
// that it goes on, and a caller who reads without pause is not starved.
const maxGuardedTraces = 5

// tracksOrigins reports whether this gate does, or the one that planned the request did.
func (c *call) tracksOrigins() bool {
	if file := c.policyFile().Enforced(); file != nil && file.Origins != nil {
		return true
	}
	return c.g.origins.enabled.Load() || c.rec.Traced
}

func (c *call) originQuery() origins.Query {
	r := c.rec
	return origins.Query{
		Caller:    kv.CallerScope(r.Caller.Tenant, r.Caller.ID),
		Action:    actionKind(r.Advisory) + " " + r.Tool,
		Arguments: r.body.args,
	}
}

// traceOrigins looks up the values of a waiting request. One that has started
// was looked up before its first claim, and a batch has those of its items.
//
// What it finds is put on a draft. For a stored request it is returned as a
// change for [call.recordOrigins], if anything is new. The conditions hold until
// the caller reads more.
func (c *call) traceOrigins(ctx context.Context) (changes []*change, conditions []store.Op, err error) {
	if !c.rec.State.Waiting() || c.rec.isBatch() || !c.tracksOrigins() {
		return nil, nil, nil
	}
	trace, err := c.g.origins.book.Trace(ctx, c.originQuery())
	if err != nil {
		return nil, nil, err
	}
	c.findings = trace.Findings
	c.traces++
	if c.traces <= maxGuardedTraces {
		conditions = []store.Op{trace.Unchanged}
	}

	traced, err := c.withTrace(ctx, trace)
	switch {
	case err != nil:
		return nil, nil, err
	case !c.rec.stored():
		*c.rec = *cmp.Or(traced, c.rec) // Nobody else can see it yet.
		c.rec.Traced = true
	case traced != nil:
		ch := c.edit()
		ch.raiseOrigins(traced.Need.Provenance, traced.Risk)
		changes = []*change{ch}
	}
	return changes, conditions, nil
}

// withTrace returns a copy of the call's request with what trace adds to it, or
// nil if that is nothing.
func (c *call) withTrace(ctx context.Context, trace origins.Trace) (*record, error) {
	grown := c.rec.Need.Provenance.with(trace, c.rec.body)
	if !grown.exceeds(c.rec.Need.Provenance) {
		return nil, nil
	}
	r := new(*c.rec)
	r.Need.Provenance = grown
	r.Need.Person = true
	var err error
	if grown.untrusted() {
		r.Risk, err = c.assessUntrusted(ctx)
	}
	return r, err
}

// observingOrigins returns the call as it would be if the origins of an
// observing file were enforced. It changes nothing, even if it fails.
func (c *call) observingOrigins(ctx context.Context, file *policyfile.File) *call {
	if file.Origins == nil || !c.rec.State.Waiting() {
		return c
	}
	q := c.originQuery()
	q.Observed = true
	trace, err := c.g.origins.book.Trace(ctx, q)
	var traced *record
	if err == nil {
		traced, err = c.withTrace(ctx, trace)
	}
	if err != nil {
		c.fault(ctx, "looking up observed origins failed", c.rec, err)
	}
	if err != nil || traced == nil {
		return c
	}
	observer := new(*c)
	observer.rec = traced
	return observer
}

// assessUntrusted scores the request with [risk.Untrusted], whatever source its author gave.
func (c *call) assessUntrusted(ctx context.Context) (risk.Assessment, error) {
	impact, err := c.describe(c.rec.body.effect)
	if err != nil {
		return risk.Assessment{}, c.planFailed(ctx, c.rec, err)
	}
	impact.Risk.Source = risk.Untrusted
	assessed := risk.Assess(c.act.name, impact.Risk, c.g.opts.Risk)
	if assessed.Level < c.rec.Risk.Level {
		return c.rec.Risk, nil
	}
	return assessed, nil
}

// recordOrigins stores what was found after requests were planned. For items it
// first tells their batch, since that is what people decide.
func (c *call) recordOrigins(ctx context.Context, changes []*change) step {
	if id := changes[0].rec.Batch; id != "" {
		batch, err := c.g.records.load(ctx, id)
		if err != nil {
			return refused(err)
		}
		grown := batch.Need.Provenance
		assessed := batch.Risk
		for _, ch := range changes {
			grown = grown.withItem(ch.rec.Need.Provenance)
			if ch.rec.Risk.Level > assessed.Level {
				assessed = ch.rec.Risk
			}
		}
		if batch.State.Waiting() && grown.exceeds(batch.Need.Provenance) {
			ch := c.g.records.edit(batch)
			ch.raiseOrigins(grown, assessed)
			changes = []*change{ch} // The next step finds the items' again.
		}
	}
	if err := c.g.records.commit(ctx, changes...); err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	return goOn()
}

// clearShownOrigins follows the claim of r. A request with origins is claimed
// only once people have approved it, so those that they saw are cleared for its action.
func (c *call) clearShownOrigins(ctx context.Context, r *record) {
	shown := map[string]time.Duration{}
	for _, o := range r.Need.Provenance.shown() {
		if o.Value != maskedValue {
			shown[o.ID] = o.Window
		}
	}
	if len(shown) == 0 {
		return
	}
	var keys []string
	var window time.Duration
	for _, f := range c.findings {
		if w, ok := shown[r.body.valueID(f.Key)]; ok {
			keys = append(keys, f.Key)
			window = max(window, w)
		}
	}
	if len(keys) == 0 {
		return
	}
	ctx, cancel := kv.Detach(ctx)
	defer cancel()
	q := c.originQuery()
	if err := c.g.origins.book.Approve(ctx, q.Caller, q.Action, keys, window); err != nil {
		c.fault(ctx, "approved values could not be cleared, so they will be asked about again", r, err)
	}
}

func addOrigins(lines *promptLines, p provenance, now time.Time) {
	shown := p.shown()
	for _, o := range shown {
		lines.add("%s", o.Line(now))
	}
	if more := p.Count - len(shown); more > 0 {
		lines.add("%d more of its values came from content that the model read.", more)
	}
}
