package policycmd

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

func checkCommand(a *cli.App) *cobra.Command {
	var (
		given fileAndServer
		opts  policy.CheckOptions
	)
	cmd := a.Command("check FILE [flags] [-- COMMAND [ARGS...] | --url URL]", `Find the mistakes in a policy file, and run its tests.

Given a server, it also types each expression from the tool's schema, and finds
names that match nothing and optional fields that are used without has(). It
lists the server's tools and calls none. Any problem gives exit code 1.

With --json it prints a policy.CheckReport.`, given.checkArgs, func(ctx context.Context, args []string) (err error) {
		if opts.Tools, err = given.tools(ctx, args); err != nil {
			return err
		}
		report, err := policy.Check(args[0], &opts)
		if err != nil && len(report.Problems) == 0 {
			return cli.Usagef("%v", err)
		}
		return printReport(a, report, opts.Tools)
	})
	given.server.Flags(cmd)
	opts.Risk = cli.WordFlag(cmd)
	return cmd
}

// printReport prints what a check found. tools is nil if no server was given.
func printReport(a *cli.App, report policy.CheckReport, tools []*mcp.Tool) error {
	if a.JSON {
		if err := a.Out.JSON(report); err != nil {
			return err
		}
	} else {
		for _, problem := range report.Problems {
			a.Out.Line(problem.Error())
		}
	}
	if len(report.Problems) > 0 {
		return cli.Failf(cli.ErrCheckFailed, "%s", terminal.Count(len(report.Problems), "problem"))
	}
	if a.JSON {
		return nil
	}
	if tools == nil {
		a.Out.Say("No problems, and %s passed. To check names and types too, give a server.", terminal.Count(report.Tests, "test"))
	} else {
		a.Out.Say("No problems with %s, and %s passed.", terminal.Count(len(tools), "tool"), terminal.Count(report.Tests, "test"))
	}
	if report.Observe {
		a.Out.Say("Its mode is observe, so it enforces nothing.")
	}
	return nil
}
