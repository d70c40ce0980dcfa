package approval

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A lifetime counts a gate's effects and background loops, so that closing can
// wait for them.
type lifetime struct {
	// open ends when the gate starts to close.
	open context.Context
	// patient ends when closing stops waiting for effects, and cancels them.
	patient      context.Context
	losePatience context.CancelFunc
	// closed is set once closing has finished waiting.
	closed atomic.Bool

	mu         sync.Mutex // Keeps begin from racing with close.
	stopTaking context.CancelFunc
	work       sync.WaitGroup
}

func newLifetime() *lifetime {
	l := &lifetime{}
	l.open, l.stopTaking = context.WithCancel(context.Background())
	l.patient, l.losePatience = context.WithCancel(context.Background())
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

// lastWrites is how long cancelled effects get to record that they are unknown.
// One that does not is found unknown when its lease ends.
const lastWrites = time.Second

// close refuses new work and waits for the rest.
func (l *lifetime) close() { _ = l.closeBy(context.Background()) }

// closeBy is close, but if ctx ends first it cancels the effects and returns ctx's error.
func (l *lifetime) closeBy(ctx context.Context) error {
	l.mu.Lock()
	l.stopTaking()
	l.mu.Unlock()
	defer l.closed.Store(true)

	ended := make(chan struct{})
	go func() {
		l.work.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
	}
	l.losePatience()
	select {
	case <-ended:
	case <-time.After(lastWrites):
	}
	return ctx.Err()
}
