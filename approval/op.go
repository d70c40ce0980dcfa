package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/internal/schema"
	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/risk"
)

// An Op is an [Action] behind a [Gate]. It is safe for concurrent use.
type Op[In, E, R any] struct {
	g   *Gate
	act action
}

// A Plan is what [Op.Plan] returns. It survives a JSON round trip. Effect is
// not masked: to tell a model or a person, use Shown.
type Plan[E any] struct {
	RequestID string `json:"request_id"`
	// Ticket is what [Op.Apply] takes. It approves nothing.
	Ticket string `json:"ticket"`
	Effect E      `json:"effect"`
	// Shown is the effect as people and models see it: secrets masked, or
	// [Impact.Details] in its place.
	Shown         json.RawMessage `json:"plan"`
	Summary       string          `json:"summary"`
	Risk          risk.Assessment `json:"risk"`
	NeedsApproval bool            `json:"needs_approval"`
	// Reason says why a person is needed, and Reviewers who, if not the caller.
	Reason    string   `json:"reason,omitempty"`
	Reviewers []Quorum `json:"reviewers,omitempty"`
	// ExpiresAt is when the ticket must first be presented by.
	ExpiresAt time.Time `json:"expires_at"`
}

// A Result is a request's success. One also comes with [ErrAlreadyApplied].
type Result[R any] struct {
	RequestID string
	Value     R
	// JSON is Value encoded. It is nil if Value cannot be encoded, or if an
	// earlier result was not kept.
	JSON json.RawMessage
	// Replayed means that the effect happened in an earlier call.
	Replayed bool
	Via      Via
	// Votes are the approvals, with their reasons.
	Votes []Vote
}

// Bind puts an action behind a gate. It is cheap and registers nothing, so a
// server built for each request can call it each time. It panics, naming the
// field, if the action is incomplete or its types would lose data in JSON.
func Bind[In, E, R any](g *Gate, a Action[In, E, R]) *Op[In, E, R] {
	act, err := erase(g, a)
	if err != nil {
		panic(fmt.Sprintf("approval: action %q: %v", a.Name, err))
	}
	return &Op[In, E, R]{g, act}
}

// Plan computes and stores the effect of a call, and returns its ticket. It
// causes no effect and asks nobody. opts may be nil.
func (op *Op[In, E, R]) Plan(ctx context.Context, who Principal, in In, opts *CallOptions) (Plan[E], error) {
	c := op.g.newCall(&op.act, who, opts)
	var effect E
	p, err := c.plan(ctx, in, func(data []byte) error { return exactjson.Unmarshal(data, &effect) })
	if err != nil {
		return Plan[E]{}, c.report(ctx, err)
	}
	r := p.rec
	plan := Plan[E]{
		RequestID: r.ID, Ticket: p.ticket, Effect: effect, Shown: r.body.shownEffect, Summary: r.Summary,
		Risk: r.assessment(), NeedsApproval: p.asks, ExpiresAt: r.Expires.time(),
	}
	if p.asks {
		plan.Reason, plan.Reviewers = r.Need.Reason, slices.Clone(r.Need.Reviewers)
	}
	return plan, nil
}

// Apply runs the request that a ticket stands for, once it has the approval
// that it needs; until then it returns [ErrPending]. Calling again is always
// safe: a finished request answers with its recorded outcome. opts may be nil.
func (op *Op[In, E, R]) Apply(ctx context.Context, who Principal, ticket string, opts *CallOptions) (Result[R], error) {
	c := op.g.newCall(&op.act, who, opts)
	out, err := c.apply(ctx, ticket)
	return typed[R](ctx, c, out, err)
}

// Run plans and applies in one step, with no ticket. Identical calls by one
// caller share a request until it ends, so calling again is how to go on after
// [ErrPending] or [ErrRunning]. opts may be nil.
func (op *Op[In, E, R]) Run(ctx context.Context, who Principal, in In, opts *CallOptions) (Result[R], error) {
	c := op.g.newCall(&op.act, who, opts)
	out, err := c.run(ctx, in)
	return typed[R](ctx, c, out, err)
}

// Resume runs an approved request as its original caller, with the scopes
// that the caller had when planning. It starts nothing that people have not
// approved. It takes no ticket, so never let a caller choose requestID freely.
func (op *Op[In, E, R]) Resume(ctx context.Context, requestID string) (Result[R], error) {
	c := op.g.newCall(&op.act, Principal{}, nil)
	out, err := c.resume(ctx, requestID)
	return typed[R](ctx, c, out, err)
}

// typed gives an outcome its type, and leaves the call's event if it has none.
func typed[R any](ctx context.Context, c *call, out outcome, err error) (Result[R], error) {
	var res Result[R]
	if r := out.rec; r != nil {
		res = Result[R]{RequestID: r.ID, JSON: out.json, Replayed: out.replayed, Via: r.Grant.Via, Votes: r.votes()}
		res.Value, _ = out.value.(R)
	}
	if out.replayed && out.json != nil {
		if bad := contain(func() error { return exactjson.Unmarshal(out.json, &res.Value) }); bad != nil && err == nil {
			err = refusal(ErrAlreadyApplied, "its result no longer fits the action's result type").because(bad)
		}
	}
	if err != nil {
		return res, c.report(ctx, err)
	}
	if out.replayed {
		c.g.note(ctx, c.event(EventReplayed))
	}
	return res, nil
}

