package decide

import (
	"context"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// printNotes says what bears on a request and is not part of it: what is promised
// from its budgets to other requests, and whose rule allowed it.
func printNotes(ctx context.Context, a *cli.App, srv desk.Server, r approval.Request) error {
	if a.JSON {
		return nil
	}
	for _, u := range r.Budgets {
		promised, err := srv.View.Promised(ctx, u)
		if err != nil {
			return err
		}
		if r.State == approval.StateApproved {
			promised -= u.Charge
		}
		if promised > 0 {
			a.Err.Say("Note: other approved requests have yet to take %d from the budget of %s.", promised, u.Budget)
		}
	}
	if r.Via != approval.ViaRule {
		return nil
	}
	for e, err := range srv.View.Events(ctx, &approval.EventFilter{RequestID: r.ID, NewestFirst: true}) {
		if err != nil {
			return err
		}
		if e.Kind == approval.EventRunning {
			a.Err.Say("Note: it was allowed by rule %s, which %s made.", terminal.Short(e.Rule), strings.Join(e.By, ", "))
			break
		}
	}
	return nil
}
