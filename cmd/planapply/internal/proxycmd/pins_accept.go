package proxycmd

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/pins"
)

// acceptFlags are those of "planapply pins accept".
type acceptFlags struct {
	scope   desk.Scope
	by      cli.Reviewer
	yes     bool
	digests []string
}

func pinsAccept(a *cli.App) *cobra.Command {
	var f acceptFlags
	checkArgs := func(*cobra.Command, []string) error {
		if f.scope.ServerName == "" {
			return cli.Usagef("give --server NAME")
		}
		return nil
	}
	cmd := a.Command("accept --server NAME [TOOL...]", `Show how hidden tools differ, ask, and pin them as they were shown.

With no TOOL it takes all that are hidden. A running proxy lists them again
within seconds. Without a terminal it needs --yes.`, checkArgs, func(ctx context.Context, tools []string) error {
		return f.scope.With(ctx, func(d *desk.Desk) error { return f.accept(ctx, a, d.Servers[0], tools) })
	})
	f.scope.ServerFlags(cmd)
	f.by.NameFlag(cmd)
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "accept without asking")
	cmd.Flags().StringArrayVar(&f.digests, "digest", nil, "fail unless each tool has a `DIGEST` given here, as the list prints it (repeatable)")
	return cmd
}

func (f *acceptFlags) accept(ctx context.Context, a *cli.App, srv desk.Server, tools []string) error {
	shelf := gateparts.Of(srv.Gate).Pins()
	stored, err := pins.Read(ctx, shelf)
	if err != nil {
		return err
	}
	rows, err := f.choose(rowsOf(srv.Name, stored), tools)
	if err != nil {
		return err
	}
	if len(rows) > 0 {
		if err := f.confirm(ctx, a, rows); err != nil {
			return err
		}
	}
	shown := pins.Tools{}
	for _, row := range rows {
		shown[row.Tool] = stored.Held[row.Tool]
	}
	after, err := pins.Accept(ctx, shelf, shown, f.by.In("").ID)
	switch {
	case err != nil:
		return err
	case a.JSON:
		return a.Out.JSON(rows)
	case len(rows) == 0:
		a.Out.Say("There is nothing to accept: no such tool of %s is new or changed.", srv.Name)
	case len(after.Held) > 0:
		a.Out.Say("Pinned %s, which leaves %d hidden. Run this again to read the rest.", terminal.Count(len(rows), "tool"), len(after.Held))
	default:
		a.Out.Say("Pinned %s.", terminal.Count(len(rows), "tool"))
	}
	return nil
}

// choose returns the hidden tools that the command line names.
func (f *acceptFlags) choose(rows []pinRow, tools []string) ([]pinRow, error) {
	for _, name := range tools {
		if !slices.ContainsFunc(rows, func(row pinRow) bool { return row.Tool == name }) {
			return nil, cli.Failf(approval.ErrNotFound, "the proxy has seen no tool named %q", name)
		}
	}
	chosen := []pinRow{}
	for _, row := range rows {
		if isPinned(row) || len(tools) > 0 && !slices.Contains(tools, row.Tool) {
			continue
		}
		if len(f.digests) > 0 && !slices.Contains(f.digests, row.Digest) {
			return nil, cli.Failf(approval.ErrStale, `the tool %q does not have a digest that you gave; read it again with "planapply pins"`, row.Tool)
		}
		chosen = append(chosen, row)
	}
	return chosen, nil
}

// confirm shows the differences and asks, unless --yes has answered already.
func (f *acceptFlags) confirm(ctx context.Context, a *cli.App, rows []pinRow) error {
	if f.yes {
		if !a.JSON {
			printDifferences(a.Out, rows)
		}
		return a.Out.Failed
	}
	k := a.Keyboard()
	if k == nil {
		return cli.Usagef(`there is no terminal to ask on. Read the differences with "planapply pins", then give --yes`)
	}
	start := k.Out.Lines
	printDifferences(k.Out, rows)
	if _, height := k.Out.Size(); k.Out.Lines-start >= height-1 {
		k.Out.Say("These differences take %d lines; scroll up to read them all.", k.Out.Lines-start)
	}
	return k.Confirm(ctx, "Accept "+terminal.Count(len(rows), "tool")+"?")
}
