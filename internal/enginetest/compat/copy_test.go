package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/pgstore"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pgtest"
)

// onBothStores runs test on a copy of each store of the fixture in testdata/version.
func onBothStores(t *testing.T, version string, test func(*testing.T, store.Store, manifest)) {
	t.Run(version+"/SQLite", func(t *testing.T) {
		test(t, copyOfSQLite(t, version), readManifest(t, version, sqliteFile))
	})
	t.Run(version+"/PostgreSQL", func(t *testing.T) {
		test(t, copyOfPostgreSQL(t, version), readManifest(t, version, dumpFile))
	})
}

func readFixture(t *testing.T, version, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", version, name))
	require.NoError(t, err)
	return data
}

func readManifest(t *testing.T, version, storeFile string) manifest {
	var manifests map[string]manifest
	require.NoError(t, json.Unmarshal(readFixture(t, version, manifestFile), &manifests))
	return manifests[storeFile]
}

func copyOfSQLite(t *testing.T, version string) store.Store {
	path := filepath.Join(t.TempDir(), sqliteFile)
	require.NoError(t, os.WriteFile(path, readFixture(t, version, sqliteFile), 0o600))
	s, err := sqlitestore.Open(t.Context(), path, &sqlitestore.Options{MustExist: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func copyOfPostgreSQL(t *testing.T, version string) store.Store {
	url := pgtest.URL(t)
	pgtest.Exec(t, url, string(readFixture(t, version, dumpFile)))
	s, err := pgstore.Open(t.Context(), url, &pgstore.Options{MustExist: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}
