package check

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/cmd/planapply/internal/upstream"
	"github.com/planapply/planapply/internal/toollist"
	"github.com/planapply/planapply/toolcheck"
)

// projectSettings is where Claude Code keeps a project's shared settings.
const projectSettings = ".claude/settings.json"

// Permissions returns the command "planapply permissions".
func Permissions(a *cli.App) *cobra.Command {
	var (
		t            upstream.Target
		opts         toolcheck.PermissionsOptions
		server, file string
		deny         []string
		check        bool
	)
	cmd := a.Command("permissions --server NAME [flags] (-- COMMAND [ARGS...] | --url URL)", `Print Claude Code's permission rules for a server's tools.

Each tool gets one exact rule, in one of three lists:

  deny   those that --deny matches. An entry that matches none gets a warning.
  allow  those marked read-only, unless the name or the schema says otherwise;
         the plan tool of a pair; and planapply's check_status.
  ask    all others. A doubted read-only mark gets a warning.

With --json, --write and --check print {changes}.`+listingHelp, t.Args, func(ctx context.Context, command []string) error {
		if server == "" {
			return cli.Usagef("give --server, the server's name in Claude Code's configuration")
		}
		for _, value := range deny {
			patterns, err := toollist.Parse(value)
			if err != nil {
				return cli.Usagef("--deny: %v", err)
			}
			opts.Deny = append(opts.Deny, patterns...)
		}
		tools, err := t.Tools(ctx, command)
		if err != nil {
			return err
		}
		rules, err := toolcheck.Permissions(server, tools, &opts)
		if err != nil {
			return cli.Usagef("%v", err)
		}
		for _, note := range rules.Notes {
			a.Err.Hang("Warning: ", note+".")
		}
		if file == "" && !check {
			return a.Out.JSON(map[string]*toolcheck.Rules{"permissions": rules})
		}
		if file == "" {
			file = projectSettings
		}
		return updateSettings(a, rules, file, check)
	})
	t.Flags(cmd)
	opts.Risk = cli.WordFlag(cmd)
	cli.NameVar(cmd, &server, "server", "NAME", "the server's name in Claude Code's configuration (required)")
	cmd.Flags().StringArrayVar(&deny, "deny", nil, "deny these `TOOLS`: names or globs with commas, or a file of them (repeatable)")
	cli.NameVar(cmd, &file, "write", "FILE", "merge the rules into this settings file, loosening none")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and exit 1 if the file of --write (or "+projectSettings+") has fallen behind")
	return cmd
}

// updateSettings merges rules into a settings file, or only checks it.
func updateSettings(a *cli.App, rules *toolcheck.Rules, file string, check bool) error {
	update := rules.Merge
	if check {
		update = rules.Check
	}
	changes, err := update(file)
	if err != nil {
		return err
	}
	if a.JSON {
		err = a.Out.JSON(map[string][]toolcheck.Change{"changes": append([]toolcheck.Change{}, changes...)})
	} else {
		for _, change := range changes {
			a.Out.Hang("  ", change.String())
		}
	}
	switch {
	case check && len(changes) > 0:
		return cli.Failf(cli.ErrCheckFailed, "%s has fallen behind by %s; update it with --write and no --check", file, terminal.Count(len(changes), "rule"))
	case a.JSON:
	case len(changes) > 0:
		a.Out.Say("Made %s to %s.", terminal.Count(len(changes), "change"), file)
	default:
		a.Out.Say("%s is up to date.", file)
	}
	return err
}
