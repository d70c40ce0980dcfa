package approval

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
)

// A lease is an attempt's hold on its request. It is renewed while the attempt
// lives, so a request whose lease has ended has lost its process. Every write
// of the attempt goes through it.
type lease struct {
	call *call // Its record is the request as the claim wrote it.

	mu      sync.Mutex // Orders the attempt's writes.
	latest  *record
	renewal *time.Timer
	stopped bool // The attempt has its last ending.
}

// errClaimLost means that a request has ended, or belongs to another attempt.
var errClaimLost = errors.New("the attempt no longer holds its claim")

func newLease(c *call) *lease { return &lease{call: c, latest: c.rec} }

// write edits the request if the attempt still holds it and has not ended. It
// returns the request as last seen, even with an error.
func (l *lease) write(ctx context.Context, edit func(*change)) (*record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return l.latest, errClaimLost
	}
	var err error
	l.latest, err = l.writeLocked(ctx, edit)
	return l.latest, err
}

// writeLast is write for the attempt's last ending, after [lease.stopRenewing].
// It remembers nothing that it reads, since a failover can take that back
// before the write is repeated.
func (l *lease) writeLast(ctx context.Context, edit func(*change)) (*record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writeLocked(ctx, edit)
}

func (l *lease) writeLocked(ctx context.Context, edit func(*change)) (*record, error) {
	ctx, cancel := kv.Detach(ctx)
	defer cancel()
	r, err := l.call.g.records.update(ctx, l.latest, func(ch *change) error {
		if !l.owns(ch.rec) {
			return errClaimLost
		}
		edit(ch)
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		err = errClaimLost
	}
	return r, err
}

func (l *lease) owns(r *record) bool {
	return r.State.claimed() && r.Attempt.ID == l.call.rec.Attempt.ID
}

// renew extends the lease. It does so for an unknown request too, since nobody
// may retry or resolve one whose user code is still at work.
func (l *lease) renew(ctx context.Context) (*record, error) {
	return l.write(ctx, func(ch *change) {
		ch.rec.Attempt.Lease = ch.now.Add(l.call.g.opts.Lease)
		ch.forceWrite = true
	})
}

// keepAlive renews the lease until it is stopped or lost, or the gate has closed.
func (l *lease) keepAlive(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return
	}
	g := l.call.g
	l.renewal = time.AfterFunc(g.opts.Lease/3, func() {
		if g.life.closed.Load() {
			return
		}
		_, err := l.renew(ctx)
		if errors.Is(err, errClaimLost) {
			return
		}
		if err != nil {
			l.call.fault(ctx, "renewing a lease failed", l.call.rec, err)
		}
		l.keepAlive(ctx)
	})
}

func (l *lease) stopRenewing() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	l.renewal.Stop()
}

// held reports whether the effect may start: the request is running under this
// attempt, with enough of its lease left to reach the next renewal.
func (l *lease) held(ctx context.Context) bool {
	l.mu.Lock()
	r := l.latest
	l.mu.Unlock()
	g := l.call.g
	if !l.owns(r) || g.space.Now().Add(g.opts.Lease/2) >= r.Attempt.Lease {
		var err error
		if r, err = l.renew(ctx); err != nil {
			return false
		}
	}
	return r.State == StateRunning
}
