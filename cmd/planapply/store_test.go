package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/internal/pgtest"
)

func TestReviewingCommandsCreateNoStore(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, command := range []string{
		"list", "show a", "approve a -y", "reject a --reason no", "resolve a --applied", "watch", "review",
		"rules list", "rules remove a", "audit", "audit verify", "budgets", "stats", "prune",
	} {
		assert.Contains(t, u.fails(3, strings.Fields(command)...), "planapply serve")
		assert.Contains(t, u.fails(3, strings.Fields(command+" --store typo/a.db")...), "typo/a.db")
	}
	left, err := os.ReadDir(u.home)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestBadUsage(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, command := range []string{
		"aprove", "list extra", "list --nope", "list --state open", "list --limit -1", "list --store=", "list --server=", "list --schema s",
		"show", "rules", "rules nope", "rules add a b", "rules add a --ttl 0s", "rules add a --ttl 999999999d", "rules add a --max x",
		"audit nope", "audit --since soon", "audit --since 1h --until 2h", "audit --csv --json", "audit -f --until 1h",
		"audit verify --checkpoint=", "approve a -y --digest=", "migrate --after 1", "migrate --sql --after 99", "risk x --word shred=bad",
		"lint", "lint x", "lint --url ftp://localhost", "lint --fail-on x -- x", "lint --token-env T -- x", "permissions -- x",
	} {
		assert.NotEmpty(t, u.fails(2, strings.Fields(command)...))
	}
	assert.Equal(t, "invalid_arguments", decode[map[string]string](t, u.fails(2, "show", "--json"))["code"])
	assert.NotEmpty(t, decode[map[string]string](t, u.ok("version", "--json"))["version"])
}

func TestNoPasswordIsPrinted(t *testing.T) {
	t.Parallel()
	notPostgres := httptest.NewUnstartedServer(nil)
	notPostgres.Config.ConnState = func(c net.Conn, _ http.ConnState) { _ = c.Close() }
	notPostgres.Start()
	defer notPostgres.Close()
	for _, format := range []string{
		"postgres://me:hunter2@%s/db", "postgres://%s/db?password=hunter2", "postgres://me:a@hunter2@%s/db", "postgres://me:hunter2/x@%s/db",
		"postgre://me:hunter2@%s/db", "postgres:/me:hunter2@%s/db", "me:hunter2@%s/db", " postgres://me:hunter2@%s",
		"host=HOST port=PORT password=hunter2", "password = 'a hunter2' host=HOST port=PORT", "Server=%s;Pwd=hunter2",
	} {
		address := notPostgres.Listener.Addr().String()
		host, port, err := net.SplitHostPort(address)
		require.NoError(t, err)
		store := strings.NewReplacer("%s", address, "HOST", host, "PORT", port).Replace(format)
		u := newUser(t, "PLANAPPLY_STORE="+store)
		lines := [][]string{{"list"}, {"migrate"}, {"serve"}, {"list", "--help"}}
		if strings.Contains(store, "://") || strings.Contains(store, "password") {
			lines = append(lines, []string{"list", store}, []string{store})
		}
		for _, args := range lines {
			out, _ := u.command(args...).CombinedOutput()
			assert.NotEmpty(t, out)
			assert.NotContains(t, string(out), "hunter2", "%s %q", store, args)
		}
		left, err := os.ReadDir(u.home)
		require.NoError(t, err)
		assert.Empty(t, left, "%s was taken for a path", store)
	}
}

func TestMigrate(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	assert.Contains(t, u.ok("migrate", "--sql", "--store", "a.db"), "CREATE TABLE")
	assert.Empty(t, u.ok("migrate", "--sql", "--after", fmt.Sprint(len(decode[[]any](t, u.ok("migrate", "--sql", "--json"))))))
	assert.NoFileExists(t, filepath.Join(u.home, "a.db"))
	u.ok("migrate", "--store", "~/a.db")
	assert.JSONEq(t, "[]", u.ok("list", "--store", "a.db", "--json"))

	url := pgtest.URL(t)
	pgtest.Run(t, u.ok("migrate", "--sql", "--store", "postgres://", "--schema", "Mine"), "psql", "--set=ON_ERROR_STOP=1", "--dbname="+url)
	u.ok("list", "--store", url, "--schema", "Mine")
	u.fails(3, "list", "--store", url)
	u.ok("migrate", "--store", url)
	u.ok("list", "--store", url)
}

func TestAConnectionStringIsNoFileName(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, store := range []string{"user=app dbname=app host=db", "dbname=app", " service = prod", "application_name=x port=5432"} {
		assert.Contains(t, u.ok("migrate", "--sql", "--store", store), "CREATE SCHEMA", store)
	}
	for _, store := range []string{`"user=app dbname=app"`, `'a.db'`, "Server=db;Database=app", "User=app Dbname=app"} {
		u.fails(2, "migrate", "--store", store)
	}
	left, err := os.ReadDir(u.home)
	require.NoError(t, err)
	assert.Empty(t, left)
	for _, path := range []string{"year=2026.db", "./user=app", "o'brien's.db"} {
		u.ok("migrate", "--store", path)
		assert.FileExists(t, filepath.Join(u.home, path))
	}

	url := pgtest.URL(t)
	c, err := pgconn.ParseConfig(url)
	require.NoError(t, err)
	pairs := fmt.Sprintf("user=%s password='%s' dbname=%s host=%s port=%d", c.User, c.Password, c.Database, c.Host, c.Port)
	newUser(t, "PLANAPPLY_STORE="+pairs).ok("migrate")
	u.ok("list", "--store", pairs)
	u.ok("list", "--store", url)
}
