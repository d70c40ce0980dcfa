package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/sqlitestore"
)

func TestOnlyMigrateRaisesTheFormatOfAFirstReleaseStore(t *testing.T) {
	fixture := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join("../../internal/enginetest/compat/testdata/v1", name))
		require.NoError(t, err)
		return data
	}
	kept := decode[map[string]struct {
		Requests   map[string]struct{ ID string }
		Checkpoint string
	}](t, string(fixture("manifest.json")))["sqlite.db"]
	checkpoints, err := json.Marshal(map[string]map[string]string{"checkpoints": {"shop": kept.Checkpoint}})
	require.NoError(t, err)

	u := newUser(t, "PLANAPPLY_STORE=old.db")
	path := filepath.Join(u.home, "old.db")
	require.NoError(t, os.WriteFile(path, fixture("sqlite.db"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(u.home, "cp.json"), checkpoints, 0o600))
	format := func() int {
		s, err := sqlitestore.Open(t.Context(), path, &sqlitestore.Options{MustExist: true})
		require.NoError(t, err)
		defer s.Close()
		entries, err := s.Get(t.Context(), "servers/shop")
		require.NoError(t, err)
		return decode[struct{ Format int }](t, string(entries[0].Value)).Format
	}

	assert.Len(t, u.listed("--state", "all"), len(kept.Requests))
	assert.Contains(t, u.ok("show", kept.Requests["unknown"].ID), "the bank hung up")
	u.ok("resolve", kept.Requests["unknown"].ID, "--applied", "--by", "sam")
	u.ok("rules", "add", "note", "--tenant", "acme", "--by", "sam")
	u.ok("stats")
	u.ok("budgets")
	u.ok("prune")
	u.ok("audit", "verify", "--checkpoint", "cp.json")
	require.Equal(t, 1, format())

	u.ok("migrate")
	require.Equal(t, 2, format())
	u.ok("resolve", kept.Requests["running"].ID, "--applied", "--by", "sam")
	u.ok("audit", "verify", "--checkpoint", "cp.json")
}
