package mcpadapter_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

func TestANewChatFinishesAnApprovedPair(t *testing.T) {
	r := newRig(t, queued)
	mcpadapter.AddPair(r.Adapter, r.refund(), nil)
	r.AddStatusTools(nil)
	old := (&client{version: modern}).join(r)
	id := old.call("refund_apply", old.plan(large)).refused(approval.ErrPending)
	r.approve(id, "")

	c := (&client{version: legacy}).join(r)
	status := stands(t, c.call("check_status", object{"request_id": id}), "approved", false)
	assert.Contains(t, status["next"], "Do not plan it again")
	assert.Equal(t, id, c.call("refund_apply", object{"ticket": status["ticket"]}).ok()["request_id"])
	assert.NotContains(t, c.call("check_status", about(status)).ok(), "ticket")
	r.ran(1)
}

func TestCheckStatusNeedsTheActionsScopes(t *testing.T) {
	r := newRig(t, queued)
	action := r.refund()
	action.Scopes = []string{"refunds"}
	mcpadapter.AddSingle(r.Adapter, action, nil)
	r.AddStatusTools(nil)
	c := (&client{version: modern, transport: "http", token: "ana+refunds"}).join(r)
	done := about(c.call("refund", small).ok())
	assert.Contains(t, c.call("check_status", done).ok(), "result")

	c.present("ana")
	assert.Equal(t, c.call("refund", small).text(), c.call("check_status", done).text())
	c.call("check_status", done).refused(approval.ErrDenied, `"refunds"`)
}

func TestAnOutcomeReadByCheckStatusIsNotReplayed(t *testing.T) {
	r := newRig(t, queued)
	action := r.refund()
	mcpadapter.AddSingle(r.Adapter, action, nil)
	r.AddStatusTools(nil)
	c := (&client{version: modern}).join(r)
	id := c.call("refund", large).refused(approval.ErrPending)
	r.approve(id, "")
	_, err := approval.Bind(r.gate, action).Resume(t.Context(), id)
	require.NoError(t, err)
	assert.Contains(t, c.call("check_status", object{"request_id": id}).ok(), "result")

	r.skew.Store(int64(10 * time.Hour))
	assert.NotEqual(t, id, c.call("refund", large).refused(approval.ErrPending))
}

func TestCheckStatusWaitsForARunningJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, queued)
		action := r.refund()
		action.Timeout = time.Hour
		action.Apply = func(context.Context, approval.Call, refundArgs) (object, error) {
			time.Sleep(r.gate.Options().Patience + 20*time.Second)
			return object{"done": true}, nil
		}
		mcpadapter.AddSingle(r.Adapter, action, nil)
		r.AddStatusTools(nil)
		c := (&client{version: modern}).join(r)
		id := c.call("refund", small).refused(approval.ErrRunning)
		status := c.call("check_status", object{"request_id": id, "wait_seconds": 40}).ok()
		assert.Equal(t, object{"done": true}, status["result"])
	})
}

func TestApplyAndCheckStatusGiveTheSameAdvice(t *testing.T) {
	type action = approval.Action[refundArgs, refundArgs, object]
	failure := errors.New("timeout")
	for name, test := range map[string]struct {
		err    error
		change func(*action)
		want   string
	}{
		"failed":      {err: failure, want: "Check what happened"},
		"not applied": {err: approval.NotApplied(failure), want: "Fix the cause"},
		"partial":     {err: approval.Partial(failure), want: "Check what happened"},
		"stale":       {err: approval.Stale("sold out"), want: "Plan again"},
		"unknown":     {err: approval.Unknown(failure), want: "an operator"},
		"idempotent":  {err: approval.Unknown(failure), want: "safe to retry", change: func(a *action) { a.Idempotent = true }},
		"reconcile": {err: failure, want: "will look up", change: func(a *action) {
			a.Reconcile = func(context.Context, approval.Call, refundArgs) (object, approval.Ran, error) {
				return nil, approval.RanMaybe, nil
			}
		}},
		"pending": {want: "withdraw_request", change: func(a *action) { a.RequiresApproval = nil }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, queued)
			a := r.refund()
			a.Apply = func(context.Context, approval.Call, refundArgs) (object, error) { return nil, test.err }
			if test.change != nil {
				test.change(&a)
			}
			mcpadapter.AddPair(r.Adapter, a, nil)
			r.AddStatusTools(&mcpadapter.StatusOptions{Withdraw: true})
			c := (&client{version: modern}).join(r)
			plan := c.call("refund_plan", small).ok()
			applied := c.call("refund_apply", object{"ticket": plan["ticket"]}).text()
			next := c.call("check_status", about(plan)).ok()["next"].(string)
			assert.Contains(t, next, test.want)
			for sentence := range strings.SplitAfterSeq(next, ". ") {
				assert.Contains(t, applied, strings.TrimSpace(sentence))
			}
		})
	}
}

