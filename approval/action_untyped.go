package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/redact"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/internal/schema"
)

// An untypedAction is an [Action] whose hooks take and return JSON, so that the
// engine need not be generic. Its hooks recover their panics.
type untypedAction struct {
	name       string
	reason     string
	version    string
	shape      string // A fingerprint of effectType.
	scopes     []string
	secrets    []string
	idempotent bool
	advisory   bool

	timeout      time.Duration
	ticketTTL    time.Duration
	approvalTTL  time.Duration
	repeatWindow time.Duration
	once         time.Duration // A policy file can make it longer than ownOnce.
	ownOnce      time.Duration

	argType     reflect.Type
	effectType  reflect.Type
	constraints *schema.Schema

	plan      func(ctx context.Context, c Call, args []byte) (typedValue, error)
	describe  func(effect []byte) (Impact, error)
	policy    func(ctx context.Context, c Call, effect []byte) (Verdict, error) // May be nil.
	recheck   func(ctx context.Context, c Call, args, effect []byte) error      // May be nil.
	preview   func(ctx context.Context, c Call, effect []byte) (string, error)  // May be nil.
	apply     func(ctx context.Context, c Call, effect []byte) (any, error)
	reconcile func(ctx context.Context, c Call, effect []byte) (finding, error) // May be nil.
}

// A finding is what Reconcile returned.
type finding struct {
	value any
	ran   Ran
}

func newUntypedAction[In, E, R any](a Action[In, E, R], defaults *Options) (untypedAction, error) {
	switch {
	case a.Name == "" || !safetext.IsLine(a.Name, maxLabel):
		return untypedAction{}, fmt.Errorf("field Name must be 1 to %d visible characters", maxLabel)
	case a.Plan == nil:
		return untypedAction{}, errors.New("field Plan is nil")
	case a.Apply == nil:
		return untypedAction{}, errors.New("field Apply is nil")
	case a.Timeout < 0 || a.TicketTTL < 0 || a.ApprovalTTL < 0:
		return untypedAction{}, errors.New("field Timeout, TicketTTL or ApprovalTTL is negative")
	case a.Once < 0:
		return untypedAction{}, errors.New("field Once is negative")
	}
	act := untypedAction{
		name:         a.Name,
		reason:       a.Reason,
		version:      a.Version,
		scopes:       slices.Clone(a.Scopes),
		secrets:      slices.Clone(a.Secrets),
		idempotent:   a.Idempotent,
		advisory:     a.Advisory,
		timeout:      cmp.Or(a.Timeout, defaults.Timeout),
		ticketTTL:    cmp.Or(a.TicketTTL, defaults.TicketTTL),
		approvalTTL:  cmp.Or(a.ApprovalTTL, defaults.ApprovalTTL),
		repeatWindow: cmp.Or(a.RepeatWindow, defaults.RepeatWindow),
		once:         a.Once,
		ownOnce:      a.Once,
		argType:      reflect.TypeFor[In](),
		effectType:   reflect.TypeFor[E](),
	}
	var err error
	act.constraints, err = schema.For(act.argType)
	if err := cmp.Or(err, redact.CheckTags(act.argType)); err != nil {
		return untypedAction{}, fmt.Errorf("its argument type: %w", err)
	}
	if err := cmp.Or(jsontype.Lossless(act.effectType), redact.CheckTags(act.effectType)); err != nil {
		return untypedAction{}, fmt.Errorf("its effect type: %w", err)
	}
	act.shape = jsontype.Shape(act.effectType)
	wrapHooks(&act, a)
	return act, nil
}

func wrapHooks[In, E, R any](act *untypedAction, a Action[In, E, R]) {
	act.plan = func(ctx context.Context, c Call, args []byte) (typedValue, error) {
		return decodeAndCall(args, func(in In) (typedValue, error) {
			effect, err := a.Plan(ctx, c, in)
			if err != nil {
				return typedValue{}, err
			}
			data, err := exactjson.Marshal(&effect)
			if err != nil {
				return typedValue{}, internalError{fmt.Errorf("encoding the effect: %w", err)}
			}
			return typedValue{json: data, typ: reflect.TypeFor[E](), boxed: redact.BoxedSecrets(&effect)}, nil
		})
	}
	act.describe = func(effect []byte) (Impact, error) {
		return decodeAndCall(effect, func(e E) (Impact, error) {
			if a.Describe == nil {
				return Impact{}, nil
			}
			return a.Describe(e), nil
		})
	}
	act.apply = func(ctx context.Context, c Call, effect []byte) (any, error) {
		return decodeAndCall(effect, func(e E) (any, error) { return a.Apply(ctx, c, e) })
	}
	if a.RequiresApproval != nil {
		act.policy = func(ctx context.Context, c Call, effect []byte) (Verdict, error) {
			return decodeAndCall(effect, func(e E) (Verdict, error) { return a.RequiresApproval(ctx, c, e) })
		}
	}
	if a.Preview != nil {
		act.preview = func(ctx context.Context, c Call, effect []byte) (string, error) {
			return decodeAndCall(effect, func(e E) (string, error) { return a.Preview(ctx, c, e) })
		}
	}
	if a.Reconcile != nil {
		act.reconcile = func(ctx context.Context, c Call, effect []byte) (finding, error) {
			return decodeAndCall(effect, func(e E) (finding, error) {
				value, ran, err := a.Reconcile(ctx, c, e)
				return finding{value: value, ran: ran}, err
			})
		}
	}
	if a.Recheck != nil {
		act.recheck = func(ctx context.Context, c Call, args, effect []byte) error {
			_, err := decodeAndCall(args, func(in In) (struct{}, error) {
				return decodeAndCall(effect, func(e E) (struct{}, error) { return struct{}{}, a.Recheck(ctx, c, in, e) })
			})
			return err
		}
	}
}

// decodeAndCall calls a hook on its own copy of a stored value, and recovers its panic.
func decodeAndCall[T, U any](data []byte, hook func(T) (U, error)) (U, error) {
	var out U
	err := recoverPanic(func() (err error) {
		var value T
		if err := exactjson.Unmarshal(data, &value); err != nil {
			return internalError{fmt.Errorf("decoding a stored %T: %w", value, err)}
		}
		out, err = hook(value)
		return err
	})
	return out, err
}

// differenceFrom says how the action differs from the one that planned r, or
// returns "" if it does not.
func (act *untypedAction) differenceFrom(r *record) string {
	switch {
	case r.Version != act.version:
		return "the action's version changed since it was planned"
	case r.Shape != act.shape:
		return "the type of the action's effect changed since it was planned"
	case r.Previewed != (act.preview != nil):
		return "the action has gained or lost its preview since it was planned"
	}
	return ""
}

// planned reports whether r is a request of this action, in whatever version.
func (act *untypedAction) planned(r *record) bool {
	return r.Tool == act.name && r.Advisory == act.advisory
}
