package approval

import (
	"context"
	"errors"
	"iter"
	"maps"
	"time"

	"github.com/planapply/planapply/approval/store"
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
}

func (f *EventFilter) matches(e *Event) bool {
	return !e.Time.Before(f.Since) && (f.Until.IsZero() || e.Time.Before(f.Until)) &&
		(f.RequestID == "" || e.RequestID == f.RequestID) && (f.Principal == "" || e.Principal == f.Principal) &&
		(f.Tool == "" || glob.Match(f.Tool, e.Tool))
}

// Events yields the audit events in view, oldest first. An error is the last
// thing yielded. filter may be nil.
func (v View) Events(ctx context.Context, filter *EventFilter) iter.Seq2[Event, error] {
	var f EventFilter
	if filter != nil {
		f = *filter
	}
	return func(yield func(Event, error) bool) {
		t := trailReader{View: v, filter: f, yield: yield, visible: map[string]bool{}}
		err := v.check()
		switch {
		case err != nil || f.RequestID != "" && !idLike(f.RequestID):
		case f.Follow:
			if err = t.follow(ctx); ctx.Err() != nil {
				return
			}
		default:
			err = t.read(ctx, instantOf(f.Since))
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Event{}, v.g.forReader(ctx, err))
		}
	}
}

// errStopped means that the consumer of an iterator has had enough.
var errStopped = errors.New("stopped")

type trailReader struct {
	View
	filter  EventFilter
	yield   func(Event, error) bool
	visible map[string]bool // By request id.

	// For following: the events lately seen, and the newest stamp among them.
	seen   map[string]bool
	newest instant
}

// lateness bounds how far a stored event's stamp can trail a newer one's, or
// run ahead of its own time: writes overlap, and clocks are estimates.
const lateness = 3 * writeTimeout

// read yields the matching events stamped at from or later.
func (t *trailReader) read(ctx context.Context, from instant) error {
	prefix := t.g.key.events()
	if t.filter.RequestID != "" {
		prefix = t.g.key.eventsOf(t.filter.RequestID)
	}
	r := under(prefix)
	if !t.filter.Until.IsZero() {
		r = before(prefix, instantOf(t.filter.Until).add(lateness))
	}
	r.From, r.Reverse = prefix+from.key(), t.filter.NewestFirst && !t.filter.Follow
	for entries, err := range batches(ctx, t.g.store, r) {
		if err == nil && t.filter.RequestID != "" {
			keys := make([]string, len(entries))
			for i, e := range entries {
				keys[i] = t.g.key.events() + e.Key[len(prefix):]
			}
			entries, err = t.g.store.Get(ctx, keys...)
		}
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := t.offer(ctx, entry); err != nil {
				return err
			}
		}
		t.forget()
	}
	return nil
}

func (t *trailReader) offer(ctx context.Context, entry store.Entry) error {
	id := entry.Key[len(t.g.key.events()):]
	if entry.N == 0 || t.seen[id] {
		return nil
	}
	if t.seen != nil {
		t.seen[id], t.newest = true, max(t.newest, instantIn(id))
	}
	var e Event
	if err := decode(entry, &e); err != nil || !t.filter.matches(&e) {
		return err
	}
	if ok, err := t.sees(ctx, &e); err != nil || !ok {
		return err
	}
	if !t.yield(e, nil) {
		return errStopped
	}
	return nil
}

// forget keeps the reader's memory bounded over a long trail.
func (t *trailReader) forget() {
	const most = 1 << 14
	if len(t.visible) > most {
		clear(t.visible)
	}
	if n := len(t.seen); n > 0 && n%most < batchSize {
		maps.DeleteFunc(t.seen, func(id string, _ bool) bool { return instantIn(id) < t.newest.add(-2*lateness) })
	}
}

// sees applies the view to an event. CanReview is shown what the event says of
// a request that is not stored.
func (t *trailReader) sees(ctx context.Context, e *Event) (bool, error) {
	if ok, known := t.visible[e.RequestID]; known {
		return ok, nil
	}
	r := &record{facts: facts{
		ID: e.RequestID, Caller: Principal{ID: e.Principal, Tenant: e.Tenant},
		Tool: e.Tool, Advisory: e.Advisory, Summary: e.Summary, Amounts: e.Amounts,
	}}
	r.State, r.Risk.Level = e.State, e.Risk
	if t.role != reviewer || t.g.opts.CanReview == nil || e.RequestID == "" {
		return t.View.sees(ctx, r)
	}
	if stored, err := t.g.load(ctx, e.RequestID); err == nil {
		r = stored
	} else if !errors.Is(err, ErrNotFound) {
		return false, err
	}
	ok, err := t.View.sees(ctx, r)
	t.visible[e.RequestID] = ok
	return ok, err
}

// follow polls from the newest event, and now and then looks back for one
// that was stamped earlier but committed later.
func (t *trailReader) follow(ctx context.Context) error {
	t.seen = map[string]bool{}
	since := instantOf(t.filter.Since)
	for round := 0; ; round++ {
		from := t.newest
		if round%8 == 0 {
			from = from.add(-lateness)
		}
		if err := t.read(ctx, max(from, since)); err != nil {
			return err
		}
		if !sleep(ctx, pollInterval) {
			return nil
		}
	}
}
