package operate

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/mcpadapter"
)

// Serve returns the command "planapply serve".
func Serve(a *cli.App) *cobra.Command {
	s := desk.Serving{Gate: approval.Options{Name: desk.ServeName}}
	cmd := a.Command("serve", `Run an MCP server, over stdio, through which an agent asks for approval.

It has the tools request_approval, check_status and withdraw_request, and
resources for the caller's pending requests, history and rules. No tool approves,
rejects or makes a rule. The agent acts by itself afterwards, so this relies on
its cooperation. The store is made if need be.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return s.With(ctx, a, func(gate *approval.Gate) error {
			server := mcp.NewServer(&mcp.Implementation{Name: s.Gate.Name, Version: cli.Version()}, nil)
			tools := mcpadapter.New(server, gate, &s.Adapter)
			tools.AddStatusTools(&mcpadapter.StatusOptions{Withdraw: true})
			tools.AddRequestApproval(nil)
			if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
				return err
			}
			return nil
		})
	})
	s.Flags(cmd, "this server's name in the store")
	return cmd
}
