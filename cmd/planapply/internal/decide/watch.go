package decide

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

var errQuit = errors.New("quit")

// Watch returns the command "planapply watch".
func Watch(a *cli.App) *cobra.Command {
	var (
		s               desk.Scope
		by              cli.Reviewer
		principal, tool string
	)
	cmd := a.Command("watch", `Decide each request as it arrives.

Approve, reject or skip each one. A skipped request stays pending. It also
notices servers that come to use the store later.

So that a stray key decides nothing, it drops what was typed before a request
was shown, and asks only once the keys have rested for 0.4 seconds.

Without a terminal it prints each request and decides nothing. So it does with
--json, one request a line.`, cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return s.With(ctx, func(d *desk.Desk) error {
			k := a.Keyboard()
			switch {
			case a.JSON:
			case k == nil:
				a.Err.Say("Watching %s. With no terminal, requests are only shown.", &s.Location)
			default:
				a.Err.Say("Watching %s. Ctrl-C stops.", &s.Location)
			}
			pending := func(ctx context.Context, srv desk.Server) iter.Seq2[approval.Request, error] {
				return srv.View.Watch(ctx, &approval.Filter{Principal: principal, Tool: tool})
			}
			err := desk.Follow(ctx, d, pending, func(srv desk.Server, r approval.Request) error {
				switch {
				case a.JSON:
					return a.Out.JSONLine(r)
				case k == nil:
					a.Out.Line("")
					printRequest(a.Out, r)
					return a.Out.Failed
				}
				return askAbout(ctx, a, k, srv, r.ID, by.In(r.Principal.Tenant))
			})
			if errors.Is(err, errQuit) {
				return nil
			}
			return err
		})
	})
	s.Flags(cmd)
	by.Flags(cmd)
	cli.CallFlags(cmd, &principal, &tool)
	return cmd
}

// askAbout puts one request to the person. A refused decision does not end the watch.
func askAbout(ctx context.Context, a *cli.App, k *cli.Keyboard, srv desk.Server, id string, by approval.Principal) error {
	// It may have waited while the person read another.
	r, err := srv.View.Get(ctx, id)
	if errors.Is(err, approval.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if r.State != approval.StatePending {
		return nil
	}
	columns, _ := k.Out.Size()
	k.Out.Line("")
	k.Out.Line(strings.Repeat("─", min(columns, 80)))
	present(k, r)
	voted, err := vote(ctx, k, srv.Gate, r, approval.Review{By: by, Digest: r.Digest})
	refusal, refused := errors.AsType[*approval.Error](err)
	switch {
	case errors.Is(err, cli.ErrNoAnswer):
		return errQuit
	case errors.Is(err, errNotCounted):
		k.Out.Hang("Not recorded: ", "it has turned out to be a repeat. Here it is again.")
		return askAbout(ctx, a, k, srv, id, by)
	case refused && refusal.Code != approval.ErrUnavailable:
		k.Out.Hang("Not recorded: ", refusal.Message)
	case err != nil:
		return err
	case voted:
		return reportDecision(ctx, a, srv, id)
	default:
		k.Out.Say("Skipped %s. It stays pending.", terminal.Short(id))
	}
	return nil
}

// vote asks until the person decides, skips or quits, and records a decision.
func vote(ctx context.Context, k *cli.Keyboard, gate *approval.Gate, r approval.Request, review approval.Review) (voted bool, err error) {
	const prompt = "[a]pprove, [r]eject, [s]kip or [q]uit, then Enter: "
	ask := k.AskFresh
	for {
		answer, err := ask(ctx, prompt)
		ask = k.Ask // From here on the person has seen the request.
		if err != nil {
			return false, err
		}
		switch strings.ToLower(answer) {
		case "a", "approve", "y", "yes":
			if r.Phrase != "" {
				review.Phrase, err = askPhrase(ctx, k, r)
				if errors.Is(err, cli.ErrNoAnswer) {
					return false, err
				}
				if err != nil {
					k.Out.Say("%v", err)
					continue
				}
			}
			return true, approveAsShown(ctx, gate, r, review)
		case "r", "reject", "n", "no":
			if review.Reason, err = k.Ask(ctx, "Reason, for the model: "); err != nil {
				return false, err
			}
			return true, gate.Reject(ctx, r.ID, review)
		case "s", "skip":
			return false, nil
		case "q", "quit":
			return false, errQuit
		}
	}
}
