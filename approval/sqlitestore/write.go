package sqlitestore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/planapply/planapply/approval/internal/groupcommit"
)

const (
	readSQL = `SELECT e.key, e.n, NULL` + byKeys
	putSQL  = `INSERT INTO entries (key, n, value) VALUES (?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET n = excluded.n, value = excluded.value`
	countSQL  = `UPDATE entries SET n = ? WHERE key = ?`
	removeSQL = `DELETE FROM entries WHERE key = ?`
)

// A writer owns the one connection that writes. Only the queue calls it.
type writer struct {
	db                       *sql.DB
	read, put, count, remove *sql.Stmt
}

// commit is a [groupcommit.CommitFunc].
func (w *writer) commit(ctx context.Context, group *groupcommit.Group) error {
	err := transact(ctx, w.db, func(tx *sql.Tx) error {
		if err := w.apply(tx, group); err != nil {
			return groupcommit.Rejected(err)
		}
		return nil
	})
	if code(err) == sqlite3.SQLITE_FULL {
		// Even from COMMIT, this means that the log holds no commit record.
		return groupcommit.Rejected(err)
	}
	return err
}

func (w *writer) apply(tx *sql.Tx, group *groupcommit.Group) error {
	found, err := lookup(tx.Stmt(w.read), group.Reads())
	if err != nil {
		return err
	}
	stored := make(map[string]int64, len(found))
	for _, e := range found {
		stored[e.Key] = e.N
	}
	put := tx.Stmt(w.put)
	count := tx.Stmt(w.count)
	remove := tx.Stmt(w.remove)
	for _, c := range group.Resolve(stored) {
		switch {
		case c.N == 0:
			_, err = remove.Exec(c.Key)
		case c.KeepValue:
			_, err = count.Exec(c.N, c.Key)
		default:
			_, err = put.Exec(c.Key, c.N, c.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// transact runs f under the file's write lock. ctx bounds only the wait for
// that lock: an interrupted commit would leave its outcome in doubt.
func transact(ctx context.Context, db *sql.DB, f func(*sql.Tx) error) error {
	var tx *sql.Tx
	err := whileBusy(ctx, func() (err error) {
		tx, err = db.Begin()
		return err
	})
	if err != nil {
		return err
	}
	if err := f(tx); err != nil {
		_ = tx.Rollback() // fails where SQLite has already rolled back
		return err
	}
	return tx.Commit()
}

// whileBusy repeats f while another connection holds a lock that it needs.
// SQLite's own busy handler backs off to 100 ms, so that a busy process starves
// a quiet one, and is skipped altogether when two processes switch to WAL.
func whileBusy(ctx context.Context, f func() error) error {
	for {
		err := f()
		if code(err) != sqlite3.SQLITE_BUSY {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("another connection holds the file's lock: %w", ctx.Err())
		case <-time.After(200*time.Microsecond + rand.N(time.Millisecond)):
		}
	}
}

// code returns SQLite's primary result code for err, or 0.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
