package decide

import (
	"context"
	"slices"
	"strconv"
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
		level  string
		count  bool
	)
	cmd := a.Command("list", `List the requests that need a person, newest first.

Those are the pending and the unknown ones. --state selects others.

With --json it prints an array, one request at a time, so --limit 0 needs no
more memory for a large store. If it fails on the way, the array is left open
and the exit code is not 0.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		states, err := parseStates(names)
		if err != nil {
			return err
		}
		if limit < 0 {
			return cli.Usagef("--limit cannot be negative")
		}
		if filter.Risk.UnmarshalText([]byte(level)) != nil {
			return cli.Usagef("%q is not a level of risk; use low, medium, high or critical", level)
		}
		return s.With(ctx, func(d *desk.Desk) error {
			listed := &listing{desk: d, states: states, filter: filter, limit: limit}
			if count {
				return printCount(ctx, a, listed)
			}
			if a.JSON {
				err = terminal.JSONArray(a.Out, listed.requests(ctx))
			} else {
				err = printListing(ctx, a.Out, listed)
			}
			if listed.cutShort {
				a.Err.Say("These are the newest %d. --limit 0 lists them all.", limit)
			}
			return err
		})
	})
	s.Flags(cmd)
	cmd.Flags().StringSliceVar(&names, "state", []string{"pending", "unknown"}, "only requests in this `STATE`, or all (repeatable)")
	cli.Offer(cmd, "state", stateNames...)
	cli.CallFlags(cmd, &filter.Principal, &filter.Tool)
	cli.NameVar(cmd, &filter.Search, "search", "WORDS", "only requests with each word in their summary, resource or principal")
	cli.NameVar(cmd, &level, "risk", "LEVEL", "only requests of this risk")
	cli.Offer(cmd, "risk", "low", "medium", "high", "critical")
	cmd.Flags().BoolVar(&count, "count", false, "print only how many there are")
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

// printCount prints how many requests there are, whatever the limit.
func printCount(ctx context.Context, a *cli.App, listed *listing) error {
	listed.limit = 0
	n := 0
	for _, err := range listed.requests(ctx) {
		if err != nil {
			return err
		}
		n++
	}
	a.Out.Line(strconv.Itoa(n)) // It is valid JSON too.
	return nil
}

// printListing prints a table of requests, or says that there are none.
func printListing(ctx context.Context, out *terminal.Printer, listed *listing) error {
	t := terminal.NewTable("ID", "STATE", "RISK", "AGE", "SERVER", "PRINCIPAL", "TOOL", "SUMMARY")
	t.Cut = true
	callers := map[string]bool{}
	for r, err := range listed.requests(ctx) {
		if err != nil {
			return err
		}
		caller := safetext.Line(terminal.Around("", r.Principal.Tenant, "/")+r.Principal.ID, 60)
		callers[caller] = true
		summary := r.Summary
		if r.SameAs != nil {
			summary = "[repeats " + terminal.Short(r.SameAs.RequestID) + "] " + summary // First, since the end may be cut.
		}
		t.Add(terminal.Short(r.ID), string(r.State), r.Risk.Level.String(), terminal.Span(time.Since(r.CreatedAt)),
			listed.desk.Label(r.Server), caller, safetext.Line(r.Tool, 60), summary)
	}
	if len(callers) == 0 {
		var names []string
		for _, state := range listed.states {
			names = append(names, string(state))
		}
		out.Say("No %srequests.", terminal.Around("", strings.Join(names, " or "), " "))
		return nil
	}
	// A narrow terminal has no room for a principal who made every call.
	if columns, _ := out.Size(); terminal.Narrow(columns) && len(callers) == 1 {
		t.Omit("PRINCIPAL")
	}
	out.Table(t)
	return nil
}

// completeID offers the ids of the requests in a state.
func completeID(s *desk.Scope, state approval.State) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			// A shell has no place for an error, so it gets no offers.
			_ = s.With(cmd.Context(), func(d *desk.Desk) error {
				listed := &listing{desk: d, states: []approval.State{state}, limit: 100}
				for r, err := range listed.requests(cmd.Context()) {
					if err != nil {
						return err
					}
					ids = append(ids, r.ID)
				}
				return nil
			})
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}
