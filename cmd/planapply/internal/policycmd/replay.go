package policycmd

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

type replayed struct {
	Server string `json:"server"`
	policy.ReplayReport
}

func replayCommand(a *cli.App) *cobra.Command {
	var (
		given fileAndServer
		scope desk.Scope
		since cli.TimeFlag
		opts  policy.ReplayOptions
	)
	cmd := a.Command("replay FILE [flags] [-- COMMAND [ARGS...] | --url URL]", `Show what a policy file would have made of past requests.

It judges the store's requests as if the file had been enforced, and runs
nothing. What the server's code said of each still holds. Calls that were refused
outright, or never gated, left no request. Given a server, it types expressions
and fills in defaults from the tools' schemas, as the server would.

With --json it prints {servers}.`, given.checkArgs, func(ctx context.Context, args []string) (err error) {
		if _, err := policy.Open(args[0], nil); err != nil {
			return cli.Usagef("%v", err)
		}
		if opts.Tools, err = given.tools(ctx, args); err != nil {
			return err
		}
		opts.Since = since.Time
		return scope.With(ctx, func(d *desk.Desk) error {
			all := []replayed{}
			for _, srv := range d.Servers {
				report, err := policy.Replay(ctx, args[0], srv.View, &opts)
				if err != nil {
					return err
				}
				all = append(all, replayed{Server: srv.Name, ReplayReport: report})
			}
			if a.JSON {
				return a.Out.JSON(map[string][]replayed{"servers": all})
			}
			if len(all) == 0 {
				a.Out.Say("No server has used this store.")
			}
			for i, one := range all {
				if i > 0 {
					a.Out.Line("")
				}
				printReplay(a.Out, one, &opts)
			}
			return nil
		})
	})
	scope.Flags(cmd)
	given.server.Flags(cmd)
	cmd.Flags().Var(&since, "since", "from this time on: an age such as 2h or 7d, a date, or RFC 3339")
	cmd.Flags().BoolVar(&opts.WithoutHooks, "without-hooks", false, "as if the tools that have rules had no RequiresApproval in Go")
	return cmd
}

func printReplay(p *terminal.Printer, r replayed, opts *policy.ReplayOptions) {
	p.Say("Server %s: %s of %d would change.", r.Server, terminal.Count(len(r.Changes), "verdict"), r.Requests)
	if len(r.Changes) > 0 {
		p.Say("The file would add %s, save %d, and refuse %s.",
			terminal.Count(r.PromptsAdded, "prompt"), r.PromptsSaved, terminal.Count(r.Refused, "more request"))
		if r.PromptsSaved > 0 && r.Refused > 0 {
			p.Say("A request that asked and would be refused counts in both.")
		}
		p.Line("")
		printChanges(p, r.Changes)
	}
	if r.HeldByCode > 0 {
		hint := " To see the file's rules in place of the hooks, add --without-hooks."
		if opts.WithoutHooks {
			hint = ""
		}
		p.Say("The file allows %s that the server's code does not, and the code holds.%s", terminal.Count(r.HeldByCode, "request"), hint)
	}
	failed := slices.ContainsFunc(r.Changes, func(c policy.Change) bool { return c.Would == approval.PolicyError })
	if failed && opts.Tools == nil {
		p.Say("An expression can fail here for want of a schema's default. To rule that out, give the server.")
	}
}

// printChanges prints each kind of change, with its newest requests.
func printChanges(p *terminal.Printer, changes []policy.Change) {
	const examples = 5
	var kinds []string
	byKind := map[string][]policy.Change{}
	for _, c := range changes {
		kind := fmt.Sprintf("%s: was %s, would be %s (%s)", c.Tool, c.Did, c.Would, c.Reason)
		if byKind[kind] == nil {
			kinds = append(kinds, kind)
		}
		byKind[kind] = append(byKind[kind], c)
	}
	slices.Sort(kinds)
	for _, kind := range kinds {
		all := byKind[kind]
		p.Hang(fmt.Sprintf("%5d  ", len(all)), kind)
		shown := all[max(0, len(all)-examples):]
		for _, c := range slices.Backward(shown) {
			p.Hang("       "+terminal.Short(c.RequestID)+"  ", strconv.Quote(c.Summary))
		}
		if len(shown) < len(all) {
			p.Hang("       ", fmt.Sprintf("and %d earlier; --json lists them all", len(all)-len(shown)))
		}
	}
}
