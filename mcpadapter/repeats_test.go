package mcpadapter_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

func sameAs(id any, state approval.State) object {
	return object{"request_id": id, "state": string(state)}
}

func TestARepeatSaysSoInEveryReply(t *testing.T) {
	r := newRig(t, queued)
	mcpadapter.AddPair(r.Adapter, r.refund(), nil)
	r.AddStatusTools(nil)
	c := (&client{version: modern}).join(r)
	first := c.call("refund_plan", large).ok()
	assert.NotContains(t, first, "same_as")
	id := c.call("refund_apply", object{"ticket": first["ticket"]}).refused(approval.ErrPending)
	warning := "This is the same as request " + id + ", which is pending and may yet run."

	second := c.call("refund_plan", large).ok()
	conforms(t, c.tools()["refund_plan"], second)
	assert.Equal(t, sameAs(id, approval.StatePending), second["same_as"])
	assert.Contains(t, second["next"], warning)

	pending := c.call("refund_apply", object{"ticket": second["ticket"]})
	pending.refused(approval.ErrPending, warning)
	assert.Equal(t, second["same_as"], pending.Meta["planapply/outcome"].(object)["same_as"])

	status := c.call("check_status", about(second)).ok()
	conforms(t, c.tools()["check_status"], status)
	assert.Equal(t, second["same_as"], status["same_as"])
	assert.Contains(t, status["next"], warning)
}

func TestUnderOnceThreePlansAreOnePayment(t *testing.T) {
	r := newRig(t, queued)
	action := r.refund()
	action.Once = time.Hour
	mcpadapter.AddPair(r.Adapter, action, nil)
	c := (&client{version: legacy}).join(r)
	tickets := []object{c.plan(large)}
	id := c.call("refund_apply", tickets[0]).refused(approval.ErrPending)
	for range 2 {
		tickets = append(tickets, c.plan(large))
		assert.Equal(t, id, c.call("refund_apply", tickets[len(tickets)-1]).refused(approval.ErrPending))
	}
	r.approve(id, "")
	for _, ticket := range tickets {
		c.call("refund_apply", ticket).ok()
	}
	r.ran(1)
	assert.Contains(t, c.call("refund_plan", large).ok()["next"], "which was applied")
}

func TestThePlanOfAnUnknownRequestDoesNotSayThatNothingRan(t *testing.T) {
	r := newRig(t, queued)
	action := r.refund()
	action.Once = time.Hour
	action.Apply = func(context.Context, approval.Call, refundArgs) (object, error) {
		return nil, approval.Unknown(errors.New("timeout"))
	}
	mcpadapter.AddPair(r.Adapter, action, nil)
	c := (&client{version: modern}).join(r)
	id := c.call("refund_apply", c.plan(small)).refused(approval.ErrUnknown)
	r.skew.Store(int64(48 * time.Hour))

	again := c.call("refund_plan", small).ok()
	assert.Equal(t, sameAs(id, approval.StateUnknown), again["same_as"])
	assert.Contains(t, again["next"], "It may have taken effect.")
	assert.NotContains(t, again["next"], "Nothing has run")
	assert.Equal(t, id, c.call("refund_apply", object{"ticket": again["ticket"]}).refused(approval.ErrUnknown))
}

type payment struct {
	To    string   `json:"to"`
	Cents int64    `json:"cents"`
	Memo  string   `json:"memo,omitempty"`
	Tags  []string `json:"tags,omitempty"`
}

func addAllowed[In any](r *rig, tool *mcp.Tool) {
	mcpadapter.AddGuarded(r.Adapter, tool, func(context.Context, *mcp.CallToolRequest, In) (*mcp.CallToolResult, any, error) {
		r.effects.Add(1)
		return says("paid"), nil, nil
	}, &mcpadapter.GuardOptions[In]{RequiresApproval: verdict[In](approval.Allow())})
}

func TestAnEmptyFieldDoesNotMakeARetryANewCall(t *testing.T) {
	r := newRig(t, nil)
	addAllowed[payment](r, &mcp.Tool{Name: "pay"})
	c := (&client{version: modern}).join(r)
	assert.Equal(t, "paid", c.call("pay", object{"to": "ana", "cents": 5}).text())
	c.call("pay", object{"to": "ana", "cents": 5, "memo": ""}).refused(approval.ErrAlreadyApplied, "paid")
	c.call("pay", object{"to": "ana", "cents": 5, "tags": []string{}}).refused(approval.ErrAlreadyApplied)
	r.ran(1)
	assert.Equal(t, "paid", c.call("pay", object{"to": "ana", "cents": 5, "memo": "rent"}).text())
	r.ran(2)
}

// A hiddenAccount encodes alike whatever it holds.
type hiddenAccount string

