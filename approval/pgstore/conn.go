package pgstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A connFunc does some work on a connection to the primary. If it fails, again
// says whether it is safe to repeat. brief ends when the connection is taken
// for silent, and so suits a round trip that can be repeated.
type connFunc func(brief context.Context, conn *pgx.Conn) (again bool, err error)

// withConn calls f on a connection, and on another if that one is dead, silent
// or to a standby. After a restart every connection in the pool may be dead.
func (s *Store) withConn(ctx context.Context, f connFunc) error {
	patience := silenceLimit
	for attempt := int32(0); ; attempt++ {
		pool := s.pools.current()
		pool.noteCall()
		deadline := time.Now().Add(patience)
		brief, cancel := context.WithDeadline(ctx, deadline)
		again, err := s.tryConn(brief, pool, f)
		cancel()
		if err == nil || !again || ctx.Err() != nil || attempt > pool.Stat().MaxConns() {
			return err
		}
		// Two attempts are enough to leave a silent pool. After that, the server may merely be slow.
		if attempt > 0 && time.Now().After(deadline) {
			patience *= 3
		}
	}
}

// tryConn calls f once, on a connection from pool, and replaces the pool if
// that shows it to be of no use.
func (s *Store) tryConn(brief context.Context, pool *pool, f connFunc) (again bool, err error) {
	pooled, err := pool.Acquire(brief)
	if err != nil {
		if brief.Err() != nil {
			s.replaceIfSilent(pool)
			return true, err
		}
		// A refusal would be repeated, unless it came from a pool that was just replaced.
		return pool != s.pools.current(), err
	}
	defer pooled.Release()
	conn := pooled.Conn()

	err = requirePrimary(brief, conn.PgConn())
	if errors.Is(err, errStandby) {
		// The store's own pools connect to no standby, so this one is the caller's.
		pool.noteAnswer()
		s.pools.replace(pool)
		return true, err
	}
	again = conn.IsClosed()
	if err == nil {
		again, err = f(brief, conn)
	}
	if err != nil && conn.IsClosed() {
		s.replaceIfSilent(pool)
		return again, err
	}

	pool.noteAnswer()
	if sqlState(err) == readOnlyTransaction {
		// After a failover, a new connection may reach the new primary.
		_ = conn.Close(brief)
	} else if conn.PgConn().TxStatus() != 'I' {
		// If this fails, the pool discards the connection.
		_ = conn.PgConn().Exec(brief, "ROLLBACK").Close()
	}
	return again, err
}

// replaceIfSilent is for a pool that has just left a call unanswered.
func (s *Store) replaceIfSilent(pool *pool) {
	if !pool.wentSilent() {
		return
	}
	if pool == s.pools.borrowed {
		pool.Reset() // The store will come back to it.
	}
	s.pools.replace(pool)
}

var errStandby = errors.New("the server is a standby, whose reads may be out of date; connect to the primary")

// requirePrimary returns errStandby for a connection to a standby. It asks a
// primary only once, since a server ends its sessions to become a standby.
func requirePrimary(ctx context.Context, pg *pgconn.PgConn) error {
	const isPrimary = "planapply.primary"
	if _, known := pg.CustomData()[isPrimary]; known {
		return nil
	}
	err := pgconn.ValidateConnectTargetSessionAttrsPrimary(ctx, pg)
	if errors.Is(err, pgconn.ErrStandbyConnection) {
		return errStandby
	}
	if err != nil {
		return fmt.Errorf("asking whether the server is the primary: %w", err)
	}
	pg.CustomData()[isPrimary] = true
	return nil
}
