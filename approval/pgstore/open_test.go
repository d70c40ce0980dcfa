package pgstore

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/proctest"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pgtest"
)

func n(t *testing.T, s *Store, key string) int64 {
	t.Helper()
	entries, err := s.Get(t.Context(), key)
	require.NoError(t, err)
	return entries[0].N
}

// dump leaves out the random key that pg_dump adds to each dump.
func dump(t *testing.T, url string, args ...string) string {
	t.Helper()
	out := pgtest.Run(t, "", "pg_dump", append(args, "--dbname="+url)...)
	return regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAllString(out, "")
}

func TestOpenLeavesWhatItRefuses(t *testing.T) {
	url := pgtest.URL(t)
	cases := []struct{ sql, why string }{
		{"INSERT INTO planapply_migrations VALUES (2); ALTER TABLE planapply_entries ADD later int", "newer release"},
		{"DROP TABLE planapply_entries", "damaged"},
		{"DROP FUNCTION planapply_write", "damaged"},
		{"DELETE FROM planapply_migrations", "damaged"},
		{`ALTER TABLE planapply_entries ALTER key TYPE text COLLATE "default"`, "damaged"},
		{"DROP TABLE planapply_entries, planapply_migrations; CREATE TABLE planapply_entries (id int)", "another program"},
		{"DROP TABLE planapply_entries, planapply_migrations; CREATE TABLE planapply_migrations (id int)", "another program"},
	}
	for i, c := range cases {
		mustOpen(t, url, &Options{Schema: fmt.Sprint("s", i)})
		pgtest.Exec(t, url, fmt.Sprintf("SET LOCAL search_path = s%d; %s", i, c.sql))
	}
	before := dump(t, url)
	for i, c := range cases {
		_, err := Open(t.Context(), url, &Options{Schema: fmt.Sprint("s", i)})
		require.ErrorContains(t, err, c.why, c.sql)
	}
	_, err := Open(t.Context(), url, &Options{MustExist: true})
	require.ErrorIs(t, err, store.ErrNoStore)
	_, err = Open(t.Context(), url, &Options{NoMigrate: true})
	require.ErrorIs(t, err, store.ErrNeedsMigration)
	require.Equal(t, before, dump(t, url))
}

