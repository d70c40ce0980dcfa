package approval

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"reflect"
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
	json  []byte
	shown []byte // With secrets masked.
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
	raw, err = exactjson.Canonical(raw, limits.Depth)
	if err != nil {
		return arguments{}, newCallError(ErrInvalidArguments, "%s", errorText(err))
	}
	shown := redact.Mask(raw, c.act.argType, redact.BoxedSecrets(in)...)
	c.args = excerpt(shown)
	if err := c.act.constraints.Check(raw); err != nil {
		return arguments{}, newCallError(ErrInvalidArguments, "%s", errorText(err))
	}
	if err := recoverPanic(func() error { return exactjson.Stable(raw, c.act.argType) }); err != nil {
		c.g.report.fault(ctx, "the arguments cannot be stored", err, slog.String("tool", c.act.name))
		return arguments{}, newCallError(ErrPlanFailed, "the server cannot keep these arguments exactly").withNext("Tell the user.").withCause(err)
	}
	fingerprint := kv.Fingerprint(c.who.Tenant, c.who.ID, c.act.name, actionKind(c.act.advisory), string(raw))
	return arguments{json: raw, shown: shown, call: fingerprint}, nil
}

// draft runs Plan and Describe, and gives the call a request that is not yet stored.
func (c *call) draft(ctx context.Context, args arguments) (Impact, error) {
	r := c.newRecord(args)
	hookCtx, served := c.forHook(ctx, r)
	effect, err := c.act.plan(hookCtx, served, args.json)
	if err != nil {
		return Impact{}, c.planFailed(ctx, r, err)
	}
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
	shown, err := c.showEffect(ctx, r, effect, impact)
	if err != nil {
		return Impact{}, err
	}
	if len(impact.Resource) > maxMessage {
		return Impact{}, newCallError(ErrPlanFailed, "the name of the resource is longer than %d bytes", maxMessage)
	}

	r.body = newBody(args.json, effect.json, args.shown, shown)
	r.Digest = r.body.digest()
	identity := effect.json
	if impact.Identity != "" {
		identity = []byte(impact.Identity)
	}
	r.Intent = r.intentOf(identity)
	r.Key = r.keyOf(impact.Key)
	r.Amounts = maps.Clone(impact.Amounts)
	r.Resource = impact.Resource
	r.Summary = c.summarize(impact, shown)
	r.Risk = risk.Assess(c.act.name, impact.Risk, c.g.opts.Risk)
	if impact.NeedsPerson != "" {
		r.Need.InPerson = true
		r.Need.InPersonReason = safetext.Line(impact.NeedsPerson, maxSummary)
	}
	now := c.g.space.Now()
	r.Created = c.g.space.Clock.Stamp(now, 0)
	r.Expires = now.Add(c.act.ticketTTL)
	c.rec = r

	if err := checkAmounts(r.Amounts); err != nil {
		return Impact{}, err
	}
	if _, err := billsOf(r, c.g.opts.Budgets, c.g.space.Keys); err != nil {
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

func (c *call) summarize(impact Impact, shownEffect []byte) string {
	summary := strings.TrimSpace(impact.Summary)
	if summary == "" {
		const fieldCount, fieldWidth = 6, 70
		summary = c.act.name + " with " + strings.Join(safetext.Fields(shownEffect, fieldCount, fieldWidth), ", ")
	}
	return safetext.Line(summary, maxSummary)
}

// showEffect returns what people see of an effect.
func (c *call) showEffect(ctx context.Context, r *record, effect plannedEffect, impact Impact) ([]byte, error) {
	if impact.Details == nil {
		return redact.Mask(effect.json, c.act.effectType, effect.secrets...), nil
	}
	var details []byte
	detailsType := reflect.TypeOf(impact.Details)
	err := recoverPanic(func() (err error) {
		details, err = exactjson.Marshal(impact.Details)
		return cmp.Or(err, redact.CheckTags(detailsType))
	})
	if err != nil {
		return nil, c.planFailed(ctx, r, internalError{err})
	}
	if err := checkSize("effect's description", details, c.g.opts.Limits); err != nil {
		return nil, err
	}
	secrets := append(redact.BoxedSecrets(impact.Details), effect.secrets...)
	return redact.Mask(details, detailsType, secrets...), nil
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
	return newCallError(ErrPlanFailed, "%s", errorText(err)).withCause(err)
}
