// Package pgtest gives tests a real PostgreSQL. [URL] returns an empty
// database, [NewCluster] a server that a test may stop and start, [NewPair] two
// that replicate, and [NewRelay] a network that can go silent.
//
// Without PostgreSQL a test is skipped, or fails if PLANAPPLY_REQUIRE_POSTGRES
// is 1.
package pgtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

const (
	urlVariable     = "PLANAPPLY_TEST_POSTGRES"
	requireVariable = "PLANAPPLY_REQUIRE_POSTGRES"
)

// shared serves every URL call of a test process, and ends with it.
var shared = sync.OnceValues(newCluster)

// URL returns the URL of a new, empty database: on the server that
// PLANAPPLY_TEST_POSTGRES names, whose user must be allowed to create
// databases, or else on a private cluster.
func URL(t testing.TB) string {
	t.Helper()
	server, given := os.Getenv(urlVariable), true
	if server == "" {
		needPrograms(t, urlVariable+" is not set, and ")
		c, err := shared()
		require.NoError(t, err)
		server, given = c.URL(), false
	}
	u, err := url.Parse(server)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		t.Fatalf("%s must be a postgres:// URL", urlVariable)
	}
	name := "planapply_test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE DATABASE "+name+" TEMPLATE template0")
	if given { // a private cluster is removed whole, which is quicker
		t.Cleanup(func() { Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	}
	query := u.Query()
	query.Del("dbname")
	u.Path, u.RawQuery = "/"+name, strings.ReplaceAll(query.Encode(), "+", "%20")
	return u.String()
}

// Exec runs statements in the database at url, as one transaction, and returns
// the first value of the last one's result as text, or "".
func Exec(t testing.TB, url, statements string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute) // not t's: cleanups call this
	defer cancel()
	conn, err := pgconn.Connect(ctx, url)
	require.NoError(t, err)
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, statements).ReadAll()
	require.NoError(t, err)
	if len(results) == 0 || len(results[len(results)-1].Rows) == 0 {
		return ""
	}
	return string(results[len(results)-1].Rows[0][0])
}

// Run runs one of PostgreSQL's programs, such as pg_dump or psql, and returns
// its standard output. Name the database with "--dbname="+url.
func Run(t testing.TB, stdin, program string, args ...string) string {
	t.Helper()
	needPrograms(t, "")
	var stderr bytes.Buffer
	cmd := exec.Command(filepath.Join(binDir(), program), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s: %s", program, &stderr)
	return string(out)
}

func needPrograms(t testing.TB, preface string) {
	t.Helper()
	var why string
	switch {
	case binDir() == "":
		why = "initdb is neither on PATH nor in /usr/lib/postgresql/*/bin"
	case !onPath("sh"):
		why = "a private cluster needs sh"
	case os.Geteuid() == 0 && !onPath("runuser"):
		why = "root needs runuser to start a private cluster"
	default:
		return
	}
	message := fmt.Sprintf("%s needs PostgreSQL: %s%s", t.Name(), preface, why)
	if os.Getenv(requireVariable) == "1" {
		t.Fatalf("%s (%s=1 forbids skipping)", message, requireVariable)
	}
	announce(t.Name(), why)
	t.Skip("skipped: " + message)
}

// terminal is where skips are announced, since go test shows the output of a
// passing package only with -v.
var terminal = "/dev/tty"

// announce tells the person at the terminal, if there is one, of a skip.
func announce(test, why string) {
	if testing.Verbose() {
		return
	}
	if f, err := os.OpenFile(terminal, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		defer f.Close()
		fmt.Fprintf(f, "skip\t%s %s: no PostgreSQL (%s)\n", strings.TrimSuffix(filepath.Base(os.Args[0]), ".test"), test, why)
	}
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// binDir returns the folder of PostgreSQL's programs, or "".
var binDir = sync.OnceValue(func() (dir string) {
	if path, err := exec.LookPath("initdb"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			return filepath.Dir(path)
		}
	}
	paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	newest := 0.0
	for _, path := range paths {
		bin := filepath.Dir(path)
		if version, _ := strconv.ParseFloat(filepath.Base(filepath.Dir(bin)), 64); version > newest {
			dir, newest = bin, version
		}
	}
	return dir
})
