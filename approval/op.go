package approval

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/risk"
)

// An Op is an [Action] behind a [Gate]. It is safe for concurrent use.
type Op[In, E, R any] struct {
	g   *Gate
	act untypedAction
}

// A Plan is what [Op.Plan] returns. It survives a JSON round trip. Effect is
// not masked: to tell a model or a person, use Shown.
type Plan[E any] struct {
	RequestID string `json:"request_id"`
	// Ticket is what [Op.Apply] takes. It approves nothing.
	Ticket string `json:"ticket"`
	Effect E      `json:"effect"`
	// Shown is the effect as a model sees it: secrets masked, or
	// [Impact.Brief] or [Impact.Details] in its place.
	Shown         json.RawMessage `json:"plan"`
	Summary       string          `json:"summary"`
	Risk          risk.Assessment `json:"risk"`
	NeedsApproval bool            `json:"needs_approval"`
	// Reason says why a person is needed, and Reviewers who, if not the caller.
	Reason    string   `json:"reason,omitempty"`
	Reviewers []Quorum `json:"reviewers,omitempty"`
	// SameAs is set if the same was planned before. Under [Action.Once] it may
	// name RequestID itself: the plan is then that earlier request.
	SameAs *SameAs `json:"same_as,omitempty"`
	// Warning says what SameAs means, in words for a model.
	Warning string `json:"warning,omitempty"`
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

// Bind puts an action behind a gate. It is cheap, so a server built for each
// request can call it each time. It panics, naming the field, if the action is
// incomplete, has a recursive type or a mistyped tag, or would lose data in JSON.
//
// # Types
//
// An effect would lose data through an unexported or `json:"-"` field, or an
// interface with methods. So would a struct that has other fields beside an
// embedded type with a marshaler, such as [time.Time].
//
// Some losses show only in a value. A call is refused if its arguments or effect
// would change on their way through JSON, as when UnmarshalJSON fills in a default
// for a field that omitempty dropped. So is a call with a number that has an
// exponent and over 32 characters. A number in an any is a float64 when that is
// exact, and a [json.Number] otherwise.
//
// # Schemas
//
// A jsonschema tag that starts with "key=" holds constraints, and any other is a
// description. A type can give its own schema, which is enforced too, with three of
// the methods that github.com/invopop/jsonschema knows:
//
//   - JSONSchema() *jsonschema.Schema returns the schema.
//   - JSONSchemaAlias() any returns a value whose type has the schema.
//   - JSONSchemaExtend(*jsonschema.Schema) changes the one that was generated.
//
// JSONSchemaProperty and GetFieldDocString are not called. Arguments that take too
// much work to check against a recursive schema are refused.
func Bind[In, E, R any](g *Gate, a Action[In, E, R]) *Op[In, E, R] {
	if g == nil {
		panic(fmt.Sprintf("approval: action %q: the gate is nil", a.Name))
	}
	act, err := newUntypedAction(a, &g.opts)
	if err != nil {
		panic(fmt.Sprintf("approval: action %q: %v", a.Name, err))
	}
	if len(act.scopes) > 0 {
		g.actions.SetScopes(act.name, act.scopes) // For Gate.Status.
	}
	return &Op[In, E, R]{g: g, act: act}
}

// Plan computes and stores the effect of a call, and returns its ticket. It
// causes no effect and asks nobody. opts may be nil.
func (op *Op[In, E, R]) Plan(ctx context.Context, who Principal, in In, opts *CallOptions) (Plan[E], error) {
	c := newCall(op.g, &op.act, who, opts)
	var effect E
	made, err := c.plan(ctx, in, func(data []byte) error {
		effect = *new(E)
		return exactjson.Unmarshal(data, &effect)
	})
	if err != nil {
		return Plan[E]{}, c.refuse(ctx, err)
	}
	return newPlan(c.rec, made, effect), nil
}

func newPlan[E any](r *record, made madePlan, effect E) Plan[E] {
	plan := Plan[E]{
		RequestID:     r.ID,
		Ticket:        made.ticket,
		Effect:        effect,
		Shown:         r.body.shortView(),
		Summary:       r.Summary,
		Risk:          r.assessment(),
		NeedsApproval: made.needsApproval,
		SameAs:        made.sameAs.clone(),
		ExpiresAt:     r.Expires.Time(),
	}
	if plan.SameAs != nil {
		plan.Warning = r.warningOf(plan.SameAs)
	}
	if made.needsApproval {
		plan.Reason = r.Need.why()
		plan.Reviewers = slices.Clone(r.Need.Reviewers)
	}
	return plan
}

// Apply runs the request that a ticket stands for, once it has the approval
// that it needs; until then it returns [ErrPending]. Calling again is always
// safe: a finished request answers with its recorded outcome. opts may be nil.
func (op *Op[In, E, R]) Apply(ctx context.Context, who Principal, ticket string, opts *CallOptions) (Result[R], error) {
	c := newCall(op.g, &op.act, who, opts)
	return finishCall[R](ctx, c, c.apply(ctx, ticket))
}

// Run plans and applies in one step, with no ticket. Identical calls by one
// caller share a request until it ends, so calling again is how to go on after
// [ErrPending] or [ErrRunning]. What a call gets depends on the latest identical
// request:
//
//   - If that waits, the call joins it. If its effect has changed, it goes stale
//     and another is asked about.
//   - If it is running, the call waits for its result, or gets [ErrRunning].
//   - If it is unknown, the call gets [ErrUnknown], or retries an idempotent
//     action.
//   - If it was rejected and the caller has not heard, the call gets [ErrRejected].
//   - If it ended while the caller was away, within ApprovalTTL, the call gets that
//     outcome, unless [Gate.Status] has given it.
//   - If it succeeded within RepeatWindow, the call gets [ErrAlreadyApplied]. Where
//     a person would be asked, the prompt says instead that it just ran.
//
// opts may be nil.
func (op *Op[In, E, R]) Run(ctx context.Context, who Principal, in In, opts *CallOptions) (Result[R], error) {
	c := newCall(op.g, &op.act, who, opts)
	return finishCall[R](ctx, c, c.run(ctx, in))
}

// Resume runs an approved request as its original caller, with the scopes
// that the caller had when planning. It starts nothing that people have not
// approved. It takes no ticket, so never let a caller choose requestID freely.
// For a batch it has no value, and returns [ErrFailed] unless every item is applied.
func (op *Op[In, E, R]) Resume(ctx context.Context, requestID string) (Result[R], error) {
	c := newCall(op.g, &op.act, Principal{}, nil)
	return finishCall[R](ctx, c, c.resume(ctx, requestID))
}

// finishCall gives a call's last step its type, and leaves the call's event if
// it has none.
func finishCall[R any](ctx context.Context, c *call, last step) (Result[R], error) {
	res, err := typedResult[R](c.rec, last)
	if err != nil {
		return res, c.withStanding(c.refuse(ctx, err))
	}
	if res.Replayed {
		c.g.trail.auditRefusal(ctx, c.event(EventReplayed))
	}
	return res, nil
}

// typedResult returns what the last step of a call on r comes to.
func typedResult[R any](r *record, last step) (Result[R], error) {
	var res Result[R]
	err := last.err
	if s := last.success; s != nil {
		res = Result[R]{RequestID: r.ID, JSON: s.json, Replayed: s.replayed, Via: r.Grant.Via, Votes: r.votes()}
		res.Value, _ = s.value.(R)
	}
	if res.Replayed && res.JSON != nil {
		decodeErr := recoverPanic(func() error { return exactjson.Unmarshal(res.JSON, &res.Value) })
		if decodeErr != nil && err == nil {
			err = newCallError(ErrAlreadyApplied, "its result no longer fits the action's result type").withCause(decodeErr)
		}
	}
	return res, err
}
