package decide

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// describeRepeat says which request r is the same as, or returns "" if there is none.
func describeRepeat(r approval.Request) string {
	twin := r.SameAs
	switch {
	case twin == nil:
		return ""
	case !r.State.Waiting():
		return fmt.Sprintf("the same as request %s, which was %s at the time", twin.RequestID, twin.State)
	case twin.State.Waiting():
		return fmt.Sprintf("the same as request %s, which is %s. If both are approved, it is done twice.", twin.RequestID, twin.State)
	case twin.State == approval.StateApplied:
		return fmt.Sprintf("the same as request %s, which was applied. Approving does it again.", twin.RequestID)
	}
	return fmt.Sprintf("the same as request %s, which is %s and may have taken effect. Approving does it again.", twin.RequestID, twin.State)
}

// errNotCounted marks the failure of an approval that the engine dropped.
var errNotCounted = errors.New("the approval did not count")

// approveAsShown approves a request as the repeat that it was shown to be, if any.
// One that has since become a repeat of another stays pending with no error from
// the engine, so this looks for the vote.
func approveAsShown(ctx context.Context, gate *approval.Gate, shown approval.Request, review approval.Review) error {
	review.Repeats = shown.Repeats()
	if err := gate.Approve(ctx, shown.ID, review); err != nil {
		return err
	}
	r, err := gate.AsOperator().Get(context.WithoutCancel(ctx), shown.ID)
	if err != nil {
		return cli.Failf(approval.ErrUnavailable, "your approval was sent, but reading the request back failed: %s", cli.FailureOf(err).Message)
	}
	undecided := r.State == approval.StatePlanned || r.State == approval.StatePending
	if !undecided || slices.ContainsFunc(r.Votes, func(v approval.Vote) bool { return v.By.ID == review.By.ID }) {
		return nil
	}
	return errors.Join(errNotCounted, &cli.Failure{
		Code: approval.ErrStale, RequestID: r.ID,
		Message: fmt.Sprintf(`your approval did not count, because of what changed while you read: %s. It is still %s; to see it again, run "planapply approve %s"`,
			r.Reason, r.State, terminal.Short(r.ID)),
	})
}
