package pgstore

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/planapply/planapply/approval/internal/groupcommit"
	"github.com/planapply/planapply/approval/store"
)

// A Store is a [store.Store] and a ticket ledger in PostgreSQL. It is safe for
// concurrent use.
type Store struct {
	pools   *pools
	schema  string
	entries string // the table's name, qualified and quoted

	queue  *groupcommit.Queue
	ledger groupcommit.Ledger
	closed atomic.Bool
}

var _ store.Store = (*Store)(nil)

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, keys ...string) ([]store.Entry, error) {
	entries, err := groupcommit.Get(keys, func(keys []string) ([]store.Entry, error) {
		return s.fetch(ctx, sql(`SELECT key, n, value FROM `+s.entries+` WHERE key = ANY($1)`, texts(keys)))
	})
	return entries, wrap(err)
}

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, r store.Range) ([]store.Entry, error) {
	r, err := groupcommit.TextRange(r)
	if err != nil {
		return nil, wrap(err)
	}
	order := "key"
	if r.Reverse {
		order = "key DESC"
	}
	entries, err := s.fetch(ctx,
		// The planner takes a long prefix for a few rows, and would then sort
		// the whole range rather than stop at the limit.
		sql(`SELECT set_config('enable_sort', 'off', true)`),
		sql(`SELECT key, n, value FROM `+s.entries+` WHERE key >= $1 AND key < $2 ORDER BY `+order+` LIMIT $3`,
			text(r.From), text(r.To), bigint(int64(r.Limit))))
	return entries, wrap(err)
}

// Write implements [store.Store].
func (s *Store) Write(ctx context.Context, ops ...store.Op) error {
	return wrap(s.queue.Write(ctx, ops))
}

// Now implements [store.Store] with the database server's clock.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	rows, err := s.query(ctx, sql(`SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint`))
	if err != nil {
		return time.Time{}, wrap(err)
	}
	return time.UnixMicro(toInt(rows[0][0])), nil
}

// Spend makes the store a ticket.Ledger. It records id and reports whether
// this is its first use on any replica. An id that has expired by the
// database's clock is never fresh; it is forgotten no sooner than a day later.
func (s *Store) Spend(ctx context.Context, id string, expires time.Time) (fresh bool, err error) {
	return s.ledger.Spend(ctx, s, id, expires)
}

// Close waits for the running commit. It closes the connections that the store
// made, but not a pool given to [New]. Later calls of the other methods fail.
func (s *Store) Close() error {
	s.closed.Store(true)
	s.queue.Close()
	s.pools.close()
	return nil
}

// query sends statements that change nothing.
func (s *Store) query(ctx context.Context, statements ...statement) (rows []row, err error) {
	if s.closed.Load() {
		return nil, groupcommit.ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, groupcommit.Timeout)
	defer cancel()
	err = s.withConn(ctx, func(brief context.Context, conn *pgx.Conn) (again bool, err error) {
		rows, err = send(brief, conn, statements...)
		return conn.IsClosed(), err
	})
	return rows, err
}

// fetch returns the entries that the last of statements selects.
func (s *Store) fetch(ctx context.Context, statements ...statement) ([]store.Entry, error) {
	rows, err := s.query(ctx, statements...)
	if err != nil {
		return nil, err
	}
	entries := make([]store.Entry, len(rows))
	for i, row := range rows {
		entries[i] = store.Entry{Key: string(row[0]), N: toInt(row[1]), Value: row[2]}
	}
	return entries, nil
}

func wrap(err error) error {
	if _, conflict := errors.AsType[*store.ConflictError](err); conflict || err == nil {
		return err
	}
	return fmt.Errorf("pgstore: %w", err)
}
