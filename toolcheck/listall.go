package toolcheck

import (
	"context"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ListAll returns every tool that a server offers to any client. It connects
// twice, each time over a new transport from connect: as a client that declares
// forms, links, sampling, roots and apps, and as one that declares nothing. The
// result includes the tools that go-sdk's client drops as invalid.
//
// A tool that both clients are offered appears once. If only one of them is
// told that it is read-only, the other's definition is the one returned.
func ListAll(ctx context.Context, connect func() (mcp.Transport, error)) ([]*mcp.Tool, error) {
	tools, err := listAs(ctx, connect, everyCapability())
	if err != nil {
		return nil, err
	}
	plainTools, err := listAs(ctx, connect, &mcp.ClientCapabilities{})
	if err != nil {
		return nil, err
	}
	// Only the first listing is indexed, so that Lint still finds a name that
	// the second one repeats.
	position := map[string]int{}
	for i, t := range tools {
		position[t.Name] = i
	}
	for _, t := range plainTools {
		i, listed := position[t.Name]
		switch {
		case !listed:
			tools = append(tools, t)
		case markedReadOnly(tools[i]) && !markedReadOnly(t):
			tools[i] = t
		}
	}
	return tools, nil
}

func markedReadOnly(t *mcp.Tool) bool { return t.Annotations != nil && t.Annotations.ReadOnlyHint }

// everyCapability declares what servers look for before they list a tool. No
// handler stands behind it, so a server that asks for a form gets an error.
//
//nolint:staticcheck // Roots and sampling are deprecated, and servers still look for them.
func everyCapability() *mcp.ClientCapabilities {
	capabilities := &mcp.ClientCapabilities{
		Elicitation: &mcp.ElicitationCapabilities{
			Form: &mcp.FormElicitationCapabilities{},
			URL:  &mcp.URLElicitationCapabilities{},
		},
		Sampling: &mcp.SamplingCapabilities{Tools: &mcp.SamplingToolsCapabilities{}},
		RootsV2:  &mcp.RootCapabilities{ListChanged: true},
	}
	capabilities.AddExtension("io.modelcontextprotocol/ui", map[string]any{"mimeTypes": []string{"text/html;profile=mcp-app"}})
	return capabilities
}

// listAs returns the tools that the server sends to a client with the given capabilities.
func listAs(ctx context.Context, connect func() (mcp.Transport, error), capabilities *mcp.ClientCapabilities) ([]*mcp.Tool, error) {
	transport, err := connect()
	if err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "planapply", Version: "1"}, &mcp.ClientOptions{Capabilities: capabilities})

	// ListTools drops a tool with a bad x-mcp-header, which other clients go on
	// to offer. Middleware sees each page before that.
	var sent []*mcp.Tool
	client.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if page, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				sent = append(sent, page.Tools...)
			}
			return result, err
		}
	})
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("connecting to the server: %w", err)
	}
	defer session.Close()
	if _, err := List(ctx, session); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sent, func(t *mcp.Tool) bool { return t == nil }), nil
}
