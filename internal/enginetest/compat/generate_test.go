package compat

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/pgstore"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pgtest"
)

var generate = flag.String("generate", "", "write fixtures to this folder of testdata, and to the same with -upgraded")

const (
	sqliteFile   = "sqlite.db"
	dumpFile     = "postgres.sql"
	manifestFile = "manifest.json"
)

// TestGenerate writes the fixtures of today's format. It needs PostgreSQL's programs.
//
//	go test ./internal/enginetest/compat -run TestGenerate -generate v2
//
// It refuses a folder that exists, since the released ones stay as they are. Name
// a new folder in [TestFixturesOpen] and [TestScenesOfFormat2GoOn] too.
func TestGenerate(t *testing.T) {
	if *generate == "" {
		t.Skip("pass -generate to write fixtures")
	}
	fresh := filepath.Join("testdata", filepath.Base(*generate))
	upgraded := fresh + "-upgraded"
	for _, dir := range []string{fresh, upgraded} {
		require.NoDirExists(t, dir, "fixtures are never overwritten")
	}

	freeze(t, fresh, "", func(s store.Store, _ manifest) manifest {
		m := fill(t, s)
		m.Scenes = writeScenes(t, s)
		return m
	})
	freeze(t, upgraded, "v1", func(s store.Store, m manifest) manifest { return upgradeAndErase(t, s, m) })
}

