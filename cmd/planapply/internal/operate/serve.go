package operate

import (
	"context"
	"errors"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/ticket"
)

// Serve returns the command "planapply serve".
func Serve(a *cli.App) *cobra.Command {
	var (
		l       desk.Location
		ttl     cli.SpanFlag
		opts    = approval.Options{Name: desk.ServeName}
		adapter mcpadapter.Options
	)
	cmd := a.Command("serve", `Run an MCP server, over stdio, through which an agent asks for approval.

It has the tools request_approval and check_status. The agent acts by itself
afterwards, so this relies on its cooperation. The store is made if need be.`, cobra.NoArgs, func(ctx context.Context, _ []string) (err error) {
		if value := os.Getenv("PLANAPPLY_APPROVAL_TTL"); value != "" && ttl.Duration == 0 {
			if err := ttl.Set(value); err != nil {
				return cli.Usagef("PLANAPPLY_APPROVAL_TTL: %v", err)
			}
		}
		if os.Getenv("PLANAPPLY_KEYS") != "" {
			if opts.Keys, err = ticket.RingFromEnv("PLANAPPLY_KEYS"); err != nil {
				return cli.Usagef("%v", err)
			}
		}
		st, err := l.Open(ctx, true)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, st.Close()) }()
		if _, person := terminal.Descriptor(a.Stdin); person {
			a.Err.Say("This is an MCP server, for a client to start. It now waits for one on standard input, with its store at %s. Ctrl-C stops.", &l)
		}
		opts.Store = st
		opts.ApprovalTTL = ttl.Duration
		opts.Logger = a.Logger()
		gate, err := approval.New(ctx, &opts)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, gate.Close()) }()

		server := mcp.NewServer(&mcp.Implementation{Name: opts.Name, Version: cli.Version()}, nil)
		tools := mcpadapter.New(server, gate, &adapter)
		tools.AddStatusTools(nil)
		tools.AddRequestApproval(nil)
		if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
			return err
		}
		return nil
	})
	l.Flags(cmd)
	cli.NameVar(cmd, &opts.Name, "server", "NAME", "this server's name in the store")
	cmd.Flags().Var(&ttl, "approval-ttl", "how long a request lasts (default $PLANAPPLY_APPROVAL_TTL, or 24h)")
	cmd.Flags().BoolVar(&adapter.DisableForms, "disable-forms", false, "queue every request, even if the client can show a form")
	opts.Risk = cli.WordFlag(cmd)
	return cmd
}
