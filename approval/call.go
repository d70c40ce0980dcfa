package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/origins"
	"github.com/planapply/planapply/internal/safetext"
)

// A call is one use of an [Op]: a plan, an apply, a run or a resume.
type call struct {
	g     *Gate
	act   *untypedAction
	who   Principal
	opts  CallOptions
	began time.Time

	// rec is the request as the call last saw it, once the caller is known to
	// own it. Every step reads and replaces this one record.
	rec *record
	// args are masked and bounded, for events while there is no request.
	args json.RawMessage
	// drafted are the arguments and then the effect, unmasked, as planning comes to them.
	drafted []typedValue

	// resuming means that nobody waits for the result, and that only people's
	// approval will start the request.
	resuming bool
	// worker is set if [Op.Work] made the call.
	worker *WorkOptions
	// ticketless means that the call is an [Op.Run].
	ticketless bool
	// startOver sends a ticketless call back to its slot, to find or make another request.
	startOver bool
	// offeredToResolve means that the call has shown, or answered, the form of
	// [CallOptions.CallerResolves].
	offeredToResolve bool
	// formUsed means that the call has shown its one form, or brought its answer.
	formUsed bool
	// waited means that the call has waited for another's attempt, so it starts none.
	waited bool
	// remark is something that a person or the model should know of this round.
	remark string
	// justApplied is the identical ticketless call that succeeded within the
	// repeat window, if there is one.
	justApplied *record
	// twins are those of rec, or nil if the call has not looked for them.
	twins *twins
	// formsOfTwins is how many forms those have lately shown.
	formsOfTwins int
	// batch is used if rec is a batch.
	batch batchProgress
	// turn is set if the call serves an item of a batch that may run.
	turn *batchTurn
	// findings are the untrusted values that the last of the call's traces found.
	findings []origins.Finding
	traces   int
	// observedBills are what the budgets of a policy file that only observes would charge.
	observedBills []bill
}

// batchProgress is what a call knows of a batch beyond the batch's own record.
type batchProgress struct {
	// expected means that the call's ticket must be a batch's.
	expected bool
	// items are as they were last judged.
	items []*record
	// quietUntil is when someone may next be asked about all of the items.
	quietUntil kv.Instant
	// turns are what came of each item, once the batch has been let run.
	turns []reply
}

func newCall(g *Gate, act *untypedAction, who Principal, opts *CallOptions) *call {
	c := &call{g: g, who: who, began: time.Now()}
	c.act = act.under(c.policyFile().Enforced())
	if opts != nil {
		c.opts = *opts
	}
	c.opts.Task = safetext.Line(c.opts.Task, maxLabel)
	c.opts.Client = safetext.Line(c.opts.Client, maxLabel)
	return c
}

// admit makes the checks that come before anything is read.
func (c *call) admit() error {
	switch {
	case c.g.opts.Attach:
		return newCallError(ErrUnavailable, "this gate is attached for review only").withoutEvent()
	case c.g.life.closing():
		return errClosed()
	case !c.who.valid():
		c.who = Principal{}
		return newCallError(ErrUnauthenticated, "the caller has no usable identity")
	case len(c.opts.RetryKey) > maxIdentity:
		return newCallError(ErrInvalidArguments, "the idempotency key is longer than %d bytes", maxIdentity)
	case c.act.hiddenBy(c.policyFile().Enforced()):
		return errHidden()
	}
	return checkScopes(c.who, c.act.scopes)
}

