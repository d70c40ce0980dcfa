package history

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

type fatigue struct {
	Server string `json:"server"`
	approval.Fatigue
}

// Stats returns the command "planapply stats".
func Stats(a *cli.App) *cobra.Command {
	var (
		s      desk.Scope
		events eventFlags
	)
	cmd := a.Command("stats", `Show how often people are asked, and how long they take to decide.

It warns of approval fatigue: more than five prompts per task, or a median of
under two seconds to decide. Warnings do not change the exit code. For a policy
file that only observes, it shows what that would have done.

With --json it prints {servers, warnings}, with each server's figures.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		filter, err := events.filter()
		if err != nil {
			return err
		}
		return s.With(ctx, func(d *desk.Desk) error {
			report := struct {
				Servers  []fatigue `json:"servers"`
				Warnings []string  `json:"warnings"`
			}{[]fatigue{}, []string{}}
			for _, srv := range d.Servers {
				f, err := srv.View.Fatigue(ctx, &filter)
				if err != nil {
					return err
				}
				report.Servers = append(report.Servers, fatigue{srv.Name, f})
				for _, warning := range f.Warnings {
					report.Warnings = append(report.Warnings, terminal.Around("server ", d.Label(srv.Name), ", ")+warning)
				}
			}
			if a.JSON {
				return a.Out.JSON(report)
			}
			for _, f := range report.Servers {
				printFatigue(a.Out, f)
				printObserved(a.Out, f.Observed)
			}
			for _, warning := range report.Warnings {
				a.Out.Hang("Warning: ", warning+".")
			}
			if len(report.Warnings) == 0 {
				a.Out.Say("No warnings.")
			}
			return nil
		})
	})
	cmd.Aliases = []string{"fatigue"}
	s.Flags(cmd)
	events.flags(cmd)
	return cmd
}

func printFatigue(p *terminal.Printer, f fatigue) {
	defer p.Line("")
	if f.Overall.Tasks == 0 && f.Observed != nil {
		p.Say("Server %s: no gated calls.", f.Server)
		return
	}
	if f.Overall.Tasks == 0 {
		p.Say("Server %s: no calls.", f.Server)
		return
	}
	p.Say("Server %s", f.Server)
	t := terminal.NewTable("", "TASKS", "PROMPTS", "PER TASK", "DECIDED", "APPROVED", "MEDIAN")
	add := func(label string, rows ...approval.Figures) {
		for _, r := range rows {
			rate := "-"
			median := "-"
			if r.Approvals+r.Rejections > 0 {
				rate = fmt.Sprintf("%.0f%%", 100*r.ApprovalRate)
				median = terminal.Span(r.MedianDecision)
				if r.MedianDecision < 10*time.Second {
					median = fmt.Sprintf("%.1fs", r.MedianDecision.Truncate(100*time.Millisecond).Seconds())
				}
			}
			t.Add(label+r.Name, fmt.Sprint(r.Tasks), fmt.Sprint(r.Prompts), fmt.Sprintf("%.1f", r.PromptsPerTask),
				fmt.Sprint(r.Approvals+r.Rejections), rate, median)
		}
	}
	add("overall", f.Overall)
	add("tool ", f.ByTool...)
	add("reviewer ", f.ByReviewer...)
	p.Table(t)
	all := f.Requests.Overall
	p.Say("People were asked about %s: %d approved, %d rejected. DECIDED counts votes.", terminal.Count(all.Asked, "request"), all.Approved, all.Rejected)
	if all.VotesTogether > 0 {
		p.Say("%s came from %s on several at once.", terminal.Count(all.VotesTogether, "vote"), terminal.Count(all.DecisionsTogether, "decision"))
	}

	most := 0
	for _, b := range f.Histogram {
		most = max(most, b.Decisions)
	}
	if most == 0 {
		return
	}
	p.Line("")
	p.Say("Time to decide")
	const longest = 30
	for i, b := range f.Histogram {
		label := terminal.Span(b.From) + " or more"
		if i+1 < len(f.Histogram) {
			label = "under " + terminal.Span(f.Histogram[i+1].From)
		}
		p.Line(fmt.Sprintf("  %-11s %6d %s", label, b.Decisions, strings.Repeat("█", (b.Decisions*longest+most-1)/most)))
	}
}
