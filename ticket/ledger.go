package ticket

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// A Ledger remembers which tickets were spent, by their ids. Every process that
// redeems the same tickets must share one. A table with a unique index is enough.
//
// Forgetting expired ids leaves a race, in which a ticket opens just in time and
// reaches the ledger just after its record has gone. Two rules close it:
// [Ring.Redeem] checks the expiry again when Spend returns, and a ledger with a
// clock of its own refuses an id that has expired by that clock.
type Ledger interface {
	// Spend records id and reports whether it was new, atomically: of any
	// number of calls with one id, at most one gets true. The id may be
	// forgotten once expires has passed. A ledger whose clock can run ahead of
	// its callers' must then also refuse ids that have expired by that clock.
	Spend(ctx context.Context, id string, expires time.Time) (fresh bool, err error)
}

// Redeem opens s as [Ring.Open] does, then spends it in l. It succeeds at most
// once for a ticket, and after that fails with [ErrSpent]. A ticket that does
// not open is not spent. If the ledger fails, so does Redeem.
func (r *Ring) Redeem(ctx context.Context, l Ledger, s string, b Binding, opts *OpenOptions) (*Ticket, error) {
	if l == nil {
		return nil, errors.New("ticket: Redeem needs a ledger")
	}
	t, err := r.Open(s, b, opts)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	fresh, err := l.Spend(ctx, t.ID().String(), t.Expires())
	now := time.Now()
	if opts != nil && !opts.Now.IsZero() {
		now = opts.Now.Add(now.Sub(start))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("ticket: spending %s: %w", t.ID(), err)
	case !now.Before(t.Expires()):
		// It expired on the way, so the ledger may have forgotten an earlier use.
		return nil, ErrExpired
	case !fresh:
		return nil, ErrSpent
	}
	return t, nil
}

// ErrLedgerFull reports that a memory ledger has no room until some of its ids
// expire. The ticket was not spent.
var ErrLedgerFull = errors.New("ticket: the ledger is full")

// MemoryLedgerOptions configure [NewMemoryLedger].
type MemoryLedgerOptions struct {
	// Capacity is how many unexpired ids it holds. Zero or less means 100,000.
	Capacity int
	// Now is its clock. Nil means time.Now.
	Now func() time.Time
}

// NewMemoryLedger returns a ledger for one process. When full it fails with
// [ErrLedgerFull] rather than forget an unexpired id.
//
// It forgets everything when the process ends. With a key that outlives the
// process, a spent ticket that has not expired could then be redeemed again,
// so pair it with a key from [GenerateKey], or use a durable Ledger.
func NewMemoryLedger(opts *MemoryLedgerOptions) Ledger {
	l := &memoryLedger{capacity: 100_000, now: time.Now, spent: map[string]struct{}{}}
	if opts != nil && opts.Capacity > 0 {
		l.capacity = opts.Capacity
	}
	if opts != nil && opts.Now != nil {
		l.now = opts.Now
	}
	return l
}

type memoryLedger struct {
	capacity int
	now      func() time.Time

	mu    sync.Mutex
	spent map[string]struct{}
	queue expiryHeap
	// horizon is the latest expiry among forgotten ids. Nothing at or before it
	// can be shown to be fresh, whatever any clock says by now.
	horizon time.Time
}

func (l *memoryLedger) Spend(ctx context.Context, id string, expires time.Time) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	now := l.now()
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.queue) > 0 && !now.Before(l.queue[0].expires) {
		e := heap.Pop(&l.queue).(entry)
		delete(l.spent, e.id)
		l.horizon = e.expires
	}
	if _, ok := l.spent[id]; ok {
		return false, nil
	}
	if !expires.After(l.horizon) {
		return false, ErrExpired
	}
	if len(l.spent) >= l.capacity {
		return false, fmt.Errorf("%w: it holds %d unexpired ids", ErrLedgerFull, l.capacity)
	}
	l.spent[id] = struct{}{}
	heap.Push(&l.queue, entry{id, expires})
	return true, nil
}

type entry struct {
	id      string
	expires time.Time
}

// expiryHeap keeps the entry that expires first on top.
type expiryHeap []entry

func (h expiryHeap) Len() int           { return len(h) }
func (h expiryHeap) Less(i, j int) bool { return h[i].expires.Before(h[j].expires) }
func (h expiryHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *expiryHeap) Push(e any)        { *h = append(*h, e.(entry)) }

func (h *expiryHeap) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last] = entry{}
	*h = (*h)[:last]
	return e
}
