package policycmd

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/cmd/planapply/internal/upstream"
)

func checkCommand(a *cli.App) *cobra.Command {
	var (
		server    upstream.Target
		hasServer bool
		opts      policy.CheckOptions
	)
	checkArgs := func(cmd *cobra.Command, args []string) error {
		files := len(args)
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			files = dash
		}
		if files != 1 {
			return cli.Usagef("give one policy file, and put -- before a server's command")
		}
		var err error
		hasServer, err = server.Optional(args[1:])
		return err
	}
	cmd := a.Command("check FILE [flags] [-- COMMAND [ARGS...] | --url URL]", `Find the mistakes in a policy file, and run its tests.

Given a server, it also types each expression from the tool's schema, and finds
names that match nothing and optional fields that are used without has(). It
lists the server's tools and calls none. Any problem gives exit code 1.`, checkArgs, func(ctx context.Context, args []string) error {
		if hasServer {
			tools, err := server.Tools(ctx, args[1:])
			if err != nil {
				return err
			}
			opts.Tools = append([]*mcp.Tool{}, tools...) // A server with no tools is still a server.
		}
		report, err := policy.Check(args[0], &opts)
		if err != nil && len(report.Problems) == 0 {
			return cli.Usagef("%v", err)
		}
		return printReport(a, report, opts.Tools)
	})
	server.Flags(cmd)
	opts.Risk = cli.WordFlag(cmd)
	return cmd
}

// printReport prints what a check found. tools is nil if no server was given.
func printReport(a *cli.App, report policy.Report, tools []*mcp.Tool) error {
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
