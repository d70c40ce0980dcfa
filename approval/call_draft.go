package approval

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"strings"

	"github.com/google/uuid"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
	"github.com/planapply/planapply/ticket"
)

// This file turns a call's arguments into a draft: a request that is not yet stored.

// arguments are a call's input in the one form that is hashed, shown and run.
type arguments struct {
	typedValue
	shown redact.Found
	// call is the fingerprint that identical calls share.
	call string
}

// acceptArguments admits the caller and checks the arguments.
func (c *call) acceptArguments(ctx context.Context, in any) (arguments, error) {
	if err := c.admit(); err != nil {
		return arguments{}, err
	}
	limits := c.g.opts.Limits
	var raw []byte
	err := recoverPanic(func() (err error) {
		raw, err = exactjson.Marshal(in)
		return err
	})
	switch {
	case err != nil:
		return arguments{}, newCallError(ErrInvalidArguments, "the arguments cannot be encoded as JSON").withCause(err)
	case len(raw) > limits.ArgumentBytes:
		return arguments{}, newCallError(ErrInvalidArguments, "the arguments are %d bytes and the limit (ArgumentBytes) is %d", len(raw), limits.ArgumentBytes)
	}
	sent := raw
	raw, err = exactjson.Canonical(sent, limits.Depth)
	if err != nil {
		// Its text has a path, which may lead through the keys of a secret.
		c.drafted = []typedValue{{json: sent, typ: c.act.argType, boxed: redact.BoxedSecrets(in)}}
		return arguments{}, newCallError(ErrInvalidArguments, "%s", c.errorText(nil, err))
	}
	value := typedValue{json: raw, typ: c.act.argType, boxed: redact.BoxedSecrets(in)}
	c.drafted = []typedValue{value}
	shown := c.findSecrets(value)[0]
	c.args = excerpt(shown.JSON)
	if err := c.act.constraints.Check(raw); err != nil {
		return arguments{}, newCallError(ErrInvalidArguments, "%s", c.errorText(nil, err))
	}
	if err := recoverPanic(func() error { return exactjson.Stable(raw, c.act.argType) }); err != nil {
		c.g.report.fault(ctx, "the arguments cannot be stored", errors.New(c.errorText(nil, err)), slog.String("tool", c.act.name))
		return arguments{}, newCallError(ErrPlanFailed, "the server cannot keep these arguments exactly").withNext("Tell the user.").withCause(err)
	}
	return arguments{typedValue: value, shown: shown, call: c.fingerprint(raw)}, nil
}

// fingerprint returns what identical calls share. args are canonical.
func (c *call) fingerprint(args []byte) string {
	return kv.Fingerprint(c.who.Tenant, c.who.ID, c.act.name, actionKind(c.act.advisory), string(args))
}

// draft runs Plan and Describe, and gives the call a request that is not yet stored.
func (c *call) draft(ctx context.Context, args arguments) (Impact, error) {
	r := c.newRecord(args)
	if c.act.repeatWindow > sameWindow {
		r.LongRepeatWindow = c.act.repeatWindow
	}
	hookCtx, served := c.forHook(ctx, r)
	effect, err := c.act.plan(hookCtx, served, args.json)
	if err != nil {
		return Impact{}, c.planFailed(ctx, r, err)
	}
	c.drafted = []typedValue{args.typedValue, effect}
	if err := checkSize("effect", effect.json, c.g.opts.Limits); err != nil {
		return Impact{}, err
	}
	if err := recoverPanic(func() error { return exactjson.Stable(effect.json, c.act.effectType) }); err != nil {
		return Impact{}, c.planFailed(ctx, r, internalError{err})
	}
	impact, err := c.describe(effect.json)
	if err != nil {
		return Impact{}, c.planFailed(ctx, r, err)
	}
	if r.Filled, err = c.fillDraft(ctx, &impact, args.json, effect.json); err != nil {
		return Impact{}, err
	}
	if err := c.show(ctx, r, args, effect, impact); err != nil {
		return Impact{}, err
	}
	if len(impact.Resource) > maxMessage {
		return Impact{}, newCallError(ErrPlanFailed, "the name of the resource is longer than %d bytes", maxMessage)
	}

	identity := effect.json
	if impact.Identity != "" {
		identity = []byte(impact.Identity)
	}
	r.Intent = r.intentOf(identity)
	r.Key = r.keyOf(impact.Key)
	r.Amounts = maps.Clone(impact.Amounts)
	r.Resource = impact.Resource
	r.Risk = risk.Assess(c.act.name, impact.Risk, c.g.opts.Risk)
	if impact.NeedsPerson != "" {
		r.Need.InPerson = true
		r.Need.InPersonReason = safetext.Line(c.withoutSecrets(r, impact.NeedsPerson), maxSummary)
	}
	now := c.g.space.Now()
	r.Created = c.g.space.Clock.Stamp(now, 0)
	r.Expires = now.Add(c.act.ticketTTL)
	c.rec = r

	if err := checkAmounts(r.Amounts); err != nil {
		return Impact{}, err
	}
	if _, err := billsOf(r, c.g.budgetsFor(r.Caller.Tenant), c.g.space.Keys); err != nil {
		return Impact{}, err
	}
	return impact, c.addPreview(ctx)
}

func (c *call) newRecord(args arguments) *record {
	return &record{
		facts: facts{
			ID:             ticket.NewID().String(),
			Caller:         c.who.clone(),
			Tool:           c.act.name,
			Advisory:       c.act.advisory,
			Call:           args.call,
			Shape:          c.act.shape,
			Version:        c.act.version,
			Scopes:         c.act.scopes,
			IdempotencyKey: uuid.NewString(),
			Args:           c.args,
			ApprovalTTL:    c.act.approvalTTL,
		},
		progress: progress{State: StatePlanned, Once: c.act.once, Task: c.opts.Task, Client: c.opts.Client},
	}
}

// describe says what an effect means. It is asked when a request is planned,
// and again before it starts.
func (c *call) describe(effect []byte) (Impact, error) {
	impact, err := c.act.describe(effect)
	impact.Resource = strings.ToValidUTF8(impact.Resource, "\uFFFD") // As it will read back from JSON.
	return impact, err
}

func checkSize(what string, data []byte, limits Limits) error {
	const next = "Plan a smaller call."
	if len(data) > limits.EffectBytes {
		return newCallError(ErrPlanFailed, "the %s is %d bytes and the limit (EffectBytes) is %d", what, len(data), limits.EffectBytes).withNext(next)
	}
	if exactjson.Depth(data) > limits.Depth {
		return newCallError(ErrPlanFailed, "the %s is nested deeper than the limit (Depth) of %d", what, limits.Depth).withNext(next)
	}
	return nil
}

// planFailed words an error of Plan, Describe or Recheck.
func (c *call) planFailed(ctx context.Context, r *record, err error) *Error {
	if isInternal(err) {
		c.fault(ctx, "planning failed", r, err)
		return newCallError(ErrPlanFailed, "the server failed while planning").withNext("Tell the user.").withCause(err)
	}
	return newCallError(ErrPlanFailed, "%s", c.errorText(r, err)).withCause(err)
}
