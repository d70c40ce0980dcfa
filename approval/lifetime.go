package approval

import (
	"context"
	"sync"
	"sync/atomic"
)

// A lifetime counts a gate's effects and background loops, so that closing can
// wait for them.
type lifetime struct {
	// open ends when the gate starts to close.
	open context.Context
	// closed is set once closing has finished waiting.
	closed atomic.Bool

	mu         sync.Mutex // Keeps begin from racing with close.
	stopTaking context.CancelFunc
	work       sync.WaitGroup
}

func newLifetime() *lifetime {
	l := &lifetime{}
	l.open, l.stopTaking = context.WithCancel(context.Background())
	return l
}

func (l *lifetime) closing() bool { return l.open.Err() != nil }

// begin registers work, which must call end. It fails once the gate is closing.
func (l *lifetime) begin() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closing() {
		return false
	}
	l.work.Add(1)
	return true
}

func (l *lifetime) end() { l.work.Done() }

// close refuses new work and waits for the rest.
func (l *lifetime) close() {
	l.mu.Lock()
	l.stopTaking()
	l.mu.Unlock()
	l.work.Wait()
	l.closed.Store(true)
}
