package operate

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

type pruned struct {
	Server string `json:"server"`
	approval.Pruned
}

// Prune returns the command "planapply prune".
func Prune(a *cli.App) *cobra.Command {
	var (
		s                desk.Scope
		by               cli.Reviewer
		requests, events cli.TimeFlag
		yes              bool
	)
	cmd := a.Command("prune", `Remove finished requests and, if asked, old audit events.

By default it removes the requests that are past their server's retention, and
no events. Waiting, running and unknown requests always stay.

With --json it prints an array, with an entry for each server.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return s.With(ctx, func(d *desk.Desk) error {
			if !events.IsZero() && !yes {
				k := a.Keyboard()
				if k == nil {
					return cli.Usagef("audit events cannot be brought back, and there is no terminal to ask on; give --yes")
				}
				k.Out.Say("This removes the audit events of %s from before %s, for good.", terminal.Count(len(d.Servers), "server"), terminal.Moment(events.Time))
				if err := k.Confirm(ctx, "Remove them?"); err != nil {
					return err
				}
			}
			all := []pruned{}
			for _, srv := range d.Servers {
				done, err := srv.Gate.Prune(ctx, &approval.PruneOptions{RequestsBefore: requests.Time, EventsBefore: events.Time, By: by.In("")})
				if err != nil {
					return err
				}
				all = append(all, pruned{srv.Name, done})
				if !a.JSON {
					a.Out.Say("%s: removed %s and %s.", srv.Name, terminal.Count(done.Requests, "request"), terminal.Count(done.Events, "event"))
				}
			}
			if a.JSON {
				return a.Out.JSON(all)
			}
			if len(all) == 0 {
				a.Out.Say("No server has used the store, so there is nothing to remove.")
			}
			return nil
		})
	})
	s.ServerFlags(cmd)
	by.NameFlag(cmd)
	cmd.Flags().Var(&requests, "requests-before", "remove requests that finished before this: an age such as 7d, a date, or RFC 3339")
	cmd.Flags().Var(&events, "events-before", "remove audit events from before this")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove events without asking")
	return cmd
}
