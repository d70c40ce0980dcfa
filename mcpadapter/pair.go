package mcpadapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
)

// PairOptions configure [AddPair].
type PairOptions struct {
	// PlanTool and ApplyTool are definitions to start from, for a name, title,
	// description, icons or hints of your own. PlanTool may have a hand-written
	// InputSchema. The other schemas, and the read-only and idempotent hints,
	// are the adapter's.
	PlanTool, ApplyTool *mcp.Tool

	// ClientPrompt takes the client's own permission prompt for the caller's
	// confirmation, in place of a form. The apply tool then requires the plan's
	// summary, so that the prompt shows it, and asks the client always to prompt,
	// with _meta["anthropic/requiresUserInteraction"].
	//
	// The server cannot see that prompt: use this only with clients that you know to
	// show it. It never counts as a reviewer or a typed phrase.
	ClientPrompt bool

	// Batch adds two more tools, whose names end in _batch. They plan and apply
	// up to 500 calls under one ticket and one approval. See [approval.Op.PlanBatch].
	Batch bool
}

// AddPair adds an action as two tools. NAME_plan computes the effect and returns
// a ticket; NAME_apply trades the ticket for the result, once the request has the
// approval that it needs. Budgets, rules, filters and events know both tools as
// NAME. opts may be nil.
//
// NAME_plan is marked read-only, and takes the action's arguments. It reads what
// real clients send where the meaning is plain: "2" for a number, "true" for a
// boolean, null for an optional field, and an object or a list written as JSON
// text. It refuses duplicate keys, and unknown ones, which may be mistyped
// arguments. It answers:
//
//	{request_id, ticket, summary, plan, risk: {level, reasons}, needs_approval,
//	 expires_at, next, same_as?: {request_id, state}}
//
// NAME_apply is marked destructive and idempotent. It ignores unknown keys, which
// some clients add to every call, and white space and quotes round the ticket. It
// takes and answers:
//
//	{ticket, summary?, idempotency_key?}
//	{request_id, status: "applied", replayed, result, comments?: [{by, text}], note?}
//
// A summary must be the plan's, so that a client's own permission prompt shows a
// sentence that the server has checked. A retry with the same idempotency_key, or
// with none, replays the result. Another key gets already_applied, with the
// earlier result. The comments are the approvers'. A note explains a replay, or
// stands in for a result that cannot be encoded.
//
// AddPair panics, naming the field, if the action or a tool is wrong. A tool's
// whole name, with its suffix, must be at most 54 letters, digits, _ or -,
// because clients put a prefix before it and hide the tool at about 60.
func AddPair[In, E, R any](a *Adapter, action approval.Action[In, E, R], opts *PairOptions) {
	o := valueOf(opts)
	p := pair[In, E, R]{op: approval.Bind(a.gate, action), clientPrompt: o.ClientPrompt}
	planName := cmp.Or(valueOf(o.PlanTool).Name, action.Name+"_plan")
	applyName := cmp.Or(valueOf(o.ApplyTool).Name, action.Name+"_apply")
	if planName == applyName {
		mustRegister("AddPair", action.Name, errors.New("options PlanTool and ApplyTool have the same Name"))
	}
	mustRegister("AddPair", action.Name, a.checkBudgets(action.Name, planName, applyName))
	lifetime := inWords(cmp.Or(action.TicketTTL, a.engine.TicketTTL))
	p.applyName = applyName

	plan, err := newTool(o.PlanTool, kindPlan, planName, action.Description, fmt.Sprintf(planLesson, applyName, lifetime))
	mustRegister("AddPair", action.Name, err)
	input, err := setInput[In](plan)
	mustRegister("AddPair", action.Name, err)
	plan.OutputSchema = schemaOf[planReply]().Output()

	apply, err := newTool(o.ApplyTool, kindApply, applyName, action.Description, fmt.Sprintf(applyLesson, planName, lifetime))
	mustRegister("AddPair", action.Name, err)
	ticketInput := schemaOf[applyArguments]()
	if o.ClientPrompt {
		ticketInput, apply.Meta[promptKey] = schemaOf[promptedArguments](), true
	}
	apply.InputSchema, apply.OutputSchema = ticketInput.Input(), appliedSchema(reflect.TypeFor[R]())

	markAction(plan, action.Name)
	markAction(apply, action.Name)
	a.server.AddTool(plan, a.handlerWithSecrets(action.Name, secretsOf[In](action.Secrets), input, p.plan))
	a.noteEffectTool(action.Name, apply)
	// Some clients add keys of their own to every call. The ticket alone says what runs.
	a.server.AddTool(apply, a.handler(action.Name, ticketInput.Open(), p.apply))
	if o.Batch {
		mustRegister("AddPair", action.Name, addBatchTools(a, &p, action, plan, apply, input))
	}
}

