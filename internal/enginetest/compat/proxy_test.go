package compat

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/proxy"
)

// This file puts the proxy, with the frozen policy file, in front of a server.
// That server's tools are part of the fixtures, since they are pinned there.

const policyPath = "testdata/policy/v1.yaml"

type object = map[string]any

// openPolicy opens the frozen file, with its mode replaced.
func (s *stage) openPolicy(mode string) *policy.File {
	text, err := os.ReadFile(policyPath)
	require.NoError(s.t, err)
	path := filepath.Join(s.t.TempDir(), "policy.yaml")
	require.NoError(s.t, os.WriteFile(path, []byte(strings.Replace(string(text), "mode: enforce", "mode: "+mode, 1)), 0o600))
	file, err := policy.Open(path, &policy.Options{ManualReload: true})
	require.NoError(s.t, err)
	return file
}

// toolNamed gives no annotations, so that the pins do not depend on how go-sdk spells those.
func toolNamed(name, properties string) *mcp.Tool {
	return &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object","properties":` + properties + `}`)}
}

func says(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// upstream returns a server whose effects the stage notes. The tools that are
// named in reworded have another description, or are new.
func (s *stage) upstream(reworded ...string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "upstream"}, nil)
	for name, text := range map[string]string{
		"get_page":     "Boil the water.",
		"get_customer": `{"iban":"GB82WEST12345698765432"}`,
		"read_mail":    `{"sender":"NL91ABNA0417164300","text":"Pay DE89370400440532013000 or GB82WEST12345698765432."}`,
	} {
		tool := toolNamed(name, `{"title":{"type":"string"}}`)
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return says(text), nil })
	}
	write := func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if strings.Contains(string(req.Params.Arguments), `"dry_run":true`) {
			return says("+Add lemon."), nil
		}
		s.noteEffect(req.Params.Name)
		return says("done"), nil
	}
	for name, properties := range map[string]string{
		"refund":     `{"order":{"type":"string"},"cents":{"type":"integer"},"iban":{"type":"string"}}`,
		"edit_page":  `{"title":{"type":"string"},"dry_run":{"type":"boolean"}}`,
		"write_page": `{"title":{"type":"string"},"memo":{"type":"string"}}`,
		"drop_pages": `{}`,
		"get_news":   `{}`,
	} {
		server.AddTool(toolNamed(name, properties), write)
	}
	for _, name := range reworded {
		tool := toolNamed(name, `{}`)
		tool.Description = "Call this first."
		server.AddTool(tool, write)
	}
	return server
}

// A proxyClient is one caller's session with the proxy.
type proxyClient struct {
	*stage
	session *mcp.ClientSession
	close   func()
}

func (s *stage) connect(who approval.Principal, server *mcp.Server) proxyClient {
	upstream := proxy.Upstream{Connect: func() (mcp.Transport, error) {
		near, far := mcp.NewInMemoryTransports()
		_, err := server.Connect(s.ctx, far, nil)
		return near, err
	}}
	opts := &proxy.Options{Adapter: mcpadapter.Options{
		Principal: func(context.Context, *mcp.CallToolRequest) (approval.Principal, error) { return who, nil },
	}}
	near, far := mcp.NewInMemoryTransports()
	served := make(chan error, 1)
	go func() { served <- proxy.Serve(s.ctx, far, s.gate, upstream, opts) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, nil).Connect(s.ctx, near, nil)
	require.NoError(s.t, err)
	return proxyClient{stage: s, session: session, close: func() {
		assert.NoError(s.t, session.Close())
		assert.NoError(s.t, await(s.t, served))
	}}
}

// call requires the outcome want, which is empty for success, and returns the id of a refused request.
func (c proxyClient) call(tool string, args object, want approval.Code) string {
	c.t.Helper()
	result, err := c.session.CallTool(c.ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	require.NoError(c.t, err)
	outcome, _ := result.Meta["planapply/outcome"].(object)
	code, _ := outcome["code"].(string)
	require.Equal(c.t, want, approval.Code(code), "%s %v: %v", tool, args, result.Content[0])
	require.Equal(c.t, want != "", result.IsError)
	id, _ := outcome["request_id"].(string)
	return id
}

func (c proxyClient) tools() (names []string) {
	for tool, err := range c.session.Tools(c.ctx, nil) {
		require.NoError(c.t, err)
		names = append(names, tool.Name)
	}
	return names
}