// checkScopes names every scope that is missing, so that one sign-in is enough.
func checkScopes(who Principal, needed []string) error {
	var missing []string
	for _, scope := range needed {
		if !slices.Contains(who.Scopes, scope) {
			missing = append(missing, scope)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	noun := "scope"
	if len(missing) > 1 {
		noun = "scopes"
	}
	e := newCallError(ErrDenied, `the caller lacks the %s "%s"`, noun, strings.Join(missing, `", "`))
	e.Scope = strings.Join(missing, " ")
	return e.withNext("Ask the user to sign in with the missing " + noun + ", and then repeat this same call.")
}

// forHook returns the context and the [Call] for a hook that serves r.
func (c *call) forHook(ctx context.Context, r *record) (context.Context, Call) {
	served := Call{
		Principal:      c.who.clone(),
		Tool:           r.Tool,
		RequestID:      r.ID,
		IdempotencyKey: r.IdempotencyKey,
		Risk:           r.assessment(),
		Untrusted:      r.Need.Provenance.untrusted(),
		Task:           cmp.Or(c.opts.Task, r.Task),
	}
	if !c.who.is(r.Caller) {
		// Reconcile is being asked about a request that blocks this caller's.
		served.Principal = r.Caller.clone()
		served.Task = r.Task
	}
	return context.WithValue(ctx, callKey{}, served), served
}

// edit starts a change of the call's request.
func (c *call) edit() *change {
	ch := c.g.records.edit(c.rec)
	ch.rec.Client = cmp.Or(c.opts.Client, c.rec.Client)
	ch.rec.Task = cmp.Or(c.rec.Task, c.opts.Task)
	if c.batch.items != nil && c.rec.State.Waiting() {
		ch.rec.SameAs = firstTwinOf(c.batch.items)
	}
	if c.twins != nil && c.rec.State.Waiting() {
		ch.rec.SameAs = c.twins.sameAs()
		ch.rec.Once = c.act.once // Reviewers must look as far back as this call did.
	}
	return ch
}

// commit writes ch and, if that works, takes the call on to the new record.
// Give its error to [call.afterFailedWrite].
func (c *call) commit(ctx context.Context, ch *change) error {
	if err := c.g.records.commit(ctx, ch); err != nil {
		return err
	}
	c.rec = ch.rec
	return nil
}

// patience returns how long the call may still wait for an effect.
func (c *call) patience() time.Duration {
	whole := c.g.opts.Patience
	if c.worker != nil {
		return c.act.timeout + whole // A job counts against Concurrency until it ends.
	}
	return max(whole-time.Since(c.began), whole/10)
}

func (c *call) fault(ctx context.Context, what string, r *record, err error) {
	err = errors.New(c.withoutSecrets(r, err.Error()))
	c.g.report.fault(ctx, what, err, slog.String("tool", r.Tool), slog.String("request_id", r.ID))
}

// event describes the call for the audit trail.
func (c *call) event(kind EventKind) *Event {
	e := &Event{Kind: kind, Tenant: c.who.Tenant, Principal: c.who.ID, Tool: c.act.name, Arguments: c.args}
	if c.rec != nil {
		e = c.rec.event(kind)
		if !c.rec.stored() {
			e.RequestID = ""
			e.State = ""
		}
	}
	e.Client = cmp.Or(c.opts.Client, e.Client)
	e.Task = cmp.Or(c.opts.Task, e.Task)
	if e.Policy == nil {
		e.Policy = c.unjudgedNote()
	}
	return e
}

// lookupFailed words a failure to read the call's request. The call may repeat
// one that ran, and a caller who was told that nothing did would plan it again.
func (c *call) lookupFailed(ctx context.Context, err error) *Error {
	e := c.g.report.toPublicError(ctx, err)
	if e.Code == ErrUnavailable {
		e.Message += ". This call ran nothing, but any earlier one cannot be looked up"
		e.Ran = RanMaybe
	}
	return e
}

// refuse words the error that ends a call, and audits it if nothing has.
func (c *call) refuse(ctx context.Context, err error) *Error {
	refusal := c.g.report.toPublicError(ctx, err)
	if c.rec != nil && c.rec.stored() {
		refusal.RequestID = c.rec.ID
		c.mentionStartedItems(ctx, refusal)
		if refusal.Code == ErrUnavailable && !c.rec.State.Waiting() {
			refusal.Ran = RanMaybe
		}
	}
	if !refusal.noEvent {
		e := c.event(EventRefused)
		e.Outcome = refusal.Code
		e.Reason = safetext.Line(refusal.Message, maxSummary)
		c.g.trail.auditRefusal(ctx, e)
	}
	return refusal
}

// Refuse audits and words a refusal that an adapter made before the call
// reached the gate, such as of arguments that do not parse. opts may be nil.
func (g *Gate) Refuse(ctx context.Context, who Principal, tool string, code Code, message string, opts *CallOptions) *Error {
	if !who.valid() {
		who = Principal{}
	}
	c := newCall(g, &untypedAction{name: safetext.Line(tool, maxLabel)}, who, opts)
	return c.refuse(ctx, newCallError(code, "%s", safetext.Line(message, maxMessage)))
}
