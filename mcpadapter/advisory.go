package mcpadapter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/money"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

const (
	requestApprovalName = "request_approval"
	maxActionName       = 100
)

// RequestApprovalOptions configure [Adapter.AddRequestApproval].
type RequestApprovalOptions struct {
	// Description tells the model when to ask. It replaces the default's
	// general advice; how to read the answer is always added.
	Description string
	// ApprovalTTL overrides the gate's.
	ApprovalTTL time.Duration
}

// AddRequestApproval adds the tool request_approval, by which an agent asks
// permission for something that it will do elsewhere, and check_status if that is
// missing. opts may be nil.
//
// This relies on the agent to ask and to obey, where a gated tool does not. Its
// approvals never count for a gated tool of the same name, and
// [approval.RunUnconfirmed] does not apply to it.
//
// The tool takes {action, reason, params?, category?}, and shows any other key
// among the params. It answers as check_status does; see
// [Adapter.AddStatusTools]. One approval gives one answer in which proceed is
// true, from whichever of the two tools sees the approval first.
//
// The risk is guessed from the action's name. The category can only raise it, and
// so can params.estimatedCost: dollars, as a number or as text such as "$1.5k". A
// cost that cannot be read makes the risk critical. The cost is also the amount
// usd_cents, which caps a rule that is made from the form.
func (a *Adapter) AddRequestApproval(opts *RequestApprovalOptions) {
	o := valueOf(opts)
	if o.ApprovalTTL < 0 {
		panic("mcpadapter: AddRequestApproval: option ApprovalTTL is negative")
	}
	input, err := compile(json.RawMessage(adviceSchema))
	mustRegister("AddRequestApproval", requestApprovalName, err)
	tool := &mcp.Tool{
		Name: requestApprovalName,
		Description: cmp.Or(o.Description, "Ask a person before you do something risky by other means: spending money, sending messages, deleting or deploying.") +
			"\n\nThis performs nothing. Act only if \"proceed\" is true, and then once, as you described. If the status is \"pending\", wait with " +
			checkStatusName + ". Tools that ask for approval by themselves do not need this.",
		InputSchema: input.Input(), OutputSchema: schemaOf[statusReply]().Output(),
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
	mark(tool, kindAdvisory)
	a.server.AddTool(tool, a.handler(requestApprovalName, input.Open(), func(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
		return x.requestApproval(ctx, args, o.ApprovalTTL)
	}))
	if !a.hasStatus.Swap(true) {
		a.addCheckStatus(defaultMaxWait)
	}
}

const adviceSchema = `{"type":"object","properties":{
"action":{"type":"string","minLength":1,"description":"A short name for what you will do, verb first, such as delete_branch or send_invoice."},
"reason":{"type":"string","minLength":1,"description":"Why it is needed. The person reads this as your words."},
"params":{"type":"object","description":"Whatever the person needs in order to judge it: target, recipients, amounts.","properties":{
  "estimatedCost":{"description":"The cost in US dollars, if there is one.","anyOf":[{"type":"number"},{"type":"string"}]}}},
"category":{"type":"string","description":"The kind of action, such as payment, delete or send."}
},"required":["action","reason"],"additionalProperties":false}`

type adviceArguments struct {
	Action   string          `json:"action"`
	Reason   string          `json:"reason"`
	Params   json.RawMessage `json:"params,omitempty"`
	Category string          `json:"category,omitempty"`
}

// readAdviceArguments moves unknown keys into params. Some clients add keys of
// their own to every call, but a model may also have put there what the person
// needs to see.
func readAdviceArguments(args []byte) (adviceArguments, error) {
	var in adviceArguments
	var unknown map[string]json.RawMessage
	if err := errors.Join(exactjson.Unmarshal(args, &in), json.Unmarshal(args, &unknown)); err != nil {
		return in, err
	}
	for _, field := range jsontype.Fields(reflect.TypeFor[adviceArguments]()) {
		delete(unknown, field.Key)
	}
	if len(unknown) == 0 {
		return in, nil
	}
	params := map[string]json.RawMessage{}
	_ = json.Unmarshal(in.Params, &params) // It is an object, or absent.
	for key, value := range unknown {
		if given, ok := params[key]; ok && !bytes.Equal(given, value) {
			return in, fmt.Errorf("%s has one value in params and another beside it", exactjson.Path{}.Key(key))
		}
		params[key] = value
	}
	var err error
	in.Params, err = exactjson.Marshal(params)
	return in, err
}

// advice is the effect of request_approval: what the person is shown. Its
// shape is stored with each request, so a change makes waiting ones stale.
type advice struct {
	Action   string          `json:"action"`
	Params   json.RawMessage `json:"params,omitempty"`
	Category string          `json:"category,omitempty"`
	Reason   string          `json:"agents_reason"`
}

// isAdvice tells a whole request made by request_approval from those of an
// author's own advisory actions, which only their tools can run.
func isAdvice(r approval.Request) bool {
	var a advice
	return r.Advisory && json.Unmarshal(r.Plan, &a) == nil && a.Action == r.Tool && a.Reason != ""
}

func adviceAction(name string, ttl time.Duration) approval.Action[adviceArguments, advice, struct{}] {
	return approval.Action[adviceArguments, advice, struct{}]{
		Name: name, Advisory: true, ApprovalTTL: ttl, Reason: "the agent asks before it acts",
		Plan: func(_ context.Context, _ approval.Call, in adviceArguments) (advice, error) {
			return advice{in.Action, in.Params, in.Category, in.Reason}, nil
		},
		Describe: advice.impact,
		Apply:    func(context.Context, approval.Call, advice) (struct{}, error) { return struct{}{}, nil },
	}
}

func (a advice) impact() approval.Impact {
	cost := claimedCost(a.Params)
	impact := approval.Impact{
		Summary: fmt.Sprintf("The agent wants to do %q itself", a.Action),
		Risk:    risk.Facts{Claim: risk.Claim{Category: a.Category, Cost: cost}},
		// The action is the request's name. A model words its reason anew each time.
		Identity: cmp.Or(string(a.Params), "{}"),
	}
	const unit, most = "usd_cents", 1<<53 - 1
	switch {
	case math.IsNaN(cost):
		impact.Summary += ", at a cost that could not be read"
		impact.Amounts = approval.Amounts{unit: most}
	case cost > 0:
		impact.Summary += fmt.Sprintf(", at a cost that it puts at $%.2f", cost)
		impact.Amounts = approval.Amounts{unit: int64(min(max(math.Round(cost*100), 1), most))}
	}
	return impact
}

// claimedCost returns params.estimatedCost, however its key is spelled, or NaN
// if it cannot be read. The scorer assumes the worst of that.
func claimedCost(params json.RawMessage) (cost float64) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(params, &fields) // It is an object, or absent.
	for key, value := range fields {
		if strings.EqualFold(keySeparators.Replace(key), "estimatedCost") {
			dollars, err := money.ParseJSON(value)
			if err != nil {
				return math.NaN()
			}
			cost = max(cost, dollars)
		}
	}
	return cost
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

func (x *exchange) requestApproval(ctx context.Context, args []byte, ttl time.Duration) (*mcp.CallToolResult, error) {
	in, err := readAdviceArguments(args)
	if err != nil {
		return nil, x.refuse(ctx, approval.ErrInvalidArguments, err.Error())
	}
	if in.Action = strings.TrimSpace(in.Action); in.Action == "" || !safetext.IsLine(in.Action, maxActionName) {
		return nil, x.refuse(ctx, approval.ErrInvalidArguments, fmt.Sprintf("action must be a name of 1 to %d visible characters, on one line", maxActionName))
	}
	if x.opts.WithoutForm == approval.RunUnconfirmed {
		x.opts.WithoutForm = x.adapter.defaultFallback() // Asking is all that this tool does.
	}
	action := adviceAction(in.Action, ttl)
	op := approval.Bind(x.adapter.gate, action)
	res, err := drive(ctx, x, func(ctx context.Context) (approval.Result[struct{}], error) {
		res, err := op.Run(ctx, x.who, in, &x.opts)
		if err == nil && res.Replayed { // check_status gave that go-ahead, so this asks for another.
			return op.Run(ctx, x.who, in, &x.opts)
		}
		return res, err
	})
	facts := advice{Params: in.Params, Category: in.Category}.impact().Risk
	return x.advise(ctx, risk.Assess(in.Action, facts, x.adapter.engine.Risk), res, err)
}

// advise answers with the status that an engine call left an advisory request in.
func (x *exchange) advise(ctx context.Context, score risk.Assessment, res approval.Result[struct{}], err error) (*mcp.CallToolResult, error) {
	r := approval.Request{ID: res.RequestID, State: approval.StateApplied, Via: res.Via, Votes: res.Votes, Risk: score}
	e, ok := errors.AsType[*approval.Error](err)
	if !ok && !res.Replayed {
		// The go-ahead is spent, so nothing that can fail stands before its delivery.
		return success(x.adapter.adviceStatus(r, err == nil))
	}
	if ok {
		switch e.Code {
		case approval.ErrPending, approval.ErrRejected, approval.ErrExpired, approval.ErrAlreadyApplied:
			r.ID = e.RequestID
		default:
			return nil, e
		}
	}
	if r.ID == "" { // Rejected with nobody asked, after earlier rejections.
		r.State, r.Message = approval.StateRejected, e.Message
	} else if r, err = x.adapter.gate.AsCaller(x.who).Get(ctx, r.ID); err != nil {
		return nil, err
	}
	s := x.adapter.adviceStatus(r, false)
	switch {
	case r.State == approval.StateApproved: // Just now, by a reviewer.
		s.Next = "Call " + checkStatusName + " for the go-ahead."
	case ok && e.Code == approval.ErrAlreadyApplied:
		s.Next = "Its one go-ahead was given earlier. " + e.Next
	}
	return success(s)
}

// adviceStatus reports on a request of request_approval, whose advice is about a
// go-ahead and not an effect. proceed says that this very call got it.
func (a *Adapter) adviceStatus(r approval.Request, proceed bool) *statusReply {
	s := a.status(r)
	s.Proceed = proceed
	s.Result = nil
	switch {
	case proceed:
		s.Next = "Go ahead, once, exactly as you described it."
	case r.State == approval.StatePending:
		s.Next = "Do not do it yet. Nobody has said no. Tell the user that it waits for approval, and call " +
			checkStatusName + " with wait_seconds." + a.howToWithdraw()
	case r.State == approval.StateRejected:
		s.Next = "Do not do it, in this or another way, unless the user asks."
	case r.State == approval.StateExpired, r.State == approval.StateStale:
		s.Next = "Do not do it. Start afresh if the user still wants it."
	default:
		s.Next = "Its one go-ahead was given earlier. To do it again, make a new request."
	}
	return s
}
