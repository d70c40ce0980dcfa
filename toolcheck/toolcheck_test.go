package toolcheck_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/toolcheck"
)

var (
	reads    = &mcp.ToolAnnotations{ReadOnlyHint: true}
	adds     = &mcp.ToolAnnotations{DestructiveHint: new(false)}
	destroys = &mcp.ToolAnnotations{DestructiveHint: new(true)}
	both     = &mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(true)}
)

func tool(name string, hints *mcp.ToolAnnotations, properties string) *mcp.Tool {
	return withSchema(name, hints, `{"type":"object","properties":{`+properties+`}}`)
}

func withSchema(name string, hints *mcp.ToolAnnotations, schema string) *mcp.Tool {
	return &mcp.Tool{Name: name, Annotations: hints, InputSchema: json.RawMessage(schema)}
}

func marked(marker string, t *mcp.Tool) *mcp.Tool {
	t.Meta = mcp.Meta{"planapply/gate": marker}
	return t
}

func described(description string) *mcp.Tool {
	t := tool("get_x", reads, "")
	t.Description = description
	return t
}

func TestListServer(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, &mcp.ServerOptions{PageSize: 2})
	tools, err := toolcheck.ListServer(t.Context(), server)
	require.NoError(t, err)
	assert.Empty(t, tools)

	for i := range 5 {
		server.AddTool(marked("guarded", tool(fmt.Sprint("delete_", i), destroys, "")), nil)
	}
	tools, err = toolcheck.ListServer(t.Context(), server)
	require.NoError(t, err)
	assert.Len(t, tools, 5)
	assert.Empty(t, toolcheck.Lint(tools, nil))

	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				return &mcp.ListToolsResult{Tools: []*mcp.Tool{}, NextCursor: "again"}, nil
			}
			return next(ctx, method, req)
		}
	})
	_, err = toolcheck.ListServer(t.Context(), server)
	assert.ErrorContains(t, err, "do not end")
}

func TestLint(t *testing.T) {
	const action, text = `"action":{"enum":["list","delete"]}`, `{"type":"string"}`
	badOutput := tool("get_x", reads, "")
	badOutput.OutputSchema = json.RawMessage(`{"type":"object","properties":{"v":true}}`)
	for _, c := range []struct {
		tool *mcp.Tool
		want string
	}{
		{tool("search_nodes", reads, `"query":`+text), ""},
		{tool("open_nodes", reads, ""), ""},
		{tool("list_events", reads, action), ""},
		{tool("create_view", adds, `"filter":`+text+`,"code":`+text+`,"method":{"enum":["GET","POST"]}`), ""},
		{tool("list_x", nil, `"query":`+text), "missing-annotations"},
		{tool("add_x", &mcp.ToolAnnotations{Title: "Add"}, ""), "missing-annotations"},
		{tool("get_x", both, ""), "contradictory-annotations! ungated"},
		{tool("delete_x", reads, ""), "contradictory-annotations! ungated"},
		{tool("delete_x", adds, ""), "contradictory-annotations! ungated"},
		{tool("write_file", destroys, ""), "ungated"},
		{tool("send_email", adds, ""), "ungated"},
		{marked("plan", tool("delete_x_plan", reads, `"filter":`+text)), ""},
		{marked("apply", tool("delete_x_apply", destroys, "")), ""},
		{marked("advisory", tool("request_approval", adds, `"action":`+text)), ""},
		{marked("nonsense", tool("delete_x", destroys, "")), "ungated"},
		{tool("issues", adds, action), "mixed-read-write"},
		{tool("issues", reads, action), "contradictory-annotations! mixed-read-write"},
		{tool("issues", adds, `"op":{"oneOf":[{"const":"get"},{"const":"create"}]}`), "mixed-read-write"},
		{tool("issues", adds, `"action":{"enum":["create","update"]}`), ""},
		{tool("edit_x", adds, `"dryRun":{"type":"boolean"}`), "mixed-read-write"},
		{marked("guarded", tool("delete_x", destroys, `"filter":{"type":"object"}`)), "free-form-write"},
		{marked("guarded", tool("delete_x", destroys, `"filter":{"type":"string","enum":["old"]}`)), ""},
		{tool("query", nil, `"sql":`+text), "missing-annotations free-form-write"},
		{tool("fs.read", reads, ""), "invalid-name!"},
		{tool("", reads, ""), "invalid-name!"},
		{tool("get_"+strings.Repeat("x", 50), reads, ""), "invalid-name"},
		{tool("get_"+strings.Repeat("x", 60), reads, ""), "invalid-name!"},
		{tool("get_x", reads, `"v":true`), "unportable-schema!"},
		{tool("get_x", reads, `"$top":`+text), "unportable-schema!"},
		{tool("get_x", reads, `"v":{"type":"array","items":{"type":["null","string"]}}`), "unportable-schema"},
		{tool("get_x", reads, `"v":{"type":"array"},"u":{"type":"string","format":"uri"}`), "unportable-schema unportable-schema"},
		{tool("get_x", reads, `"format":`+text+`,"type":`+text+`,"at":{"type":"string","format":"date-time"}`), ""},
		{withSchema("get_x", reads, `{"type":"object","anyOf":[{}]}`), "unportable-schema!"},
		{withSchema("get_x", reads, `null`), "unportable-schema!"},
		{withSchema("x", adds, `{"type":"object","properties":{"action":{"$ref":"#/$defs/a"}},
			"$defs":{"a":{"$ref":"#/$defs/a","enum":["get","add"]}}}`), "unportable-schema mixed-read-write"},
		{badOutput, "unportable-schema!"},
		{described(strings.Repeat("x", 2048)), ""},
		{described(strings.Repeat("x", 2049)), "long-description"},
		{described(strings.Repeat("語", 2048)), ""},
		{described(strings.Repeat("🙂", 1025)), "long-description"},
	} {
		var got []string
		for _, f := range toolcheck.Lint([]*mcp.Tool{c.tool, nil}, &toolcheck.LintOptions{Server: "s"}) {
			assert.NotEmpty(t, f.Fix)
			got = append(got, f.Rule+map[toolcheck.Severity]string{toolcheck.Error: "!"}[f.Severity])
		}
		assert.Equal(t, c.want, strings.Join(got, " "), "%s %s", c.tool.Name, c.tool.InputSchema)
	}

	twice := toolcheck.Lint([]*mcp.Tool{tool("get_x", reads, ""), tool("get_x", reads, "")}, nil)
	require.Len(t, twice, 1)
	assert.Contains(t, twice[0].Message, "same name")
}

