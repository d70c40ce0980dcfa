package decide

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/risk"
)

const severalHelp = `

Several ids, of one server and tenant, are listed with their totals and decided
as one decision, each with its own result. Write ID=DIGEST to give each its
--digest. One that needs a phrase, is critical, repeats another or has an
untrusted value is not included, and must be decided alone. The exit code is
that of the first refusal.

With --json it prints the request as it is afterwards, or for several ids an
array of {request_id, state, error?}.`

// someIDs accepts one id or more.
func someIDs(_ *cobra.Command, args []string) error {
	if len(args) == 0 || len(args) > approval.MaxTogether {
		return cli.Usagef("give a request's id, or up to %d of them; there were %d arguments", approval.MaxTogether, len(args))
	}
	return nil
}

// A selection is the requests of one decision.
type selection struct {
	server   desk.Server
	requests []approval.Request
	picks    []approval.Pick
}

// decideSeveral shows the requests that args name, asks unless yes has answered
// already, and decides them together.
func decideSeveral(ctx context.Context, a *cli.App, d *decision, verdict approval.Decision, args []string, yes bool) error {
	if d.review.Digest != "" || d.review.Phrase != "" || d.review.Overrule || len(d.review.LeaveOut) > 0 {
		return cli.Usagef("--digest, --phrase, --overrule and --leave-out are for one request at a time")
	}
	return d.scope.With(ctx, func(opened *desk.Desk) error {
		s, err := selectRequests(ctx, opened, args)
		if err != nil {
			return err
		}
		if err := confirmSeveral(ctx, a, verdict, s.requests, yes); err != nil {
			return err
		}
		review := approval.Review{By: d.by.In(s.requests[0].Principal.Tenant), Reason: d.review.Reason}
		results, err := s.decide(ctx, verdict, review)
		if err != nil {
			return err
		}
		return reportSeveral(ctx, a, s, results)
	})
}

func selectRequests(ctx context.Context, opened *desk.Desk, args []string) (selection, error) {
	var s selection
	for _, arg := range args {
		prefix, digest, pinned := strings.Cut(arg, "=")
		if pinned && digest == "" {
			return s, cli.Usagef("%q has no digest after the =", arg)
		}
		srv, r, err := opened.Find(ctx, prefix)
		if err != nil {
			return s, err
		}
		if len(s.requests) > 0 && (srv.Name != s.server.Name || r.Principal.Tenant != s.requests[0].Principal.Tenant) {
			return s, cli.Usagef("%s and %s differ in server or tenant, so decide them apart", terminal.Short(s.requests[0].ID), terminal.Short(r.ID))
		}
		if slices.ContainsFunc(s.picks, func(p approval.Pick) bool { return p.RequestID == r.ID }) {
			return s, cli.Usagef("%s is given twice", terminal.Short(r.ID))
		}
		s.server = srv
		s.requests = append(s.requests, r)
		s.picks = append(s.picks, approval.Pick{RequestID: r.ID, Digest: cmp.Or(digest, r.Digest)})
	}
	return s, nil
}

// decide returns each request's result. One that was shown as not included is not
// sent, in case its reason has gone since.
func (s selection) decide(ctx context.Context, verdict approval.Decision, review approval.Review) ([]error, error) {
	results := make([]error, len(s.picks))
	var sent []approval.Pick
	for i, r := range s.requests {
		if why := r.WhyAlone(); why != "" && !r.State.Final() {
			results[i] = cli.Failf(approval.ErrForbidden, "it must be decided alone, since %s", why)
		} else {
			sent = append(sent, s.picks[i])
		}
	}
	if len(sent) == 0 {
		return results, nil
	}
	answers, err := s.server.Gate.DecideTogether(ctx, verdict, sent, review)
	for i, answer := range answers {
		results[slices.Index(s.picks, sent[i])] = answer
	}
	return results, err
}

func confirmSeveral(ctx context.Context, a *cli.App, verdict approval.Decision, requests []approval.Request, yes bool) error {
	if yes {
		if !a.JSON {
			printSeveral(a.Out, requests)
		}
		return a.Out.Failed
	}
	k := a.Keyboard()
	if k == nil {
		return cli.Usagef(`there is no terminal to ask on. Read the requests with "planapply list", then give --yes`)
	}
	printSeveral(k.Out, requests)
	if verdict == approval.DecisionReject {
		return k.Confirm(ctx, "Reject them?")
	}
	return k.Confirm(ctx, "Approve them?")
}

// printSeveral lists the requests, and ends with their totals, beside the prompt.
// The totals cover each one that could come to be decided while the question is
// open, so they can be too high and never too low.
func printSeveral(p *terminal.Printer, requests []approval.Request) {
	sum := approval.Amounts{}
	var highest risk.Level
	counted := 0
	for _, r := range requests {
		line := fmt.Sprintf("%s (%s risk, for %s)", r.Summary, r.Risk.Level, r.Principal.ID)
		switch {
		case r.State.Final():
			line += "; not included: it is already " + string(r.State)
		case r.WhyAlone() != "":
			line += "; not included: " + r.WhyAlone()
		default:
			counted++
			highest = max(highest, r.Risk.Level)
			for unit, amount := range r.Amounts {
				sum[unit] += amount
			}
		}
		p.Hang(terminal.Short(r.ID)+"  ", line)
	}
	p.Line("")
	if counted > 0 {
		p.Say("In all: %s%s, of %s risk at most.", terminal.Count(counted, "request"), terminal.Around(", ", terminal.Amounts(sum), ""), highest)
	}
}

// reportSeveral prints each result. Its error has the code of the first refusal.
func reportSeveral(ctx context.Context, a *cli.App, s selection, results []error) error {
	type result struct {
		RequestID string         `json:"request_id"`
		State     approval.State `json:"state,omitempty"`
		Error     *cli.Failure   `json:"error,omitempty"`
	}
	var all []result
	var refusals []*cli.Failure
	for i, refused := range results {
		// With no state to show, the decision stands all the same.
		after, _ := s.server.View.Get(context.WithoutCancel(ctx), s.picks[i].RequestID)
		r := result{RequestID: s.picks[i].RequestID, State: after.State}
		text := string(after.State) + terminal.Around("; it still needs ", terminal.Quorums(after.Missing), "")
		if refused != nil {
			r.Error = new(cli.FailureOf(refused))
			refusals = append(refusals, r.Error)
			text = "not decided: " + r.Error.Message
		}
		all = append(all, r)
		if !a.JSON {
			a.Out.Hang(terminal.Short(r.RequestID)+"  ", cmp.Or(text, "recorded"))
		}
	}
	if a.JSON {
		if err := a.Out.JSON(all); err != nil {
			return err
		}
	}
	if len(refusals) > 0 {
		return cli.Failf(refusals[0].Code, "%d of %d were not decided", len(refusals), len(results))
	}
	return nil
}
