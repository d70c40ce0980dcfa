package slack

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/planapply/planapply/approval"
)

// This file takes a click that Slack has vouched for to the gate.

// A verdict is what came of a click.
type verdict struct {
	// refusal says why it did not count, and is empty if it did.
	refusal string
	// refresh means that the message may be out of date.
	refresh bool
}

const (
	mayNot  = "You may not decide this request."
	changed = "This request has changed since the message was written, so your approval did not count. Read it again."
)

func (a *App) decide(ctx context.Context, c click) (verdict, error) {
	who, err := a.reviewerOf(ctx, c)
	if err != nil {
		return verdict{}, err
	}
	if who.ID == "" {
		a.log.LogAttrs(ctx, slog.LevelWarn, "planapply: a Slack user whom Reviewer does not know pressed a button",
			slog.String("request_id", c.shown.RequestID), slog.String("team", c.team), slog.String("user", c.user))
		return verdict{refusal: mayNot}, nil
	}
	r, err := a.gate.AsOperator().Get(ctx, c.shown.RequestID)
	switch {
	case errors.Is(err, approval.ErrNotFound):
		return verdict{refusal: "This request is no longer kept."}, nil
	case err != nil:
		return verdict{}, err
	case r.Principal.Tenant != who.Tenant:
		return verdict{refusal: mayNot}, nil
	case c.channel == "" || c.channel != a.opts.Channels[who.Tenant]:
		return verdict{refusal: "This request cannot be decided from this channel. Open it instead."}, nil
	}

	if c.decision == approval.DecisionReject {
		// It names no digest: a no holds whatever has been added to the request since.
		return verdictOf(a.gate.Reject(ctx, r.ID, approval.Review{By: who}))
	}
	return a.approve(ctx, c, who, r)
}

func (a *App) approve(ctx context.Context, c click, who approval.Principal, r approval.Request) (verdict, error) {
	if r.State == approval.StatePending {
		// The message can be older than the request's need, or than the options.
		if _, why := a.details(r); why != "" {
			return verdict{refusal: "This request must be decided on its page: " + why + ".", refresh: true}, nil
		}
		if c.shown.SameAs != shownOf(r).SameAs {
			return verdict{refusal: changed, refresh: true}, nil
		}
	}
	err := a.gate.Approve(ctx, r.ID, approval.Review{By: who, Digest: c.shown.Digest, Repeats: c.shown.SameAs.RequestID})
	if err != nil {
		return verdictOf(err)
	}
	// The gate drops, with no error, an approval of what has just become a repeat.
	r, err = a.gate.AsOperator().Get(ctx, r.ID)
	if err != nil {
		return verdict{}, err
	}
	if !slices.ContainsFunc(r.Votes, func(v approval.Vote) bool { return v.By.ID == who.ID }) {
		return verdict{refusal: changed, refresh: true}, nil
	}
	return verdict{refresh: true}, nil
}

// verdictOf words what the gate said to a decision.
func verdictOf(err error) (verdict, error) {
	refusal, ok := errors.AsType[*approval.Error](err)
	switch {
	case err == nil:
		return verdict{refresh: true}, nil
	case !ok || refusal.Code == approval.ErrUnavailable:
		return verdict{}, err
	case refusal.Code == approval.ErrStale:
		return verdict{refusal: changed, refresh: true}, nil
	case refusal.Code == approval.ErrForbidden:
		return verdict{refusal: "You may not decide this request: " + refusal.Message + "."}, nil
	}
	return verdict{refusal: "Your click changed nothing: " + refusal.Message + ".", refresh: true}, nil
}

// reviewerOf turns a panic into an error, since nothing else would catch it here.
func (a *App) reviewerOf(ctx context.Context, c click) (who approval.Principal, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("Options.Reviewer panicked: %v", cause)
		}
	}()
	return a.opts.Reviewer(ctx, c.team, c.user)
}

// refresh updates the message that was clicked, ahead of whatever waits to be
// posted. That can be a second message of its request, from a post whose answer was lost.
func (a *App) refresh(ctx context.Context, c click) error {
	return a.withPosting(ctx, c.shown.RequestID, func(p *posting) error {
		r, err := a.read(ctx, c.shown.RequestID)
		if err != nil || c.timestamp == "" {
			return err
		}
		if p.Channel != c.channel || p.Timestamp != c.timestamp {
			p = &posting{Channel: c.channel, Timestamp: c.timestamp}
		}
		return a.show(ctx, r, p)
	})
}
