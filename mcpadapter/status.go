package mcpadapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	// MaxWait bounds how long check_status waits for a decision (45 seconds).
	MaxWait time.Duration
}

// AddStatusTools adds the tool check_status, which reports on a request and can
// wait for its decision, and the resources planapply://requests/pending,
// planapply://requests/history and planapply://rules. Each shows callers only
// what is their own, and none approves anything or runs a gated tool. opts may
// be nil.
func (a *Adapter) AddStatusTools(opts *StatusOptions) {
	maxWait := cmp.Or(valueOf(opts).MaxWait, defaultMaxWait)
	if maxWait < 0 {
		panic("mcpadapter: AddStatusTools: option MaxWait is negative")
	}
	a.hasStatus.Store(true)
	a.addCheckStatus(maxWait)
	a.addResources()
}

type statusArguments struct {
	RequestID string  `json:"request_id" jsonschema:"The request_id of an earlier answer."`
	Wait      float64 `json:"wait_seconds,omitempty" jsonschema:"How long to wait for a decision. Leave it out for an answer at once."`
}

func (a *Adapter) addCheckStatus(maxWait time.Duration) {
	input := schemaOf[statusArguments]().Open() // Some clients add keys of their own to every call.
	tool := &mcp.Tool{
		Name: checkStatusName,
		Description: "Reports on one of your approval requests, and can wait up to " + inWords(maxWait) + " for a person to decide it. " +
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

// isCheckStatus tells our check_status from another tool of that name.
func isCheckStatus(t *mcp.Tool) bool { return t.Name == checkStatusName && kindOf(t) == kindAdvisory }

func (x *exchange) checkStatus(ctx context.Context, id string, wait time.Duration) (*mcp.CallToolResult, error) {
	view := x.adapter.gate.AsCaller(x.who)
	if wait > 0 {
		waitCtx, cancel := context.WithTimeout(ctx, wait)
		_, _ = view.Wait(waitCtx, id) // Get reports any fault.
		cancel()
	}
	r, err := view.Get(ctx, id)
	if errors.Is(err, approval.ErrNotFound) {
		e := x.refuse(ctx, approval.ErrNotFound, "you have no request with this id")
		e.Next = "Copy the request_id exactly. Do not take this for an approval."
		return nil, e
	}
	if err != nil {
		return nil, err
	}
	if r.State != approval.StateApproved || !isAdvice(r) {
		return success(x.adapter.status(r, false))
	}
	// The go-ahead is the request's effect, so the engine gives it at most once.
	op, err := bind(x.adapter.gate, adviceAction(r.Tool, 0))
	if err != nil {
		return nil, err
	}
	res, err := op.Resume(ctx, r.ID)
	return x.advise(ctx, r.Risk, res, err)
}

type statusReply struct {
	RequestID string          `json:"request_id"`
	Status    string          `json:"status"`
	Proceed   bool            `json:"proceed"`
	Risk      riskReply       `json:"risk"`
	State     approval.State  `json:"state,omitempty"`
	Summary   string          `json:"summary,omitempty"`
	Message   string          `json:"message,omitempty"`
	Comments  []comment       `json:"comments,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	ExpiresAt string          `json:"expires_at,omitempty"`
	ReviewURL string          `json:"review_url,omitempty"`
	Next      string          `json:"next"`
}

// status reports on r. proceed says that this very call got its go-ahead.
func (a *Adapter) status(r approval.Request, proceed bool) *statusReply {
	s := &statusReply{
		RequestID: r.ID, Status: statusOf(r), Proceed: proceed, Risk: riskOf(r.Risk), State: r.State,
		Summary: r.Summary, Message: r.Message, Comments: commentsOf(r.Votes), Next: nextStep(r, proceed),
	}
	if !isAdvice(r) {
		s.Result = r.Result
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

const afterRejection = "Do not do it, in this or another way, unless the user asks."

func nextStep(r approval.Request, proceed bool) string {
	switch {
	case proceed:
		return "Go ahead, once, exactly as you described it."
	case r.State == approval.StatePending:
		return "Do not do it yet. Nobody has said no. Tell the user that it waits for approval, and call " + checkStatusName + " with wait_seconds."
	case r.State == approval.StateRejected:
		return afterRejection
	case r.State == approval.StateExpired, r.State == approval.StateStale:
		return "Do not do it. Start afresh if the user still wants it."
	case isAdvice(r):
		return "Its one go-ahead was given earlier. To do it again, make a new request."
	case r.State == approval.StatePlanned:
		return "Nothing has run. Pass the plan's ticket to its apply tool."
	case r.State == approval.StateApproved:
		return fmt.Sprintf("Nothing has run yet. Repeat your %s call exactly (if you hold its ticket, the call that takes the ticket), "+
			"and the server will run it. Do not do it another way.", r.Tool)
	case r.State == approval.StateRunning:
		return "The server is running it. Check again for the outcome."
	case r.State == approval.StateApplied:
		return "The server has run it. Do not repeat it."
	case r.State == approval.StateFailed:
		return "The server ran it and it failed. Check what happened before you try again."
	}
	return "It may have taken effect. Do not repeat it. Tell the user that an operator must check what happened."
}
