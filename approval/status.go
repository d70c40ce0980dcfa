package approval

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
)

// This file has what a caller can do about its own request with no ticket.

// A Status is what [Gate.Status] tells a caller about its own request.
type Status struct {
	Request Request
	// Ticket is set for a pending or approved request that [Op.Plan] made, so
	// that a caller who has lost it can still finish the request.
	Ticket string
	// Next says what to do now, as [Error.Next] does.
	Next string
}

// Status reports on who's own request, for a caller who has come back to ask.
// It waits up to wait while the request is planned, pending or running. Like an
// apply it needs the action's scopes, and it counts as the caller having heard
// the outcome, so an identical [Op.Run] afterwards is a new request. To read a
// request without that, use [Gate.AsCaller].
//
// opts are those with which the caller would apply, and may be nil. They only
// choose the advice, such as whether a form can be shown. Nobody is asked.
func (g *Gate) Status(ctx context.Context, requestID string, who Principal, wait time.Duration, opts *CallOptions) (Status, error) {
	if opts == nil {
		opts = &CallOptions{}
	}
	status, err := g.AsCaller(who).status(ctx, requestID, wait, opts)
	if errors.Is(err, ErrDenied) {
		return Status{}, err // It keeps its advice.
	}
	return status, g.report.toReaderError(ctx, err)
}

func (v View) status(ctx context.Context, id string, wait time.Duration, opts *CallOptions) (Status, error) {
	g := v.g
	r, err := v.load(ctx, id)
	if err != nil {
		return Status{}, err
	}
	// The action may need more than the record says: format 1 stored no scopes,
	// and a deploy can add one. The record counts where the action is not bound.
	needed := slices.Clone(r.Scopes)
	for _, scope := range g.actions.Scopes(r.Tool) {
		if !r.Advisory && !slices.Contains(needed, scope) {
			needed = append(needed, scope)
		}
	}
	if err := checkScopes(v.who, needed); err != nil {
		return Status{}, err
	}
	if wait > 0 {
		waitCtx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		r, err = g.records.waitFor(waitCtx, r, func(r *record) bool {
			underWay := r.State == StatePlanned || r.State == StatePending || r.State == StateRunning
			return !underWay || r.paused()
		})
		if err != nil && (waitCtx.Err() == nil || ctx.Err() != nil) {
			return Status{}, err
		}
	}

	var status Status
	if status.Request, err = v.whole(ctx, r); err != nil {
		return Status{}, err
	}
	status.Next = r.withWarning(g.advice(r, opts), status.Request.SameAs)
	hasTicket := !r.Ticketless && !r.isItem()
	if hasTicket && r.State.Waiting() && !r.isUnusedPlan() && g.ring != nil { // An attached gate has no keys.
		if status.Ticket, err = g.sealTicket(r); err != nil {
			return Status{}, err
		}
	}
	if r.State.Final() && r.OutcomeUndelivered {
		ch := g.records.edit(r)
		ch.rec.OutcomeUndelivered = false
		err = kv.IgnoreConflict(g.records.commit(ctx, ch))
	}
	return status, err
}

// Withdraw ends who's own waiting request, approved or not, whatever
// [Options.CanReview] says. Its state is then [StateRejected], but it counts as
// nobody's rejection. Withdrawing it again does nothing. The error is
// [ErrDecided] if it has started or has ended in another way.
func (g *Gate) Withdraw(ctx context.Context, requestID string, who Principal) error {
	r, err := g.AsCaller(who).load(ctx, requestID)
	if err != nil {
		return g.report.toReaderError(ctx, err)
	}
	_, err = g.records.updateCurrent(ctx, r, func(ch *change) error {
		switch {
		case ch.rec.isItem():
			return errIsItem(ch.rec)
		case ch.rec.Withdrawn:
		case !ch.rec.State.Waiting():
			refusal := errTooLate(ch.rec)
			refusal.RequestID = r.ID
			return refusal
		default:
			ch.withdraw()
		}
		return nil
	})
	return g.report.toReaderError(ctx, err)
}

func (ch *change) withdraw() {
	r := ch.rec
	r.Withdrawn = true
	r.Grant = grant{By: []string{r.Caller.ID}}
	r.OutcomeUndelivered = false
	e := ch.finish(StateRejected, "its caller withdrew it")
	e.Kind = EventWithdrawn
	if r.followed() {
		e.audience = everySubscriber
	}
}
