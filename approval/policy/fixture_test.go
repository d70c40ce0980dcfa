package policy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/internal/policyfile"
)

const supportFile = "testdata/support.yaml"

func supportText(t testing.TB) string {
	text, err := os.ReadFile(supportFile)
	require.NoError(t, err)
	return string(text)
}

// save writes text to a new file, and returns its path.
func save(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	overwrite(t, path, text)
	return path
}

func overwrite(t testing.TB, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func open(t testing.TB, path string) *policy.File {
	t.Helper()
	file, err := policy.Open(path, nil)
	require.NoError(t, err)
	return file
}

func parse(t testing.TB, text string) *policyfile.File {
	t.Helper()
	return policyfile.Current(open(t, save(t, text)))
}

const refundSchema = `{"type": "object", "required": ["order_id", "cents"], "properties": {
	"order_id": {"type": "string"},
	"cents": {"type": "integer"},
	"rate": {"type": "number"},
	"iban": {"type": "string"},
	"urgent": {"type": "boolean", "default": false},
	"method": {"type": "string", "enum": ["card", "voucher"]},
	"memo": {"anyOf": [{"type": "string"}, {"type": "null"}]},
	"to": {"type": ["array", "null"], "items": {"$ref": "#/$defs/person"}},
	"extra": {}},
	"$defs": {"person": {"type": "object", "required": ["mail"], "properties": {
		"mail": {"type": "string"}, "age": {"type": "integer"}, "boss": {"$ref": "#/$defs/person"}}}}}`

func newTool(name, schema string, hints *mcp.ToolAnnotations) *mcp.Tool {
	return &mcp.Tool{Name: name, InputSchema: json.RawMessage(schema), Annotations: hints}
}

var readOnly = &mcp.ToolAnnotations{ReadOnlyHint: true}

// supportTools are those that testdata/support.yaml is for.
func supportTools() []*mcp.Tool {
	const path = `{"type": "object", "required": ["path"], "properties": {"path": {"type": "string"}, "dryRun": {"type": "boolean"}}}`
	return []*mcp.Tool{
		newTool("refund", refundSchema, nil),
		newTool("edit_file", path, nil),
		newTool("write_file", path, &mcp.ToolAnnotations{DestructiveHint: new(true)}),
		newTool("get_file", path, readOnly),
		newTool("get_mail", `{"type": "object"}`, readOnly),
		newTool("list_orders", `{"type": "object"}`, nil),
		newTool("drop_table", `{"type": "object"}`, nil),
	}
}
