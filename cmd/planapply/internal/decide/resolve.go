package decide

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
)

// Resolve returns the command "planapply resolve".
func Resolve(a *cli.App) *cobra.Command {
	var (
		d                   decision
		applied, notApplied bool
	)
	cmd := a.Command("resolve ID --applied | --not-applied", `Record how an unknown request ended.

First find out, from the service that it called; show prints its idempotency
key. Either answer frees its resource, and --not-applied gives its budget back.

With --json it prints the request as it is afterwards.`, cli.OneArg("a request's id"), func(ctx context.Context, args []string) error {
		if applied == notApplied {
			return cli.Usagef("say what you found: either --applied or --not-applied")
		}
		return decideRequest(ctx, a, &d, args[0], func(gate *approval.Gate, r approval.Request, review approval.Review) error {
			if applied {
				return gate.Resolve(ctx, r.ID, approval.StateApplied, review)
			}
			return gate.Resolve(ctx, r.ID, approval.StateFailed, review)
		})
	})
	d.flags(cmd, approval.StateUnknown)
	cmd.Flags().BoolVar(&applied, "applied", false, "the effect happened")
	cmd.Flags().BoolVar(&notApplied, "not-applied", false, "the effect did not happen")
	return cmd
}