const (
	planLesson = "Step 1 of 2. This changes nothing: it returns a plan and a ticket. " +
		"If the plan is what the user wants, pass the ticket to %s within %s."
	applyLesson = "Step 2 of 2. Runs the plan that %s returned, exactly as shown and at most once. " +
		"Present its ticket within %s. A person may be asked to approve; if the answer is \"pending\", " +
		"the ticket stays valid while it waits. Repeating a call is safe: it returns the earlier outcome."
)

type planReply struct {
	RequestID     string           `json:"request_id"`
	Ticket        string           `json:"ticket"`
	Summary       string           `json:"summary"`
	Plan          json.RawMessage  `json:"plan"`
	Risk          riskReply        `json:"risk"`
	NeedsApproval bool             `json:"needs_approval"`
	SameAs        *approval.SameAs `json:"same_as,omitempty"`
	ExpiresAt     string           `json:"expires_at"`
	Next          string           `json:"next"`
}

type applyArguments struct {
	Ticket  string `json:"ticket" jsonschema:"The plan's ticket, copied exactly."`
	Summary string `json:"summary,omitempty" jsonschema:"The plan's summary, copied exactly, so that the user sees what this call does."`
	Key     string `json:"idempotency_key,omitempty" jsonschema:"Any text that names this attempt. Keep it the same when you retry."`
}

// promptedArguments are [applyArguments] with the summary required.
type promptedArguments struct {
	Ticket  string `json:"ticket" jsonschema:"The plan's ticket, copied exactly."`
	Summary string `json:"summary" jsonschema:"The plan's summary, copied exactly. The user approves this sentence."`
	Key     string `json:"idempotency_key,omitempty" jsonschema:"Any text that names this attempt. Keep it the same when you retry."`
}

type pair[In, E, R any] struct {
	op           *approval.Op[In, E, R]
	applyName    string
	clientPrompt bool
}

func (p *pair[In, E, R]) plan(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
	in, err := decode[In](ctx, x, args)
	if err != nil {
		return nil, err
	}
	plan, err := p.op.Plan(ctx, x.who, in, &x.opts)
	if err != nil {
		return nil, err
	}
	return success(newPlanReply(x.adapter, plan, p.applyName))
}

func newPlanReply[E any](a *Adapter, plan approval.Plan[E], applyName string) *planReply {
	reply := &planReply{
		RequestID: plan.RequestID, Ticket: plan.Ticket, Summary: plan.Summary, Plan: plan.Shown, Risk: riskOf(plan.Risk),
		NeedsApproval: plan.NeedsApproval, SameAs: plan.SameAs, ExpiresAt: plan.ExpiresAt.UTC().Format(time.RFC3339), Next: nextAfter(plan, applyName),
	}
	if hasStarted(plan) { // Its deadline was for starting, and the ticket still fetches its outcome.
		reply.ExpiresAt = a.engine.Now().Add(a.engine.TicketTTL).UTC().Format(time.RFC3339)
	}
	return reply
}

// hasStarted reports whether a plan is an earlier request that is running or unknown.
func hasStarted[E any](plan approval.Plan[E]) bool {
	return plan.SameAs != nil && plan.SameAs.RequestID == plan.RequestID && !plan.SameAs.State.Waiting()
}

func nextAfter[E any](plan approval.Plan[E], applyName string) string {
	if hasStarted(plan) {
		return plan.Warning + " It may have taken effect. For its outcome, call " + applyName +
			" with this ticket and summary; that does not run it twice. Do not do it another way."
	}
	opening := "Nothing has run yet."
	if plan.Warning != "" {
		opening = plan.Warning + " This request has not run."
	}
	next := opening + " To run it, call " + applyName + " with this ticket and summary before expires_at."
	if plan.NeedsApproval {
		who := "a person"
		if len(plan.Reviewers) > 0 {
			who = "reviewers other than the user"
		}
		next += " That call asks " + who + " for approval (" + plan.Reason + ")."
	}
	return next
}

func (p *pair[In, E, R]) apply(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
	in, err := decode[applyArguments](ctx, x, args)
	if err != nil {
		return nil, err
	}
	x.opts.Summary = in.Summary
	x.opts.RetryKey = in.Key
	x.opts.ClientPrompt = p.clientPrompt
	x.opts.NoPause = true
	res, err := drive(ctx, x, func(ctx context.Context) (approval.Result[R], error) {
		return p.op.Apply(ctx, x.who, unquote(in.Ticket), &x.opts)
	})
	recordResult(ctx, x, res, err)
	return applied(x.adapter, res, err)
}

// unquote drops the white space and quotes that models put round what they copy.
func unquote(s string) string {
	return strings.TrimFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || r == '`' || unicode.Is(unicode.Quotation_Mark, r)
	})
}
