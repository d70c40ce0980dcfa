package sqlitestore

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/store"
)

func pragma(t *testing.T, s *Store, setting string) {
	t.Helper()
	_, err := s.writer.db.Exec("PRAGMA " + setting)
	require.NoError(t, err)
}

func TestFullStoreFailsOnlyWhatDoesNotFit(t *testing.T) {
	s := mustOpen(t, tempPath(t), nil)
	pragma(t, s, "max_page_count = 20")
	big := make([]byte, 100<<10)
	var wg sync.WaitGroup
	for i := range 64 {
		wg.Go(func() {
			if i%8 == 0 {
				assert.ErrorContains(t, s.Write(t.Context(), store.Add("a", 1, nil), store.Put(fmt.Sprint("big", i), 1, big)), "full")
			} else {
				assert.NoError(t, s.Write(t.Context(), store.Add("a", 1, nil)))
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 56, n(t, s, "a"))
	pragma(t, s, "max_page_count = 1000")
	require.NoError(t, s.Write(t.Context(), store.Put("big", 1, big)))
}

func TestReadOnly(t *testing.T) {
	s := mustOpen(t, tempPath(t), nil)
	require.NoError(t, s.Write(t.Context(), store.Add("a", 1, nil)))
	pragma(t, s, "query_only = ON")
	require.ErrorContains(t, s.Write(t.Context(), store.Add("a", 1, nil)), "readonly")
	fresh, err := s.Spend(t.Context(), "id", time.Now().Add(time.Hour))
	require.ErrorContains(t, err, "readonly")
	require.False(t, fresh)
	require.EqualValues(t, 1, n(t, s, "a"))
	pragma(t, s, "query_only = OFF")
	require.NoError(t, s.Write(t.Context(), store.Add("a", 1, nil)))
}

func TestLockHeldElsewhere(t *testing.T) {
	path := tempPath(t)
	s := mustOpen(t, path, nil)
	tx, err := mustOpen(t, path, nil).writer.db.Begin()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, s.Write(ctx, store.Put("impatient", 1, nil)), context.DeadlineExceeded)
	require.Zero(t, n(t, mustOpen(t, path, nil), "impatient"), "opening and reading wait for no writer")

	done := make(chan error)
	go func() { done <- s.Write(t.Context(), store.Put("patient", 1, nil)) }()
	require.NoError(t, tx.Rollback())
	require.NoError(t, <-done)
	require.Zero(t, n(t, s, "impatient"), "a write does not outlive its caller's wait for the lock")
}

func TestClosed(t *testing.T) {
	ctx, s := t.Context(), mustOpen(t, tempPath(t), nil)
	require.NoError(t, s.Close())
	_, errGet := s.Get(ctx, "k")
	_, errScan := s.Scan(ctx, store.Range{To: "z", Limit: 1})
	_, errNow := s.Now(ctx)
	_, errSpend := s.Spend(ctx, "id", time.Now().Add(time.Hour))
	for _, err := range []error{errGet, errScan, errNow, errSpend, s.Write(ctx, store.Delete("k"))} {
		require.EqualError(t, err, "sqlitestore: the store is closed")
	}
}

// Reads cost the same in a table of any size.
func TestReadsUseTheIndex(t *testing.T) {
	s := mustOpen(t, tempPath(t), nil)
	for query, args := range map[string][]any{
		getSQL: {"[]"}, readSQL: {"[]"}, scanSQL + limitSQL: {"a", "b", 1}, scanSQL + " DESC" + limitSQL: {"a", "b", 1},
	} {
		rows, err := s.readers.Query("EXPLAIN QUERY PLAN "+query, args...)
		require.NoError(t, err)
		var plan, step string
		for rows.Next() {
			require.NoError(t, rows.Scan(new(int), new(int), new(int), &step))
			plan += step + "\n"
		}
		require.NoError(t, rows.Err())
		require.Contains(t, plan, "USING INDEX sqlite_autoindex_entries_1 (key")
		require.NotContains(t, plan, "TEMP B-TREE")
	}
}
