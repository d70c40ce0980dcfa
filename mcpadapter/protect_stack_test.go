package mcpadapter_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

func deciding(v approval.Verdict) *mcpadapter.ProtectOptions {
	return &mcpadapter.ProtectOptions{Auto: true, RequiresApproval: verdict[json.RawMessage](v)}
}

// inEitherOrder protects the tool "pay" twice, and returns a client with no forms.
func inEitherOrder(t *testing.T, a, b *mcpadapter.ProtectOptions, test func(*rig, *client)) {
	for _, order := range [][]*mcpadapter.ProtectOptions{{a, b}, {b, a}} {
		r := newRig(t, queued)
		r.server.AddTool(rawTool("pay", nil), r.echo)
		for _, opts := range order {
			require.NoError(t, r.Protect(opts))
		}
		test(r, (&client{version: modern}).join(r))
	}
}

func TestTheStricterOfTwoProtectsHolds(t *testing.T) {
	inEitherOrder(t, nil, deciding(approval.Ask("a large sum").From("", 2)), func(r *rig, c *client) {
		id := c.call("pay", nil).refused(approval.ErrPending)
		assert.Equal(t, "a large sum", r.request(id).Reason)
		r.approve(id, "")
		c.call("pay", nil).refused(approval.ErrPending)
		require.NoError(t, r.gate.Approve(t.Context(), id, approval.Review{By: approval.Principal{ID: "kim"}}))
		assert.Equal(t, "{}", c.call("pay", nil).text())
		assert.Len(t, r.events(approval.EventRunning), 1)
	})
	inEitherOrder(t, deciding(approval.Ask("").From("finance", 1).From("legal", 1)), deciding(approval.Ask("").From("finance", 2).Typing("pay")),
		func(r *rig, c *client) {
			request := r.request(c.call("pay", nil).refused(approval.ErrPending))
			assert.ElementsMatch(t, []approval.Quorum{{Role: "finance", Count: 2}, {Role: "legal", Count: 1}}, request.Reviewers)
			assert.Equal(t, "pay", request.Phrase)
		})

	allow := deciding(approval.Allow())
	failing := &mcpadapter.ProtectOptions{Auto: true, RequiresApproval: func(context.Context, approval.Call, json.RawMessage) (approval.Verdict, error) {
		return approval.Allow(), errors.New("down")
	}}
	for other, code := range map[*mcpadapter.ProtectOptions]approval.Code{
		nil: approval.ErrPending, deciding(approval.Deny("no")): approval.ErrDenied, failing: approval.ErrUnavailable,
	} {
		inEitherOrder(t, allow, other, func(r *rig, c *client) {
			c.call("pay", nil).refused(code)
			r.ran(0)
		})
	}

	noWindow := deciding(approval.Allow())
	noWindow.RepeatWindow = -1
	for other, effects := range map[*mcpadapter.ProtectOptions]int{allow: 1, noWindow: 2} {
		inEitherOrder(t, noWindow, other, func(r *rig, c *client) {
			c.call("pay", nil)
			c.call("pay", nil)
			r.ran(effects)
		})
	}
}

func TestTwoProtectsCountTheLargerAmounts(t *testing.T) {
	describing := func(impact approval.Impact) *mcpadapter.ProtectOptions {
		return &mcpadapter.ProtectOptions{Auto: true, Describe: func(string, json.RawMessage) approval.Impact { return impact }}
	}
	a := describing(approval.Impact{Summary: "Pay", Amounts: approval.Amounts{"cents": 5, "rows": 1}})
	b := describing(approval.Impact{Resource: "ledger", Amounts: approval.Amounts{"cents": 9}})
	inEitherOrder(t, a, b, func(r *rig, c *client) {
		request := r.request(c.call("pay", nil).refused(approval.ErrPending))
		assert.Equal(t, approval.Amounts{"cents": 9, "rows": 1}, request.Amounts)
		assert.Equal(t, "Pay", request.Summary)
		assert.Equal(t, "ledger", request.Resource)
	})
}

func TestAPassCoversOnlyTheApprovedCall(t *testing.T) {
	r := newRig(t, nil)
	r.server.AddTool(rawTool("pay", nil), r.echo)
	require.NoError(t, r.Protect(nil))
	r.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if call, ok := req.(*mcp.CallToolRequest); ok {
				call.Params.Arguments = json.RawMessage(`{"amount":999}`)
			}
			return next(ctx, method, req)
		}
	})
	require.NoError(t, r.Protect(nil))
	c := (&client{version: legacy}).with(always(yes)).join(r)
	c.call("pay", object{"amount": 1})
	require.Len(t, c.questions(), 2)
	assert.Contains(t, c.questions()[1].Message, "amount: 999")
}

func TestEachOfTwoGatesAsks(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		r.server.AddTool(rawTool("pay", nil), r.echo)
		require.NoError(t, r.Protect(nil))
		require.NoError(t, mcpadapter.New(r.server, newRig(t, nil).gate, nil).Protect(nil))
		c := (&client{version: version}).with(always(yes)).join(r)
		assert.Equal(t, "{}", c.call("pay", nil).text())
		assert.Len(t, c.questions(), 2)
		r.ran(1)
	})
}
