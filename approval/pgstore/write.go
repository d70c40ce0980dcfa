package pgstore

import (
	"context"
	"errors"
	"hash/fnv"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/planapply/planapply/approval/internal/groupcommit"
)

// At this level each statement, in a volatile function too, sees what was
// committed before it began, so a read that follows the locks is current.
const beginSQL = `BEGIN ISOLATION LEVEL READ COMMITTED`

// A transaction waits for a lock a second at a time. Each answer shows that the
// connection is alive, and is a chance to drop the writes that nobody waits for.
// Warnings must reach the client, because [sendAndCommit] listens for one.
const settingsSQL = `SELECT set_config('lock_timeout', '1s', true), set_config('client_min_messages', 'warning', true)`

// commit is a [groupcommit.CommitFunc].
func (s *Store) commit(ctx context.Context, group *groupcommit.Group) error {
	for {
		err := s.withConn(ctx, func(brief context.Context, conn *pgx.Conn) (again bool, err error) {
			return s.transact(ctx, brief, conn, group)
		})
		if !errors.Is(err, errLocked) || group.Abandoned() || ctx.Err() != nil {
			return err
		}
	}
}

var errLocked = errors.New("another session holds a lock that the write needs")

// transact makes two round trips: lock and read, then write and commit. Only
// the first can be repeated when no answer comes, so only that is held to brief.
func (s *Store) transact(ctx, brief context.Context, conn *pgx.Conn, group *groupcommit.Group) (again bool, err error) {
	rows, err := send(brief, conn, s.begin(group.Keys(), group.Reads())...)
	if err != nil {
		return rolledBack(conn, err)
	}
	stored := make(map[string]int64, len(rows))
	for _, row := range rows {
		stored[string(row[0])] = toInt(row[1])
	}
	mayHaveLanded, err := sendAndCommit(ctx, conn, s.change(group.Resolve(stored)))
	if mayHaveLanded {
		return false, err
	}
	return rolledBack(conn, err)
}

// rolledBack classifies the error of a transaction whose COMMIT never ran.
func rolledBack(conn *pgx.Conn, err error) (again bool, _ error) {
	switch sqlState(err) {
	case "", readOnlyTransaction:
		return conn.IsClosed(), err
	case lockNotAvailable:
		return false, errLocked
	case deadlockDetected:
		// Stores lock in one order, so a deadlock is with another program.
		return true, groupcommit.Rejected(err)
	}
	return false, groupcommit.Rejected(err)
}

// begin opens a transaction that has keys to itself, and gets reads. It
// takes advisory locks, because an absent key has no row to lock, and in
// ascending order, so that no two transactions deadlock. Keys that hash alike
// merely wait for each other.
func (s *Store) begin(keys, reads []string) []statement {
	opening := []statement{sql(beginSQL), sql(settingsSQL)}
	if len(keys) > groupcommit.MaxOps { // too many for the server's lock table
		opening = append(opening, s.lockWholeStore())
		keys = nil
	}
	ids := make([]int64, len(keys))
	for i, key := range keys {
		ids[i] = s.lockID(key)
	}
	slices.Sort(ids)
	return append(opening, sql(`SELECT key, n FROM `+s.named("planapply_read")+`($1, $2, $3)`,
		bigint(s.lockID("")), bigints(ids), texts(reads)))
}

func (s *Store) named(object string) string { return pgx.Identifier{s.schema, object}.Sanitize() }

// lockWholeStore gives an open transaction the store to itself.
func (s *Store) lockWholeStore() statement {
	return sql(`SELECT pg_advisory_xact_lock($1), set_config('idle_in_transaction_session_timeout', '10s', true)`, bigint(s.lockID("")))
}

// lockID names the lock of a key, or for "" that of the store. Replicas of
// different releases run side by side, so it must never change.
func (s *Store) lockID(key string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte("planapply\x00" + s.schema + "\x00" + key))
	return int64(h.Sum64())
}

// change returns the statement that makes all of changes.
func (s *Store) change(changes []groupcommit.Change) statement {
	var (
		removed, keys []string
		kept          = []string{} // nil would be NULL
		ns            []int64
		values        [][]byte
	)
	for _, c := range changes {
		if c.N == 0 {
			removed = append(removed, c.Key)
			continue
		}
		keys = append(keys, c.Key)
		ns = append(ns, c.N)
		values = append(values, c.Value)
		if c.KeepValue {
			kept = append(kept, c.Key)
		}
	}
	return sql(`SELECT `+s.named("planapply_write")+`($1, $2, $3, $4, $5)`,
		texts(removed), texts(keys), bigints(ns), byteas(values), texts(kept))
}