func TestWithdrawRequest(t *testing.T) {
	r := newRig(t, queued)
	mcpadapter.AddPair(r.Adapter, r.refund(), nil)
	r.AddStatusTools(nil)
	ana := (&client{version: modern, transport: "http", token: "ana"}).join(r)
	bob := (&client{version: modern, transport: "http", token: "bob"}).join(r)
	ticket := ana.plan(large)
	assert.NotContains(t, ana.tools(), "withdraw_request")
	assert.NotContains(t, ana.call("refund_apply", ticket).text(), "withdraw_request")

	r.AddStatusTools(&mcpadapter.StatusOptions{Withdraw: true})
	id := ana.call("refund_apply", ticket).refused(approval.ErrPending, "withdraw_request")
	r.approve(id, "")
	request := object{"request_id": id}
	bob.call("withdraw_request", request).refused(approval.ErrNotFound)
	for range 2 {
		stands(t, ana.call("withdraw_request", request), "rejected", false)
	}
	assert.Len(t, r.events(approval.EventWithdrawn), 1)
	ana.call("refund_apply", ticket).refused(approval.ErrRejected, "withdrew")
	r.ran(0)

	done := ana.call("refund_apply", ana.plan(small)).ok()
	ana.call("withdraw_request", about(done)).refused(approval.ErrDecided, "already applied", "not withdrawn")
}

// addFlaky adds a tool with no arguments, whose first call times out.
func addFlaky(r *rig) {
	r.server.AddTool(&mcp.Tool{Name: "deploy", InputSchema: object{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if r.effects.Add(1) == 1 {
			return nil, context.DeadlineExceeded
		}
		return says("deployed"), nil
	})
	require.NoError(r.t, r.Protect(nil))
}

func TestCallerResolves(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		r := newRig(t, &mcpadapter.Options{CallerResolves: true})
		addFlaky(r)
		r.AddStatusTools(nil)
		answers := []*mcp.ElicitResult{yes, accept(object{"decision": "reject"}), yes, yes}
		c.with(func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			return answers[len(c.questions())-1], nil
		}).join(r)

		id := c.call("deploy", nil).refused(approval.ErrUnknown, "a form lets them")
		assert.Contains(t, c.call("check_status", object{"request_id": id}).ok()["next"], "a form lets them")
		c.call("deploy", nil).refused(approval.ErrUnknown, "did not agree")
		r.ran(1)
		assert.Equal(t, "deployed", c.call("deploy", nil).text())
		r.ran(2)
		require.Len(t, c.questions(), 4)
		assert.Contains(t, c.questions()[2].Message, "It may already have run")
		assert.Contains(t, c.questions()[3].Message, id, "the new request is approved as a repeat")
		assert.Equal(t, approval.StateFailed, r.request(id).State)
	})
}

func TestWithNoQueueFormsComeBack(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
		c := &client{version: version}
		c.with(func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			if len(c.questions()) <= 3 {
				return &mcp.ElicitResult{Action: "cancel"}, nil
			}
			return yes, nil
		}).join(r)
		for range 3 {
			pending := c.call("refund", large)
			pending.refused(approval.ErrPending)
			assert.NotContains(t, pending.text(), "queue")
		}
		c.call("refund", large).refused(approval.ErrPending, "ten minutes")
		r.skew.Store(int64(11 * time.Minute))
		c.call("refund", large).ok()
		r.ran(1)
	})
}

func TestAPauseThatNobodyCanAnswerFailsAndCostsNothing(t *testing.T) {
	r := newRig(t, nil)
	action := r.refund()
	action.Apply = func(context.Context, approval.Call, refundArgs) (object, error) { return nil, approval.Pause() }
	mcpadapter.AddSingle(r.Adapter, action, nil)
	mcpadapter.AddPair(r.Adapter, action, nil)
	c := (&client{version: modern}).join(r)
	c.call("refund", small).refused(approval.ErrFailed, "Nothing ran", "cannot take")
	c.call("refund_apply", c.plan(small)).refused(approval.ErrFailed, "Nothing ran", "cannot take")
	assert.Contains(t, r.logged(), "Apply returned Pause")
}

func TestAnIdempotentHandlerThatAsksCanBeRetried(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		r := newRig(t, nil)
		question := &mcp.ElicitParams{Message: "Which account?", RequestedSchema: object{"type": "object", "properties": object{}}}
		var keys []string
		mcpadapter.AddGuarded(r.Adapter, &mcp.Tool{Name: "pay"}, func(ctx context.Context, req *mcp.CallToolRequest, _ object) (*mcp.CallToolResult, any, error) {
			if req.Params.InputResponses["account"] == nil {
				return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"account": question}}, nil, nil
			}
			call, _ := approval.CallFrom(ctx)
			if keys = append(keys, call.IdempotencyKey); len(keys) == 1 {
				return nil, nil, approval.Unknown(errors.New("timeout"))
			}
			return says("paid"), nil, nil
		}, &mcpadapter.GuardOptions[object]{Idempotent: true, RequiresApproval: verdict[object](approval.Allow())})
		c.with(always(accept(object{}))).join(r)

		c.call("pay", small).refused(approval.ErrUnknown, "safe to retry")
		assert.Equal(t, "paid", c.call("pay", small).text())
		require.Len(t, keys, 2)
		assert.Equal(t, keys[0], keys[1])
	})
}
