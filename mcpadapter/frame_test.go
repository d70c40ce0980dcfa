// These tests encode hundreds of megabytes and start nothing concurrent, so the
// race detector would only cost minutes.

//go:build !race

package mcpadapter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// Each < takes six bytes on the wire, so these tests pass the frame with less work.
var (
	halfFrame  = strings.Repeat("<", 1500_000)
	wholeFrame = halfFrame + halfFrame
)

// newRoomyRig returns a rig that keeps large results, and a client with go-sdk's default limits.
func newRoomyRig(t *testing.T) (*rig, *client) {
	r := &rig{t: t, server: mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)}
	var err error
	r.gate, err = approval.New(t.Context(), &approval.Options{Limits: approval.Limits{ResultBytes: 64 << 20}, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { r.gate.Close() })
	r.Adapter = mcpadapter.New(r.server, r.gate, nil)
	return r, (&client{version: modern}).join(r)
}

// shortened checks that a reply is small, and marked as not being whole.
func (r reply) shortened(words ...string) reply {
	r.t.Helper()
	require.Less(r.t, len(r.text()), 256<<10)
	assert.Contains(r.t, r.Meta, "planapply/shortened")
	for _, w := range words {
		assert.Contains(r.t, r.text(), w)
	}
	return r
}

// fitsSchema checks a success against its tool's output schema, as the TypeScript clients do.
func (c *client) fitsSchema(tool string, fields object) {
	var s jsonschema.Schema
	require.NoError(c.t, json.Unmarshal([]byte(encode(c.t, c.tools()[tool].OutputSchema)), &s))
	resolved, err := s.Resolve(nil)
	require.NoError(c.t, err)
	assert.NoError(c.t, resolved.Validate(fields))
}

type table struct {
	Rows []string `json:"rows"`
	Name string   `json:"name"`
}

func exportAction(t table) approval.Action[struct{}, table, table] {
	return approval.Action[struct{}, table, table]{
		Name:             "export",
		Plan:             func(context.Context, approval.Call, struct{}) (table, error) { return t, nil },
		RequiresApproval: verdict[table](approval.Allow()),
		Apply:            func(_ context.Context, _ approval.Call, t table) (table, error) { return t, nil },
	}
}

func TestLargePlanAndResultAreOutlined(t *testing.T) {
	r, c := newRoomyRig(t)
	mcpadapter.AddPair(r.Adapter, exportAction(table{Rows: slices.Repeat([]string{wholeFrame[:1000]}, 3000), Name: "orders"}), nil)
	r.AddStatusTools(nil)
	outline := []string{"too large to send", "3000 items", "orders"}

	plan := c.call("export_plan", nil).shortened(outline...).ok()
	c.fitsSchema("export_plan", plan)
	args := object{"ticket": plan["ticket"]}
	c.fitsSchema("export_apply", c.call("export_apply", args).shortened(outline...).ok())
	assert.Contains(t, c.call("export_apply", args).shortened(outline...).ok()["note"], "did not run again")
	c.fitsSchema("check_status", c.call("check_status", object{"request_id": plan["request_id"]}).shortened(outline...).ok())

	args["idempotency_key"] = "another"
	c.call("export_apply", args).shortened("more bytes are left out").refused(approval.ErrAlreadyApplied, "Do not repeat it")
}

func TestReplyThatFitsIsWhole(t *testing.T) {
	r, c := newRoomyRig(t)
	name := halfFrame[:1300_000] // Twice on the wire, that is 15.6 MB.
	mcpadapter.AddSingle(r.Adapter, exportAction(table{Name: name}), nil)
	res := c.call("export", nil)
	assert.NotContains(t, res.Meta, "planapply/shortened")
	assert.Len(t, res.ok()["result"].(object)["name"], len(name))
}

func TestLargeRepliesOfAGuardedHandler(t *testing.T) {
	call := func(t *testing.T, res *mcp.CallToolResult, err error) (reply, error) {
		r, c := newRoomyRig(t)
		r.server.AddTool(rawTool("export", nil), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return res, err })
		require.NoError(t, r.Protect(nil))
		c.session.Close()
		c = (&client{version: modern, transport: "http", token: "ana"}).with(always(accept(object{"decision": "approve", "comment": "once only"}))).join(r)
		got, err := c.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "export"})
		return reply{got, t}, err
	}
	failed := says(wholeFrame)
	failed.IsError = true
	twice := says(halfFrame)
	twice.StructuredContent = object{"name": halfFrame}

	for name, tc := range map[string]struct {
		res   *mcp.CallToolResult
		words []string
	}{
		"text":       {says(wholeFrame), []string{"2991808 more bytes are left out", "The call succeeded", "once only"}},
		"an error":   {failed, []string{"more bytes are left out"}},
		"said twice": {twice, []string{"more bytes are left out"}},
		"an image":   {&mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{Data: make([]byte, 13<<20)}}}, []string{"not text, is left out"}},
		"many items": {&mcp.CallToolResult{Content: slices.Repeat(says(wholeFrame[:1000]).Content, 3000)}, []string{"2981 more items", "once only"}},
		"structure":  {&mcp.CallToolResult{StructuredContent: object{"name": wholeFrame, "id": 7}}, []string{"structured content is", "id: 7"}},
		"_meta":      {&mcp.CallToolResult{Meta: mcp.Meta{"own": wholeFrame}}, []string{"was shortened"}},
	} {
		t.Run(name, func(t *testing.T) {
			res, err := call(t, tc.res, nil)
			require.NoError(t, err)
			res.shortened(tc.words...)
			assert.Equal(t, tc.res.IsError, res.IsError)
			assert.Equal(t, tc.res == twice, res.StructuredContent != nil, "structured content is kept if it fits")
		})
	}
	t.Run("a question", func(t *testing.T) {
		res, err := call(t, &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Message: wholeFrame}}}, nil)
		require.NoError(t, err)
		assert.True(t, res.IsError)
		assert.Contains(t, res.text(), "too large to send")
	})
	t.Run("a protocol error", func(t *testing.T) {
		_, err := call(t, nil, &jsonrpc.Error{Code: 7, Message: "no", Data: json.RawMessage(encode(t, wholeFrame))})
		var got *jsonrpc.Error
		require.ErrorAs(t, err, &got)
		assert.EqualValues(t, 7, got.Code)
		assert.Contains(t, got.Message, "no\n[This error was shortened")
	})
}

func TestLargeResourceKeepsItsFirstRows(t *testing.T) {
	r, c := newRoomyRig(t)
	r.AddStatusTools(nil)
	caps := approval.Amounts{}
	for i := range 32 {
		caps[fmt.Sprint(wholeFrame[:60], i)] = 1
	}
	for i := range 1500 {
		_, err := r.gate.AddRule(t.Context(), approval.Principal{ID: "sam"}, fmt.Sprint("tool_", i), &approval.RuleOptions{Max: caps})
		require.NoError(t, err)
	}
	res, err := c.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "planapply://rules"})
	require.NoError(t, err)
	var got struct {
		Rules     []json.RawMessage
		More      bool
		Shortened string
	}
	require.NoError(t, json.Unmarshal([]byte(res.Contents[0].Text), &got))
	assert.Len(t, got.Rules, 50)
	assert.True(t, got.More)
	assert.Contains(t, got.Shortened, "1450 of its 1500 rules are left out")
}
