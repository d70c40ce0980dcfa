package approval

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// mayBypass reports whether a call that the policy file does not gate can run
// without the gate. The MayBypass of gateparts.Parts has the contract.
func (g *Gate) mayBypass(ctx context.Context, who Principal, tool string, args json.RawMessage, opts *CallOptions) (bool, error) {
	file := policyfile.Current(g.opts.Policy)
	if file == nil || g.opts.Attach {
		return true, nil
	}
	if !who.valid() {
		who = Principal{}
	}
	c := newCall(g, &untypedAction{name: safetext.Line(tool, maxLabel)}, who, opts)
	// Arguments that the gate would refuse can have no request, so they stay nil.
	var canonical []byte
	if len(args) <= g.opts.Limits.ArgumentBytes {
		canonical, _ = exactjson.Canonical(args, g.opts.Limits.Depth)
	}
	if canonical != nil && who.valid() {
		open, err := c.hasOpenRequest(ctx, canonical)
		if err != nil {
			return false, c.lookupFailed(ctx, err)
		}
		if open {
			return false, nil
		}
	}
	if file.Observe && (file.Hides(tool) || file.Entry(tool) != nil) {
		c.auditBypass(ctx, file, canonical)
	}
	return true, nil
}

// hasOpenRequest reports whether the latest request of a ticketless call has
// yet to end, or to be heard of.
func (c *call) hasOpenRequest(ctx context.Context, args []byte) (bool, error) {
	slot, err := c.g.space.Get(ctx, c.g.space.Keys.Slot(c.fingerprint(args)))
	if err != nil || slot.N == 0 {
		return false, err
	}
	latest, err := c.g.records.loadCurrent(ctx, string(slot.Value))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return !latest.State.Final() || latest.owesOutcome(c.g.space.Now()), nil
}

// auditBypass records what the file would have done with a call that is not
// gated. args is nil if the gate would have refused them.
func (c *call) auditBypass(ctx context.Context, file *policyfile.File, args []byte) {
	shown := redact.Mask(args, nil, c.fileSecrets()...)
	c.args = excerpt(shown)
	c.rec = c.newRecord(arguments{})
	c.rec.body = &body{args: args, effect: args, shownArgs: shown}
	c.rec.Risk = risk.Assess(c.act.name, risk.Facts{}, c.g.opts.Risk)

	note := PolicyNote{Digest: file.Digest, Observed: true, Would: PolicyDeny}
	var bills []bill
	if args != nil && c.who.valid() {
		note, bills = c.observe(ctx, file, grounds{Code: c.codeDecision(Verdict{}, "")})
	}
	note.Did = PolicyAllow

	var charges []store.Op
	for _, b := range bills {
		_, ops := b.account.Charge(b.amount, c.g.space.Now())
		charges = append(charges, ops...)
	}
	e := c.event(EventObserved)
	e.Policy = &note
	if err := c.g.trail.audit(ctx, e, charges...); err != nil {
		c.fault(ctx, "recording what the policy file would have done failed", c.rec, err)
	}
}
