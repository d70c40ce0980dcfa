package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
)

const customer = "dora@customer.example"

func filesHold(t *testing.T, path, text string) bool {
	t.Helper()
	names, err := filepath.Glob(path + "*")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		if bytes.Contains(data, []byte(text)) {
			return true
		}
	}
	return false
}

func TestErase(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "approvals.db")
	s, err := sqlitestore.Open(t.Context(), path, nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	u := newUser(t, "PLANAPPLY_STORE="+path)
	shop := newShop(t, s, "shop")
	done := shop.queue(ana, order{Note: customer + hostile, Cents: 1})
	kept := shop.queue(ana, order{Note: "someone else", Cents: 2})
	open := newShop(t, s, "outlet").queue(ana, order{Note: customer, Cents: 3})
	u.ok("reject", done, "--reason", "no")
	u.ok("reject", kept, "--reason", "no")
	u.ok("audit", "verify", "--save-checkpoint", "trail.json")

	listed, refusal := u.pipe("", 2, "erase", "--containing", customer)
	require.Contains(t, refusal, "--yes")
	require.Contains(t, listed, done)
	require.Contains(t, listed, open)
	require.NotContains(t, listed, kept)
	require.Equal(t, listed, u.ok("erase", "--containing", customer, "--dry-run"))
	u.fails(2, "erase")
	u.fails(2, "erase", "--containing", "", "--yes")
	require.Contains(t, u.fails(3, "erase", done, customer, "--yes"), "needs --containing")
	u.fails(3, "erase", done, "--tenant", "zenith", "--yes")
	require.Contains(t, u.fails(4, "erase", done, open[:8], "--yes"), "still open")
	require.Contains(t, u.ok("show", done), customer, "nothing has been erased so far")

	out, refusal := u.pipe("", 4, "erase", "--containing", customer, "--yes", "--by", "olga", "--skip-scrub")
	log, err := os.Stat(path + "-wal")
	require.NoError(t, err)
	require.NotZero(t, log.Size(), "a scrub empties the log")
	require.Contains(t, out, "shop: erased 1 request, 3 events")
	require.NotContains(t, out, customer, "the output may be logged")
	require.Contains(t, refusal, open)
	require.Contains(t, u.ok("show", done), "[erased]")
	require.Regexp(t, `erased .* by olga`, u.ok("audit", "--request-id", done))

	u.ok("reject", open, "--reason", "no")
	u.ok("prune", "--server", "outlet", "--requests-before", "0s")
	erased := decode[[]approval.Erasure](t, u.ok("erase", open, "--yes", "--json"))
	require.Equal(t, []string{open}, erased[0].Requests)
	require.Contains(t, u.ok("audit", "verify", "--checkpoint", "trail.json"), "The text of 3 events was erased")
	require.Contains(t, u.ok("show", kept), "someone else")
	// Last, since closing a file drops this process's locks on it.
	require.False(t, filesHold(t, path, customer))
}

func TestEraseFromTheFirstReleasesStore(t *testing.T) {
	t.Parallel()
	const fixture = "../../internal/enginetest/compat/testdata/v1/"
	var manifests map[string]struct {
		Requests   map[string]struct{ ID string }
		Checkpoint string
	}
	data, err := os.ReadFile(fixture + "manifest.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &manifests))
	manifest := manifests["sqlite.db"]
	data, err = os.ReadFile(fixture + "sqlite.db")
	require.NoError(t, err)
	u := newUser(t, "PLANAPPLY_STORE=old.db")
	path := filepath.Join(u.home, "old.db")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(u.home, "trail.json"), []byte(`{"checkpoints":{"shop":"`+manifest.Checkpoint+`"}}`), 0o600))

	const comment = "a duplicate"
	require.Contains(t, u.fails(7, "erase", "--containing", comment, "--yes"), "planapply migrate")
	require.True(t, filesHold(t, path, comment))
	u.ok("migrate")
	require.Contains(t, u.ok("erase", "--containing", comment, "--yes"), "rewrote 2 events of format 1")
	require.False(t, filesHold(t, path, comment))

	require.Contains(t, u.ok("audit", "verify"), "Not checked: 2 events")
	check := []string{"audit", "verify", "--checkpoint", "trail.json", "--save-checkpoint", "trail.json"}
	out, _ := u.pipe("", 1, check...)
	require.Contains(t, out, "2 format 1 events were rewritten")
	u.ok(append(check, "--accept-rewritten")...)
	u.ok(check...)

	// What is left of a rewritten event cannot be changed afterwards, whoever accepts what.
	events := decodeLines[approval.Event](t, u.ok("audit", "--json", "--request-id", manifest.Requests["rejected"].ID))
	require.Equal(t, []string{"sam"}, events[1].By)
	s, err := sqlitestore.Open(t.Context(), path, nil)
	require.NoError(t, err)
	entries, err := s.Get(t.Context(), "s/shop/e/"+events[1].ID)
	require.NoError(t, err)
	e := entries[0]
	require.NoError(t, s.Write(t.Context(), store.Put(e.Key, e.N, bytes.Replace(e.Value, []byte(`"sam"`), []byte(`"kim"`), 1))))
	require.NoError(t, s.Close())
	out, _ = u.pipe("", 1, append(check, "--accept-rewritten")...)
	require.Contains(t, out, "not as any erasure left it")

	u.ok("prune", "--events-before", "2026-06-01", "--yes")
	u.ok(check...)
}
