package approval

import (
	"context"
	"errors"
	"sync"
	"time"
)

// A flood rations the events of calls that changed nothing, since a caller
// can make any number of those.
type flood struct {
	mu         sync.Mutex
	until      instant // The end of the hour being counted.
	total      int
	stored     map[subject]int
	suppressed map[tally]int64
}

// A tally is what suppressed events are counted by.
type tally struct {
	subject
	outcome Code // Empty for a replay.
}

// maxTallies bounds the principals counted by name; others are counted together.
const maxTallies = 20

// admit reports whether e may be stored, and counts it if not.
func (f *flood) admit(e *Event, now instant, limit int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now >= f.until {
		f.until, f.total, f.stored = now.add(time.Hour), 0, map[subject]int{}
	}
	who := subject{e.Tenant, e.Principal}
	if f.total < limit && f.stored[who] < max(1, limit/10) {
		f.total++
		f.stored[who]++
		return true
	}
	t := tally{who, e.Outcome}
	if f.suppressed[t] == 0 && len(f.suppressed) >= maxTallies {
		t.subject = subject{}
	}
	if f.suppressed == nil {
		f.suppressed = map[tally]int64{}
	}
	f.suppressed[t]++
	return false
}

// note audits a refusal or a replay. The caller's answer does not depend on it.
func (g *Gate) note(ctx context.Context, e *Event) {
	now := g.clock.now()
	if g.flood.admit(e, now, g.opts.Limits.RefusalEvents) {
		err := g.audit(ctx, e)
		if err == nil {
			return
		}
		g.fault(ctx, "storing an event failed", err)
	}
	e.ID, e.Time, e.Server = "", now.time(), g.opts.Name
	g.publish(ctx, e)
}

// flushSuppressed stores the counts of the events that were not.
func (g *Gate) flushSuppressed(ctx context.Context) error {
	g.flood.mu.Lock()
	tallies := g.flood.suppressed
	g.flood.suppressed = nil
	g.flood.mu.Unlock()
	for t, n := range tallies {
		e := &Event{Kind: EventSuppressed, Tenant: t.Tenant, Principal: t.Principal, Outcome: t.outcome, Count: n}
		if err := g.audit(ctx, e); err != nil {
			return errors.Join(errors.New("approval: storing counts of refusals"), err)
		}
	}
	return nil
}
