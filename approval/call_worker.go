package approval

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
)

// WorkOptions configure [Op.Work].
type WorkOptions struct {
	// RetryAfter is the pause before trying again a request that is still
	// approved but could not start, such as for a held resource (30 seconds).
	RetryAfter time.Duration
}

// Work calls [Op.Resume] for each request of the action that is or becomes
// approved, one at a time, because the chat has often ended by the time a
// reviewer says yes. Any number of workers and callers can race: one runs it,
// and a caller who comes back gets the result.
//
// Work returns when ctx ends or the gate closes. Failures go to the audit
// trail and the log. Hooks get ctx's values. opts may be nil.
func (op *Op[In, E, R]) Work(ctx context.Context, opts *WorkOptions) {
	if opts == nil {
		opts = &WorkOptions{}
	}
	g := op.g
	if !g.life.begin() {
		return
	}
	defer g.life.end()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.life.open, cancel)()

	w := worker{g: g, retryAfter: cmp.Or(max(0, opts.RetryAfter), 30*time.Second)}
	w.resume = func(ctx context.Context, id string) error {
		_, err := op.Resume(ctx, id)
		return err
	}
	for {
		pause := kv.PollInterval
		if err := w.round(ctx); err != nil && ctx.Err() == nil {
			g.report.fault(ctx, "looking for approved requests failed", err)
			pause = time.Second
		}
		if !kv.Sleep(ctx, pause) {
			return
		}
	}
}

type worker struct {
	g          *Gate
	resume     func(ctx context.Context, id string) error
	retryAfter time.Duration
	// nextTry holds the requests that were tried and are still approved.
	nextTry map[string]kv.Instant
}

// round tries each approved request that is due.
func (w *worker) round(ctx context.Context) error {
	space := w.g.space
	ids, err := w.g.records.idsIn(ctx, space.Keys.Listing(kv.Everyone, string(StateApproved)))
	if err != nil {
		return err
	}
	nextTry := make(map[string]kv.Instant, len(ids))
	for _, id := range ids {
		if err := ctx.Err(); err != nil {
			return err
		}
		due := w.nextTry[id]
		if space.Now() >= due {
			err := w.resume(ctx, id)
			due = space.Now().Add(w.retryAfter)
			if errors.Is(err, ErrNotFound) {
				due = kv.EndOfTime // It is another action's.
			}
		}
		nextTry[id] = due
	}
	w.nextTry = nextTry
	return nil
}
