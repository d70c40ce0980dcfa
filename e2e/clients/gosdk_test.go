package clients

import (
	"context"
	"net/http"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type goSDK struct{ *mcp.ClientSession }

func dialGoSDK(t *testing.T, s *session) (conn, error) {
	opts := &mcp.ClientOptions{Capabilities: convert[*mcp.ClientCapabilities](s.capabilities())}
	var transport mcp.Transport = &mcp.CommandTransport{Command: exec.Command(s.command[0], s.command[1:]...)}
	if s.url != "" {
		transport = &mcp.StreamableClientTransport{Endpoint: s.url, HTTPClient: &http.Client{Transport: bearer(s.token())}}
	}
	c := newGoClient(s, opts)
	// Not an ElicitationHandler, whose ill-formed answers would never reach the server.
	c.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if params, ok := req.GetParams().(*mcp.ElicitParams); ok {
				return convert[*mcp.ElicitResult](s.ask(params)), nil
			}
			return next(ctx, method, req)
		}
	})
	cs, err := c.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: s.version})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { cs.Close() })
	return goSDK{cs}, nil
}

//nolint:staticcheck // Roots and sampling are deprecated, and servers still use them.
func newGoClient(s *session, opts *mcp.ClientOptions) *mcp.Client {
	if s.root != "" {
		opts.Capabilities.RootsV2 = &mcp.RootCapabilities{ListChanged: true}
		opts.CreateMessageHandler = func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return convert[*mcp.CreateMessageResult](sample), nil
		}
	}
	c := mcp.NewClient(&mcp.Implementation{Name: s.name, Version: "1"}, opts)
	if s.root != "" {
		c.AddRoots(&mcp.Root{URI: s.root})
	}
	return c
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func (c goSDK) negotiated() string { return c.InitializeResult().ProtocolVersion }

func (c goSDK) list(ctx context.Context) (any, error) { return c.ListTools(ctx, nil) }

func (c goSDK) call(ctx context.Context, tool string, args object) (any, error) {
	return c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
}

func (c goSDK) read(ctx context.Context, uri string) (any, error) {
	return c.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
}

// do makes the requests that have no method of their own in conn.
func (c goSDK) do(ctx context.Context, method string, params object) (any, error) {
	switch method {
	case "resources/list":
		return c.ListResources(ctx, nil)
	case "resources/templates/list":
		return c.ListResourceTemplates(ctx, nil)
	case "prompts/list":
		return c.ListPrompts(ctx, nil)
	case "prompts/get":
		return c.GetPrompt(ctx, convert[*mcp.GetPromptParams](params))
	case "completion/complete":
		return c.Complete(ctx, convert[*mcp.CompleteParams](params))
	case "call":
		return c.CallTool(ctx, convert[*mcp.CallToolParams](params))
	case "read":
		return c.ReadResource(ctx, convert[*mcp.ReadResourceParams](params))
	}
	panic("no such request: " + method)
}
