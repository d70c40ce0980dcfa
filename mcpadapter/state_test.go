package mcpadapter_test

import (
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// sendBadState makes a call whose requestState the server must refuse.
func (c *client) sendBadState(params mcp.CallToolParams) {
	c.t.Helper()
	_, err := c.session.CallTool(c.t.Context(), &params)
	var refusal *jsonrpc.Error
	require.ErrorAs(c.t, err, &refusal)
	assert.EqualValues(c.t, jsonrpc.CodeInvalidParams, refusal.Code)
	assert.Contains(c.t, refusal.Message, "again without requestState")
}

func TestEveryToolRefusesAnInventedState(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		r := newRig(t, nil)
		mcpadapter.AddPair(r.Adapter, r.refund(), nil)
		mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
		r.AddRequestApproval(nil)
		r.server.AddTool(rawTool("purge", nil), r.echo)
		require.NoError(t, r.Protect(nil))
		c.with(always(yes)).join(r)
		calls := map[string]object{
			"refund_plan":      small,
			"refund_apply":     c.plan(small),
			"refund":           small,
			"purge":            {},
			"request_approval": {"action": "deploy", "reason": "it is ready"},
			"check_status":     {"request_id": "x"},
		}
		for tool, args := range calls {
			c.sendBadState(mcp.CallToolParams{Name: tool, Arguments: args, RequestState: "invented"})
		}
		r.ran(0)
		assert.Empty(t, c.questions())
		assert.Len(t, r.events(approval.EventRefused), len(calls))
		c.call("refund", small).ok()
	})
}

func TestStateFromBeforeANewKey(t *testing.T) {
	start := func() (*rig, *client) {
		r := newRig(t, nil)
		mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
		return r, (&client{version: modern, manual: true}).join(r)
	}
	_, before := start()
	restarted, after := start()
	after.sendBadState(before.answered("refund", large))
	restarted.ran(0)
	after.send(after.answered("refund", large)).ok()
}

func TestStateOfAProtectedHandler(t *testing.T) {
	r := newRig(t, nil)
	r.server.AddTool(rawTool("purge", nil), r.inquisitive)
	r.server.AddTool(rawTool("look", nil), r.inquisitive)
	require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{Confirm: mcpadapter.ToolList{"purge"}}))
	c := (&client{version: modern, manual: true}).join(r)
	answer := func(tool, state string) mcp.CallToolParams {
		return mcp.CallToolParams{Name: tool, RequestState: state, InputResponses: mcp.InputResponseMap{"folder": accept(object{"name": "spam"})}}
	}

	sealed := c.send(c.answered("purge", nil)).RequestState
	for _, state := range []string{"own state", sealed + "A", sealed[:len(sealed)-1]} {
		c.sendBadState(answer("purge", state))
	}
	r.ran(0)
	assert.Equal(t, "spam", c.send(answer("purge", sealed)).text(), "the refusals spent nothing")
	assert.Equal(t, "spam", c.send(answer("look", "own state")).text(), "a tool that is not gated judges its own state")

	r.skew.Store(int64(2 * time.Minute))
	sealed = c.send(c.answered("purge", nil)).RequestState
	r.skew.Store(int64(20 * time.Minute))
	assert.True(t, c.send(answer("purge", sealed)).NeedsInput(), "an expired state asks afresh")
	r.ran(2)
}

func TestOnlyALegacyLinkHasAnElicitationID(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, &mcpadapter.Options{ReviewURL: "https://review.example"})
		mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
		c := &client{version: version, caps: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}}
		c.with(always(&mcp.ElicitResult{Action: "decline"})).join(r).call("refund", large).refused(approval.ErrPending)
		require.Len(t, c.questions(), 1)
		assert.Equal(t, version == legacy, c.questions()[0].ElicitationID != "")
	})
}