func (hiddenAccount) MarshalJSON() ([]byte, error) { return []byte(`"***"`), nil }

func (a *hiddenAccount) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*string)(a)) }

func TestCallsThatOnlyEncodeAlikeStayApart(t *testing.T) {
	r := newRig(t, nil)
	addAllowed[struct {
		To hiddenAccount `json:"to"`
	}](r, &mcp.Tool{Name: "pay"})
	c := (&client{version: modern}).join(r)
	assert.Equal(t, "paid", c.call("pay", object{"to": "ana"}).text())
	assert.Equal(t, "paid", c.call("pay", object{"to": "bob"}).text())
	r.ran(2)
}

func TestProtectTakesTheLongestOnce(t *testing.T) {
	r := newRig(t, queued)
	r.server.AddTool(&mcp.Tool{Name: "pay", InputSchema: object{"type": "object"}}, r.echo)
	for _, once := range []time.Duration{time.Hour, 0} {
		require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{
			Auto: true, Once: once, RequiresApproval: verdict[json.RawMessage](approval.Allow()),
		}))
	}
	c := (&client{version: modern}).join(r)
	require.False(t, c.call("pay", small).IsError)
	r.skew.Store(int64(30 * time.Minute))
	c.call("pay", small).refused(approval.ErrPending, "which was applied")
	r.ran(1)

	assert.ErrorContains(t, r.Protect(&mcpadapter.ProtectOptions{Auto: true, Once: -1}), "Once is negative")
}

func TestANewReasonDoesNotBuyANewForm(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		r.AddRequestApproval(nil)
		c := (&client{version: version}).with(always(&mcp.ElicitResult{Action: "decline"})).join(r)
		for i := range 8 {
			args := object{"action": "drop_table", "params": object{"name": "users"}, "reason": fmt.Sprint("reason ", i)}
			stands(t, c.call("request_approval", args), "rejected", false)
		}
		assert.Len(t, c.questions(), 2)

		c.call("request_approval", object{"action": "drop_table", "params": object{"name": "logs"}, "reason": "old"})
		require.Len(t, c.questions(), 3)
		assert.Regexp(t, "rejected.* 2 |2 .*rejected", c.questions()[2].Message)
	})
}

func TestANoReachesTheRequestThatReplacedTheOneInTheForm(t *testing.T) {
	r := newRig(t, queued)
	action := r.refund()
	var fee atomic.Int64
	action.Plan = func(_ context.Context, _ approval.Call, in refundArgs) (refundArgs, error) {
		in.Cents += fee.Load()
		return in, nil
	}
	mcpadapter.AddSingle(r.Adapter, action, nil)
	c := (&client{version: modern, manual: true}).join(r)
	no := c.answered("refund", large)
	for key := range no.InputResponses {
		no.InputResponses[key] = accept(object{"decision": "reject"})
	}

	fee.Store(1)
	otherChat := (&client{version: modern}).join(r)
	replacement := otherChat.call("refund", large).refused(approval.ErrPending)
	r.approve(replacement, "")
	assert.Equal(t, replacement, c.send(no).refused(approval.ErrRejected))
	r.ran(0)
}

// A raw handler's request has no identity, like every request of format 1.
func TestATypedCallRepeatsOneThatWasStoredWithNoIdentity(t *testing.T) {
	type transfer struct {
		To    string `json:"to"`
		Cents int64  `json:"cents"`
	}
	args := object{"to": "<ana>", "cents": 5}
	r := newRig(t, queued)
	tool := &mcp.Tool{Name: "transfer", InputSchema: json.RawMessage(`{"type":"object"}`)}
	raw, err := r.Wrap(tool, r.echo, &mcpadapter.GuardOptions[json.RawMessage]{
		RequiresApproval: func(context.Context, approval.Call, json.RawMessage) (approval.Verdict, error) {
			return approval.Allow(), nil
		},
	})
	require.NoError(t, err)
	r.server.AddTool(tool, raw)
	c := (&client{version: modern}).join(r)
	require.False(t, c.call("transfer", args).IsError)

	r.skew.Add(int64(10 * time.Minute))
	handle := func(context.Context, *mcp.CallToolRequest, transfer) (*mcp.CallToolResult, struct{}, error) {
		return nil, struct{}{}, nil
	}
	mcpadapter.AddGuarded(r.Adapter, &mcp.Tool{Name: "transfer"}, handle, &mcpadapter.GuardOptions[transfer]{
		Once:             time.Hour,
		RequiresApproval: func(context.Context, approval.Call, transfer) (approval.Verdict, error) { return approval.Allow(), nil },
	})
	c.call("transfer", args).refused(approval.ErrPending, "it repeats request")
}
