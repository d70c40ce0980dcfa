package kv

import (
	"context"
	"sync"
	"time"
)

// PollInterval is how soon a waiter learns of another process's write.
const PollInterval = 250 * time.Millisecond

// Signals tell this process's waiters of its own writes at once, where they
// would otherwise wait for their next poll. The zero value is ready for use.
type Signals struct {
	mu      sync.Mutex
	waiters map[string]map[chan struct{}]bool
}

// Listen returns a channel that receives after topic is raised. Call stop when done.
func (s *Signals) Listen(topic string) (wake <-chan struct{}, stop func()) {
	waiter := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiters == nil {
		s.waiters = map[string]map[chan struct{}]bool{}
	}
	if s.waiters[topic] == nil {
		s.waiters[topic] = map[chan struct{}]bool{}
	}
	s.waiters[topic][waiter] = true
	return waiter, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiters[topic], waiter)
		if len(s.waiters[topic]) == 0 {
			delete(s.waiters, topic)
		}
	}
}

// Raise wakes whoever listens to topic. It never blocks.
func (s *Signals) Raise(topic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for waiter := range s.waiters[topic] {
		select {
		case waiter <- struct{}{}:
		default:
		}
	}
}

// Sleep waits for d, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool { return SleepOrWake(ctx, d, nil) }

// SleepOrWake is a [Sleep] that wake cuts short.
func SleepOrWake(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
