package history

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/ticket"
)

// eventFlags select events, for audit and stats.
type eventFlags struct {
	since, until    cli.TimeFlag
	principal, tool string
}

func (f *eventFlags) flags(cmd *cobra.Command) {
	cmd.Flags().Var(&f.since, "since", "from this time on: an age such as 2h or 7d, a date, or RFC 3339")
	cmd.Flags().Var(&f.until, "until", "before this time")
	cli.CallFlags(cmd, &f.principal, &f.tool)
}

func (f *eventFlags) filter() (approval.EventFilter, error) {
	if !f.until.IsZero() && !f.since.Before(f.until.Time) {
		return approval.EventFilter{}, cli.Usagef("--since must be earlier than --until")
	}
	return approval.EventFilter{Since: f.since.Time, Until: f.until.Time, Principal: f.principal, Tool: f.tool}, nil
}

// Audit returns the command "planapply audit".
func Audit(a *cli.App) *cobra.Command {
	var (
		s         desk.Scope
		events    eventFlags
		requestID string
		csv, tail bool
	)
	cmd := a.Command("audit", `Print the audit trail, oldest first.

Every event from "running" on says who allowed the effect, and how.

A TIME is an age (90m, 7d), a local date or time (2026-01-31, 2026-01-31 09:00),
or RFC 3339. To find the events of a pruned request, give its whole id.
--follow also notices servers that come to use the store later.

With --json it prints one event a line. CSV columns are named as in JSON, with
times in UTC. A cell that a spreadsheet would run gets a ' before it.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		filter, err := events.filter()
		switch {
		case err != nil:
			return err
		case csv && a.JSON:
			return cli.Usagef("give either --csv or --json")
		case tail && !filter.Until.IsZero():
			return cli.Usagef("give either --follow or --until")
		}
		return s.With(ctx, func(d *desk.Desk) error {
			filter.RequestID = strings.ToLower(requestID)
			// Only a prefix is looked up. A whole id may be that of a pruned request, whose events remain.
			if requestID != "" && len(requestID) != len(ticket.ID{}.String()) {
				_, r, err := d.Find(ctx, requestID)
				if err != nil {
					return err
				}
				filter.RequestID = r.ID
			}
			write := eventText(d, a.Out)
			if a.JSON {
				write = func(e approval.Event) error { return a.Out.JSONLine(e) }
			} else if csv {
				write = eventCSV(a.Out)
			}
			if tail {
				return followEvents(ctx, d, filter, write)
			}
			err = readEvents(ctx, d, filter, write)
			if err == nil && !a.JSON && a.Out.Lines == 0 {
				a.Out.Say("No events.")
			}
			return err
		})
	})
	s.Flags(cmd)
	events.flags(cmd)
	cli.NameVar(cmd, &requestID, "request-id", "ID", "only the events of this request; a unique prefix is enough")
	cmd.Flags().BoolVar(&csv, "csv", false, "print CSV that is safe to open in a spreadsheet")
	cmd.Flags().BoolVarP(&tail, "follow", "f", false, "go on printing new events")
	cmd.AddCommand(verifyCommand(a))
	return cmd
}

// readEvents merges the servers' trails by time.
func readEvents(ctx context.Context, d *desk.Desk, filter approval.EventFilter, write func(approval.Event) error) error {
	var trails []iter.Seq2[approval.Event, error]
	for _, srv := range d.Servers {
		trails = append(trails, srv.View.Events(ctx, &filter))
	}
	// An event's id starts with its time.
	oldestFirst := func(a, b approval.Event) int { return strings.Compare(a.ID, b.ID) }
	for event, err := range desk.Merge(trails, oldestFirst) {
		if err != nil {
			return err
		}
		if err := write(event); err != nil {
			return err
		}
	}
	return nil
}

// followEvents prints the past in order, and then each event as it comes.
func followEvents(ctx context.Context, d *desk.Desk, filter approval.EventFilter, write func(approval.Event) error) error {
	now, err := d.Store.Now(ctx)
	if err != nil {
		return err
	}
	// The two readings overlap, since a write that is under way commits late.
	live := filter
	live.Follow = true
	if overlapStart := now.Add(-5 * time.Minute); live.Since.Before(overlapStart) {
		live.Since = overlapStart
	}
	printed := map[[2]string]bool{}
	err = readEvents(ctx, d, filter, func(e approval.Event) error {
		if !e.Time.Before(live.Since) {
			printed[[2]string{e.Server, e.ID}] = true
		}
		return write(e)
	})
	if err != nil && ctx.Err() == nil {
		return err
	}
	stream := func(ctx context.Context, srv desk.Server) iter.Seq2[approval.Event, error] {
		return srv.View.Events(ctx, &live)
	}
	return desk.Follow(ctx, d, stream, func(_ desk.Server, e approval.Event) error {
		if printed[[2]string{e.Server, e.ID}] {
			return nil
		}
		return write(e)
	})
}