// freeze writes to dir what change makes of each store. They start as the fixture
// named from, or empty.
func freeze(t *testing.T, dir, from string, change func(store.Store, manifest) manifest) {
	url := pgtest.URL(t)
	scratch := t.TempDir()
	kept := map[string]manifest{}
	if from != "" {
		require.NoError(t, json.Unmarshal(readFixture(t, from, manifestFile), &kept))
		require.NoError(t, os.WriteFile(filepath.Join(scratch, "live.db"), readFixture(t, from, sqliteFile), 0o600))
		pgtest.Exec(t, url, string(readFixture(t, from, dumpFile)))
	}

	lite, err := sqlitestore.Open(t.Context(), filepath.Join(scratch, "live.db"), nil)
	require.NoError(t, err)
	pg, err := pgstore.Open(t.Context(), url, nil)
	require.NoError(t, err)
	kept[sqliteFile] = change(lite, kept[sqliteFile])
	kept[dumpFile] = change(pg, kept[dumpFile])
	manifests, err := json.MarshalIndent(kept, "", "  ")
	require.NoError(t, err)
	require.NoError(t, lite.Close())
	require.NoError(t, pg.Close())

	db, err := sql.Open("sqlite", filepath.Join(scratch, "live.db"))
	require.NoError(t, err)
	_, err = db.Exec("VACUUM")
	require.NoError(t, err)
	require.NoError(t, db.Close())
	file, err := os.ReadFile(filepath.Join(scratch, "live.db"))
	require.NoError(t, err)

	pgtest.Exec(t, url, "UPDATE planapply.planapply_migrations SET applied_at = '"+made.Format(time.RFC3339)+"'")
	dump := pgtest.Run(t, "", "pg_dump", "--dbname="+url, "--schema=planapply", "--no-owner", "--no-privileges", "--rows-per-insert=1000")
	// Comments, psql's commands and settings name the tools that made the dump, and tie it to their version.
	dump = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog\.set_config.*|)\n`).ReplaceAllString(dump, "")

	require.NoError(t, os.MkdirAll(dir, 0o755))
	for name, data := range map[string][]byte{sqliteFile: file, dumpFile: []byte(dump), manifestFile: append(manifests, '\n')} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
}

// upgradeAndErase starts today's server on data of format 1, and erases one of its requests.
func upgradeAndErase(t *testing.T, s store.Store, m manifest) manifest {
	gate := newServer(t, s, time.Second).gate
	m.Erased = "stale"
	_, err := gate.Erase(t.Context(), &approval.EraseOptions{RequestIDs: []string{m.Requests[m.Erased].ID}, By: ops})
	require.NoError(t, err)
	v, err := gate.Verify(t.Context(), &approval.VerifyOptions{Checkpoint: m.Checkpoint, AcceptRewritten: true})
	require.NoError(t, err)
	require.Empty(t, v.Problems)
	m.Checkpoint = v.Checkpoint
	require.NoError(t, gate.Close())
	return m
}

// A freezer drops writes once it is frozen, as if its process had died.
type freezer struct {
	store.Store
	frozen atomic.Bool
}

func (f *freezer) Write(ctx context.Context, ops ...store.Op) error {
	if f.frozen.Load() {
		return nil
	}
	return f.Store.Write(ctx, ops...)
}

// fill leaves in s a request for each row of [wanted].
func fill(t *testing.T, s store.Store) manifest {
	ctx, f := t.Context(), &freezer{Store: s}
	srv := newServer(t, f, -10*time.Minute)
	g, m := srv.gate, manifest{Requests: map[string]kept{}}
	opts := &approval.CallOptions{Task: "task-1", Client: "example-client"}

	keep := func(name, id, ticket string) {
		r, err := g.AsOperator().Get(ctx, id)
		require.NoError(t, err)
		m.Requests[name] = kept{id, ticket, r.Digest, r.IdempotencyKey}
	}
	plan := func(name string) {
		p, err := srv.refund.Plan(ctx, ana, refund{name, wanted[name].cents, card}, opts)
		require.NoError(t, err)
		keep(name, p.RequestID, p.Ticket)
	}
	apply := func(name string, opts *approval.CallOptions, want error) {
		_, err := srv.refund.Apply(ctx, ana, m.Requests[name].Ticket, opts)
		require.ErrorIs(t, err, want)
	}
	approve := func(name string) {
		require.NoError(t, g.Approve(ctx, m.Requests[name].ID, approval.Review{By: sam, Reason: "checked"}))
	}

	plan("expired")
	srv.elapsed.Store(0)
	apply("expired", nil, approval.ErrExpired)
	for _, name := range strings.Fields("planned pending prompted approved running applied failed stale rejected unknown") {
		plan(name)
	}
	apply("pending", nil, approval.ErrPending)
	apply("prompted", &approval.CallOptions{Confirm: func(_ context.Context, p approval.Prompt) (approval.Answer, error) {
		m.FormToken = p.Token
		return approval.Answer{}, nil
	}}, approval.ErrPending)
	apply("approved", nil, approval.ErrPending)
	for _, name := range strings.Fields("pending approved running applied failed stale unknown") {
		approve(name)
	}
	apply("applied", &approval.CallOptions{RetryKey: "first"}, nil)
	apply("failed", nil, approval.ErrFailed)
	apply("unknown", nil, approval.ErrUnknown)
	srv.surcharge = 1
	apply("stale", nil, approval.ErrStale)
	srv.surcharge = 0
	require.NoError(t, g.Reject(ctx, m.Requests["rejected"].ID, approval.Review{By: sam, Reason: "a duplicate"}))
	rule, err := g.AddRule(ctx, sam, "no*", &approval.RuleOptions{Principal: ana.ID, Max: approval.Amounts{"cents": 50}, TTL: 48 * time.Hour})
	require.NoError(t, err)
	m.Rule = rule.ID

	// The subscriber is away when the ticketless request is queued.
	stop, err := g.Subscribe(ctx, subscriber, func(context.Context, approval.Event) error { return nil }, nil)
	require.NoError(t, err)
	stop()
	_, err = srv.refund.Run(ctx, ana, refund{"ticketless", wanted["ticketless"].cents, card}, opts)
	var pending *approval.Error
	require.ErrorAs(t, err, &pending)
	keep("ticketless", pending.RequestID, "")

	srv.midEffect = func() { f.frozen.Store(true) }
	apply("running", nil, nil)
	v, err := g.Verify(ctx, nil)
	require.NoError(t, err)
	m.Checkpoint = v.Checkpoint
	require.NoError(t, g.Close())
	return m
}
