package policy_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

type object = map[string]any

// A served is a desk with a server of plain tools, and a client that shows no forms.
type served struct {
	*desk
	*mcpadapter.Adapter
	server *mcp.Server
	client *mcptest.Client
}

func serve(t *testing.T, text string, configure ...func(*approval.Options)) *served {
	s := &served{desk: newDesk(t, text, configure...), server: mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)}
	s.Adapter = mcpadapter.New(s.server, s.gate, nil)
	const anything = `{"type": "object"}`
	for _, tool := range []*mcp.Tool{
		newTool("pay", `{"type": "object", "properties": {"cents": {"type": "integer", "default": 900}}}`, nil),
		newTool("get_order", anything, nil),
		newTool("get_wiped", anything, &mcp.ToolAnnotations{DestructiveHint: new(true)}),
		newTool("list_orders", anything, readOnly),
		newTool("delete_account", anything, nil),
	} {
		s.server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.effects.Add(1)
			return &mcp.CallToolResult{}, nil
		})
	}
	s.client = mcptest.Connect(t, s.server, ana, &mcptest.Options{NoForms: true})
	return s
}

// call requires that a call ends with code or, if that is empty, runs.
func (s *served) call(code approval.Code, tool string, args any) mcptest.Result {
	s.t.Helper()
	res := s.client.Call(tool, args)
	require.NoError(s.t, res.Err)
	require.Equal(s.t, code, res.Code, res.Text)
	require.Equal(s.t, code == "", res.OK, res.Text)
	return res
}

func (s *served) tools() []*mcp.Tool {
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	_, err := s.server.Connect(s.t.Context(), serverEnd, nil)
	require.NoError(s.t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(), clientEnd, nil)
	require.NoError(s.t, err)
	defer session.Close()
	listed, err := session.ListTools(s.t.Context(), nil)
	require.NoError(s.t, err)
	return listed.Tools
}

func (s *served) toolNames() (names []string) {
	for _, tool := range s.tools() {
		names = append(names, tool.Name)
	}
	return names
}

const payLimit = "version: 1\ntools:\n  - {match: pay, rules: [{name: small, when: args.cents <= 100, then: allow}]}\n"

func TestProtectGatesWhatEntriesMatch(t *testing.T) {
	s := serve(t, payLimit)
	require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{}))
	s.call("", "pay", object{"cents": 100})
	s.call(approval.ErrPending, "pay", object{"cents": 101})
	s.call(approval.ErrPending, "pay", object{})
	s.call(approval.ErrPending, "pay", object{"cents": "50"})
	s.call(approval.ErrUnavailable, "pay", json.RawMessage(`{"cents": 18446744073709551617}`))
	s.call("", "delete_account", nil)
	assert.EqualValues(t, 2, s.effects.Load())
	assert.NotContains(t, s.logged(), "level=WARN")
}

func TestAllowDoesNotOverrideAConfirmList(t *testing.T) {
	s := serve(t, strings.Replace(payLimit, "match: pay", "match: [pay, refund]", 1)+"pass: [get_order]\n")
	mcpadapter.AddPair(s.Adapter, s.action(), nil)
	require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{Confirm: mcpadapter.ToolList{"pay", "get_order", "refund_apply"}}))
	require.NoError(t, s.Protect(nil))
	s.call(approval.ErrPending, "pay", object{"cents": 1})
	s.call(approval.ErrPending, "get_order", nil)
	s.call(approval.ErrPending, "refund_apply", s.call("", "refund_plan", cents(1)).ApplyArgs())
	assert.Zero(t, s.effects.Load())
}

func TestTwoProtectsMakeOneRequest(t *testing.T) {
	s := serve(t, payLimit)
	allow := func(context.Context, approval.Call, json.RawMessage) (approval.Verdict, error) {
		return approval.Allow(), nil
	}
	require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{}))
	require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{Auto: true, RequiresApproval: allow}))
	require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{}))
	s.call("", "pay", object{"cents": 1})
	s.call("", "delete_account", nil)
	approvaltest.Approve(t, s.gate, s.call(approval.ErrPending, "pay", object{"cents": 101}).RequestID, sam)
	s.call("", "pay", object{"cents": 101})
	assert.EqualValues(t, 3, s.effects.Load())
}

func TestPassSkipsDangerousToolsUnlessNamed(t *testing.T) {
	s := serve(t, "version: 1\npass: ['*']\n")
	require.NoError(t, s.Protect(nil))
	s.call("", "get_order", nil)
	s.call(approval.ErrPending, "get_wiped", nil)
	s.call(approval.ErrPending, "delete_account", nil)
	s.change("version: 1\npass: [get_wiped, delete_account]\n")
	s.call("", "get_wiped", object{"n": 1})
	s.call("", "delete_account", object{"n": 1})
	s.call(approval.ErrPending, "get_order", nil)
}

func TestHideHoldsWithAndWithoutProtect(t *testing.T) {
	for _, protect := range []bool{false, true} {
		s := serve(t, "version: 1\nhide: [get_*, refund, pay]\ntools: [{match: '*', rules: [{then: allow}]}]\n")
		mcpadapter.AddPair(s.Adapter, s.action(), &mcpadapter.PairOptions{ApplyTool: &mcp.Tool{Name: "send_money"}})
		if protect {
			require.NoError(t, s.Protect(nil))
		}
		assert.Equal(t, []string{"delete_account", "list_orders"}, s.toolNames())
		s.call(approval.ErrDenied, "get_order", nil)
		s.call(approval.ErrDenied, "refund_plan", cents(1))
		assert.Zero(t, s.effects.Load())
		assert.Equal(t, !protect, strings.Contains(s.logged(), "nothing gates that tool"))

		s.change(observing + "version: 1\nhide: [get_*]\ntools: [{match: send_money}]\n")
		assert.Len(t, s.toolNames(), 7)
		assert.Contains(t, s.logged(), "it must match the action's name")
	}
}

