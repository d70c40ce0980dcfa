package decide

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/internal/safetext"
)

// A decision holds what approve, reject and resolve share.
type decision struct {
	scope  desk.Scope
	by     cli.Reviewer
	review approval.Review
}

func (d *decision) flags(cmd *cobra.Command, state approval.State) {
	d.scope.Flags(cmd)
	d.by.Flags(cmd)
	cmd.Flags().StringVar(&d.review.Reason, "reason", "", "`TEXT` for the model and the audit trail")
	cli.NameVar(cmd, &d.review.Digest, "digest", "DIGEST", "fail unless the request has this digest, as show prints it")
	cmd.ValidArgsFunction = completeID(&d.scope, state)
}

// decideRequest finds a request, has f decide it, and says what became of it.
func decideRequest(ctx context.Context, a *cli.App, d *decision, prefix string, f func(*approval.Gate, approval.Request, approval.Review) error) error {
	return d.scope.With(ctx, func(opened *desk.Desk) error {
		srv, r, err := opened.Find(ctx, prefix)
		if err != nil {
			return err
		}
		if err := printNotes(ctx, a, srv, r); err != nil {
			return err
		}
		review := d.review
		review.By = d.by.In(r.Principal.Tenant)
		// The digest ties the decision to the request as it was read here.
		review.Digest = cmp.Or(review.Digest, r.Digest)
		if err := f(srv.Gate, r, review); err != nil {
			return err
		}
		return reportDecision(ctx, a, srv, r.ID)
	})
}

// reportDecision says what state a request is in after a decision.
func reportDecision(ctx context.Context, a *cli.App, srv desk.Server, id string) error {
	r, err := srv.View.Get(context.WithoutCancel(ctx), id)
	switch {
	case err != nil:
		return cli.Failf(approval.ErrUnavailable, "your decision was recorded, but reading the request back failed: %s", cli.FailureOf(err).Message)
	case a.JSON:
		return a.Out.JSON(r)
	case r.State == approval.StateApproved:
		a.Out.Say("Approved %s. The agent can now go on.", terminal.Short(id))
	case r.State == approval.StateRejected && r.ItemCount > 0: // Its message says if some of it has run.
		a.Out.Say("Rejected %s, so no item starts from now on%s.", terminal.Short(id), terminal.Around(": ", r.Message, ""))
	case r.State == approval.StateRejected:
		a.Out.Say("Rejected %s. It will not run.", terminal.Short(id))
	case r.State.Waiting():
		a.Out.Say("Your approval of %s is recorded.%s", terminal.Short(id), terminal.Around(" It still needs ", terminal.Quorums(r.Missing), "."))
	default:
		a.Out.Say("Request %s is now %s%s.", terminal.Short(id), r.State, terminal.Around(": ", r.Message, ""))
	}
	return nil
}

// Approve returns the command "planapply approve".
func Approve(a *cli.App) *cobra.Command {
	var (
		d   decision
		yes bool
	)
	cmd := a.Command("approve ID...", `Show a request's plan, ask, and approve it.

Approving runs nothing: the agent's next call does, or the server's worker.
Unless standard input and standard error are a terminal, it needs --yes: a piped
"y" does not count. It then also needs --phrase, if the request has one.

If the request has become a repeat since it was shown, the approval does not
count, and the exit code is 4.`+severalHelp, someIDs, func(ctx context.Context, args []string) error {
		if len(args) > 1 || strings.Contains(args[0], "=") {
			return decideSeveral(ctx, a, &d, approval.DecisionApprove, args, yes)
		}
		return decideRequest(ctx, a, &d, args[0], func(gate *approval.Gate, r approval.Request, review approval.Review) error {
			var err error
			if review.LeaveOut, err = itemsNamed(r, review.LeaveOut); err != nil {
				return err
			}
			if review.Phrase, err = confirmApproval(ctx, a, r, review, yes); err != nil {
				return err
			}
			return approveAsShown(ctx, gate, r, review)
		})
	})
	d.flags(cmd, approval.StatePending)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve without asking")
	cmd.Flags().StringVar(&d.review.Phrase, "phrase", "", "the `TEXT` that this request asks an approver to type")
	cmd.Flags().StringSliceVar(&d.review.LeaveOut, "leave-out", nil, "reject this `ITEM` of a batch for good, and approve the rest; repeat it for more")
	return cmd
}

// confirmApproval shows a request and asks whether to approve it, unless yes
// has answered already. It returns the phrase, as it was given or is now typed.
func confirmApproval(ctx context.Context, a *cli.App, r approval.Request, review approval.Review, yes bool) (string, error) {
	phrase := review.Phrase
	if r.State.Final() || r.BatchID != "" {
		return phrase, nil // The engine says why not, and audits the attempt.
	}
	if r.State != approval.StatePending && r.State != approval.StatePlanned {
		// Not left to the engine: it could be pending again by then, and nothing was shown.
		return "", &cli.Failure{Code: approval.ErrDecided, RequestID: r.ID, Message: "this request is already " + string(r.State)}
	}
	lacksPhrase := r.Phrase != "" && phrase == ""
	if yes && lacksPhrase {
		return "", cli.Usagef("this request needs its phrase, and --yes does not stand for it: read the plan, then give --phrase")
	}
	if yes {
		if !a.JSON {
			printRequest(a.Out, r)
			a.Out.Line("")
		}
		return phrase, a.Out.Failed
	}

	k := a.Keyboard()
	if k == nil {
		return "", cli.Usagef(`there is no terminal to ask on. Read the plan with "planapply show %s", then give --yes`, terminal.Short(r.ID))
	}
	present(k, r)
	if lacksPhrase {
		return askPhrase(ctx, k, r)
	}
	return phrase, k.Confirm(ctx, approvalQuestion(review.LeaveOut))
}

// present shows a request before a question about it. If its start has left
// the screen, it says so and repeats what matters most.
func present(k *cli.Keyboard, r approval.Request) {
	start := k.Out.Lines
	printRequest(k.Out, r)
	k.Out.Line("")
	if _, rows := k.Out.Size(); k.Out.Lines-start >= rows-1 {
		k.Out.Say("This request takes %d lines; scroll up to read them all.", k.Out.Lines-start)
		k.Out.Hang(r.Risk.Level.String()+" risk: ", safetext.Line(r.Tool, 60)+": "+safetext.Line(r.Summary, 200))
		if r.SameAs != nil {
			k.Out.Hang("Repeat: ", describeRepeat(r))
		}
	}
}

// askPhrase has the person type a request's phrase.
func askPhrase(ctx context.Context, k *cli.Keyboard, r approval.Request) (string, error) {
	k.Out.Hang("To approve, type: ", r.Phrase)
	typed, err := k.Ask(ctx, "> ")
	if err == nil && typed != r.Phrase {
		err = cli.Failf(cli.ErrDeclined, "that is not the phrase; nothing was changed")
	}
	return typed, err
}
