package clients

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/sqlitestore"
)

// bin holds the programs that the tests build.
var bin string

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if _, err := exec.LookPath("node"); err != nil {
		return fmt.Errorf("these tests need Node.js: %w", err)
	}
	if _, err := os.Stat("node_modules"); err != nil {
		return fmt.Errorf("run npm ci in e2e/clients first: %w", err)
	}
	if bin, err = os.MkdirTemp("", "planapply-clients"); err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	if err := build(".", "./server"); err != nil {
		return err
	}
	m.Run()
	return nil
}

func build(module, pkg string) error {
	if out, err := exec.Command("go", "build", "-C", module, "-buildvcs=false", "-o", bin, pkg).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return nil
}

// buildCommand puts planapply in bin, for the first test that needs it.
var buildCommand = sync.OnceValue(func() error { return build("../..", "./cmd/planapply") })

// The transports of the server.
const (
	stdio     = "stdio"
	withHTTP  = "http"
	stateless = "stateless"
)

// A server is a new store, and either a process at url or the command by which
// each client starts its own.
type server struct {
	dir     string
	command []string
	url     string
}

func newServer(t *testing.T, transport string) *server {
	s := &server{dir: t.TempDir()}
	s.command = []string{filepath.Join(bin, "server"), "-dir", s.dir, "-transport", transport}
	if transport != stdio {
		_, out := start(t, s.command...)
		require.True(t, out.Scan(), "the server did not start")
		s.url = out.Text()
	}
	return s
}

// start runs a program that ends when its input does, as it will after the test.
func start(t *testing.T, command ...string) (*os.File, *bufio.Scanner) {
	cmd := exec.Command(command[0], command[1:]...)
	stdin, in, err := os.Pipe()
	require.NoError(t, err)
	defer stdin.Close()
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		in.Close()
		assert.NoError(t, cmd.Wait())
		if t.Failed() {
			t.Logf("%s wrote:\n%s", command[0], &stderr)
		}
	})
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 4<<20)
	return in, lines
}

// lines reads one of the server's logs.
func (s *server) lines(t *testing.T, name string) []string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// effects counts the effects that the server has had on the target named for t.
func (s *server) effects(t *testing.T) (n int) {
	for _, id := range s.lines(t, "effects.log") {
		if id == t.Name() {
			n++
		}
	}
	return n
}

// approve decides a request from this process, as the operator's command would.
// Any goroutine may call it.
func (s *server) approve(t *testing.T, requestID string) {
	store, err := sqlitestore.Open(t.Context(), filepath.Join(s.dir, "approvals.db"), &sqlitestore.Options{MustExist: true})
	if !assert.NoError(t, err) {
		return
	}
	defer store.Close()
	gate, err := approval.New(t.Context(), &approval.Options{Store: store, Attach: true})
	if !assert.NoError(t, err) {
		return
	}
	defer gate.Close()
	editor := approval.Principal{ID: "sam", Roles: []string{"editor"}}
	assert.NoError(t, gate.Approve(t.Context(), requestID, approval.Review{By: editor}))
}
