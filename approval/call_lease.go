package approval

import (
	"context"
	"errors"
	"time"
)

// errClaimLost means that a request has ended, or belongs to another attempt.
var errClaimLost = errors.New("the attempt no longer holds its claim")

// write edits the request as long as this attempt holds its claim. The last
// write ends the lease, and nothing but its own retries may follow it.
func (a *attempt) write(ctx context.Context, last bool, edit func(*change)) (*record, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.over && !last {
		return a.rec, errClaimLost
	}
	if last {
		a.over = true
		a.renewal.Stop()
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	r, err := a.call.g.update(ctx, a.rec, func(ch *change) error {
		if r := ch.rec; r.Attempt.ID != a.claimed.Attempt.ID || !r.State.claimed() {
			return errClaimLost
		}
		edit(ch)
		return nil
	})
	if r != nil {
		a.rec = r
	}
	if errors.Is(err, ErrNotFound) {
		err = errClaimLost
	}
	return r, err
}

// renew extends the lease. It does so for an unknown request too, since
// nobody may retry or resolve one whose user code is still at work.
func (a *attempt) renew(ctx context.Context) (*record, error) {
	return a.write(ctx, false, func(ch *change) {
		ch.rec.Attempt.Lease, ch.quiet = ch.now.add(a.call.g.opts.Lease), true
	})
}

// keepAlive renews the lease until user code returns or the gate has closed.
func (a *attempt) keepAlive(ctx context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	g := a.call.g
	if a.over {
		return
	}
	a.renewal = time.AfterFunc(g.opts.Lease/3, func() {
		if g.closed.Load() {
			return
		}
		_, err := a.renew(ctx)
		if errors.Is(err, errClaimLost) {
			return
		}
		if err != nil {
			a.call.fault(ctx, "renewing a lease failed", a.claimed, err)
		}
		a.keepAlive(ctx)
	})
}

// leased reports whether the effect may start: the request is running under
// this attempt, with enough of its lease left for the next renewal.
func (a *attempt) leased(ctx context.Context) bool {
	a.mu.Lock()
	r := a.rec
	a.mu.Unlock()
	g := a.call.g
	if r.Attempt.ID != a.claimed.Attempt.ID || g.clock.now().add(g.opts.Lease/2) >= r.Attempt.Lease {
		var err error
		if r, err = a.renew(ctx); err != nil {
			return false
		}
	}
	return r.State == StateRunning
}
