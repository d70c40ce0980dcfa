package approval

import (
	"context"
	"time"

	"github.com/planapply/planapply/risk"
)

// An Action is a dangerous call, split into the part that decides what would
// happen and the part that makes it happen. In is its arguments, E its effect
// and R its result.
//
// Its functions are its hooks. Arguments and effects are stored as JSON, and each
// hook gets its own copy, decoded from the stored bytes. It also gets the values
// of the caller's context, which are never stored. A panic in a hook is recovered
// and logged.
//
// # Secrets
//
// A field tagged `planapply:"secret"` is masked wherever it would be shown. If it
// is a map, so are its keys. Its value is also masked where an error, a reason or
// a preview quotes it, as it is or as Go, JSON or a URL would escape it. The error
// of a type's own decoder may quote any piece of a value, so for a call with a
// secret the audit trail says only that decoding failed.
//
// Other values are masked on a guess, if their key or their shape suggests a
// secret. The tag `planapply:"show"` turns that off for a field. The keys of a
// typed map of numbers or structs are never taken for the names of secrets.
type Action[In, E, R any] struct {
	// Name identifies the action in tickets, rules, budgets and events. Required.
	Name string
	// Description tells a model what the action is for.
	Description string

	// Plan reads, checks permissions and returns the effect to approve. It
	// must cause no effect. It runs again just before Apply, and a different
	// effect makes the request stale. Its error reaches the model as
	// [ErrPlanFailed], and leaves an approval intact. Required.
	Plan func(ctx context.Context, c Call, in In) (E, error)

	// Describe says what an effect means. It must be a pure function, and
	// keep secrets out of the summary. A waiting request goes stale if it comes
	// to give other amounts, another resource or key, or a higher risk.
	Describe func(effect E) Impact

	// RequiresApproval is the policy. It runs when a call is planned and again
	// before it runs. Without it every call needs a person or a standing rule.
	// Its error is only logged, and the model hears [ErrUnavailable].
	RequiresApproval func(ctx context.Context, c Call, effect E) (Verdict, error)

	// Preview returns text that people approve together with the effect, and
	// read line by line, such as a diff. It must cause no effect, and is not
	// called for a call that the policy denies. It runs again just before Apply,
	// and other text makes the request stale. Its error is treated as Plan's.
	Preview func(ctx context.Context, c Call, effect E) (string, error)

	// Recheck replaces every run of Plan but the first, for a plan that is not
	// repeatable or may shrink. It must check permissions again. It returns
	// [Stale] to end the request; another error leaves the approval intact.
	Recheck func(ctx context.Context, c Call, in In, approved E) error

	// Apply causes the effect. Its context keeps the caller's values but not
	// its cancellation. Its error's text reaches the model; see [NotApplied],
	// [Partial] and [Unknown]. Required.
	Apply func(ctx context.Context, c Call, effect E) (R, error)

	// Reconcile looks up an effect whose outcome is unknown, usually by
	// [Call.IdempotencyKey]. [RanYes] records its result. [RanNo] fails the
	// request and gives its budget back, so it must mean that the effect can no
	// longer happen. Anything else leaves the request unknown, and an error is
	// logged.
	//
	// It is called on the caller's next call, and by [Op.Work], once Apply has
	// returned or Timeout and the gate's Lease have passed. It comes before an
	// idempotent retry, and is never asked about a request of another Version.
	// With it, an error of Apply that has no mark counts as [Unknown].
	Reconcile func(ctx context.Context, c Call, effect E) (R, Ran, error)

	// Reason is shown to the person asked, when the verdict gives none.
	Reason string
	// Scopes are all needed to plan, and again to apply.
	Scopes []string
	// Secrets name more fields to mask as if they were tagged, at any depth of the
	// arguments and the effect and in any letter case. They are JSON keys, and
	// are also found inside an object that a client sent as JSON text.
	Secrets []string
	// Version makes waiting requests stale when it changes. Change it when
	// the same effect comes to mean something else.
	Version string

	// Once keeps a caller who plans the same effect again from getting it twice.
	// While such a request waits, runs or is unknown, planning returns that
	// request. For this long after it may have run, a repeat needs a person who
	// is shown that it is one. No [Allow], standing rule, [CallOptions.ClientPrompt]
	// or [RunUnconfirmed] stands in for that person. See also [Impact.Key].
	Once time.Duration

	// Idempotent promises that repeating Apply with the same
	// [Call.IdempotencyKey], within ApprovalTTL of the first attempt, causes no
	// second effect. The caller can then retry a request whose outcome is
	// unknown, if the action was idempotent at every attempt before.
	//
	// A retry is authorised afresh and is not charged again. Plan does not run
	// before it. Unless it succeeds, the request stays unknown.
	Idempotent bool

	// Advisory marks an action that the caller performs elsewhere, so that
	// Apply only records the go-ahead. Its approvals, and the rules made from
	// its forms, never count for a real action of the same name, and only
	// budgets of [Calls] apply to it.
	Advisory bool

	// Timeout, TicketTTL and ApprovalTTL override the gate's [Options].
	Timeout, TicketTTL, ApprovalTTL time.Duration
	// RepeatWindow does too. Make it negative for an action that sets a value,
	// where a quick identical call may be meant to undo another.
	RepeatWindow time.Duration
}

// Impact is what an effect means to a person and to policy.
type Impact struct {
	// Summary is one sentence with the action, its target and its size. It is
	// escaped for display, and cut at 500 characters.
	Summary string
	// Resource names what the effect touches. One request of a tenant holds a
	// resource at a time, from when it starts until its outcome is known.
	Resource string
	// Key, under [Action.Once], names the thing that is to be done once, such as
	// an order's id. Of a tenant's requests for the action with one key, only the
	// first runs unasked, whoever their callers and whatever their effects. The
	// others hear [ErrBusy] while it runs or is unknown.
	Key string
	// Identity, if not empty, stands for the effect in telling whether two
	// requests are the same. Use it to leave out what makes no difference, such
	// as a comment that a model words anew each time.
	Identity string
	// Amounts are what budgets count.
	Amounts Amounts
	// Risk holds the facts from which the call is scored.
	Risk risk.Facts
	// Details, if not nil, is shown as JSON in place of a private effect. Nobody
	// sees the effect then, reviewers included.
	Details any
	// Brief, if not nil, is a short view of a large effect, for the model and the
	// caller's form. Reviewers still get all of the effect, or of its Details.
	Brief any
	// NeedsPerson, if not empty, says why a person must see this effect whatever
	// the policy allows. No rule, [CallOptions.ClientPrompt] or [RunUnconfirmed]
	// stands in, and [Deny] still holds.
	NeedsPerson string
}

// Amounts are quantities by unit, such as cents, recipients or rows. Each is
// between 0 and 2^53-1.
type Amounts map[string]int64

// A Call tells a hook which request it serves.
type Call struct {
	Principal Principal
	// Tool is the [Action.Name], for both halves of a pair.
	Tool      string
	RequestID string
	// IdempotencyKey is a UUID that stays the same for every attempt at a
	// request. Pass it to a service that can drop repeats.
	IdempotencyKey string
	// Risk is zero in the first run of Plan, which comes before scoring.
	Risk risk.Assessment
	// Untrusted means that an argument came from content that the caller read. See
	// [Origin]. It is false in the first run of Plan too.
	Untrusted bool
	// Task is the [CallOptions.Task].
	Task string
}

type callKey struct{}

// CallFrom returns the call that a hook's context belongs to.
func CallFrom(ctx context.Context) (Call, bool) {
	c, ok := ctx.Value(callKey{}).(Call)
	return c, ok
}
