package pgstore

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// SQLSTATE codes.
const (
	deadlockDetected    = "40P01"
	lockNotAvailable    = "55P03"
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

// encode returns the arguments in binary format, and their types.
func (st statement) encode(conn *pgx.Conn) (values [][]byte, oids []uint32, err error) {
	for _, arg := range st.args {
		value, err := conn.TypeMap().Encode(arg.oid, pgtype.BinaryFormatCode, arg.value, []byte{})
		if err != nil {
			return nil, nil, err
		}
		values = append(values, value)
		oids = append(oids, arg.oid)
	}
	return values, oids, nil
}

// send runs statements in one round trip, and in one transaction unless they
// say otherwise. It returns the last one's rows. The server skips whatever
// follows an error.
func send(ctx context.Context, conn *pgx.Conn, statements ...statement) ([]row, error) {
	var batch pgconn.Batch
	for _, st := range statements {
		values, oids, err := st.encode(conn)
		if err != nil {
			return nil, err
		}
		batch.ExecParams(st.sql, values, oids, binaryFormat, binaryFormat)
	}
	results, err := conn.PgConn().ExecBatch(ctx, &batch).ReadAll()
	if err != nil {
		return nil, err
	}
	return results[len(results)-1].Rows, nil
}

// sqlState returns the code with which the server refused a statement. It is
// "" for other errors, such as the end of a session.
func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.SeverityUnlocalized == "ERROR" {
		return e.Code
	}
	return ""
}
