package history

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

type usage struct {
	Server string `json:"server"`
	approval.Usage
	Left int64 `json:"left"`
}

// Budgets returns the command "planapply budgets".
func Budgets(a *cli.App) *cobra.Command {
	var s desk.Scope
	cmd := a.Command("budgets", "Show each budget's use against its limit.", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return s.With(ctx, func(d *desk.Desk) error {
			all := []usage{}
			t := terminal.NewTable("SERVER", "TENANT", "PRINCIPAL", "USED", "LEFT", "BUDGET")
			for _, srv := range d.Servers {
				uses, err := srv.View.Budgets(ctx)
				if err != nil {
					return err
				}
				for _, u := range uses {
					left := max(u.Left(), 0) // A limit can be lowered below what is used.
					all = append(all, usage{srv.Name, u, left})
					t.Add(d.Label(srv.Name), u.Tenant, u.Principal, fmt.Sprint(u.Used), fmt.Sprint(left), u.Budget.String())
				}
			}
			switch {
			case a.JSON:
				return a.Out.JSON(all)
			case len(all) == 0:
				a.Out.Say("No budgets. A server sets them in approval.Options.Budgets, or in its policy file.")
			default:
				a.Out.Table(t)
			}
			return nil
		})
	})
	s.Flags(cmd)
	return cmd
}