func TestAGuardedToolFollowsTheFile(t *testing.T) {
	s := serve(t, strings.Replace(limits, "plan.cents + plan.fee", "args.cents", 1))
	mcpadapter.AddGuarded(s.Adapter, &mcp.Tool{Name: "refund"}, func(context.Context, *mcp.CallToolRequest, refundArgs) (*mcp.CallToolResult, any, error) {
		s.effects.Add(1)
		return &mcp.CallToolResult{}, nil, nil
	}, nil)
	require.NoError(t, s.Protect(nil))
	s.call("", "refund", cents(100))
	assert.Equal(t, "Refund 101 cents on A1", s.request(s.call(approval.ErrPending, "refund", cents(101)).RequestID).Summary)
	s.call(approval.ErrDenied, "refund", cents(5001))
	assert.EqualValues(t, 1, s.effects.Load())
}

func TestNoEntryMatchesRequestApproval(t *testing.T) {
	s := serve(t, "version: 1\ntools: [{match: '*', rules: [{then: allow}]}]\n")
	s.AddRequestApproval(nil)
	require.NoError(t, s.Protect(nil))
	res := s.client.Call("request_approval", object{"action": "pay", "params": object{}, "reason": "why"})
	assert.Contains(t, res.Text, "pending")
}

func TestIdenticalCallsGoThroughAnOpenRequest(t *testing.T) {
	for name, next := range map[string]string{"no entry": "version: 1\npass: [pay]\n", "observed": observing + payLimit} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, payLimit)
			require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{}))
			args := object{"cents": 500}
			id := s.call(approval.ErrPending, "pay", args).RequestID
			s.change(next)
			assert.Equal(t, id, s.call(approval.ErrPending, "pay", args).RequestID)
			assert.Zero(t, s.effects.Load())
			s.call("", "pay", object{"cents": 501})

			approvaltest.Approve(t, s.gate, id, sam)
			s.call("", "pay", args)
			assert.Equal(t, approval.StateApplied, s.request(id).State)
			s.call("", "pay", args)
			assert.EqualValues(t, 3, s.effects.Load())
		})
	}
}

// A failingStore cannot be read while it is down.
type failingStore struct {
	store.Store
	down atomic.Bool
}

func (s *failingStore) Get(ctx context.Context, keys ...string) ([]store.Entry, error) {
	if s.down.Load() {
		return nil, errors.New("down")
	}
	return s.Store.Get(ctx, keys...)
}

func TestWithTheStoreDownOnlyReadsPass(t *testing.T) {
	failing := &failingStore{Store: store.NewMemory(nil)}
	s := serve(t, payLimit, func(o *approval.Options) { o.Store = failing })
	require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{}))
	failing.down.Store(true)
	s.call("", "list_orders", nil)
	s.call(approval.ErrUnavailable, "delete_account", nil)
	s.change(observing + payLimit)
	s.call("", "pay", nil)
	failing.down.Store(false)
}

func TestProtectUnderObserve(t *testing.T) {
	s := serve(t, observing+payLimit+"  - {match: list_orders}\npass: [get_order]\nhide: [delete_*]\n")
	require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{}))
	require.NoError(t, s.Protect(&mcpadapter.ProtectOptions{}))
	s.call("", "pay", object{"cents": 1})
	s.call("", "pay", nil)
	s.call("", "pay", object{"cents": "many"})
	s.call("", "delete_account", nil)
	s.call("", "get_wiped", nil)
	require.NoError(t, s.Protect(nil))
	s.call(approval.ErrPending, "get_order", nil)
	s.call("", "list_orders", nil)
	assert.Equal(t, []approval.ObservedCalls{
		{Tool: "delete_account", Did: "allow", Would: "deny", Reason: "the tool is hidden", Calls: 1},
		{Tool: "get_order", Did: "ask", Would: "allow", Reason: "the tool is not gated", Calls: 1},
		{Tool: "list_orders", Did: "allow", Would: "ask", Reason: "the file has no rules for it", Calls: 1},
		{Tool: "pay", Did: "allow", Would: "allow", Reason: `rule "small"`, Calls: 1},
		{Tool: "pay", Did: "allow", Would: "ask", Reason: "no rule holds", Calls: 1},
		{Tool: "pay", Did: "allow", Would: "deny", Reason: "an expression fails", Calls: 1},
	}, s.observed().Rows)
}

func TestReplayOfProtectedTools(t *testing.T) {
	s := serve(t, "")
	require.NoError(t, s.Protect(nil))
	for _, tool := range []string{"pay", "get_order", "get_wiped", "delete_account"} {
		s.call(approval.ErrPending, tool, object{"password": "swordfish"})
	}
	text := strings.Replace(payLimit, "<= 100", "<= 900", 1) + "pass: [get_*]\nhide: [delete_*]\n"
	_, changes := s.replay(text, &policy.ReplayOptions{Tools: s.tools()})
	assert.Equal(t, []string{`ask to allow: rule "small"`, "ask to allow: the tool is not gated", "ask to deny: the tool is hidden"}, changes)

	_, changes = s.replay(strings.Replace(text, "args.cents <= 900", `'args[args.password] == 1'`, 1), nil)
	assert.Contains(t, changes[0], "ask to error")
	assert.NotContains(t, changes[0], "swordfish")
}
