package approval

import (
	"cmp"
	"context"
	"errors"
	"time"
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
	g := op.g
	if opts == nil {
		opts = &WorkOptions{}
	}
	retryAfter := cmp.Or(max(0, opts.RetryAfter), 30*time.Second)
	if !g.enter() {
		return
	}
	defer g.working.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()

	for {
		err := g.AsOperator().each(ctx, StateApproved, func(id string) (time.Duration, error) {
			if _, err := op.Resume(ctx, id); errors.Is(err, ErrNotFound) {
				return 0, nil // Another action's.
			}
			return retryAfter, ctx.Err()
		})
		if ctx.Err() == nil {
			g.fault(ctx, "looking for approved requests failed", err)
		}
		if !sleep(ctx, time.Second) {
			return
		}
	}
}
