package sqlitestore

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/store"
)

const marker = "dora@customer.example"

// writeAndRemove stores the marker in values of many sizes, and then deletes or replaces each.
func writeAndRemove(t *testing.T, s *Store) {
	t.Helper()
	var puts, removals []store.Op
	for i := range 200 {
		key := fmt.Sprintf("k%03d", i)
		puts = append(puts, store.Put(key, 1, []byte(strings.Repeat(marker, 1+i*3))))
		if i%2 == 0 {
			removals = append(removals, store.Delete(key))
		} else {
			removals = append(removals, store.Put(key, 2, []byte("kept")))
		}
	}
	require.NoError(t, s.Write(t.Context(), puts...))
	require.NoError(t, s.Write(t.Context(), removals...))
}

func filesHoldMarker(t *testing.T, path string) bool {
	t.Helper()
	names, err := filepath.Glob(path + "*")
	require.NoError(t, err)
	for _, name := range names {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		if bytes.Contains(data, []byte(marker)) {
			return true
		}
	}
	return false
}

func TestScrubLeavesNoOldBytesWhileAnotherStoreIsOpen(t *testing.T) {
	path := tempPath(t)
	server := mustOpen(t, path, nil)
	writeAndRemove(t, server)
	require.True(t, filesHoldMarker(t, path))

	require.NoError(t, mustOpen(t, path, nil).Scrub(t.Context()))
	require.False(t, filesHoldMarker(t, path))

	require.NoError(t, server.Write(t.Context(), store.Put("k001", 3, []byte("later")).If(2)))
	entries, err := server.Scan(t.Context(), store.Range{From: "k", To: "l", Limit: 1000})
	require.NoError(t, err)
	require.Len(t, entries, 100)
	require.Equal(t, store.Entry{Key: "k003", N: 2, Value: []byte("kept")}, entries[1])
}

func TestScrubFailsWhileTheOldPagesAreRead(t *testing.T) {
	path := tempPath(t)
	s := mustOpen(t, path, nil)
	writeAndRemove(t, s)
	backup, err := s.readers.Query(`SELECT key FROM entries`)
	require.NoError(t, err)
	defer backup.Close()
	require.True(t, backup.Next())

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorContains(t, s.emptyLog(ctx), "still reading")

	require.NoError(t, backup.Err())
	require.NoError(t, backup.Close())
	require.NoError(t, s.Scrub(t.Context()))
	require.False(t, filesHoldMarker(t, path))
}
