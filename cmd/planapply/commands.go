package main

import (
	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/check"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/decide"
	"github.com/planapply/planapply/cmd/planapply/internal/history"
	"github.com/planapply/planapply/cmd/planapply/internal/operate"
	"github.com/planapply/planapply/cmd/planapply/internal/policycmd"
	"github.com/planapply/planapply/cmd/planapply/internal/proxycmd"
)

// commands lists every subcommand, under its heading in the help.
func commands(a *cli.App) []cli.Group {
	return []cli.Group{
		{Title: "Decide", Commands: []*cobra.Command{
			decide.List(a),
			decide.Show(a),
			decide.Reveal(a),
			decide.Approve(a),
			decide.Reject(a),
			decide.Watch(a),
			decide.Review(a),
			decide.Resolve(a),
			decide.Rules(a),
		}},
		{Title: "Look back", Commands: []*cobra.Command{
			history.Audit(a),
			history.Budgets(a),
			history.Stats(a),
		}},
		{Title: "Check any MCP server", Commands: []*cobra.Command{
			check.Lint(a),
			check.Permissions(a),
			check.Risk(a),
		}},
		{Title: "Gate any MCP server", Commands: []*cobra.Command{
			proxycmd.Proxy(a),
			proxycmd.Pins(a),
		}},
		{Title: "Write policy", Commands: []*cobra.Command{
			policycmd.Policy(a),
		}},
		{Title: "Operate", Commands: []*cobra.Command{
			operate.Serve(a),
			operate.Keygen(a),
			operate.Migrate(a),
			operate.Prune(a),
			operate.Erase(a),
		}},
	}
}