// An action is an [Action] with its types erased: hooks take and return JSON.
type action struct {
	name, reason, version, shape    string
	scopes                          []string
	idempotent, advisory            bool
	timeout, ticketTTL, approvalTTL time.Duration
	repeatWindow                    time.Duration
	argType, effectType             reflect.Type
	constraints                     *schema.Schema

	// plan also returns the keys of secrets that effectType does not show.
	plan     func(ctx context.Context, c Call, args []byte) (effect []byte, secrets []string, err error)
	describe func(effect []byte) (Impact, error)
	policy   func(ctx context.Context, c Call, effect []byte) (Verdict, error) // May be nil.
	recheck  func(ctx context.Context, c Call, args, effect []byte) error      // May be nil.
	apply    func(ctx context.Context, c Call, effect []byte) (any, error)
}

func erase[In, E, R any](g *Gate, a Action[In, E, R]) (action, error) {
	switch {
	case g == nil:
		return action{}, errors.New("the gate is nil")
	case a.Name == "" || safetext.Line(a.Name, maxLabel) != a.Name:
		return action{}, fmt.Errorf("field Name must be 1 to %d visible characters", maxLabel)
	case a.Plan == nil:
		return action{}, errors.New("field Plan is nil")
	case a.Apply == nil:
		return action{}, errors.New("field Apply is nil")
	case a.Timeout < 0 || a.TicketTTL < 0 || a.ApprovalTTL < 0:
		return action{}, errors.New("field Timeout, TicketTTL or ApprovalTTL is negative")
	}
	act := action{
		name: a.Name, reason: a.Reason, version: a.Version, scopes: slices.Clone(a.Scopes),
		idempotent: a.Idempotent, advisory: a.Advisory,
		timeout:      cmp.Or(a.Timeout, g.opts.Timeout),
		ticketTTL:    cmp.Or(a.TicketTTL, g.opts.TicketTTL),
		approvalTTL:  cmp.Or(a.ApprovalTTL, g.opts.ApprovalTTL),
		repeatWindow: cmp.Or(a.RepeatWindow, g.opts.RepeatWindow),
		argType:      reflect.TypeFor[In](), effectType: reflect.TypeFor[E](),
	}
	var err error
	act.constraints, err = schema.For(act.argType)
	if err := cmp.Or(err, redact.CheckTags(act.argType)); err != nil {
		return action{}, fmt.Errorf("its argument type: %w", err)
	}
	if err := cmp.Or(jsontype.Lossless(act.effectType), redact.CheckTags(act.effectType)); err != nil {
		return action{}, fmt.Errorf("its effect type: %w", err)
	}
	act.shape = jsontype.Shape(act.effectType)
	eraseHooks(&act, a)
	return act, nil
}

func eraseHooks[In, E, R any](act *action, a Action[In, E, R]) {
	act.plan = func(ctx context.Context, c Call, args []byte) (data []byte, secrets []string, err error) {
		data, err = with(args, func(in In) ([]byte, error) {
			effect, err := a.Plan(ctx, c, in)
			if err != nil {
				return nil, err
			}
			data, err := exactjson.Marshal(&effect)
			if err != nil {
				return nil, internalError{fmt.Errorf("encoding the effect: %w", err)}
			}
			secrets = redact.BoxedSecrets(&effect)
			return data, nil
		})
		return data, secrets, err
	}
	act.describe = func(effect []byte) (Impact, error) {
		return with(effect, func(e E) (Impact, error) {
			if a.Describe == nil {
				return Impact{}, nil
			}
			return a.Describe(e), nil
		})
	}
	act.apply = func(ctx context.Context, c Call, effect []byte) (any, error) {
		return with(effect, func(e E) (any, error) { return a.Apply(ctx, c, e) })
	}
	if a.RequiresApproval != nil {
		act.policy = func(ctx context.Context, c Call, effect []byte) (Verdict, error) {
			return with(effect, func(e E) (Verdict, error) { return a.RequiresApproval(ctx, c, e) })
		}
	}
	if a.Recheck != nil {
		act.recheck = func(ctx context.Context, c Call, args, effect []byte) error {
			_, err := with(args, func(in In) (struct{}, error) {
				return with(effect, func(e E) (struct{}, error) { return struct{}{}, a.Recheck(ctx, c, in, e) })
			})
			return err
		}
	}
}

// with calls a hook on its own copy of a stored value, and contains its panic.
func with[T, U any](data []byte, hook func(T) (U, error)) (out U, err error) {
	err = contain(func() (err error) {
		var v T
		if err := exactjson.Unmarshal(data, &v); err != nil {
			return internalError{fmt.Errorf("decoding a stored %T: %w", v, err)}
		}
		out, err = hook(v)
		return err
	})
	return out, err
}
