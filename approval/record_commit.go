package approval

import (
	"context"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/exactjson"
)

// commit writes changes of one or more requests, all or none, on condition that
// each record is as it was read.
//
// It returns nil only if the store has acknowledged them. After a conflict
// nothing was written. After any other error they may have been, or may yet be.
func (s *records) commit(caller context.Context, changes ...*change) error {
	ctx, cancel := kv.Detach(caller)
	defer cancel()
	changes, err := s.withItemChanges(ctx, changes)
	if err != nil {
		return err
	}
	w, err := s.prepare(ctx, changes)
	if err != nil {
		return err
	}
	err = s.trail.write(ctx, w.notBefore, w.events, w.build)
	if err != nil && !kv.IsConflict(err) && s.secure(caller, changes[0].rec) == nil {
		err = nil // No other writer can have chosen its version, so only the acknowledgement was lost.
	}
	if err != nil {
		return err
	}
	for _, ch := range changes {
		s.space.Signals.Raise(ch.rec.ID)
	}
	s.report.publish(caller, w.events...)
	s.trail.afterWrite(ctx)
	return nil
}

// A write is the changes of one commit, on their way to the store.
type write struct {
	changes   []*change
	events    []*Event
	notBefore kv.Instant // The earliest stamp that its events may have.
	maxOpen   int
}

// prepare checks the changes and makes the reads that they depend on.
func (s *records) prepare(ctx context.Context, changes []*change) (*write, error) {
	w := &write{changes: changes, maxOpen: s.maxOpen}
	for _, ch := range changes {
		r := ch.rec
		if err := ch.checkMove(); err != nil {
			return nil, err
		}
		if ch.refund {
			refunds, err := budget.Refund(ctx, s.space, r.Charges)
			if err != nil {
				return nil, err
			}
			ch.ops = append(ch.ops, refunds...)
			r.Charges = nil
		}
		r.version = kv.NewVersion()
		r.Features = r.featuresUsed()
		r.firstWriteConditions = nil
		w.events = append(w.events, ch.events...)
		w.notBefore = max(w.notBefore, ch.now, r.LastEventTime+1)
	}
	return w, nil
}

func (ch *change) checkMove() error {
	from := ch.old.State
	to := ch.rec.State
	if ch.rec.isBatch() && from.Waiting() && (to == StateApplied || to == StateFailed) {
		return nil // It waits while its items run.
	}
	return checkMove(from, to)
}

// build returns the write's operations, once its events have their stamps.
func (w *write) build(lastStamp kv.Instant) ([]store.Op, error) {
	ops := make([]store.Op, 0, 16*len(w.changes))
	for _, ch := range w.changes {
		r := ch.rec
		if len(ch.events) > 0 {
			r.LastEventTime = lastStamp
		}
		value, err := exactjson.Marshal(r)
		if err != nil {
			return nil, err
		}
		ops = append(ops, store.Put(ch.keys.Record(r.ID), r.version, value).If(ch.old.version))
		ops = ch.appendIndexOps(ops, w.maxOpen)
		ops = append(ops, ch.ops...)
	}
	if len(w.changes) > 1 {
		ops = kv.Merge(ops)
	}
	return ops, nil
}

// secure returns nil if r is the stored record, and will outlast a failover.
//
// To read it is not enough: a primary can show a commit that no standby has, and
// then lose it. So the record is written once more, and the acknowledgement of
// that write vouches for those before it.
func (s *records) secure(caller context.Context, r *record) error {
	ctx, cancel := kv.Detach(caller)
	defer cancel()
	e, err := s.space.Get(ctx, s.space.Keys.Record(r.ID))
	if err != nil {
		return err
	}
	if e.N != r.version {
		return &store.ConflictError{Key: e.Key}
	}
	return s.space.Store.Write(ctx, store.Put(e.Key, e.N, e.Value).If(e.N))
}

// update applies edit to r, and again to the newer record each time that it
// loses a race. It returns the record as it then stands. An edit that logs no
// event and does not set forceWrite writes nothing.
func (s *records) update(ctx context.Context, r *record, edit func(*change) error) (*record, error) {
	for range kv.MaxRounds {
		ch := s.edit(r)
		if err := edit(ch); err != nil {
			return r, err
		}
		if len(ch.events) == 0 && !ch.forceWrite {
			return r, nil
		}
		err := s.commit(ctx, ch)
		if err == nil {
			return ch.rec, nil
		}
		if !kv.IsConflict(err) {
			return r, err
		}
		latest, err := s.reload(ctx, r)
		if err != nil {
			return r, err
		}
		r = latest
	}
	return r, kv.ErrContended
}
