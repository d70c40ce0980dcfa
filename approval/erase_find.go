package approval

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/internal/textsearch"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/exactjson"
)

// An eraser is one run of [Gate.Erase]. This file finds what it is to erase,
// and erase_write.go erases that.
type eraser struct {
	space   *kv.Space
	records *records
	pruner  *pruner
	trail   *trail
	opts    EraseOptions
	search  textsearch.Search

	// found holds the ids of the requests that were named or hold a text.
	found map[string]bool
	// looseEvents are the keys of the events that hold a text and have no request.
	looseEvents []string
	// openBatches are the ids of the batches that must wait for a later run.
	openBatches []string
	result      Erasure
}

func newEraser(s *records, p *pruner, opts EraseOptions) *eraser {
	var texts []string
	for _, text := range opts.Containing {
		texts = append(texts, strings.TrimSpace(text)) // A pasted address often brings a space along.
	}
	return &eraser{
		space: s.space, records: s, pruner: p, trail: s.trail, opts: opts, search: textsearch.New(texts),
		found:  map[string]bool{},
		result: Erasure{Requests: []string{}, Open: []string{}, Unreadable: []string{}},
	}
}

func (x *eraser) inScope(tenant string) bool {
	return len(x.opts.Tenants) == 0 || slices.Contains(x.opts.Tenants, tenant)
}

// skips reports whether err is about one unreadable entry, which it notes.
func (x *eraser) skips(err error) bool {
	unreadable, ok := errors.AsType[*kv.UnreadableError](err)
	if ok && !slices.Contains(x.result.Unreadable, unreadable.Key) {
		x.result.Unreadable = append(x.result.Unreadable, unreadable.Key)
	}
	return ok
}

// find fills in the result's Requests and Open, looseEvents and openBatches.
func (x *eraser) find(ctx context.Context) error {
	if err := x.findNamed(ctx); err != nil {
		return err
	}
	if len(x.opts.Containing) > 0 {
		if err := x.findText(ctx); err != nil {
			return err
		}
	}
	begun, err := x.records.idsIn(ctx, x.space.Keys.Erasing())
	if err != nil {
		return err
	}
	for _, id := range begun {
		x.found[id] = true
	}

	if err := x.findBatches(ctx); err != nil {
		return err
	}

	var open []*record
	for _, id := range slices.Sorted(maps.Keys(x.found)) {
		r, err := x.records.loadWithoutBody(ctx, id)
		if err == nil {
			r, err = x.records.catchUp(ctx, r)
		}
		switch {
		case err == nil && !r.State.Final():
			x.result.Open = append(x.result.Open, id)
			open = append(open, r)
		case err == nil || errors.Is(err, ErrNotFound): // Only a finished request is pruned.
			x.result.Requests = append(x.result.Requests, id)
		case !x.skips(err):
			return err
		}
	}
	x.openBatches = x.batchesLeftOpen(open)
	return nil
}

// findNamed adds the requests that were named by id, and the items of the batches
// among them. It fails if nothing in scope is left of one.
func (x *eraser) findNamed(ctx context.Context) error {
	var toAccountFor, mayBeBatches []string
	for _, id := range x.opts.RequestIDs {
		r, err := x.records.loadWithoutBody(ctx, id)
		switch {
		case err == nil && x.inScope(r.Caller.Tenant):
			x.found[id] = true
			for _, item := range r.Items {
				x.found[item] = true
			}
		case err == nil:
		case errors.Is(err, ErrNotFound):
			mayBeBatch, err := x.findPruned(ctx, id)
			if err != nil {
				return err
			}
			if mayBeBatch {
				mayBeBatches = append(mayBeBatches, id)
			}
		case x.skips(err):
			continue
		default:
			return err
		}
		toAccountFor = append(toAccountFor, id)
	}
	if err := x.findItemsOfPruned(ctx, mayBeBatches); err != nil {
		return err
	}
	for _, id := range toAccountFor {
		if !x.found[id] {
			return newReviewError(ErrNotFound, "there is no request %s, and no event of it", id)
		}
	}
	return nil
}

// findPruned adds a request that has no record, if it has an event in scope.
func (x *eraser) findPruned(ctx context.Context, id string) (mayBeBatch bool, err error) {
	for entry, err := range x.trail.log.Read(ctx, auditlog.Query{RequestID: id}) {
		if err != nil {
			return false, err
		}
		var e Event
		if auditlog.Decode(entry, &e) == nil && x.inScope(e.Tenant) {
			x.findRequestOf(&e)
			return mayBeOfBatch(&e), nil
		}
	}
	return true, nil
}

