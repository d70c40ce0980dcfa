package decide

import (
	"context"
	"fmt"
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

// Show returns the command "planapply show".
func Show(a *cli.App) *cobra.Command {
	var s desk.Scope
	cmd := a.Command("show ID", `Show a request, with the whole of its plan.

A unique prefix of the id is enough.`, cli.OneArg("a request's id"), func(ctx context.Context, args []string) error {
		return s.With(ctx, func(d *desk.Desk) error {
			srv, r, err := d.Find(ctx, args[0])
			if err != nil {
				return err
			}
			if a.JSON {
				return a.Out.JSON(r)
			}
			printRequest(a.Out, r)
			return printNotes(ctx, a, srv, r)
		})
	})
	s.Flags(cmd)
	cmd.ValidArgsFunction = completeID(&s, approval.StatePending)
	return cmd
}

// printRequest prints r and leaves nothing out. The plan comes last, beside the prompt.
func printRequest(p *terminal.Printer, r approval.Request) {
	field := func(label, value string) { printField(p, label, value) }
	field("Summary", r.Summary)
	printOrigins(p, r)
	field("Repeat", describeRepeat(r))
	field("Request", r.ID)
	field("In batch", r.BatchID)
	field("State", string(r.State)+terminal.Around(", via ", string(r.Via), "")+terminal.Around(": ", r.Message, ""))
	field("Tool", r.Tool)
	field("Server", r.Server)
	field("Tenant", r.Principal.Tenant)
	field("Principal", r.Principal.ID)
	field("Client", r.Client)
	field("Task", r.Task)
	field("Risk", r.Risk.Level.String()+terminal.Around(": ", strings.Join(r.Risk.Reasons, "; "), ""))
	field("Why asked", r.Reason)
	field("Resource", r.Resource)
	field("Amounts", terminal.Amounts(r.Amounts))
	for _, u := range r.Budgets {
		if left := u.Left(); left < 0 {
			field("Budget", fmt.Sprintf("would be %d over %s", -left, u.Budget))
		} else {
			field("Budget", fmt.Sprintf("would leave %d of %s", left, u.Budget))
		}
	}
	field("Needs", terminal.Quorums(r.Reviewers)+terminal.Around("; missing ", terminal.Quorums(r.Missing), ""))
	field("Phrase", r.Phrase)
	for _, v := range r.Votes {
		field("Vote", fmt.Sprintf("%s by %s via %s, %s%s", v.Decision, v.By.ID, v.Via, terminal.Moment(v.Time), terminal.Around(": ", v.Reason, "")))
	}
	field("Created", terminal.Moment(r.CreatedAt))
	field("Expires", terminal.Moment(r.ExpiresAt))
	field("Lease", terminal.Moment(r.LeaseUntil))
	field("Finished", terminal.Moment(r.FinishedAt))
	if !r.State.Waiting() {
		field("Key", r.IdempotencyKey+" (the idempotency key)")
	}
	field("Digest", r.Digest)
	if r.ItemCount > 0 {
		printItems(p, r)
	} else {
		printPlan(p, r)
	}
}

func printField(p *terminal.Printer, label, value string) {
	if value != "" {
		p.Hang(fmt.Sprintf("%-11s", label), value)
	}
}

func printOrigins(p *terminal.Printer, r approval.Request) {
	for _, o := range r.Origins {
		printField(p, "Untrusted", o.Line(time.Now()))
	}
}

func printPlan(p *terminal.Printer, r approval.Request) {
	arguments := safetext.Fields(r.Arguments, 0, 0)
	plan := safetext.Fields(r.Plan, 0, 0)
	if !repeats(plan, arguments) {
		printFields(p, "Arguments, from the agent:", arguments)
	}
	if r.Brief != nil {
		printFields(p, "The short view that the agent was given:", safetext.Fields(r.Brief, 0, 0))
	}
	switch {
	case r.Advisory:
		printFields(p, "The agent does this itself. In its own words, unchecked:", plan)
	case r.PlanIsDetails:
		printFields(p, "Plan, as the server describes it (it keeps the exact effect to itself):", plan)
	default:
		printFields(p, "Plan (values may come from the agent):", plan)
	}
	if r.Preview != "" {
		lines, _ := safetext.Block(r.Preview, 0, 0)
		printFields(p, "Preview (its text may come from the agent):", lines)
	}
	printGuessed(p, r)
}

// repeats reports whether every line of arguments is in plan too. The plan of
// request_approval has the argument "reason" as "agents_reason".
func repeats(plan, arguments []string) bool {
	shown := make(map[string]bool, len(plan))
	for _, line := range plan {
		shown[line] = true
	}
	return !slices.ContainsFunc(arguments, func(line string) bool { return !shown[line] && !shown["agents_"+line] })
}

func printFields(p *terminal.Printer, title string, lines []string) {
	p.Line("")
	p.Say("%s", title)
	if len(lines) == 0 {
		lines = []string{"(empty)"}
	}
	room, _ := p.Size()
	if room > 0 {
		room = max(room-6, 2)
	}
	for _, line := range lines {
		margin := "  "
		for _, part := range terminal.Fold(line, room) {
			p.Line(margin + part)
			margin = "    | " // The rest of a value cannot pose as another field.
		}
	}
}
