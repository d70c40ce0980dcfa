package approval

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/outbox"
	"github.com/planapply/planapply/approval/store"
)

// A trail writes events: to the audit log, and to the outboxes of the
// subscribers who are to hear of them, in one write with what they describe.
type trail struct {
	server   string
	space    *kv.Space
	log      *auditlog.Log
	report   *reporter
	refusals refusalLimiter
	// format is that of the server's data. Only an attached gate can see 1.
	format atomic.Int64
	// afterWrite makes room in a bounded store.
	afterWrite func(context.Context)
}

// currentFormat returns the format to write. It looks again while that is an
// old one, since the server may have been upgraded under an attached gate.
func (t *trail) currentFormat(ctx context.Context) (int, error) {
	if t.format.Load() < storeFormat {
		published, err := readSettings(ctx, t.space)
		if err != nil {
			return 0, err
		}
		t.format.Store(int64(published.Format))
	}
	return int(t.format.Load()), nil
}

// write stores events, stamped no earlier than notBefore, together with the
// operations that build returns. build is given the last event's stamp, and may
// be called more than once.
func (t *trail) write(ctx context.Context, notBefore kv.Instant, events []*Event, build func(lastStamp kv.Instant) ([]store.Op, error)) error {
	format, err := t.currentFormat(ctx)
	if err != nil {
		return err
	}
	var subscribers []outbox.Recipient
	if slices.ContainsFunc(events, func(e *Event) bool { return e.audience != nobody }) {
		if subscribers, err = outbox.Subscribers(ctx, t.space); err != nil {
			return err
		}
	}
	now := t.space.Now()
	err = t.log.Write(ctx, format, now, func(entries *auditlog.Entries) ([]store.Op, error) {
		var notices []store.Op
		stamp := notBefore
		for _, e := range events {
			e.ID, stamp = entries.NextID(notBefore)
			e.Time = now.Time()
			e.Server = t.server
			stored, err := splitEvent(e)
			if err != nil {
				return nil, err
			}
			entries.Add(stored)
			ops, err := t.notices(e, subscribers)
			if err != nil {
				return nil, err
			}
			notices = append(notices, ops...)
		}
		ops, err := build(stamp)
		return append(ops, notices...), err
	})
	for _, s := range subscribers {
		outbox.Wake(t.space, s.ID)
	}
	return err
}

// audit stores an event that changes no request, together with ops.
func (t *trail) audit(caller context.Context, e *Event, ops ...store.Op) error {
	ctx, cancel := kv.Detach(caller)
	defer cancel()
	err := t.write(ctx, 0, []*Event{e}, func(kv.Instant) ([]store.Op, error) { return slices.Clip(ops), nil })
	if err != nil {
		return err
	}
	t.report.publish(caller, e)
	t.afterWrite(ctx)
	return nil
}

// prune removes the events before a time, and returns how many.
func (t *trail) prune(ctx context.Context, before kv.Instant, by Principal) (int, error) {
	// The event that records a pruning is written first, and must outlast it.
	cutoff := min(before, t.space.Clock.Stamp(t.space.Now(), 0)).Add(-1)
	found, err := t.log.HasEventsUpTo(ctx, cutoff)
	if err != nil {
		return 0, err
	}
	if found {
		e := &Event{Kind: EventPruned, Reason: "events up to " + cutoff.String()}
		if by.valid() {
			e.By = []string{by.ID}
		}
		if err := t.audit(ctx, e); err != nil {
			return 0, err
		}
	}
	removed, err := kv.Drain(func() (int, error) { return t.log.PruneBatch(ctx, cutoff) })
	if err != nil || t.format.Load() < storeFormat {
		return removed, err
	}
	return removed, t.log.Retire(ctx, cutoff)
}
