package approval

import (
	"context"
	"iter"
	"time"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/glob"
)

// An EventFilter selects audit events. A zero field selects all.
type EventFilter struct {
	// Since is inclusive and Until exclusive.
	Since, Until time.Time
	RequestID    string
	// Principal is the caller's id.
	Principal string
	// Tool is a glob over [Action.Name].
	Tool string
	// NewestFirst reverses the order.
	NewestFirst bool
	// Follow goes on to yield new events, within a few seconds of any
	// process writing them, until the context ends. It ignores NewestFirst.
	Follow bool

	// Limit and Cursor are for [View.ListEvents], and mean what they do in a [Filter].
	Limit  int
	Cursor string
	// Sample lets [View.Fatigue] answer in bounded time. See [Fatigue.Sampled].
	Sample bool
}

func (f *EventFilter) matches(e *Event) bool {
	return !e.Time.Before(f.Since) && (f.Until.IsZero() || e.Time.Before(f.Until)) &&
		(f.RequestID == "" || e.RequestID == f.RequestID) && (f.Principal == "" || e.Principal == f.Principal) &&
		(f.Tool == "" || glob.Match(f.Tool, e.Tool))
}

// stampLead bounds how far an event's stamp can run ahead of its time: writes
// overlap, and clocks are estimates.
const stampLead = 3 * kv.WriteTimeout

// query returns a part of the log that holds all that f selects.
func (f *EventFilter) query() auditlog.Query {
	q := auditlog.Query{From: kv.InstantOf(f.Since), RequestID: f.RequestID, NewestFirst: f.NewestFirst}
	if !f.Until.IsZero() {
		q.To = kv.InstantOf(f.Until).Add(stampLead)
	}
	return q
}

// Events yields the audit events in view, oldest first. A damaged one is logged
// and left out; [Gate.Verify] reports it. An error is the last thing yielded.
// filter may be nil.
func (v View) Events(ctx context.Context, filter *EventFilter) iter.Seq2[Event, error] {
	var f EventFilter
	if filter != nil {
		f = *filter
	}
	return func(yield func(Event, error) bool) {
		err := v.eachEvent(ctx, &f, func(e Event) bool { return yield(e, nil) })
		followingEnded := f.Follow && ctx.Err() != nil
		if err != nil && !followingEnded {
			yield(Event{}, v.g.report.toReaderError(ctx, err))
		}
	}
}

// eachEvent calls visit for the events that f selects, until it returns false.
func (v View) eachEvent(ctx context.Context, f *EventFilter, visit func(Event) bool) error {
	if err := v.checkIdentity(); err != nil {
		return err
	}
	if f.RequestID != "" && !kv.LooksLikeID(f.RequestID) {
		return nil
	}
	read := v.g.trail.log.Read
	if f.Follow {
		read = v.g.trail.log.Follow
	}
	visibleRequests := map[string]bool{}
	for entry, err := range read(ctx, f.query()) {
		if err != nil {
			return err
		}
		var e Event
		if v.g.report.skips(ctx, auditlog.Decode(entry, &e)) || !f.matches(&e) {
			continue
		}
		visible, err := v.seesEvent(ctx, &e, visibleRequests)
		if err != nil {
			return err
		}
		if visible && !visit(e) {
			return nil
		}
	}
	return nil
}

// seesEvent applies the view to an event. known remembers what CanReview said
// of each request, since a request has several events.
func (v View) seesEvent(ctx context.Context, e *Event, known map[string]bool) (bool, error) {
	if visible, ok := known[e.RequestID]; ok {
		return visible, nil
	}
	if v.role != roleReviewer || v.g.opts.CanReview == nil || e.RequestID == "" {
		return v.sees(ctx, sketchRecord(e))
	}
	r, err := v.g.records.load(ctx, e.RequestID)
	if v.g.records.goneOrUnreadable(ctx, err) {
		r = sketchRecord(e)
	} else if err != nil {
		return false, err
	}
	visible, err := v.sees(ctx, r)
	if err != nil {
		return false, err
	}
	const maxKnown = 1 << 14 // It keeps memory bounded over a long trail.
	if len(known) >= maxKnown {
		clear(known)
	}
	known[e.RequestID] = visible
	return visible, nil
}

// sketchRecord returns what an event says of its request, to stand in for a
// record that is not stored.
func sketchRecord(e *Event) *record {
	r := &record{}
	r.ID = e.RequestID
	r.Caller = Principal{ID: e.Principal, Tenant: e.Tenant}
	r.Tool = e.Tool
	r.Advisory = e.Advisory
	r.Summary = e.Summary
	r.Amounts = e.Amounts
	r.Risk.Level = e.Risk
	r.State = e.State
	return r
}
