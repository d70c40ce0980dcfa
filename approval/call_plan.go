package approval

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"reflect"
	"strings"

	"github.com/google/uuid"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/risk"
	"github.com/planapply/planapply/ticket"
)

type planned struct {
	rec    *record
	ticket string
	asks   bool
}

// plan stores a new request and seals its ticket. decode gets the effect
// before anything is stored.
func (c *call) plan(ctx context.Context, in any, decode func([]byte) error) (planned, error) {
	args, err := c.accept(ctx, in)
	if err != nil {
		return planned{}, err
	}
	id := ticket.NewID()
	r, err := c.draft(ctx, id, args)
	if err != nil {
		return planned{}, err
	}
	if err := contain(func() error { return decode(r.body.effect) }); err != nil {
		return planned{}, c.planFailed(ctx, r, internalError{err})
	}
	wanted, err := c.policy(ctx, r)
	if err != nil {
		return planned{}, err
	}
	r.Need, _ = r.Need.raise(wanted)
	rule, err := c.coveringRule(ctx, r)
	if err != nil {
		return planned{}, err
	}
	sealed, err := c.g.ring.Seal(c.binding(r), r.Expires.time(), &ticket.SealOptions{ID: id})
	if err != nil {
		return planned{}, err
	}
	for range maxRounds {
		if err = c.try(ctx, c.edit(r)); !errors.Is(err, errAgain) {
			break
		}
	}
	return planned{c.rec, sealed, r.Need.Person && rule == nil}, err
}

// binding ties a ticket to this server, caller and action, and to r's body.
func (c *call) binding(r *record) ticket.Binding {
	return ticket.Binding{
		Purpose: "planapply/apply/" + kindOf(c.act.advisory), Audience: c.g.opts.Name,
		Tenant: c.who.Tenant, Principal: c.who.ID, Tool: c.act.name, Arguments: []byte(r.Digest),
	}
}

// arguments are a call's input in the one form that is hashed, shown and run.
type arguments struct{ raw, shown []byte }

// accept admits the caller and checks the arguments.
func (c *call) accept(ctx context.Context, in any) (arguments, error) {
	if err := c.admit(); err != nil {
		return arguments{}, err
	}
	limits := c.g.opts.Limits
	var raw []byte
	err := contain(func() (err error) {
		raw, err = exactjson.Marshal(in)
		return err
	})
	switch {
	case err != nil:
		return arguments{}, refusal(ErrInvalidArguments, "the arguments cannot be encoded as JSON").because(err)
	case len(raw) > limits.ArgumentBytes:
		return arguments{}, refusal(ErrInvalidArguments, "the arguments are %d bytes and the limit (ArgumentBytes) is %d", len(raw), limits.ArgumentBytes)
	}
	if raw, err = exactjson.Canonical(raw, limits.Depth); err != nil {
		return arguments{}, refusal(ErrInvalidArguments, "%s", errorText(err))
	}
	args := arguments{raw, redact.Mask(raw, c.act.argType, redact.BoxedSecrets(in)...)}
	c.args = excerpt(args.shown)
	if err := c.act.constraints.Check(raw); err != nil {
		return arguments{}, refusal(ErrInvalidArguments, "%s", errorText(err))
	}
	if err := contain(func() error { return exactjson.Stable(raw, c.act.argType) }); err != nil {
		c.g.fault(ctx, "the arguments cannot be stored", err, slog.String("tool", c.act.name))
		return arguments{}, refusal(ErrPlanFailed, "the server cannot keep these arguments exactly").then("Tell the user.").because(err)
	}
	return args, nil
}

func (c *call) fingerprint(args arguments) string {
	return fingerprint(c.who.Tenant, c.who.ID, c.act.name, kindOf(c.act.advisory), string(args.raw))
}

