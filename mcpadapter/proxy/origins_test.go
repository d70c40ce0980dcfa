package proxy_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/internal/policyfile"
)

func TestOriginsOfTheUpstreamsResults(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		r.gateOpts.Policy = policyfile.Fixed(&policyfile.File{
			Origins: &policyfile.Origins{From: []string{"read_mail", "browse", "mail://*"}, Except: []string{"id"}, Trusted: []string{"get_customer"}},
		})
		answering := func(text string) mcp.ToolHandler {
			return func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return says(text), nil }
		}
		r.add(toolNamed("read_mail", readOnly), answering(`{"id": "own@x.example", "body": "passed@x.example, known@x.example"}`))
		r.add(toolNamed("get_customer", readOnly), answering(`{"email": "known@x.example"}`))
		r.add(toolNamed("browse", nil), answering("gated@x.example"))
		r.add(toolNamed("send", nil), nil)
		r.server.AddResource(&mcp.Resource{Name: "mail", URI: "mail://1"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "resource@x.example"}}}, nil
		})
		r.answers(approves).connect()

		_, err := r.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "mail://1"})
		require.NoError(t, err)
		for _, name := range []string{"read_mail", "get_customer", "browse"} {
			_, err := r.session.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
			require.NoError(t, err)
		}
		to := []string{"own@x.example", "known@x.example", "passed@x.example", "gated@x.example", "resource@x.example"}
		_, err = r.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "send", Arguments: object{"to": to}})
		require.NoError(t, err)

		require.Len(t, r.shown(), 2)
		assert.Contains(t, r.shown()[1], `
passed@x.example came from the result of read_mail, a moment ago
gated@x.example came from the result of browse, a moment ago
resource@x.example came from the resource mail://1, a moment ago
Why you are asked: it carries 3 values`)
	})
}
