package groupcommit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/approval/store"
)

const (
	idPrefix     = "spent/id/" // + digest
	expiryPrefix = "spent/at/" // + expiry + "/" + digest

	// grace keeps an id past its expiry, so that a clock that is set back
	// does not revive it.
	grace = 24 * time.Hour

	// Sweeps forget faster than spends add, so a backlog shrinks.
	sweepEvery = 32
	sweepSize  = 128
)

// A Ledger records single-use ids in a store. The zero value is ready.
type Ledger struct{ spends atomic.Uint64 }

// Spend records id in s and reports whether this was its first use and came
// before expires, by the store's clock.
func (l *Ledger) Spend(ctx context.Context, s store.Store, id string, expires time.Time) (fresh bool, err error) {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(id))) // an id may be any bytes
	err = s.Write(ctx,
		store.Put(idPrefix+digest, 1, nil).If(0),
		store.Put(expiryKey(expires)+digest, 1, nil))
	if _, spent := errors.AsType[*store.ConflictError](err); spent {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// The clock is read after the write: however long that stalled, an id that
	// was forgotten meanwhile has expired by now.
	now, err := s.Now(ctx)
	if err != nil {
		return false, err
	}
	if l.spends.Add(1)%sweepEvery == 1 {
		sweep(ctx, s, now.Add(-grace))
	}
	return now.Before(expires), nil
}

func expiryKey(t time.Time) string { return fmt.Sprintf("%s%016x/", expiryPrefix, max(t.Unix(), 0)) }

// sweep forgets some ids that expired before cutoff. What a failed sweep
// leaves, a later one finds.
func sweep(ctx context.Context, s store.Store, cutoff time.Time) {
	old, err := s.Scan(ctx, store.Range{From: expiryPrefix, To: expiryKey(cutoff), Limit: sweepSize})
	if err != nil || len(old) == 0 {
		return
	}
	ops := make([]store.Op, 0, 2*len(old))
	for _, e := range old {
		digest := e.Key[strings.LastIndexByte(e.Key, '/')+1:]
		ops = append(ops, store.Delete(e.Key).If(e.N), store.Delete(idPrefix+digest))
	}
	_ = s.Write(ctx, ops...)
}
