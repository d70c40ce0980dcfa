package slack

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	slackapi "github.com/slack-go/slack"

	"github.com/planapply/planapply/approval"
)

// This file keeps each request's message true. An event only says which request
// to look at: the message is made from the request as it stands, so events can
// come late, twice or out of order.

// deliver is the gate's subscriber. An error means try again.
func (a *App) deliver(ctx context.Context, e approval.Event) error {
	channel, ok := a.opts.Channels[e.Tenant]
	if !ok {
		return nil
	}
	for {
		if err := a.client.awaitTurn(ctx); err != nil {
			return err
		}
		more := false
		err := a.withPosting(ctx, e.RequestID, func(p *posting) (err error) {
			more, err = a.takeStep(ctx, e, channel, p)
			return err
		})
		_, limited := errors.AsType[*slackapi.RateLimitedError](err)
		switch {
		case isHopeless(err):
			a.fault(ctx, "Slack will not take a request's message", e.RequestID, err)
			return nil
		case limited || errors.Is(err, errHeld) || err == nil && more:
		default:
			return err
		}
	}
}

// takeStep calls Slack for the message or else for an alert, and reports whether
// an alert is still to come.
func (a *App) takeStep(ctx context.Context, e approval.Event, channel string, p *posting) (more bool, err error) {
	r, err := a.read(ctx, e.RequestID)
	if errors.Is(err, approval.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	r.lastEvent = max(r.lastEvent, e.ID) // The trail may have been pruned.
	if p.Channel != channel {
		// The tenant's channel has changed, and the old one hears no more.
		p.Channel = channel
		p.Timestamp = ""
	}
	if p.Timestamp == "" {
		// One that was decided before it could be posted needs nobody's attention.
		if r.State != approval.StatePending && r.State != approval.StateUnknown {
			return false, nil
		}
		p.Alerted = max(p.Alerted, e.ID)
		return false, a.show(ctx, r, p)
	}

	alert := alertFor(e, r.Request)
	alertIsDue := alert != "" && e.ID > p.Alerted
	if e.ID > p.ShownUpTo {
		err := a.show(ctx, r, p)
		if refusedWith(err, "message_not_found") { // Someone has deleted it.
			p.Timestamp = ""
			return true, nil
		}
		return alertIsDue, err
	}
	if !alertIsDue {
		return false, nil
	}
	if err := a.client.alert(ctx, channel, p.Timestamp, alert); err != nil {
		return false, err
	}
	p.Alerted = e.ID
	return false, nil
}

// alertFor says why a request that was posted needs people again, or returns "".
func alertFor(e approval.Event, r approval.Request) string {
	switch {
	case r.State != e.State:
		return ""
	case e.Kind == approval.EventQueued:
		return "This needs approval again."
	case e.Kind == approval.EventReminder:
		return "This still needs approval."
	case e.Kind == approval.EventBlocked:
		return "This is approved, but cannot start."
	case e.Kind == approval.EventUnknown:
		return "This started, and nobody knows how it ended. Please check."
	}
	return ""
}

// A reading is a request as it stood after one of its events, or later.
type reading struct {
	approval.Request
	lastEvent string
}

func (a *App) read(ctx context.Context, id string) (reading, error) {
	var r reading
	view := a.gate.AsOperator()
	for e, err := range view.Events(ctx, &approval.EventFilter{RequestID: id, NewestFirst: true}) {
		if err != nil {
			return reading{}, err
		}
		// Only events that change a request are sure to be stored in the order of their ids.
		if slices.Contains(followedKinds, e.Kind) {
			r.lastEvent = e.ID
			break
		}
	}
	var err error
	r.Request, err = view.Get(ctx, id)
	return r, err
}

// show posts r's message, or updates it if p has one.
func (a *App) show(ctx context.Context, r reading, p *posting) error {
	send := func(m message) (err error) {
		if p.Timestamp != "" {
			return a.client.update(ctx, p.Channel, p.Timestamp, m)
		}
		p.Timestamp, err = a.client.post(ctx, p.Channel, m)
		return err
	}
	err := send(a.compose(r.Request, true))
	// Slack also has limits that it does not publish.
	if refusedWith(err, "invalid_blocks", "msg_blocks_too_long", "msg_too_long") {
		a.fault(ctx, "Slack refused a request's plan, so its message has only the link", r.ID, err)
		err = send(a.compose(r.Request, false))
	}
	if err == nil {
		p.ShownUpTo = r.lastEvent
	}
	return err
}

func (a *App) fault(ctx context.Context, what, requestID string, err error) {
	a.log.LogAttrs(ctx, slog.LevelError, "planapply: "+what, slog.String("request_id", requestID), slog.String("error", err.Error()))
}
