package sqlitestore

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/proctest"
	"github.com/planapply/planapply/approval/store"
)

// execute runs statements as another program would.
func execute(t *testing.T, path, statements string) {
	t.Helper()
	db := connect(path, "", 1)
	_, err := db.Exec(statements)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

func n(t *testing.T, s *Store, key string) int64 {
	t.Helper()
	entries, err := s.Get(t.Context(), key)
	require.NoError(t, err)
	return entries[0].N
}

// folder returns the digest of each file beside path. A -shm file holds only
// locks and an index of the log, which any reader may rebuild.
func folder(t *testing.T, path string) map[string][32]byte {
	t.Helper()
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	digests := map[string][32]byte{}
	for _, f := range files {
		if f.Name() != filepath.Base(path)+"-shm" {
			digests[f.Name()] = sha256.Sum256(read(t, filepath.Join(filepath.Dir(path), f.Name())))
		}
	}
	return digests
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestOpenLeavesWhatItRefuses(t *testing.T) {
	source := tempPath(t)
	s := mustOpen(t, source, nil)
	var ops []store.Op
	for i := range 100 {
		ops = append(ops, store.Put(fmt.Sprint(i), 1, make([]byte, 900)))
	}
	require.NoError(t, s.Write(t.Context(), ops...))
	require.NoError(t, s.Close())
	sound := read(t, source)
	holed := bytes.Clone(sound)
	clear(holed[10*pageSize : 11*pageSize])

	for name, c := range map[string]struct {
		content         []byte
		sql, inLog, why string
	}{
		"one byte":        {content: []byte("x"), why: "damaged"},
		"text":            {content: bytes.Repeat([]byte("notes\n"), 1000), why: "not a SQLite database"},
		"truncated":       {content: sound[:len(sound)/2], why: "damaged"},
		"a lost page":     {content: holed, why: "damaged"},
		"no table":        {content: sound, sql: "DROP TABLE entries", why: "cannot be read"},
		"newer":           {content: sound, sql: "PRAGMA user_version = 2", why: "newer release"},
		"newer, killed":   {content: sound, inLog: "PRAGMA user_version = 2", why: "newer release"},
		"foreign":         {sql: "CREATE TABLE entries (key, n, value)", why: "another program"},
		"foreign id":      {sql: "PRAGMA application_id = 7", why: "another program"},
		"foreign, WAL":    {sql: "PRAGMA journal_mode = WAL; CREATE TABLE t (x)", why: "another program"},
		"foreign, killed": {sql: "PRAGMA journal_mode = WAL", inLog: "CREATE TABLE t (x)", why: "another program"},
	} {
		t.Run(name, func(t *testing.T) {
			path := tempPath(t)
			require.NoError(t, os.WriteFile(path, c.content, 0o600))
			if c.sql != "" {
				execute(t, path, c.sql)
			}
			if c.inLog != "" { // a copy of an open database is what a crash leaves
				live := path
				db := connect(live, "", 1)
				defer db.Close()
				_, err := db.Exec(c.inLog)
				require.NoError(t, err)
				path = tempPath(t)
				require.NoError(t, os.WriteFile(path, read(t, live), 0o600))
				require.NoError(t, os.WriteFile(path+"-wal", read(t, live+"-wal"), 0o600))
			}
			before := folder(t, path)
			_, err := Open(t.Context(), path, nil)
			require.ErrorContains(t, err, c.why)
			require.Equal(t, before, folder(t, path))
		})
	}
}

func TestOpenNeedsAFile(t *testing.T) {
	for path, why := range map[string]string{"": "file name", ":memory:": "NewMemory", t.TempDir(): "not a regular file"} {
		_, err := Open(t.Context(), path, nil)
		require.ErrorContains(t, err, why)
	}
}

func TestOddPathsAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these names nor these permissions")
	}
	t.Chdir(t.TempDir())
	for _, name := range []string{"a?mode=memory", "a#b", "100%", "%41", "a b+c", "file:x", "é'\"&"} {
		path := filepath.Join(name, name)
		s := mustOpen(t, path, nil)
		require.NoError(t, s.Write(t.Context(), store.Put("k", 7, nil)))
		for file, mode := range map[string]os.FileMode{name: 0o700, path: 0o600, path + "-wal": 0o600, path + "-shm": 0o600} {
			info, err := os.Stat(file)
			require.NoError(t, err)
			require.Equal(t, mode, info.Mode().Perm(), file)
		}
		require.NoError(t, s.Close())
		require.Len(t, folder(t, path), 1)
		require.EqualValues(t, 7, n(t, mustOpen(t, path, &Options{MustExist: true}), "k"))
	}
}

func TestRefusingToCreateOrMigrate(t *testing.T) {
	for opts, want := range map[Options]error{{MustExist: true}: store.ErrNoStore, {NoMigrate: true}: store.ErrNeedsMigration} {
		path := tempPath(t)
		_, err := Open(t.Context(), filepath.Join(path, "deeper.db"), &opts)
		require.ErrorIs(t, err, want)
		require.Empty(t, folder(t, path))

		require.NoError(t, os.WriteFile(path, nil, 0o600))
		_, err = Open(t.Context(), path, &opts)
		require.ErrorIs(t, err, want)
		require.Empty(t, read(t, path))
	}
}

func TestMigrationsByHand(t *testing.T) {
	path := tempPath(t)
	for i, m := range Migrations() {
		require.Equal(t, i+1, m.Version)
		execute(t, path, "BEGIN;"+m.SQL+"COMMIT;")
	}
	describe := func(s *Store) (out string) {
		require.NoError(t, s.writer.db.QueryRow(`SELECT concat_ws(' ', journal_mode, synchronous, application_id, user_version,
			(SELECT group_concat(sql) FROM sqlite_schema))
			FROM pragma_journal_mode, pragma_synchronous, pragma_application_id, pragma_user_version`).Scan(&out))
		return out
	}
	byHand := describe(mustOpen(t, path, &Options{MustExist: true, NoMigrate: true}))
	require.Equal(t, describe(mustOpen(t, tempPath(t), nil)), byHand)
	require.Regexp(t, "^wal 2 ", byHand, "a write-ahead log, synced at every commit")
}

func TestProcessesCreateTogether(t *testing.T) {
	if proctest.InChild(t, func(path string) {
		s := mustOpen(t, path, nil)
		require.NoError(t, s.Write(t.Context(), store.Add("opened", 1, nil)))
		require.NoError(t, s.Close())
	}) {
		return
	}
	var paths []string
	for range 30 {
		paths = append(paths, filepath.Join(t.TempDir(), "new", "store.db"))
	}
	proctest.Processes(t, 6, paths...)
	for _, path := range paths {
		require.EqualValues(t, 6, n(t, mustOpen(t, path, nil), "opened"))
	}
}

func TestBackupOfALiveStore(t *testing.T) {
	path, backup := tempPath(t), tempPath(t)
	s := mustOpen(t, path, nil)
	require.NoError(t, s.Write(t.Context(), store.Put("k", 7, nil)))
	_, err := s.writer.db.Exec("VACUUM INTO ?", backup)
	require.NoError(t, err)
	require.EqualValues(t, 7, n(t, mustOpen(t, backup, &Options{MustExist: true, NoMigrate: true}), "k"))
}
