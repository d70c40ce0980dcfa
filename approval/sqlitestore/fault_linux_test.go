package sqlitestore

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/proctest"
	"github.com/planapply/planapply/approval/store"
)

// The kernel refuses to grow the log in the middle of a commit. The limit is
// the whole process's, so a child bears it.
func TestDiskRefusesToGrow(t *testing.T) {
	if proctest.InChild(t, func(path string) {
		s := mustOpen(t, path, nil)
		write := func() error {
			return s.Write(t.Context(), store.Add("a", 1, nil), store.Put("big", 1, make([]byte, 1<<20)))
		}
		var usual syscall.Rlimit
		require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 256 << 10, Max: usual.Max}))
		require.ErrorContains(t, write(), "disk")
		require.Zero(t, n(t, s, "a"))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
		require.NoError(t, write())
	}) {
		return
	}
	path := tempPath(t)
	proctest.Processes(t, 1, path)
	require.EqualValues(t, 1, n(t, mustOpen(t, path, nil), "a"))
}
