package approval

import (
	"bytes"
	"context"
	"strings"
	"sync/atomic"

	"github.com/planapply/planapply/approval/store"
)

// recent spares decoding the waiting records that this process has just
// written. The store is still read, and its bytes must be the same.
type recent [256]atomic.Pointer[written]

type written struct {
	rec   record
	value []byte
}

func (c *recent) slot(version int64) *atomic.Pointer[written] { return &c[uint8(version)] }

func (c *recent) keep(r *record, value []byte) {
	if r.State.Waiting() {
		w := &written{*r, value}
		w.rec.body = nil
		c.slot(r.version).Store(w)
	}
}

func (g *Gate) parse(e store.Entry) (*record, error) {
	if e.N == 0 {
		return nil, errNoRequest()
	}
	if w := g.recent.slot(e.N).Load(); w != nil && w.rec.version == e.N && bytes.Equal(w.value, e.Value) {
		return new(w.rec), nil
	}
	r := &record{version: e.N}
	return r, decode(e, r)
}

func errNoRequest() *Error { return objection(ErrNotFound, "no such request") }

// idLength and idAlphabet describe the text of a ticket.ID.
const (
	idLength   = 26
	idAlphabet = "abcdefghijklmnopqrstuvwxyz234567"
)

func idLike(s string) bool { return s != "" && len(s) <= idLength && strings.Trim(s, idAlphabet) == "" }

// idIn returns the request id that ends the key of an index entry.
func idIn(e store.Entry) string { return e.Key[max(0, len(e.Key)-idLength):] }

// load reads a request and its body, as stored: time has not been applied.
func (g *Gate) load(ctx context.Context, id string) (*record, error) {
	if !idLike(id) {
		return nil, errNoRequest()
	}
	entries, err := g.store.Get(ctx, g.key.record(id), g.key.body(id))
	if err != nil {
		return nil, err
	}
	r, err := g.parse(entries[0])
	if err != nil {
		return nil, err
	}
	return r, r.attach(entries[1])
}

// reload reads old's record again, and keeps its body.
func (g *Gate) reload(ctx context.Context, old *record) (*record, error) {
	e, err := g.get(ctx, g.key.record(old.ID))
	if err != nil {
		return nil, err
	}
	if e.N != 0 && e.N == old.version {
		return old, nil
	}
	r, err := g.parse(e)
	if err != nil {
		return nil, err
	}
	r.body = old.body
	return r, nil
}

// loadIndexed reads the records that index entries point at, without their
// bodies. One that was pruned meanwhile is nil.
func (g *Gate) loadIndexed(ctx context.Context, index []store.Entry) ([]*record, error) {
	keys := make([]string, len(index))
	for i, e := range index {
		keys[i] = g.key.record(idIn(e))
	}
	entries, err := g.store.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	records := make([]*record, len(entries))
	for i, e := range entries {
		if e.N == 0 {
			continue
		}
		if records[i], err = g.parse(e); err != nil {
			return nil, err
		}
	}
	return records, nil
}
