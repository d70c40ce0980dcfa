package pgstore

import (
	"context"
	"hash/fnv"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/planapply/planapply/approval/internal/groupcommit"
)

// At this level each statement, in a volatile function too, sees what was
// committed before it began, so a read that follows the locks is current.
const beginSQL = `BEGIN ISOLATION LEVEL READ COMMITTED`

// commit is a [groupcommit.CommitFunc] of two round trips: lock and read, then write
// and commit.
func (s *Store) commit(ctx context.Context, group *groupcommit.Group) error {
	opening := s.begin(group.Keys(), group.Reads())
	return s.withConn(ctx, func(conn *pgx.Conn) (again bool, err error) {
		rows, _, err := send(ctx, conn, opening...)
		if err != nil {
			return rolledBack(conn, err)
		}
		stored := make(map[string]int64, len(rows))
		for _, row := range rows {
			stored[string(row[0])] = toInt(row[1])
		}
		_, succeeded, err := send(ctx, conn, s.change(group.Resolve(stored)), sql(`COMMIT`))
		if sqlState(err) != "" && succeeded == 0 {
			return rolledBack(conn, err)
		}
		return false, err // the commit may have landed
	})
}

// rolledBack classifies the error of a transaction whose COMMIT never ran.
func rolledBack(conn *pgx.Conn, err error) (again bool, _ error) {
	state := sqlState(err)
	if state == "" || state == readOnlyTransaction {
		return conn.IsClosed(), err
	}
	// Stores lock in one order, so a deadlock is with another program.
	return state == deadlockDetected, groupcommit.Rejected(err)
}

// begin opens a transaction that has keys to itself, and gets reads. It
// takes advisory locks, because an absent key has no row to lock, and in
// ascending order, so that no two transactions deadlock. Keys that hash alike
// merely wait for each other.
func (s *Store) begin(keys, reads []string) []statement {
	opening := []statement{sql(beginSQL)}
	if len(keys) > groupcommit.MaxOps { // too many for the server's lock table
		opening, keys = s.beginAlone(), nil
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

// beginAlone opens a transaction that has the whole store to itself.
func (s *Store) beginAlone() []statement {
	return []statement{sql(beginSQL), sql(`SELECT pg_advisory_xact_lock($1), set_config('idle_in_transaction_session_timeout', '10s', true)`, bigint(s.lockID("")))}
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
		keys, ns, values = append(keys, c.Key), append(ns, c.N), append(values, c.Value)
		if c.KeepValue {
			kept = append(kept, c.Key)
		}
	}
	return sql(`SELECT `+s.named("planapply_write")+`($1, $2, $3, $4, $5)`,
		texts(removed), texts(keys), bigints(ns), byteas(values), texts(kept))
}