func TestMigrationsByHand(t *testing.T) {
	byHand, byOpen := pgtest.URL(t), pgtest.URL(t)
	all, err := Migrations("")
	require.NoError(t, err)
	for _, m := range all {
		pgtest.Run(t, m.SQL, "psql", "-X", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", "--dbname="+byHand)
	}
	s := mustOpen(t, byHand, &Options{MustExist: true, NoMigrate: true})
	require.NoError(t, s.Write(t.Context(), store.Put("k", 1, []byte("as stored"))))
	require.Equal(t, "as stored", pgtest.Exec(t, byHand, "SELECT convert_from(value, 'UTF8') FROM planapply.planapply_entries"))
	mustOpen(t, byOpen, nil)
	require.Equal(t, dump(t, byOpen, "--schema-only"), dump(t, byHand, "--schema-only"))
}

func TestSchemas(t *testing.T) {
	url := pgtest.URL(t)
	pgtest.Exec(t, url, "CREATE TABLE public.entries (the_applications_own int)")
	pool := defaultPool(t, url)
	for _, schema := range []string{"public", "Public", `a"; DROP SCHEMA public; --`, "$1 {schema} é'", "a$$b", strings.Repeat("s", 63)} {
		s, err := New(t.Context(), pool, &Options{Schema: schema})
		require.NoError(t, err, schema)
		require.NoError(t, s.Write(t.Context(), store.Put("k", 1, nil).If(0)), schema)
		require.NoError(t, s.Close())
		require.NoError(t, pool.Ping(t.Context()), "the pool stays open")
	}
	for _, schema := range []string{strings.Repeat("s", 64), "a\x00b", "a\nb", "\xff"} {
		_, err := New(t.Context(), pool, &Options{Schema: schema})
		require.ErrorContains(t, err, "63 bytes")
		_, err = Migrations(schema)
		require.ErrorContains(t, err, "63 bytes")
	}
	_, err := Migrations("a$planapply$b")
	require.ErrorContains(t, err, "contains")
	_, err = New(t.Context(), nil, nil)
	require.ErrorContains(t, err, "pool is nil")
}

func TestFewPrivileges(t *testing.T) {
	admin := pgtest.NewCluster(t).URL()
	password := rand.Text()
	pgtest.Exec(t, admin, "CREATE ROLE app LOGIN PASSWORD '"+password+"'; CREATE SCHEMA own AUTHORIZATION app")
	u, err := url.Parse(admin)
	require.NoError(t, err)
	u.User = url.UserPassword("app", password)

	own := mustOpen(t, u.String(), &Options{Schema: "own"})
	require.NoError(t, own.Write(t.Context(), store.Put("k", 1, nil)))

	_, err = Open(t.Context(), u.String(), nil)
	require.ErrorContains(t, err, "permission denied")
	mustOpen(t, admin, nil)
	pgtest.Exec(t, admin, `GRANT USAGE ON SCHEMA planapply TO app;
		GRANT SELECT ON planapply.planapply_migrations TO app;
		GRANT SELECT, INSERT, UPDATE, DELETE ON planapply.planapply_entries TO app`)
	require.NoError(t, mustOpen(t, u.String(), nil).Write(t.Context(), store.Put("k", 1, nil), store.Delete("j")))

	u.User = url.UserPassword("app", "hunter2")
	_, err = Open(t.Context(), u.String(), nil)
	require.ErrorContains(t, err, "authentication failed")
	require.NotContains(t, err.Error(), "hunter2")
}

// These go to parse alone, so that nothing is dialled.
func TestMalformedURLsShowNoPassword(t *testing.T) {
	for _, url := range []string{
		"",
		"postgres://u:hunter2@127.0.0.1:port/db",
		"postgres://u:x@hunter2@127.0.0.1/db",
		"postgres://u:12/hunter2@127.0.0.1/db",
		"postgres://u:hunter2%zz@127.0.0.1/db",
		"postgres://u:hunter2@127.0.0.1/db?sslmode=wrong",
		"postgres://127.0.0.1/db&password=hunter2",
		"postgres:/u:hunter2@127.0.0.1/db?sslmode=disable",
		"mysql://u:hunter2@127.0.0.1/db?sslmode=disable",
		"host=127.0.0.1 password=x hunter2",
		"host=127.0.0.1 user= password=hunter2",
	} {
		_, err := parse(url)
		require.Error(t, err, url)
		require.NotContains(t, fmt.Sprintf("%v %#v", err, err), "hunter2")
	}
	for _, url := range []string{
		"postgresql://u:a%40b%2Fc@127.0.0.1/db",
		"postgres://127.0.0.1/db?user=u@tenant&password=a@b/c",
		"host=127.0.0.1 password='a://b@c'",
	} {
		_, err := parse(url)
		require.NoError(t, err, url)
	}
}

func TestProcessesCreateTogether(t *testing.T) {
	if proctest.InChild(t, func(arg string) {
		schema, url, _ := strings.Cut(arg, " ")
		s := mustOpen(t, url, &Options{Schema: schema})
		require.NoError(t, s.Write(t.Context(), store.Add("opened", 1, nil)))
		require.NoError(t, s.Close())
	}) {
		return
	}
	url := pgtest.URL(t)
	var args []string
	for i := range 6 {
		args = append(args, fmt.Sprintf("s%d %s", i, url))
	}
	proctest.Processes(t, 6, args...)
	for i := range args {
		require.EqualValues(t, 6, n(t, mustOpen(t, url, &Options{Schema: fmt.Sprint("s", i)}), "opened"))
	}
}

func TestStandbyIsRefused(t *testing.T) {
	t.Parallel()
	cluster := pgtest.NewCluster(t)
	mustOpen(t, cluster.URL(), nil)
	require.NoError(t, cluster.Stop())
	require.NoError(t, cluster.StartAsStandby())
	_, err := Open(t.Context(), cluster.URL(), nil)
	require.ErrorContains(t, err, "standby")
	_, err = New(t.Context(), defaultPool(t, cluster.URL()), nil)
	require.ErrorContains(t, err, "standby")
}
