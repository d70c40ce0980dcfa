package approval

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"
)

// pollInterval is how soon a waiter learns of another process's write.
const pollInterval = 250 * time.Millisecond

// signals wake this process's waiters at once.
type signals struct {
	mu      sync.Mutex
	waiters map[string]map[chan struct{}]bool
}

func (s *signals) listen(topic string) (wake <-chan struct{}, stop func()) {
	c := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiters == nil {
		s.waiters = map[string]map[chan struct{}]bool{}
	}
	if s.waiters[topic] == nil {
		s.waiters[topic] = map[chan struct{}]bool{}
	}
	s.waiters[topic][c] = true
	return c, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.waiters[topic], c); len(s.waiters[topic]) == 0 {
			delete(s.waiters, topic)
		}
	}
}

func (s *signals) raise(topic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.waiters[topic] {
		select {
		case c <- struct{}{}:
		default:
		}
	}
}

// sleep waits for d, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool { return doze(ctx, d, nil) }

// doze is a sleep that wake cuts short.
func doze(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// watch returns r once it satisfies done. On an error it returns r as last seen.
func (g *Gate) watch(ctx context.Context, r *record, done func(*record) bool) (*record, error) {
	wake, stop := g.changed.listen(r.ID)
	defer stop()
	for {
		now, err := g.reload(ctx, r)
		if err == nil {
			now, err = g.settle(ctx, now)
		}
		if err != nil {
			return r, err
		}
		if r = now; done(r) {
			return r, nil
		}
		if !doze(ctx, pollInterval, wake) {
			return r, ctx.Err()
		}
	}
}

// Wait returns a request once it is neither planned nor pending, within a
// second of any process deciding it. If ctx ends first, it returns the request
// as last seen, with ctx's error.
func (v View) Wait(ctx context.Context, requestID string) (Request, error) {
	r, err := v.load(ctx, requestID)
	if err != nil {
		return Request{}, v.g.forReader(ctx, err)
	}
	r, err = v.g.watch(ctx, r, func(r *record) bool { return r.State != StatePlanned && r.State != StatePending })
	if err != nil && ctx.Err() == nil {
		return Request{}, v.g.forReader(ctx, err)
	}
	readCtx, cancel := detach(ctx)
	defer cancel()
	out, readErr := v.whole(readCtx, r)
	if readErr == nil && err != nil {
		return out, ctx.Err()
	}
	return out, readErr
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
		err := v.each(ctx, StatePending, func(id string) (time.Duration, error) {
			r, err := v.Get(ctx, id)
			switch {
			case errors.Is(err, ErrNotFound) || err == nil && (r.State != StatePending || !f.matches(r.Principal.ID, r.Tool)):
				return 0, nil
			case err == nil && !yield(r, nil):
				return 0, errStopped
			}
			return 0, err
		})
		if ctx.Err() == nil && !errors.Is(err, errStopped) {
			yield(Request{}, v.g.forReader(ctx, err))
		}
	}
}

// each calls visit for every request that is in an indexed state or enters
// it, until ctx ends or something fails. A visit that returns a delay is
// repeated after it; otherwise only if the request leaves the state and returns.
func (v View) each(ctx context.Context, s State, visit func(id string) (time.Duration, error)) error {
	if err := v.check(); err != nil {
		return err
	}
	again := map[string]instant{} // Zero means never.
	for {
		index, err := v.g.indexed(ctx, v.index(&Filter{State: s}))
		if err != nil {
			return err
		}
		next := make(map[string]instant, len(index))
		for _, e := range index {
			id := idIn(e)
			due, visited := again[id]
			if !visited || due != 0 && v.g.clock.now() >= due {
				delay, err := visit(id)
				if err != nil {
					return err
				}
				if due = 0; delay > 0 {
					due = v.g.clock.now().add(delay)
				}
			}
			next[id] = due
		}
		if again = next; !sleep(ctx, pollInterval) {
			return ctx.Err()
		}
	}
}
