// Package groupcommit is what the SQL stores share. A [Queue] gathers concurrent
// writes into one transaction, [Group.Resolve] reduces them to their net
// effect, and a [Ledger] spends ids on top of any store.
package groupcommit

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/planapply/planapply/approval/store"
)

const (
	// MaxOps and maxBytes bound a group. A larger write commits alone.
	MaxOps   = 512
	maxBytes = 4 << 20

	// Timeout bounds one transaction, waiting for locks included.
	Timeout = 30 * time.Second
)

// ErrClosed is the error of a store that has been closed.
var ErrClosed = errors.New("the store is closed")

// A CommitFunc runs one transaction: it locks, reads g.Reads, calls g.Resolve,
// writes the changes and commits. It returns nil only if the database
// acknowledged the commit.
type CommitFunc func(ctx context.Context, g *Group) error

type rejectedError struct{ error }

func (e rejectedError) Unwrap() error { return e.error }

// Rejected marks the error of a transaction that certainly did not commit and
// that one of its writes may have caused. The queue then looks for that write,
// so that the others succeed. No other error is ever retried.
func Rejected(err error) error { return rejectedError{err} }

type write struct {
	ctx     context.Context
	ops     []store.Op
	bytes   int
	leftOut error      // why Resolve did not apply it
	done    chan error // buffered: the caller may have left
}

// abandoned reports whether the caller has stopped waiting. That is final.
func (w *write) abandoned() bool { return w.ctx.Err() != nil }

// A Queue commits one group at a time. Whatever arrives meanwhile forms the
// next, so no timer delays anyone. An idle queue has no goroutine.
type Queue struct {
	commit CommitFunc
	worker sync.WaitGroup

	mu      sync.Mutex
	waiting []*write
	running bool
	closed  bool
}

// NewQueue returns a queue that commits with commit, never concurrently.
func NewQueue(commit CommitFunc) *Queue { return &Queue{commit: commit} }

// Write has the contract of [store.Store.Write].
func (q *Queue) Write(ctx context.Context, ops []store.Op) error {
	if err := errors.Join(ctx.Err(), store.Validate(ops)); err != nil {
		return err
	}
	// A caller who gives up is free to reuse its slice.
	w := &write{ctx: ctx, ops: slices.Clone(ops), done: make(chan error, 1)}
	for _, o := range ops {
		w.bytes += len(o.Value)
	}
	if err := q.enqueue(w); err != nil {
		return err
	}
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
	}
	q.mu.Lock()
	q.waiting = slices.DeleteFunc(q.waiting, func(other *write) bool { return other == w })
	q.mu.Unlock()
	select {
	case err := <-w.done:
		return err
	default:
		return ctx.Err()
	}
}

func (q *Queue) enqueue(w *write) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return ErrClosed
	}
	q.waiting = append(q.waiting, w)
	if !q.running {
		q.running = true
		q.worker.Go(q.drain)
	}
	return nil
}

// Close refuses new and waiting writes, and waits for the running group.
func (q *Queue) Close() {
	q.mu.Lock()
	q.closed = true
	for _, w := range q.waiting {
		w.done <- ErrClosed
	}
	q.waiting = nil
	q.mu.Unlock()
	q.worker.Wait()
}

func (q *Queue) drain() {
	for writes := q.take(); len(writes) > 0; writes = q.take() {
		q.run(writes)
		if len(writes) > 1 {
			runtime.Gosched() // callers just released may join the next group
		}
	}
}

// take removes the next group. If there is none, the worker must end.
func (q *Queue) take() []*write {
	q.mu.Lock()
	defer q.mu.Unlock()
	var n, ops, bytes int
	for _, w := range q.waiting {
		ops += len(w.ops)
		bytes += w.bytes
		if n > 0 && (ops > MaxOps || bytes > maxBytes) {
			break
		}
		n++
	}
	writes := slices.Clone(q.waiting[:n])
	q.waiting = slices.Delete(q.waiting, 0, n)
	q.running = n > 0
	return writes
}

func (q *Queue) run(writes []*write) {
	writes = slices.DeleteFunc(writes, (*write).abandoned)
	if len(writes) == 0 {
		return
	}
	// The transaction belongs to no one caller, so none can cancel it.
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	err := q.commit(ctx, &Group{writes: writes})
	cancel()
	if _, rejected := errors.AsType[rejectedError](err); rejected && len(writes) > 1 {
		half := len(writes) / 2
		q.run(writes[:half])
		q.run(writes[half:])
		return
	}
	for _, w := range writes {
		if err != nil {
			// Not a conflict, which may rest on a neighbour that never landed.
			w.done <- err
		} else {
			w.done <- w.leftOut
		}
	}
}
