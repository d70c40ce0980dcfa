// Package cli is the frame of the planapply command: what every subcommand
// shares. [Run] runs a command line, [App.Command] makes a subcommand, and
// [Failf] gives an error its exit code.
package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// An App is one run of the command.
type App struct {
	Stdin io.Reader
	// Out takes results, and Err questions, notes and errors.
	Out, Err *terminal.Printer
	// JSON is set by --json.
	JSON bool
	// started tells a command's own errors from those of its command line.
	started bool
}

// A Group is the commands under one heading of the help.
type Group struct {
	Title    string
	Commands []*cobra.Command
}

// Run runs the command line args with the given commands, and returns the exit code.
func Run(ctx context.Context, commands func(*App) []Group, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &App{Stdin: stdin, Out: terminal.NewPrinter(stdout), Err: terminal.NewPrinter(stderr)}
	root := a.root(commands(a))
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		err = a.Out.Failed
	case !a.started:
		oneLine := strings.Join(strings.Fields(err.Error()), " ")
		err = Usagef(`%s. See "%s --help"`, strings.TrimRight(oneLine, "."), cmd.CommandPath())
	}
	return a.report(err)
}

func (a *App) root(groups []Group) *cobra.Command {
	root := &cobra.Command{
		Use:   "planapply",
		Short: "Decide, audit and check the dangerous tool calls of MCP servers",
		Long: `Decide, audit and check the dangerous tool calls of MCP servers.

Exit codes, with the "code" that an error has under --json:

  0  done, even if a quorum needs more votes, or you stopped a command that
     runs until it is stopped
  1  a check found faults (check_failed)
  2  bad usage, such as an ambiguous prefix, a missing --yes or a wrong --phrase
     (invalid_arguments, unauthenticated)
  3  no such store, server, request or rule (not_found)
  4  too late or too early to decide or erase, or the digest differs
     (decided, expired, stale, running)
  5  it is your own request, or you lack the role (forbidden)
  6  you declined at the prompt (declined)
  7  any other failure (unavailable)`,
		Version:       Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.PersistentFlags().BoolVar(&a.JSON, "json", false, "print JSON")
	root.Flags().Bool("version", false, "print the version") // Cobra's own would take -v.
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.Title, Title: group.Title + ":"})
		for _, c := range group.Commands {
			c.GroupID = group.Title
			root.AddCommand(c)
		}
	}
	root.AddCommand(a.versionCommand())
	return root
}

// Command makes a command. The first line of help is its short form.
func (a *App) Command(use, help string, args cobra.PositionalArgs, run func(ctx context.Context, args []string) error) *cobra.Command {
	short, _, _ := strings.Cut(help, "\n")
	return &cobra.Command{
		Use: use, Short: strings.TrimSuffix(short, "."), Long: help, Args: args,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.started = true
			return run(cmd.Context(), args)
		},
	}
}

// OneArg accepts exactly one argument, and names it when it is missing.
func OneArg(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return Usagef("give %s; there were %d arguments", what, len(args))
		}
		return nil
	}
}

// Offer completes a flag from a fixed list.
func Offer(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