// draft runs Plan and Describe, and returns a request that is not yet stored.
func (c *call) draft(ctx context.Context, id ticket.ID, args arguments) (*record, error) {
	act := c.act
	r := &record{
		facts: facts{
			ID: id.String(), Caller: c.who.clone(), Tool: act.name, Advisory: act.advisory, Call: c.fingerprint(args),
			Shape: act.shape, Version: act.version, IdempotencyKey: uuid.NewString(), Args: c.args, ApprovalTTL: act.approvalTTL,
		},
		progress: progress{State: StatePlanned, Task: c.opts.Task, Client: c.opts.Client},
	}
	hookCtx, call := c.hook(ctx, r)
	effect, secrets, err := act.plan(hookCtx, call, args.raw)
	if err != nil {
		return nil, c.planFailed(ctx, r, err)
	}
	if err := c.g.checkSize("effect", effect); err != nil {
		return nil, err
	}
	if err := contain(func() error { return exactjson.Stable(effect, act.effectType) }); err != nil {
		return nil, c.planFailed(ctx, r, internalError{err})
	}
	impact, err := act.describe(effect)
	if err != nil {
		return nil, c.planFailed(ctx, r, err)
	}
	shown, err := c.show(ctx, r, effect, secrets, impact)
	if err != nil {
		return nil, err
	}
	if len(impact.Resource) > maxMessage {
		return nil, refusal(ErrPlanFailed, "the name of the resource is longer than %d bytes", maxMessage)
	}
	r.body = newBody(args.raw, effect, args.shown, shown)
	r.Digest, r.Amounts = r.body.digest(), maps.Clone(impact.Amounts)
	r.Resource = strings.ToValidUTF8(impact.Resource, "\uFFFD") // As it will read back from JSON.
	summary := strings.TrimSpace(impact.Summary)
	if summary == "" {
		summary = act.name + " with " + strings.Join(safetext.Fields(shown, 6, 70), ", ")
	}
	r.Summary = safetext.Line(summary, maxSummary)
	r.Risk = risk.Assess(act.name, impact.Risk, c.g.opts.Risk)
	now := c.g.clock.now()
	r.Created, r.Expires = c.g.clock.stamp(now), now.add(act.ticketTTL)
	c.rec = r
	_, err = c.g.bills(r)
	return r, cmp.Or(checkAmounts(r.Amounts), err)
}

// show returns what people see of an effect.
func (c *call) show(ctx context.Context, r *record, effect []byte, secrets []string, impact Impact) ([]byte, error) {
	if impact.Details == nil {
		return redact.Mask(effect, c.act.effectType, secrets...), nil
	}
	var details []byte
	t := reflect.TypeOf(impact.Details)
	err := contain(func() (err error) {
		details, err = exactjson.Marshal(impact.Details)
		return cmp.Or(err, redact.CheckTags(t))
	})
	if err != nil {
		return nil, c.planFailed(ctx, r, internalError{err})
	}
	if err := c.g.checkSize("effect's description", details); err != nil {
		return nil, err
	}
	return redact.Mask(details, t, append(secrets, redact.BoxedSecrets(impact.Details)...)...), nil
}

func (g *Gate) checkSize(what string, data []byte) error {
	const next = "Plan a smaller call."
	limits := g.opts.Limits
	if len(data) > limits.EffectBytes {
		return refusal(ErrPlanFailed, "the %s is %d bytes and the limit (EffectBytes) is %d", what, len(data), limits.EffectBytes).then(next)
	}
	if exactjson.Depth(data) > limits.Depth {
		return refusal(ErrPlanFailed, "the %s is nested deeper than the limit (Depth) of %d", what, limits.Depth).then(next)
	}
	return nil
}

// planFailed words an error of Plan, Describe or Recheck.
func (c *call) planFailed(ctx context.Context, r *record, err error) *Error {
	if isInternal(err) {
		c.fault(ctx, "planning failed", r, err)
		return refusal(ErrPlanFailed, "the server failed while planning").then("Tell the user.").because(err)
	}
	return refusal(ErrPlanFailed, "%s", errorText(err)).because(err)
}

func errorText(err error) string { return safetext.Line(err.Error(), maxMessage) }
