package pgstore

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/planapply/planapply/approval/internal/groupcommit"
)

// SQLSTATE codes.
const (
	deadlockDetected    = "40P01"
	readOnlyTransaction = "25006"
)

// Statements go to pgconn, unnamed and with their types stated. Through pgx
// they would follow the pool's query mode, whose default prepares named
// statements, which a transaction pooler loses.
type statement struct {
	sql  string
	args []argument
}

type argument struct {
	oid   uint32
	value any // as pgtype takes it
}

func sql(query string, args ...argument) statement { return statement{query, args} }

func text(v string) argument     { return argument{pgtype.TextOID, v} }
func texts(v []string) argument  { return argument{pgtype.TextArrayOID, v} }
func bigint(v int64) argument    { return argument{pgtype.Int8OID, v} }
func bigints(v []int64) argument { return argument{pgtype.Int8ArrayOID, v} }
func byteas(v [][]byte) argument { return argument{pgtype.ByteaArrayOID, v} }

// A row holds its columns in PostgreSQL's binary format.
type row = [][]byte

// toInt decodes a bigint that is not NULL.
func toInt(column []byte) int64 { return int64(binary.BigEndian.Uint64(column)) }

var binaryFormat = []int16{pgtype.BinaryFormatCode}

// send runs statements in one round trip, and in one transaction unless they
// say otherwise. It returns the last one's rows, and how many are known to
// have succeeded. The server skips whatever follows an error.
func send(ctx context.Context, conn *pgx.Conn, statements ...statement) (rows []row, succeeded int, err error) {
	var b pgconn.Batch
	for _, st := range statements {
		values, oids := make([][]byte, len(st.args)), make([]uint32, len(st.args))
		for i, arg := range st.args {
			oids[i] = arg.oid
			if values[i], err = conn.TypeMap().Encode(arg.oid, pgtype.BinaryFormatCode, arg.value, []byte{}); err != nil {
				return nil, 0, err
			}
		}
		b.ExecParams(st.sql, values, oids, binaryFormat, binaryFormat)
	}
	results, err := conn.PgConn().ExecBatch(ctx, &b).ReadAll()
	for _, result := range results {
		if result.Err == nil {
			rows = result.Rows
			succeeded++
		}
	}
	return rows, succeeded, err
}

// query sends statements that change nothing.
func (s *Store) query(ctx context.Context, statements ...statement) (rows []row, err error) {
	if s.closed.Load() {
		return nil, groupcommit.ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, groupcommit.Timeout)
	defer cancel()
	err = s.withConn(ctx, func(conn *pgx.Conn) (again bool, err error) {
		rows, _, err = send(ctx, conn, statements...)
		return conn.IsClosed(), err
	})
	return rows, err
}

// withConn calls f on a connection, and on another if f fails and says that it
// is safe to repeat. After a restart every connection in the pool may be dead.
func (s *Store) withConn(ctx context.Context, f func(*pgx.Conn) (again bool, err error)) error {
	for attempt := int32(0); ; attempt++ {
		var again bool
		err := s.pool.AcquireFunc(ctx, func(pooled *pgxpool.Conn) (err error) {
			conn := pooled.Conn()
			again, err = f(conn)
			switch {
			case conn.IsClosed():
			case sqlState(err) == readOnlyTransaction:
				// After a failover, a new connection may reach the new primary.
				_ = conn.Close(ctx)
			case conn.PgConn().TxStatus() != 'I':
				// If this fails, the pool discards the connection.
				_ = conn.PgConn().Exec(ctx, "ROLLBACK").Close()
			}
			return err
		})
		if err == nil || !again || ctx.Err() != nil || attempt > s.pool.Stat().MaxConns() {
			return err
		}
	}
}

// sqlState returns the code with which the server refused a statement. It is
// "" for other errors, such as the end of a session.
func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.SeverityUnlocalized == "ERROR" {
		return e.Code
	}
	return ""
}
