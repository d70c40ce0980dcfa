// Package toolcheck reviews the tools of any MCP server. [Lint] finds those that
// are unsafe, or that clients reject:
//
//	tools, err := toolcheck.ListServer(ctx, server)
//	...
//	for _, finding := range toolcheck.Lint(tools, nil) {
//		t.Error(finding)
//	}
//
// [ListAll] gets the tools of a server in another process, and [Permissions]
// works out Claude Code's permission rules for them.
//
// The package only lists tools and never calls one. It believes a server's
// annotations unless a name or a schema contradicts them, so it catches mistakes,
// and not a server that sets out to lie.
package toolcheck

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxPages ends a listing that a faulty server would never end.
const maxPages = 10_000

// List returns the tools that one session is offered, from all pages. Other
// clients may be offered more, which [ListAll] finds.
func List(ctx context.Context, session *mcp.ClientSession) ([]*mcp.Tool, error) {
	var tools []*mcp.Tool
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen) < maxPages; {
		seen[cursor] = true
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, fmt.Errorf("listing tools: %w", err)
		}
		tools = append(tools, page.Tools...)
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("listing tools: the server's pages do not end (stopped after %d)", len(seen))
}

// ListServer is [ListAll] for a server in this process: it returns the tools as
// clients are sent them, after all middleware. It is meant for tests.
func ListServer(ctx context.Context, server *mcp.Server) ([]*mcp.Tool, error) {
	var sessions []*mcp.ServerSession
	defer func() {
		for _, session := range sessions {
			_ = session.Close() // Its client has gone.
		}
	}()
	return ListAll(ctx, func() (mcp.Transport, error) {
		serverEnd, clientEnd := mcp.NewInMemoryTransports()
		session, err := server.Connect(ctx, serverEnd, nil)
		if err != nil {
			return nil, fmt.Errorf("starting the server: %w", err)
		}
		sessions = append(sessions, session)
		return clientEnd, nil
	})
}
