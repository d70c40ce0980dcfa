package decide

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/safetext"
)

var stateNames = []string{"all", "planned", "pending", "approved", "running", "unknown", "applied", "failed", "stale", "rejected", "expired"}

// List returns the command "planapply list".
func List(a *cli.App) *cobra.Command {
	var (
		s      desk.Scope
		filter approval.Filter
		names  []string
		limit  int
	)
	cmd := a.Command("list", `List the requests that need a person, newest first.

Those are the pending and the unknown ones. --state selects others.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		states, err := parseStates(names)
		if err != nil {
			return err
		}
		if limit < 0 {
			return cli.Usagef("--limit cannot be negative")
		}
		return s.With(ctx, func(d *desk.Desk) error {
			requests, more, err := listRequests(ctx, d, states, filter, limit)
			switch {
			case err != nil:
			case a.JSON:
				err = a.Out.JSON(requests)
			case len(requests) == 0:
				a.Out.Say("No %srequests.", strings.TrimPrefix(strings.Join(names, " or ")+" ", "all "))
			default:
				columns, _ := a.Out.Size()
				a.Out.Table(requestTable(d, requests, columns))
			}
			if more {
				a.Err.Say("These are the newest %d. --limit 0 lists them all.", limit)
			}
			return err
		})
	})
	s.Flags(cmd)
	cmd.Flags().StringSliceVar(&names, "state", []string{"pending", "unknown"}, "only requests in this `STATE`, or all (repeatable)")
	cli.Offer(cmd, "state", stateNames...)
	cli.CallFlags(cmd, &filter.Principal, &filter.Tool)
	cmd.Flags().IntVar(&limit, "limit", 100, "list at most `N`; 0 means all")
	return cmd
}

// parseStates returns each state once. The empty state stands for all.
func parseStates(names []string) (states []approval.State, err error) {
	if len(names) == 0 {
		return nil, cli.Usagef("--state is empty")
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !slices.Contains(stateNames, name) {
			return nil, cli.Usagef("%q is not a state; use %s", name, strings.Join(stateNames, ", "))
		}
		states = append(states, approval.State(name))
	}
	if slices.Contains(states, "all") {
		return []approval.State{""}, nil
	}
	return states, nil
}

// listRequests returns the newest requests of all servers, and whether limit left some out.
func listRequests(ctx context.Context, d *desk.Desk, states []approval.State, filter approval.Filter, limit int) (all []approval.Request, more bool, err error) {
	all = []approval.Request{}
	seen := map[string]bool{} // A request can move from one state to another meanwhile.
	for _, srv := range d.Servers {
		for _, state := range states {
			filter.State, filter.Cursor, filter.Limit = state, "", 200
			for start := len(all); limit == 0 || len(all)-start <= limit; {
				page, err := srv.View.List(ctx, &filter)
				if err != nil {
					return nil, false, err
				}
				for _, r := range page.Requests {
					if !seen[r.ID] {
						seen[r.ID], all = true, append(all, r)
					}
				}
				if filter.Cursor = page.Next; page.Next == "" {
					break
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b approval.Request) int { return b.CreatedAt.Compare(a.CreatedAt) })
	if limit > 0 && len(all) > limit {
		return all[:limit], true, nil
	}
	return all, false, nil
}

// requestTable saves room on a narrow terminal: a principal who made every call is left out.
func requestTable(d *desk.Desk, requests []approval.Request, columns int) *terminal.Table {
	caller := func(r approval.Request) string {
		return safetext.Line(terminal.Around("", r.Principal.Tenant, "/")+r.Principal.ID, 60)
	}
	if terminal.Narrow(columns) && !slices.ContainsFunc(requests, func(r approval.Request) bool { return caller(r) != caller(requests[0]) }) {
		caller = func(approval.Request) string { return "" }
	}
	t := terminal.NewTable("ID", "STATE", "RISK", "AGE", "SERVER", "PRINCIPAL", "TOOL", "SUMMARY")
	t.Cut = true
	for _, r := range requests {
		t.Add(terminal.Short(r.ID), string(r.State), r.Risk.Level.String(), terminal.Span(time.Since(r.CreatedAt)), d.Label(r.Server),
			caller(r), safetext.Line(r.Tool, 60), r.Summary)
	}
	return t
}

// completeID offers the ids of the requests in a state.
func completeID(s *desk.Scope, state approval.State) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			// A shell has no place for an error, so it gets no offers.
			_ = s.With(cmd.Context(), func(d *desk.Desk) error {
				requests, _, err := listRequests(cmd.Context(), d, []approval.State{state}, approval.Filter{}, 100)
				for _, r := range requests {
					ids = append(ids, r.ID)
				}
				return err
			})
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}
