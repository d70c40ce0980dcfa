package pgtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Cluster is a private PostgreSQL server on loopback, with synced commits.
// Its methods return errors so that any goroutine may call them.
type Cluster struct {
	dir      string
	port     int
	password string

	janitor  *exec.Cmd
	lifeline io.Closer
}

// NewCluster starts a server, which is stopped and removed when t ends.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	needPrograms(t, "")
	c, err := newCluster()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.remove()) })
	return c
}

// Private starts a server for a program that is no test. It is removed when
// stop is called or the process ends.
func Private() (url string, stop func() error, err error) {
	if binDir() == "" {
		return "", nil, errors.New("PostgreSQL's initdb is not installed")
	}
	c, err := newCluster()
	if err != nil {
		return "", nil, err
	}
	return c.URL(), c.remove, nil
}

// URL names the cluster's first database, as its superuser. It stays the same
// across restarts.
func (c *Cluster) URL() string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/postgres?sslmode=disable", c.password, c.port)
}

// Start starts a stopped server and waits until it accepts connections.
func (c *Cluster) Start() error {
	log := filepath.Join(c.dir, "log")
	err := c.run("pg_ctl", "start", "-w", "-D", c.data(), "-l", log, "-o", fmt.Sprintf(
		"-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200", c.port))
	if err != nil {
		text, _ := os.ReadFile(log)
		return fmt.Errorf("%w\n%s", err, text[max(len(text)-2000, 0):])
	}
	return nil
}

// Stop ends the server in immediate mode, as a crash would.
func (c *Cluster) Stop() error { return c.run("pg_ctl", c.stopArgs()...) }

// Restart is Stop and then Start.
func (c *Cluster) Restart() error {
	if err := c.Stop(); err != nil {
		return err
	}
	return c.Start()
}

func newCluster() (*Cluster, error) { return makeCluster(rand.Text(), (*Cluster).initialize) }

// makeCluster starts a server on the data folder that fill makes.
func makeCluster(password string, fill func(*Cluster) error) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "planapply-pg-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, password: password}
	if err := c.hireJanitor(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := c.create(fill); err != nil {
		return nil, errors.Join(err, c.remove())
	}
	return c, nil
}

// hireJanitor starts a shell that stops and removes the cluster when its input
// ends. That happens however this process ends, and needs no TestMain.
func (c *Cluster) hireJanitor() (err error) {
	const script = `trap '' INT TERM HUP QUIT; read -r _; dir=$1; shift; "$@"; rm -rf -- "$dir"`
	c.janitor = exec.Command("sh", append([]string{"-c", script, "sh", c.dir}, commandLine("pg_ctl", c.stopArgs())...)...)
	c.janitor.Dir = "/"
	if c.lifeline, err = c.janitor.StdinPipe(); err != nil {
		return err
	}
	return c.janitor.Start()
}

func (c *Cluster) remove() error { return errors.Join(c.lifeline.Close(), c.janitor.Wait()) }

func (c *Cluster) create(fill func(*Cluster) error) (err error) {
	if err := handOver(c.dir); err != nil {
		return err
	}
	if err := fill(c); err != nil {
		return err
	}
	for range 3 { // another process may take the port first
		if c.port, err = FreePort(); err != nil {
			return err
		}
		if err = c.Start(); err == nil {
			break
		}
	}
	return err
}

// initialize makes an empty data folder.
func (c *Cluster) initialize() error {
	passwordFile := filepath.Join(c.dir, "password")
	if err := writeForServer(passwordFile, c.password); err != nil {
		return err
	}
	return c.run("initdb", "-D", c.data(), "--no-sync", "--no-locale", "--encoding=UTF8",
		"--username=postgres", "--auth=scram-sha-256", "--pwfile="+passwordFile)
}

// writeForServer makes a file that the server's user owns.
func writeForServer(path, text string) error {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return handOver(path)
}

func (c *Cluster) data() string { return filepath.Join(c.dir, "data") }

func (c *Cluster) stopArgs() []string {
	return []string{"stop", "-w", "-m", "immediate", "-D", c.data()}
}

func (c *Cluster) run(program string, args ...string) error {
	line := commandLine(program, args)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = c.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("pgtest: %s: %w\n%s", program, err, out)
	}
	return nil
}

// commandLine runs a program as the postgres user in place of root, whom the
// server refuses.
func commandLine(program string, args []string) []string {
	line := append([]string{filepath.Join(binDir(), program)}, args...)
	if os.Geteuid() == 0 {
		return append([]string{"runuser", "-u", "postgres", "--"}, line...)
	}
	return line
}

// handOver gives path to the user that commandLine runs as.
func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	u, err := user.Lookup("postgres")
	if err != nil {
		return fmt.Errorf("pgtest: PostgreSQL does not run as root: %w", err)
	}
	uid, err := strconv.Atoi(u.Uid)
	if err != nil {
		return err
	}
	return os.Chown(path, uid, -1)
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (int, error) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}