// findRequestOf adds an event's request, and its batch if it is an item.
func (x *eraser) findRequestOf(e *Event) {
	x.found[e.RequestID] = true
	if e.BatchID != "" {
		x.found[e.BatchID] = true
	}
}

// findText adds what holds one of the texts. Only an entry whose bytes hold one
// is decoded, to see in which part that is.
func (x *eraser) findText(ctx context.Context) error {
	holdsText := func(value []byte) bool { return x.search.In(string(value)) }
	return x.examineAll(ctx, holdsText, examiners{request: x.examineRequest, event: x.examineEvent, notice: x.examineNotice})
}

// examiners has a function for each place that can hold what a caller or a person said.
type examiners struct {
	request, event, notice func(context.Context, store.Entry) error
}

// examineAll reads every entry of those places, and examines the wanted ones.
func (x *eraser) examineAll(ctx context.Context, wanted func(value []byte) bool, examine examiners) error {
	keys := x.space.Keys
	requests := kv.Under(keys.Record(""))
	requests.Limit = kv.BatchSize / 4 // A body can be megabytes.
	for _, place := range []struct {
		entries store.Range
		examine func(context.Context, store.Entry) error
	}{
		{requests, examine.request},
		{kv.Under(keys.Events()), examine.event},
		{kv.Under(keys.Outboxes()), examine.notice},
	} {
		for e, err := range x.space.Scan(ctx, place.entries) {
			if err == nil && wanted(e.Value) {
				err = place.examine(ctx, e)
			}
			if err != nil && !x.skips(err) {
				return err
			}
		}
	}
	return nil
}

// examineRequest is given a request's record, its body, or another of its entries.
func (x *eraser) examineRequest(ctx context.Context, e store.Entry) error {
	keys := x.space.Keys
	id, _, _ := strings.Cut(strings.TrimPrefix(e.Key, keys.Record("")), "/")
	isBody := e.Key == keys.Body(id)
	if x.found[id] || !isBody && e.Key != keys.Record(id) {
		return nil
	}
	r, err := x.records.loadWithoutBody(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return nil // It has just been pruned.
	}
	if err != nil || !x.inScope(r.Caller.Tenant) {
		return err
	}
	var said bool
	if isBody {
		_, afterSalt, _ := bytes.Cut(e.Value, newline)
		said = x.search.In(string(afterSalt))
	} else if said, err = saidIn(x.search, r, r.erasedCopy(), r.Result); err != nil {
		return err
	}
	if said {
		x.found[id] = true
	}
	return nil
}

func (x *eraser) examineEvent(_ context.Context, entry store.Entry) error {
	var e Event
	if err := auditlog.Decode(entry, &e); err != nil || !x.inScope(e.Tenant) {
		return err
	}
	if slices.ContainsFunc(append([]string{e.Tenant, e.Principal, e.Tool, e.Client}, e.By...), x.search.In) {
		x.result.Named++
	}
	said, err := x.saidInEvent(&e)
	switch {
	case !said:
	case e.RequestID != "":
		x.findRequestOf(&e)
	default:
		x.looseEvents = append(x.looseEvents, entry.Key)
	}
	return err
}

// examineNotice finds a request whose record and events were pruned before a
// subscriber heard of it.
func (x *eraser) examineNotice(_ context.Context, entry store.Entry) error {
	var e Event
	if err := kv.Decode(entry, &e); err != nil || !x.inScope(e.Tenant) {
		return err
	}
	said, err := x.saidInEvent(&e)
	if said && e.RequestID != "" {
		x.findRequestOf(&e)
	}
	return err
}

func (x *eraser) saidInEvent(e *Event) (bool, error) {
	if e.Erased {
		return false, nil
	}
	facts, _ := partEvent(e)
	return saidIn(x.search, e, &facts, e.Arguments)
}

// saidIn reports whether erasing would take a text out of whole, and leave
// erased. A text that is only in what stays, such as a caller's id or the digits
// of a time, selects nothing. callersJSON is the part of whole whose keys and
// numbers are a caller's too.
func saidIn[T record | Event](search textsearch.Search, whole, erased *T, callersJSON []byte) (bool, error) {
	count := func(value *T) (int, error) {
		document, err := exactjson.Marshal(value)
		if err != nil {
			return 0, err
		}
		return search.CountValues(document)
	}
	before, err := count(whole)
	if err != nil {
		return false, err
	}
	after, err := count(erased)
	return before > after || search.In(string(callersJSON)), err
}
