package toolcheck_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/toolcheck"
)

// serverListing answers tools/list with whatever list returns, valid or not.
func serverListing(list func(*mcp.ClientCapabilities) []*mcp.Tool) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if listing, ok := req.(*mcp.ListToolsRequest); ok {
				return &mcp.ListToolsResult{Tools: list(listing.ClientCapabilities())}, nil
			}
			return next(ctx, method, req)
		}
	})
	return server
}

func TestEveryToolIsSeen(t *testing.T) {
	server := serverListing(func(client *mcp.ClientCapabilities) []*mcp.Tool {
		tools := []*mcp.Tool{
			nil,
			tool("get_user", reads, ""),
			tool("delete_bad_header", destroys, `"id":{"type":"string","x-mcp-header":"not valid"}`),
		}
		if client.Elicitation == nil {
			return append(tools, tool("delete_without_forms", destroys, ""), tool("review", destroys, ""))
		}
		if client.Elicitation.URL != nil {
			tools = append(tools, tool("delete_with_links", destroys, ""))
		}
		if client.Sampling != nil { //nolint:staticcheck // Servers still look for it.
			tools = append(tools, tool("delete_with_sampling", destroys, ""))
		}
		return append(tools, tool("delete_with_forms", destroys, ""), tool("review", reads, ""))
	})
	tools, err := toolcheck.ListServer(t.Context(), server)
	require.NoError(t, err)
	assert.Len(t, tools, 7)

	rules, err := toolcheck.Permissions("s", tools, &toolcheck.PermissionsOptions{Deny: []string{"delete_*", "get_usr"}})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"mcp__s__delete_bad_header", "mcp__s__delete_with_forms", "mcp__s__delete_with_links",
		"mcp__s__delete_with_sampling", "mcp__s__delete_without_forms",
	}, rules.Deny)
	assert.Equal(t, []string{"mcp__s__review"}, rules.Ask, "one client is not told that it is read-only")
	assert.Equal(t, []string{`the deny pattern "get_usr" matches no tool, so it denies nothing; the nearest is "get_user"`}, rules.Notes)
}

// go-sdk's client is the reference for which headers are invalid.
func TestInvalidHeadersAreThoseThatAClientDrops(t *testing.T) {
	const header = `{"type":"string","x-mcp-header":"Region"}`
	for schema, invalid := range map[string]bool{
		`"properties":{"a":` + header + `}`:                                                false,
		`"properties":{"a":{"type":"object","properties":{"b":` + header + `}}}`:           false,
		`"properties":{"x-mcp-header":{"type":"string"}}`:                                  false,
		`"properties":{"a":{"type":"string","x-mcp-header":""}}`:                           true,
		`"properties":{"a":{"type":"string","x-mcp-header":7}}`:                            true,
		`"properties":{"a":{"type":"string","x-mcp-header":"a:b"}}`:                        true,
		`"properties":{"a":{"type":"number","x-mcp-header":"A"}}`:                          true,
		`"properties":{"a":{"type":["null","string"],"x-mcp-header":"A"}}`:                 true,
		`"properties":{"a":` + header + `,"b":{"type":"boolean","x-mcp-header":"REGION"}}`: true,
		`"properties":{"a":{"type":"array","items":` + header + `}}`:                       true,
		`"properties":{"a":{"anyOf":[` + header + `]}}`:                                    true,
		`"if":{"required":["b"]},"then":{"properties":{"a":` + header + `}}`:               true,
		`"$defs":{"a":` + header + `}`:                                                     true,
		`"x-mcp-header":"A"`:                                                               true,
	} {
		tools := []*mcp.Tool{withSchema("get_x", reads, `{"type":"object",`+schema+`}`)}
		found := false
		for _, f := range toolcheck.Lint(tools, nil) {
			found = found || f.Rule == "invalid-header"
		}
		assert.Equal(t, invalid, found, schema)

		serverEnd, clientEnd := mcp.NewInMemoryTransports()
		_, err := serverListing(func(*mcp.ClientCapabilities) []*mcp.Tool { return tools }).Connect(t.Context(), serverEnd, nil)
		require.NoError(t, err)
		session, err := mcp.NewClient(&mcp.Implementation{Name: "c"}, nil).Connect(t.Context(), clientEnd, nil)
		require.NoError(t, err)
		kept, err := toolcheck.List(t.Context(), session)
		require.NoError(t, err)
		require.NoError(t, session.Close())
		assert.Equal(t, invalid, len(kept) == 0, schema)
	}
}
