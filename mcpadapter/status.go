package mcpadapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
)

const (
	checkStatusName = "check_status"
	defaultMaxWait  = 45 * time.Second
)

// StatusOptions configure [Adapter.AddStatusTools].
type StatusOptions struct {
	// MaxWait bounds how long check_status waits for a decision or an outcome (45 seconds).
	MaxWait time.Duration
	// Withdraw adds the tool withdraw_request, which takes {request_id} and answers
	// as check_status does. With it a caller ends a request of its own that has not
	// started. The advice for a waiting request then names it.
	Withdraw bool
}

// AddStatusTools adds the tool check_status, which reports on a request and can
// wait while it is pending or running. It also adds the resources
// planapply://requests/pending and planapply://requests/history, with the latest
// 50 requests each, and planapply://rules. None of them approves anything or runs
// a gated tool. opts may be nil.
//
// Callers see only their own requests, and another's is not_found. check_status
// also needs the scopes of the request's action. It ignores unknown keys, and
// takes and answers:
//
//	{request_id, wait_seconds?}
//	{request_id, status, proceed, risk, next, state?, summary?, message?,
//	 comments?, ticket?, same_as?, result?, expires_at?, review_url?}
//
// The status says how the approval stands, whatever has happened since:
//
//	pending        not decided yet
//	approved       a person said yes
//	auto_approved  it needed nobody: a standing rule or the policy let it run
//	rejected       a person or the policy said no, or the caller withdrew it
//	expired        its deadline passed, or its plan went stale
//
// For a gated tool's request, next is the advice that the tool itself would give.
// The ticket lets a new chat finish a pending or approved pair, and the result is
// what the action returned, to a worker too.
//
// proceed is true only for a request of [Adapter.AddRequestApproval], and only
// once. Since check_status can use that up, it is not marked read-only.
func (a *Adapter) AddStatusTools(opts *StatusOptions) {
	maxWait := cmp.Or(valueOf(opts).MaxWait, defaultMaxWait)
	if maxWait < 0 {
		panic("mcpadapter: AddStatusTools: option MaxWait is negative")
	}
	a.hasStatus.Store(true)
	a.addCheckStatus(maxWait)
	a.addResources()
	if valueOf(opts).Withdraw {
		a.addWithdraw()
	}
}

type statusArguments struct {
	RequestID string  `json:"request_id" jsonschema:"The request_id of an earlier answer."`
	Wait      float64 `json:"wait_seconds,omitempty" jsonschema:"How long to wait for a decision or an outcome. Leave it out for an answer at once."`
}

func (a *Adapter) addCheckStatus(maxWait time.Duration) {
	input := schemaOf[statusArguments]().Open() // Some clients add keys of their own to every call.
	tool := &mcp.Tool{
		Name: checkStatusName,
		Description: "Reports on one of your approval requests, and can wait up to " + inWords(maxWait) + " for a person to decide it, or for it to end. " +
			"It approves nothing and runs no tool. Follow \"next\". \"proceed\" is true only for a request made with " +
			requestApprovalName + ", and only once.",
		InputSchema: input.Input(), OutputSchema: schemaOf[statusReply]().Output(),
		// It is neither read-only nor idempotent, since it can spend a request's one go-ahead.
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
	mark(tool, kindAdvisory)
	a.server.AddTool(tool, a.handler(checkStatusName, input, func(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
		in, err := decode[statusArguments](ctx, x, args)
		if err != nil {
			return nil, err
		}
		wait := time.Duration(min(max(in.Wait, 0), maxWait.Seconds()) * float64(time.Second))
		return x.checkStatus(ctx, unquote(in.RequestID), wait)
	}))
}

// isStatusTool tells our check_status and withdraw_request from other tools of those names.
func isStatusTool(t *mcp.Tool) bool {
	return (t.Name == checkStatusName || t.Name == withdrawName) && kindOf(t) == kindAdvisory
}

func (x *exchange) checkStatus(ctx context.Context, id string, wait time.Duration) (*mcp.CallToolResult, error) {
	a := x.adapter
	if x.showsForms() {
		x.opts.Confirm = x.confirm // For the advice alone.
	}
	status, err := a.gate.Status(ctx, id, x.who, wait, &x.opts)
	switch {
	case errors.Is(err, approval.ErrNotFound):
		return nil, x.refuseID(ctx, "Do not take this for an approval.")
	case err != nil:
		return nil, err
	}
	r := status.Request
	if !isAdvice(r) {
		x.recordStatus(ctx, r)
		reply := a.status(r)
		reply.Ticket = status.Ticket
		reply.Next = status.Next
		waits := r.State == approval.StatePending || r.State == approval.StateApproved
		if waits && r.BatchID == "" { // An item cannot be withdrawn by itself.
			reply.Next += a.howToWithdraw()
		}
		return success(reply)
	}
	if r.State != approval.StateApproved {
		return success(a.adviceStatus(r, false))
	}
	// The go-ahead is the request's effect, so the engine gives it at most once.
	op, err := bind(x.adapter.gate, adviceAction(r.Tool, 0))
	if err != nil {
		return nil, err
	}
	res, err := op.Resume(ctx, r.ID)
	return x.advise(ctx, r.Risk, res, err)
}

// refuseID answers an id that is nobody's, or another caller's.
func (x *exchange) refuseID(ctx context.Context, warning string) *approval.Error {
	e := x.refuse(ctx, approval.ErrNotFound, "you have no request with this id")
	e.Next = "Copy the request_id exactly. " + warning
	return e
}

type statusReply struct {
	RequestID string           `json:"request_id"`
	Status    string           `json:"status"`
	Proceed   bool             `json:"proceed"`
	Risk      riskReply        `json:"risk"`
	State     approval.State   `json:"state,omitempty"`
	Summary   string           `json:"summary,omitempty"`
	Ticket    string           `json:"ticket,omitempty"`
	SameAs    *approval.SameAs `json:"same_as,omitempty"`
	Message   string           `json:"message,omitempty"`
	Comments  []comment        `json:"comments,omitempty"`
	Result    json.RawMessage  `json:"result,omitempty"`
	ExpiresAt string           `json:"expires_at,omitempty"`
	ReviewURL string           `json:"review_url,omitempty"`
	Next      string           `json:"next"`
}

// status reports on r, with no advice.
func (a *Adapter) status(r approval.Request) *statusReply {
	s := &statusReply{
		RequestID: r.ID, Status: statusOf(r), Risk: riskOf(r.Risk), State: r.State, SameAs: r.SameAs,
		Summary: r.Summary, Message: r.Message, Comments: commentsOf(r.Votes), Result: r.Result,
	}
	if !r.ExpiresAt.IsZero() {
		s.ExpiresAt = r.ExpiresAt.UTC().Format(time.RFC3339)
	}
	if r.State == approval.StatePending {
		s.ReviewURL = a.link(r.ID)
	}
	return s
}

// statusOf says how r's approval stands, whatever has happened since.
func statusOf(r approval.Request) string {
	switch {
	case r.State == approval.StatePlanned, r.State == approval.StatePending:
		return "pending"
	case r.State == approval.StateRejected:
		return "rejected"
	case r.State == approval.StateExpired, r.State == approval.StateStale:
		return "expired"
	case r.Via == approval.ViaRule, r.Via == approval.ViaHook, r.Via == approval.ViaSkipped:
		return "auto_approved"
	}
	return "approved"
}
