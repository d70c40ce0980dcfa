package decide

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/safetext"
)

// Reveal returns the command "planapply reveal".
func Reveal(a *cli.App) *cobra.Command {
	var d decision
	cmd := a.Command("reveal ID", `Show what was masked on a guess, and record that you saw it.

A value is masked on a guess when its key or its shape suggests a secret. A
field that the server declares secret is never shown.

With --json it prints {revealed}.`, cli.OneArg("a request's id"), func(ctx context.Context, args []string) error {
		return d.scope.With(ctx, func(opened *desk.Desk) error {
			srv, r, err := opened.Find(ctx, args[0])
			if err != nil {
				return err
			}
			d.review.By = d.by.In(r.Principal.Tenant)
			revealed, err := srv.Gate.Reveal(ctx, r.ID, d.review)
			if err != nil {
				return err
			}
			if a.JSON {
				return a.Out.JSON(map[string][]approval.Revealed{"revealed": append([]approval.Revealed{}, revealed...)})
			}
			printRevealed(a.Out, r.ID, revealed)
			return nil
		})
	})
	d.scope.Flags(cmd)
	d.by.Flags(cmd)
	cmd.Flags().StringVar(&d.review.Reason, "reason", "", "`TEXT` for the audit trail")
	cmd.ValidArgsFunction = completeID(&d.scope, approval.StatePending)
	return cmd
}

func printRevealed(p *terminal.Printer, id string, revealed []approval.Revealed) {
	if len(revealed) == 0 {
		p.Say("Request %s has nothing to reveal.", terminal.Short(id))
		return
	}
	p.Say("The audit trail records that you saw these values of %s.", terminal.Short(id))
	for _, r := range revealed {
		printFields(p, r.Path+":", safetext.Fields(r.Value, 0, 0))
	}
}

// printGuessed says where a guess masked something, and how to see it.
func printGuessed(p *terminal.Printer, r approval.Request) {
	if r.GuessedCount == 0 {
		return
	}
	places := strings.Join(r.Guessed, ", ")
	if others := r.GuessedCount - len(r.Guessed); others > 0 {
		places += fmt.Sprintf(" and %d more", others)
	}
	p.Line("")
	p.Say("Hidden on a guess that it is secret: %s.", places)
	p.Say(`To see it, run "planapply reveal %s". That is audited.`, terminal.Short(r.ID))
}
