package approval

import (
	"context"

	"github.com/planapply/planapply/approval/internal/kv"
)

// Wait returns a request once it is neither planned nor pending, within a
// second of any process deciding it. If ctx ends first, it returns the request
// as last seen, with ctx's error. Like [View.Watch], it polls the store four times
// a second for other processes' writes.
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