func TestServerTextStaysText(t *testing.T) {
	name := "get\x1b[2J\n\u202e" + strings.Repeat("x", 5000)
	tools := []*mcp.Tool{tool(name, reads, `"a\u001b\n":true,"action":{"enum":["get\u001b","delete\n"]}`)}
	rules, err := toolcheck.Permissions("s", tools, &toolcheck.PermissionsOptions{Deny: []string{"\x1b"}})
	require.NoError(t, err)
	lines := rules.Notes
	for _, f := range toolcheck.Lint(tools, nil) {
		lines = append(lines, f.String())
	}
	require.Greater(t, len(lines), 4)
	for _, line := range lines {
		assert.NotRegexp(t, `\pC`, line)
		assert.Less(t, len(line), 600)
	}
}

func TestOnlyOurCheckStatusIsAllowed(t *testing.T) {
	ours, err := toolcheck.Permissions("s", []*mcp.Tool{marked("advisory", tool("check_status", adds, ""))}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"mcp__s__check_status"}, ours.Allow)

	others, err := toolcheck.Permissions("s", []*mcp.Tool{tool("check_status", adds, ""), marked("advisory", tool("request_approval", adds, ""))}, nil)
	require.NoError(t, err)
	assert.Empty(t, others.Allow)
}

func TestPermissions(t *testing.T) {
	prompts := tool("get_consent", reads, "")
	prompts.Meta = mcp.Meta{"anthropic/requiresUserInteraction": true}
	rules, err := toolcheck.Permissions("my crm", []*mcp.Tool{
		tool("open_nodes", reads, ""),
		marked("plan", tool("refund_plan", reads, "")),
		marked("apply", tool("refund_apply", destroys, "")),
		tool("delete_plan", reads, ""),
		marked("plan", tool("wipe_plan", destroys, "")),
		marked("plan", tool("wipe", reads, "")),
		tool("list_bare", nil, ""),
		tool("a.b", destroys, ""),
		tool("a_b", reads, ""),
		tool("get_keys", reads, ""),
		prompts,
	}, &toolcheck.PermissionsOptions{Deny: []string{"*_KEYS", "typo"}})
	require.NoError(t, err)

	data, err := json.Marshal(rules)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"allow": ["open_nodes", "refund_plan"],
		"ask": ["a_b", "delete_plan", "get_consent", "list_bare", "refund_apply", "wipe", "wipe_plan"],
		"deny": ["get_keys"]}`, strings.ReplaceAll(string(data), "mcp__my_crm__", ""))
	assert.Equal(t, "mcp__my_crm__get_keys", rules.Deny[0])
	require.Len(t, rules.Notes, 6)
	for i, subject := range []string{"delete_plan", "wipe_plan", "wipe", "list_bare", "a_b", "typo"} {
		assert.Contains(t, rules.Notes[i], subject)
	}

	_, err = toolcheck.Permissions(" ", nil, nil)
	assert.ErrorContains(t, err, "name is empty")
}
