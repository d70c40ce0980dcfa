package approval

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
)

// A refusalLimiter caps how many events of calls that changed nothing are
// stored in an hour, since a caller can make any number of such calls.
type refusalLimiter struct {
	limit int

	mu          sync.Mutex
	hourStart   kv.Instant
	total       int
	byPrincipal map[principalKey]int
	suppressed  map[suppressedKey]int64
}

// A suppressedKey is what the events that were not stored are counted by.
type suppressedKey struct {
	who     principalKey
	outcome Code // Empty for a replay.
}

// maxSuppressedKeys bounds the principals counted by name; others are counted together.
const maxSuppressedKeys = 20

// admit reports whether e may be stored, and counts it if not.
func (l *refusalLimiter) admit(e *Event, now kv.Instant) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The clock can also have been put back.
	if l.byPrincipal == nil || now.Sub(l.hourStart).Abs() >= time.Hour {
		l.hourStart = now
		l.total = 0
		l.byPrincipal = map[principalKey]int{}
	}
	who := principalKey{tenant: e.Tenant, id: e.Principal}
	if l.total < l.limit && l.byPrincipal[who] < max(1, l.limit/10) {
		l.total++
		l.byPrincipal[who]++
		return true
	}
	key := suppressedKey{who: who, outcome: e.Outcome}
	if l.suppressed[key] == 0 && len(l.suppressed) >= maxSuppressedKeys {
		key.who = principalKey{}
	}
	if l.suppressed == nil {
		l.suppressed = map[suppressedKey]int64{}
	}
	l.suppressed[key]++
	return false
}

func (l *refusalLimiter) takeSuppressed() map[suppressedKey]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	counts := l.suppressed
	l.suppressed = nil
	return counts
}

// auditRefusal stores the event of a refusal or a replay, within the hour's
// limit. The caller's answer does not depend on it.
func (t *trail) auditRefusal(ctx context.Context, e *Event) {
	now := t.space.Now()
	if t.refusals.admit(e, now) {
		err := t.audit(ctx, e)
		if err == nil {
			return
		}
		t.report.fault(ctx, "storing an event failed", err)
	}
	e.ID = ""
	e.Time = now.Time()
	e.Server = t.server
	t.report.publish(ctx, e)
}

// auditSuppressed stores the counts of the events that were over the limit.
func (t *trail) auditSuppressed(ctx context.Context) error {
	for key, count := range t.refusals.takeSuppressed() {
		e := &Event{Kind: EventSuppressed, Tenant: key.who.tenant, Principal: key.who.id, Outcome: key.outcome, Count: count}
		if err := t.audit(ctx, e); err != nil {
			return fmt.Errorf("approval: storing counts of refusals: %w", err)
		}
	}
	return nil
}
