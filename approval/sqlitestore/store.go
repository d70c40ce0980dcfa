// Package sqlitestore keeps a gate's data in one SQLite file. [Open] a store, and
// give it to the gate:
//
//	s, err := sqlitestore.Open(ctx, "data/approvals.db", nil)
//	...
//	gate, err := approval.New(ctx, &approval.Options{Store: s})
//
// It is pure Go. Any number of processes on one machine may use the file
// together. Each must be able to write the file and its folder, where SQLite
// keeps -wal and -shm files. The file must not lie on a network file system.
//
// A write returns once it is synced to disk. Writes that arrive during a commit
// share the next one, and one that conflicts or does not fit fails alone. A write
// waits at most 30 seconds for its lock, and is dropped if its caller gives up
// first.
package sqlitestore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/approval/internal/groupcommit"
	"github.com/planapply/planapply/approval/store"
)

// A Store is a [store.Store] and a ticket ledger in a SQLite file. It is safe
// for concurrent use.
type Store struct {
	readers                *sql.DB
	get, forward, backward *sql.Stmt

	writer *writer
	queue  *groupcommit.Queue
	ledger groupcommit.Ledger
	closed atomic.Bool
}

var _ store.Store = (*Store)(nil)

const (
	// Keys travel as one JSON array, so that one statement, and with it one
	// snapshot, serves any number of them.
	byKeys  = ` FROM json_each(?) AS k CROSS JOIN entries AS e ON e.key = k.value`
	getSQL  = `SELECT e.key, e.n, e.value` + byKeys
	scanSQL = `SELECT key, n, value FROM entries WHERE key >= ? AND key < ? ORDER BY key`
	// SQLite compiles a statement again whenever a bare LIMIT ? is bound.
	limitSQL = ` LIMIT ? + 0`
)

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, keys ...string) ([]store.Entry, error) {
	entries, err := groupcommit.Get(keys, func(keys []string) ([]store.Entry, error) {
		if err := s.usable(ctx); err != nil {
			return nil, err
		}
		return lookup(s.get, keys)
	})
	return entries, wrap(err)
}

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, r store.Range) ([]store.Entry, error) {
	r, err := groupcommit.TextRange(r)
	if err := errors.Join(s.usable(ctx), err); err != nil {
		return nil, wrap(err)
	}
	stmt := s.forward
	if r.Reverse {
		stmt = s.backward
	}
	entries, err := collect(stmt.Query(r.From, r.To, r.Limit))
	return entries, wrap(err)
}

// Write implements [store.Store].
func (s *Store) Write(ctx context.Context, ops ...store.Op) error {
	return wrap(s.queue.Write(ctx, ops))
}

// Now implements [store.Store] with the machine's clock.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	if err := s.usable(ctx); err != nil {
		return time.Time{}, wrap(err)
	}
	return time.Now().Round(0), nil
}

// Spend makes the store a ticket.Ledger. It records id, under a key that starts
// with "spent/", and reports whether this is its first use in any process. An
// expired id is never fresh; it is forgotten no sooner than a day after expires.
func (s *Store) Spend(ctx context.Context, id string, expires time.Time) (fresh bool, err error) {
	return s.ledger.Spend(ctx, s, id, expires)
}

// Close waits for the running commit and closes the file. Later calls of the
// other methods fail.
func (s *Store) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	s.queue.Close()
	return wrap(errors.Join(s.readers.Close(), s.writer.db.Close()))
}

// usable is where a read heeds its context. Reads wait for no writer, and
// interrupting one would cost two goroutines and its connection.
func (s *Store) usable(ctx context.Context) error {
	if s.closed.Load() {
		return groupcommit.ErrClosed
	}
	return ctx.Err()
}

func lookup(stmt *sql.Stmt, keys []string) ([]store.Entry, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	list, err := json.Marshal(keys)
	if err != nil {
		return nil, err
	}
	return collect(stmt.Query(string(list)))
}

func collect(rows *sql.Rows, err error) ([]store.Entry, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var entries []store.Entry
	for rows.Next() {
		var e store.Entry
		if err := rows.Scan(&e.Key, &e.N, &e.Value); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return entries, nil
}

func wrap(err error) error {
	if _, conflict := errors.AsType[*store.ConflictError](err); conflict || err == nil {
		return err
	}
	return fmt.Errorf("sqlitestore: %w", err)
}
