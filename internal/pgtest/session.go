package pgtest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// Hold runs a statement that takes a lock, and keeps its transaction open until
// release is called or t ends.
func Hold(t testing.TB, url, statement string) (release func()) {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	require.NoError(t, err)
	release = sync.OnceFunc(func() { require.NoError(t, conn.Close(context.Background())) })
	t.Cleanup(release)
	require.NoError(t, conn.Exec(t.Context(), "BEGIN; "+statement).Close())
	return release
}

// AwaitSession waits for a session of url's database that meets a condition on
// pg_stat_activity, and returns its process id.
func AwaitSession(t testing.TB, url, condition string) (pid string) {
	t.Helper()
	return await(t, url, "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND "+condition)
}

// await repeats a query until it has a row, and returns that row's first value.
func await(t testing.TB, url, query string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	conn, err := pgconn.Connect(ctx, url)
	require.NoError(t, err)
	defer conn.Close(ctx)
	for {
		result := conn.ExecParams(ctx, query, nil, nil, nil, nil).Read()
		require.NoError(t, result.Err, "waiting for: %s", query)
		if len(result.Rows) > 0 {
			return string(result.Rows[0][0])
		}
		time.Sleep(10 * time.Millisecond)
	}
}
