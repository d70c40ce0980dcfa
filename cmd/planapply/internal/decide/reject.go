package decide

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
)

// Reject returns the command "planapply reject".
func Reject(a *cli.App) *cobra.Command {
	var (
		d   decision
		yes bool
	)
	cmd := a.Command("reject ID... --reason TEXT", `Reject a request, and tell the model why.

The first decision stands, unless --overrule stops an approved request that
has not started.`+severalHelp, someIDs, func(ctx context.Context, args []string) error {
		if strings.TrimSpace(d.review.Reason) == "" {
			return cli.Usagef("give --reason, which tells the model why")
		}
		if len(args) > 1 || strings.Contains(args[0], "=") {
			return decideSeveral(ctx, a, &d, approval.DecisionReject, args, yes)
		}
		return decideRequest(ctx, a, &d, args[0], func(gate *approval.Gate, r approval.Request, review approval.Review) error {
			err := gate.Reject(ctx, r.ID, review)
			if errors.Is(err, approval.ErrDecided) && r.State == approval.StateApproved && !review.Overrule {
				return &cli.Failure{Code: approval.ErrDecided, RequestID: r.ID, Message: cli.FailureOf(err).Message + "; --overrule stops it if it has not started"}
			}
			return err
		})
	})
	d.flags(cmd, approval.StatePending)
	cmd.Flags().BoolVar(&d.review.Overrule, "overrule", false, "also stop a request that is approved and has not started")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "reject several without asking")
	return cmd
}
