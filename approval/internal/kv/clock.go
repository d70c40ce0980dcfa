package kv

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/approval/store"
)

// A Clock follows the store's clock without asking it every time.
type Clock struct {
	store     store.Store
	override  func() time.Time
	reading   atomic.Pointer[reading]
	lastStamp atomic.Int64
}

// A reading pairs the store's time with the local time at which it was read.
type reading struct {
	shared time.Time
	local  time.Time
}

// NewClock returns a clock that follows s, or override if that is not nil.
func NewClock(ctx context.Context, s store.Store, override func() time.Time) (*Clock, error) {
	c := &Clock{store: s, override: override}
	return c, c.Sync(ctx)
}

// Sync reads the store's clock again.
func (c *Clock) Sync(ctx context.Context) error {
	if c.override != nil {
		return nil
	}
	asked := time.Now()
	shared, err := c.store.Now(ctx)
	if err != nil {
		return err
	}
	// The store may have read its clock at any point of the round trip, so a
	// slow one is worth less than the reading that it would replace.
	roundTrip := time.Since(asked)
	last := c.reading.Load()
	if last != nil && roundTrip > 100*time.Millisecond && last.holdsAt(time.Now()) {
		return nil
	}
	c.reading.Store(&reading{shared: shared, local: asked.Add(roundTrip / 2)})
	return nil
}

// holdsAt reports whether r can be extended to now. It cannot after the machine
// has slept, which stops the monotonic clock but not the wall clock.
func (r *reading) holdsAt(now time.Time) bool {
	elapsed := now.Sub(r.local)
	drift := r.wallTimeUntil(now) - elapsed
	return elapsed < time.Minute && drift.Abs() < time.Second
}

func (r *reading) wallTimeUntil(now time.Time) time.Duration {
	return now.Round(0).Sub(r.local.Round(0)) // Round(0) drops the monotonic reading.
}

// Time returns the store's time.
func (c *Clock) Time() time.Time {
	if c.override != nil {
		return c.override()
	}
	r := c.reading.Load()
	if now := time.Now(); !r.holdsAt(now) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if c.Sync(ctx) != nil {
			// The store is down, so nothing can be written by this estimate yet.
			estimate := &reading{shared: r.shared.Add(r.wallTimeUntil(now)), local: now}
			c.reading.CompareAndSwap(r, estimate)
		}
		r = c.reading.Load()
	}
	return r.shared.Add(time.Since(r.local))
}

// Now returns the store's time as an instant.
func (c *Clock) Now() Instant { return InstantOf(c.Time()) }

// MaxSkew is how far ahead of the clock a stamp can be for ordinary reasons,
// such as two replicas' estimates. Any further, and a clock was wrong.
const MaxSkew = 5 * time.Second

// Stamp returns an instant for a key: now, or just after the last stamp, so
// that keys keep their order under a coarse or frozen clock. It is never
// before notBefore. A stamp from a clock that was wrong is not followed, so
// stamps recover when the clock does.
func (c *Clock) Stamp(now, notBefore Instant) Instant {
	horizon := now.Add(MaxSkew)
	if notBefore > horizon {
		return notBefore
	}
	for {
		last := Instant(c.lastStamp.Load())
		stamp := max(now, notBefore)
		if last < horizon {
			stamp = max(stamp, last+1)
		}
		if c.lastStamp.CompareAndSwap(int64(last), int64(stamp)) {
			return stamp
		}
	}
}
