package approval

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/store"
)

// A change is one atomic edit of a request. Every write of a request is one,
// so its record, indexes, counts, resource and events cannot disagree.
type change struct {
	g      *Gate
	now    instant
	old    *record
	rec    *record // The copy being edited.
	ops    []store.Op
	events []*Event
	quiet  bool // There is something to write although there is no event.
	refund bool
}

func (g *Gate) edit(r *record) *change {
	rec := *r
	ch := &change{g: g, now: g.clock.now(), old: r, rec: &rec}
	if r.version == 0 {
		ch.log(EventPlanned)
	}
	return ch
}

// log adds an event that describes the request as it now stands.
func (ch *change) log(kind EventKind) *Event {
	e := ch.rec.event(kind)
	ch.events = append(ch.events, e)
	return e
}

// finish moves the request to an outcome, whose event has the state's name.
func (ch *change) finish(to State, message string) *Event {
	r := ch.rec
	r.State, r.Message = to, message
	if to.Final() {
		r.Finished = ch.now
	}
	e := ch.log(EventKind(to))
	e.Reason, e.notify = message, to == StateUnknown
	if err := r.failure(); err != nil {
		e.Outcome = err.Code
	}
	return e
}

// update edits r until the edit lands on the current record. An edit that
// logs nothing and is not quiet writes nothing.
func (g *Gate) update(ctx context.Context, r *record, edit func(*change) error) (*record, error) {
	for range maxRounds {
		ch := g.edit(r)
		if err := edit(ch); err != nil || len(ch.events) == 0 && !ch.quiet {
			return r, err
		}
		err := ch.commit(ctx)
		if err == nil {
			return ch.rec, nil
		}
		if !isConflict(err) {
			return r, err
		}
		if r, err = g.reload(ctx, r); err != nil {
			return nil, err
		}
	}
	return r, errAgain
}

// commit writes the change, on condition that the record is as it was read.
// It returns nil only if the write is known to have landed.
func (ch *change) commit(caller context.Context) error {
	g, r := ch.g, ch.rec
	if err := checkMove(ch.old.State, r.State); err != nil {
		return err
	}
	ctx, cancel := detach(caller)
	defer cancel()
	if ch.refund {
		if err := ch.giveBack(ctx); err != nil {
			return err
		}
	}
	r.version = newVersion()
	key := g.key.record(r.ID)
	var value []byte
	err := g.write(ctx, max(ch.now, r.Stamp+1), ch.events, func(stamp instant) (ops []store.Op, err error) {
		r.Stamp = stamp
		value, err = r.encode()
		ops = append(make([]store.Op, 0, 12), store.Put(key, r.version, value).If(ch.old.version))
		return append(ch.derive(ops), ch.ops...), err
	})
	if err != nil && !isConflict(err) {
		// Only the acknowledgement may have been lost. No other writer can
		// have chosen this version.
		ctx, cancel := detach(caller)
		defer cancel()
		if e, getErr := g.get(ctx, key); getErr == nil && e.N == r.version {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	g.recent.keep(r, value)
	g.changed.raise(r.ID)
	g.publish(caller, ch.events...)
	g.shed(ctx)
	return nil
}

// derive appends the writes that follow from the record's change of state.
func (ch *change) derive(ops []store.Op) []store.Op {
	k, old, r := ch.g.key, ch.old, ch.rec
	var was []string
	from := old.State
	if old.version == 0 {
		from = ""
		if r.Ticketless {
			ops = append(ops, store.Put(k.slot(r.Call), r.version, []byte(r.ID)).If(r.slot))
		}
		ops = append(ops, store.Put(k.body(r.ID), 1, r.body.raw))
		for _, key := range k.lastingIndexes(r) {
			ops = append(ops, store.Put(key, 1, nil))
		}
	} else {
		was = k.stateIndexes(old)
	}

	is := k.stateIndexes(r)
	for _, key := range was {
		if !slices.Contains(is, key) {
			ops = append(ops, store.Delete(key))
		}
	}
	for _, key := range is {
		if !slices.Contains(was, key) {
			ops = append(ops, store.Put(key, 1, []byte(r.State)))
		}
	}

	if r.State.Final() && !from.Final() {
		// Pruning reads only this entry, which names the others.
		others := append(k.lastingIndexes(r), is...)
		if r.Ticketless {
			others = append(others, k.slot(r.Call))
		}
		ops = append(ops, store.Put(k.finished()+r.Finished.key()+r.ID, 1, []byte(strings.Join(others, "\n"))))
	}

	switch {
	case from == "" && r.State.open():
		ops = append(ops, store.Add(k.open(r.Caller), 1, nil).IfBetween(0, int64(ch.g.opts.Limits.OpenRequests)-1))
	case !from.open() && r.State.open():
		ops = append(ops, store.Add(k.open(r.Caller), 1, nil))
	case from.open() && !r.State.open():
		ops = append(ops, store.Add(k.open(r.Caller), -1, nil))
	}

	switch {
	case r.Resource == "" || from.claimed() == r.State.claimed():
	case r.State.claimed():
		ops = append(ops, store.Put(k.resource(r), 1, []byte(r.ID)).If(0))
	default:
		ops = append(ops, store.Delete(k.resource(r)))
	}
	return ops
}

// lastingIndexes returns the index entries that r has as long as it is kept.
func (k keyspace) lastingIndexes(r *record) []string { return k.listings(r, "") }

func (k keyspace) listings(r *record, s State) []string {
	place := r.Created.key() + r.ID
	keys := append(make([]string, 0, 4), k.listing(everyone, s)+place, k.listing(callerScope(r.Caller), s)+place)
	if scope := tenantScope(r.Caller.Tenant); scope != everyone {
		keys = append(keys, k.listing(scope, s)+place)
	}
	return keys
}

// stateIndexes returns the index entries that r has in its present state.
func (k keyspace) stateIndexes(r *record) []string {
	var keys []string
	if r.State.queued() {
		keys = k.listings(r, r.State)
	}
	switch {
	case r.State.Waiting():
		keys = append(keys, k.deadlines()+r.Expires.key()+r.ID)
	case r.State == StateRunning:
		keys = append(keys, k.listing(everyone, StateRunning)+r.Created.key()+r.ID)
	case r.State == StateRejected && r.Grant.Via != ViaHook, r.State == StateApplied && r.Need.Person:
		keys = append(keys, k.decided(r.Call)+r.Finished.key()+r.ID)
	}
	return keys
}

// try commits a caller's change. A lost race is errAgain, and a full count of
// open requests is a refusal; the caller words any other conflict.
func (ch *change) try(ctx context.Context) error {
	g := ch.g
	err := ch.commit(ctx)
	switch key, conflict := conflictKey(err); {
	case !conflict:
		return err
	case key != g.key.open(ch.rec.Caller):
		return errors.Join(errAgain, err)
	}
	// Requests that are overdue still count until that is written.
	if n, err := g.expire(ctx, 1); err != nil || n > 0 {
		return errors.Join(err, errAgain)
	}
	return refusal(ErrOverBudget, "you have %d open requests, which is the limit (OpenRequests)", g.opts.Limits.OpenRequests).
		then("Apply the plans that you have, or wait until they expire.")
}
