// Package approvaltest tests actions and their policies in-process, on the
// production engine, with no sleeping and no network:
//
//	op := approval.Bind(approvaltest.NewGate(t, nil), refund)
//	approvaltest.RunsAtOnce(t, op, ana, RefundArgs{Cents: 20_00})
//	approvaltest.NeedsPerson(t, op, ana, RefundArgs{Cents: 900_00}, "automatic limit")
//
// [Denied], [WentStale], [IsRepeat], [Refused] and [LeftEvents] check the rest.
// [Approve] and [Applies] finish a request that waits, and a [Clock] reaches
// deadlines.
//
// An assertion that does not hold says what happened instead and stops the
// test, so call it on the test's goroutine. Wanted text matches any message
// that contains it, and "" matches all. Effects are real: an action's Apply
// runs whenever the engine lets it.
package approvaltest

import (
	"io"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/planapply/planapply/approval"
)

// NewGate returns a gate that closes when the test ends. Unless opts has a
// Logger, faults such as a hook's error or panic go to the test's log. opts
// may be nil.
func NewGate(t testing.TB, opts *approval.Options) *approval.Gate {
	t.Helper()
	var o approval.Options
	if opts != nil {
		o = *opts
	}
	if o.Logger == nil {
		log := &testLog{to: t.Output()}
		t.Cleanup(log.mute)
		o.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	gate, err := approval.New(t.Context(), &o)
	if err != nil {
		t.Fatalf("cannot make a gate: %v", err)
	}
	t.Cleanup(func() {
		if err := gate.Close(); err != nil {
			t.Errorf("closing the gate: %v", err)
		}
	})
	return gate
}

// A testLog can be muted, because an effect that overran its timeout may
// outlive the test, whose log then panics.
type testLog struct {
	mu sync.Mutex
	to io.Writer
}

func (l *testLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.to.Write(p)
}

func (l *testLog) mute() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.to = io.Discard
}

// A Clock stands still until it is advanced. Give its Now method as
// [approval.Options.Now], and deadlines, leases, rules and budget windows
// follow it. Timeouts, patience and background polling are timers, which
// [testing/synctest] controls instead.
//
// The zero value reads 2030-01-01 00:00 UTC. It is safe for concurrent use.
type Clock struct {
	mu      sync.Mutex
	elapsed time.Duration
}

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC).Add(c.elapsed)
}

// Advance moves the clock forward. It panics if d is negative.
func (c *Clock) Advance(d time.Duration) {
	if d < 0 {
		panic("approvaltest: a Clock cannot go back, but was advanced by " + d.String())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.elapsed += d
}
