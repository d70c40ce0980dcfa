package approval

import (
	"context"
	"iter"

	"github.com/planapply/planapply/approval/internal/kv"
)

// Wait returns a request once it is neither planned nor pending, within a
// second of any process deciding it. If ctx ends first, it returns the request
// as last seen, with ctx's error.
func (v View) Wait(ctx context.Context, requestID string) (Request, error) {
	r, err := v.load(ctx, requestID)
	if err != nil {
		return Request{}, v.g.report.toReaderError(ctx, err)
	}
	r, waitErr := v.g.records.waitFor(ctx, r, func(r *record) bool { return r.State != StatePlanned && r.State != StatePending })
	if waitErr != nil && ctx.Err() == nil {
		return Request{}, v.g.report.toReaderError(ctx, waitErr)
	}
	readCtx, cancel := kv.Detach(ctx)
	defer cancel()
	request, err := v.whole(readCtx, r)
	switch {
	case err != nil:
		return Request{}, v.g.report.toReaderError(readCtx, err)
	case waitErr != nil:
		return request, ctx.Err()
	}
	return request, nil
}

// Watch yields each pending request in view, whole and once: those that wait
// now, oldest first, then others as they arrive. It ends with ctx, or after
// yielding an error. Of filter, which may be nil, it uses Principal and Tool.
func (v View) Watch(ctx context.Context, filter *Filter) iter.Seq2[Request, error] {
	var f Filter
	if filter != nil {
		f = *filter
	}
	return func(yield func(Request, error) bool) {
		err := v.watch(ctx, &f, func(r Request) bool { return yield(r, nil) })
		if err != nil && ctx.Err() == nil {
			yield(Request{}, v.g.report.toReaderError(ctx, err))
		}
	}
}

// watch calls visit for each request that is or becomes pending, until it returns false.
func (v View) watch(ctx context.Context, f *Filter, visit func(Request) bool) error {
	if err := v.checkIdentity(); err != nil {
		return err
	}
	listing := v.listingFor(&Filter{State: StatePending})
	var seen map[string]bool
	for {
		ids, err := v.g.records.idsIn(ctx, listing)
		if err != nil {
			return err
		}
		// A request that has left the listing is forgotten, so it is new if it returns.
		stillPending := make(map[string]bool, len(ids))
		for _, id := range ids {
			stillPending[id] = true
			if seen[id] {
				continue
			}
			request, ok, err := v.pendingRequest(ctx, f, id)
			if err != nil || ok && !visit(request) {
				return err
			}
		}
		seen = stillPending
		if !kv.Sleep(ctx, kv.PollInterval) {
			return nil
		}
	}
}

// pendingRequest returns a request if it is in view, pending and selected by f.
func (v View) pendingRequest(ctx context.Context, f *Filter, id string) (Request, bool, error) {
	r, err := v.load(ctx, id)
	if v.g.records.goneOrUnreadable(ctx, err) {
		return Request{}, false, nil
	}
	if err != nil || r.State != StatePending || !f.matches(r.Caller.ID, r.Tool) {
		return Request{}, false, err
	}
	request, err := v.whole(ctx, r)
	return request, err == nil, err
}
