package check

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/cmd/planapply/internal/upstream"
	"github.com/planapply/planapply/toolcheck"
)

// Lint returns the command "planapply lint".
func Lint(a *cli.App) *cobra.Command {
	var (
		t      upstream.Target
		opts   toolcheck.LintOptions
		failOn string
		ignore []string
	)
	thresholds := []string{"warning", "error", "never"}
	cmd := a.Command("lint [flags] (-- COMMAND [ARGS...] | --url URL)", `Report tools that are unsafe, or that clients reject, each with its fix.

These are its rules. Each gives a warning, unless it says otherwise.

  mixed-read-write     One tool both reads and writes, by an action enum or a
                       dry_run flag. A client can only allow all of it or none.
  free-form-write      A write takes a free-form filter, query or command, whose
                       reach nobody can judge.
  missing-annotations  A tool does not say whether it reads, adds or destroys.
  contradictory-annotations
                       Error: the name, the schema or another mark contradicts a
                       read-only or non-destructive mark.
  ungated              A destructive or high-risk tool shows no sign of asking
                       first. Only this library's gates and Claude Code's forced
                       prompt count as one.
  invalid-name         Error: a name is repeated, has characters that clients
                       refuse, or is longer than 64 with the client's prefix.
                       Above 60 it is a warning.
  unportable-schema    Error or warning: a schema makes clients or model APIs
                       refuse the tool, or the whole list.
  invalid-header       Error: an x-mcp-header makes a client of protocol
                       2026-07-28 drop the tool.
  long-description     A description has more than 2,048 characters. Claude Code
                       cuts it there, and the model never reads the rest.

The summary counts what --ignore left out, and warns of one that matches nothing.`+listingHelp, t.Args, func(ctx context.Context, command []string) error {
		if !slices.Contains(thresholds, failOn) {
			return cli.Usagef("--fail-on takes warning, error or never")
		}
		exemptions, err := parseExemptions(ignore)
		if err != nil {
			return err
		}
		tools, err := t.Tools(ctx, command)
		if err != nil {
			return err
		}
		all := toolcheck.Lint(tools, &opts)
		findings, unused := exempt(all, exemptions)
		for _, e := range unused {
			a.Err.Hang("Warning: ", "--ignore "+e.text+" matches no finding.")
		}
		counts := map[toolcheck.Severity]int{}
		for _, f := range findings {
			counts[f.Severity]++
			if !a.JSON {
				a.Out.Say("%s: %s (%s)", f.Severity, f.Tool, f.Rule)
				a.Out.Hang("  Why: ", f.Message+".")
				a.Out.Hang("  Fix: ", f.Fix+".")
				a.Out.Line("")
			}
		}
		if a.JSON {
			if err := a.Out.JSON(findings); err != nil {
				return err
			}
		}
		total := terminal.Count(counts[toolcheck.Error], "error") + " and " + terminal.Count(counts[toolcheck.Warning], "warning") + " in " + terminal.Count(len(tools), "tool")
		if ignored := len(all) - len(findings); ignored > 0 {
			total += ", with " + terminal.Count(ignored, "finding") + " ignored"
		}
		if failOn == "warning" && len(findings) > 0 || failOn == "error" && counts[toolcheck.Error] > 0 {
			return cli.Failf(cli.ErrCheckFailed, "%s", total)
		}
		if !a.JSON {
			a.Out.Say("%s.", total)
		}
		return nil
	})
	t.Flags(cmd)
	opts.Risk = cli.WordFlag(cmd)
	cli.NameVar(cmd, &opts.Server, "server", "NAME", "the server's name in a client, which counts toward the length of tool names")
	cmd.Flags().StringVar(&failOn, "fail-on", "warning", "the least `SEVERITY` that gives exit code 1: warning, error or never")
	cmd.Flags().StringSliceVar(&ignore, "ignore", nil, "leave out the findings of a `RULE`, or of RULE:TOOL; both may be globs (repeatable)")
	cli.Offer(cmd, "fail-on", thresholds...)
	return cmd
}
