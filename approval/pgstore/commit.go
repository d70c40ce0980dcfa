package pgstore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// commitTimeout bounds the wait for a commit's answer. The process's other
// writes queue behind it, so it must be well under the engine's lease.
const commitTimeout = 10 * time.Second

// sendAndCommit runs the last statement of an open transaction and commits, in
// one round trip. The error is nil only for a commit that was acknowledged in
// full. mayHaveLanded is false only if COMMIT certainly did not run.
//
// When its wait for a synchronous standby is cancelled, PostgreSQL sends a
// warning and then reports success, though a failover would lose the commit.
// pgx shows warnings only to a hook that a caller's pool does not have, so this
// function reads the server's messages itself.
func sendAndCommit(ctx context.Context, conn *pgx.Conn, last statement) (mayHaveLanded bool, err error) {
	values, oids, err := last.encode(conn)
	if err != nil {
		return false, err
	}
	pg := conn.PgConn()
	out := pg.Frontend()
	out.SendParse(&pgproto3.Parse{Query: last.sql, ParameterOIDs: oids})
	out.SendBind(&pgproto3.Bind{ParameterFormatCodes: binaryFormat, Parameters: values})
	out.SendExecute(&pgproto3.Execute{})
	out.SendParse(&pgproto3.Parse{Query: "COMMIT"})
	out.SendBind(&pgproto3.Bind{})
	out.SendExecute(&pgproto3.Execute{})
	out.SendSync(&pgproto3.Sync{})

	// Flush takes no context, so the socket's deadline bounds the exchange.
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = pg.Conn().SetDeadline(time.Now()) })
	var reply commitReply
	if err = out.Flush(); err == nil {
		reply, err = readCommitReply(pg)
	}
	if inTime := stop(); !inTime || err != nil {
		hangUp(pg)
	}

	switch {
	case err != nil:
		return true, fmt.Errorf("the commit was not acknowledged: %w", err)
	case reply.refusal != nil:
		return reply.reachedCommit, reply.refusal
	case reply.warning != "":
		return true, fmt.Errorf("the commit may not have reached a standby: the server warns %q", reply.warning)
	}
	return true, nil
}

// A commitReply is what the server said to a statement and the COMMIT after it.
type commitReply struct {
	reachedCommit bool   // The statement succeeded.
	warning       string // What the server warned of during COMMIT.
	refusal       error  // The error of either.
}

// readCommitReply returns an error only if the reply broke off.
func readCommitReply(pg *pgconn.PgConn) (commitReply, error) {
	var reply commitReply
	for {
		message, err := pg.ReceiveMessage(context.Background())
		if err != nil {
			return reply, err
		}
		switch message := message.(type) {
		case *pgproto3.CommandComplete:
			reply.reachedCommit = true
		case *pgproto3.NoticeResponse:
			// This warning has no code of its own and its text is translated, so any counts.
			if reply.reachedCommit && message.SeverityUnlocalized == "WARNING" {
				reply.warning = message.Message
			}
		case *pgproto3.ErrorResponse:
			reply.refusal = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.ReadyForQuery:
			return reply, nil
		}
	}
}

// hangUp closes a connection that is in an unknown state. It first cancels the
// running statement: a session that waits for a standby does not notice that
// its client has gone, and would keep its locks.
func hangUp(pg *pgconn.PgConn) {
	if pg.IsClosed() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = pg.CancelRequest(ctx)
	_ = pg.Close(ctx)
}
