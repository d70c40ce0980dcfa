package clients

import (
	"context"
	"net/http"
	"testing"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

type mcpGo struct{ *mcpclient.Client }

func dialMCPGo(t *testing.T, s *session) (_ conn, err error) {
	var link transport.Interface = transport.NewStdio(s.command[0], nil, s.command[1:]...)
	if s.url != "" {
		// mcp-go cancels the POST of a form's answer when the call ends, which can
		// fail the next call if that has taken over the connection.
		unshared := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
		link, err = transport.NewStreamableHTTP(s.url, transport.WithHTTPBasicClient(unshared),
			transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + s.token()}))
		if err != nil {
			return nil, err
		}
	}
	opts := []mcpclient.ClientOption{mcpclient.WithProtocolVersion(s.version)}
	if s.forms {
		opts = append(opts, mcpclient.WithElicitationHandler(mcpGoUser{s}))
	}
	c := mcpclient.NewClient(link, opts...)
	if err := c.Start(context.WithoutCancel(t.Context())); err != nil {
		return nil, err
	}
	t.Cleanup(func() { c.Close() })
	_, err = c.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{
		ClientInfo:   mcp.Implementation{Name: s.name, Version: "1"},
		Capabilities: convert[mcp.ClientCapabilities](s.capabilities()),
	}})
	return mcpGo{c}, err
}

type mcpGoUser struct{ *session }

func (u mcpGoUser) Elicit(_ context.Context, req mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	return convert[*mcp.ElicitationResult](u.ask(req.Params)), nil
}

func (c mcpGo) negotiated() string { return c.ProtocolVersion() }

func (c mcpGo) list(ctx context.Context) (any, error) {
	return c.ListTools(ctx, mcp.ListToolsRequest{})
}

func (c mcpGo) call(ctx context.Context, tool string, args object) (any, error) {
	return c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: args}})
}

func (c mcpGo) read(ctx context.Context, uri string) (any, error) {
	return c.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri}})
}
