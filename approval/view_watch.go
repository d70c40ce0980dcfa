package approval

import (
	"context"
	"iter"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// Watch yields each pending request in view, whole and once: those that wait
// now, oldest first, then others as they arrive. It ends with ctx, or after
// yielding an error. Of filter, which may be nil, it ignores State and the
// fields for paging.
func (v View) Watch(ctx context.Context, filter *Filter) iter.Seq2[Request, error] {
	var f Filter
	if filter != nil {
		f = *filter
	}
	return func(yield func(Request, error) bool) {
		w := watcher{view: v, filter: &f, seen: map[string]bool{}}
		err := w.run(ctx, func(r Request) bool { return yield(r, nil) })
		if err != nil && ctx.Err() == nil {
			yield(Request{}, v.g.report.toReaderError(ctx, err))
		}
	}
}

// A watcher reads the listing of pending requests once, and from then on the
// audit trail, where every arrival has an event. So its cost follows what
// happens, and not how many requests wait.
type watcher struct {
	view   View
	filter *Filter
	// seen holds the pending requests that were yielded or passed over. One that
	// stops being pending is forgotten, so it is new if it returns.
	seen map[string]bool
	// position is how much of the trail seen accounts for.
	position auditlog.Position
}

// run calls visit for each request that is or becomes pending, until it returns false.
func (w *watcher) run(ctx context.Context, visit func(Request) bool) error {
	if err := w.view.checkIdentity(); err != nil {
		return err
	}
	for next := w.readListing; ; next = w.readTrail {
		ids, err := next(ctx)
		if err != nil {
			return err
		}
		for _, id := range ids {
			request, ok, err := w.examine(ctx, id)
			if err != nil || ok && !visit(request) {
				return err
			}
		}
		if !kv.Sleep(ctx, kv.PollInterval) {
			return nil
		}
	}
}

// readListing returns the ids of all the pending requests.
func (w *watcher) readListing(ctx context.Context) ([]string, error) {
	g := w.view.g
	// The position comes first, so that whatever the listing misses lies after it.
	var err error
	if w.position, err = g.trail.log.End(ctx); err != nil {
		return nil, err
	}
	ids, err := g.records.idsIn(ctx, w.view.listingFor(&Filter{State: StatePending}))
	if err != nil {
		return nil, err
	}
	stillPending := map[string]bool{}
	for _, id := range ids {
		if w.seen[id] {
			stillPending[id] = true
		}
	}
	w.seen = stillPending
	return ids, nil
}

// readTrail returns the ids of the requests that may have become pending since
// the last read.
func (w *watcher) readTrail(ctx context.Context) ([]string, error) {
	log := w.view.g.trail.log
	end, err := log.End(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	var left []string
	damaged := false
	complete, err := log.Between(ctx, w.position, end, func(entry store.Entry) {
		var e Event
		switch {
		case auditlog.Decode(entry, &e) != nil:
			damaged = true
		case e.State == StatePending && (w.view.role == roleOperator || e.Tenant == w.view.who.Tenant):
			ids = append(ids, e.RequestID)
		case w.seen[e.RequestID]:
			left = append(left, e.RequestID)
		}
	})
	if err != nil {
		return nil, err
	}
	if damaged || !complete {
		return w.readListing(ctx)
	}
	w.position = end
	return ids, w.forget(ctx, left)
}

// forget drops those of ids that are no longer pending. The record decides,
// since an event can be older than the reading that put its request in seen.
func (w *watcher) forget(ctx context.Context, ids []string) error {
	records := w.view.g.records
	for _, id := range ids {
		r, err := records.reload(ctx, &record{facts: facts{ID: id}})
		if err != nil && !records.goneOrUnreadable(ctx, err) {
			return err
		}
		if err != nil || r.State != StatePending {
			delete(w.seen, id)
		}
	}
	return nil
}

// examine returns a request if it is new, in view, pending and selected.
func (w *watcher) examine(ctx context.Context, id string) (Request, bool, error) {
	if w.seen[id] {
		return Request{}, false, nil
	}
	v := w.view
	r, err := v.load(ctx, id)
	if v.g.records.goneOrUnreadable(ctx, err) {
		return Request{}, false, nil
	}
	if err != nil || r.State != StatePending || r.isItem() {
		return Request{}, false, err
	}
	w.seen[id] = true
	if !w.filter.selects(r, splitSearch(w.filter.Search)) {
		return Request{}, false, nil
	}
	request, err := v.whole(ctx, r)
	return request, err == nil, err
}
