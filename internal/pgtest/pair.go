package pgtest

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// NewPair starts a primary and its synchronous standby. While the standby is
// stopped, each commit on the primary waits.
func NewPair(t testing.TB) (primary, standby *Cluster) {
	t.Helper()
	primary = NewCluster(t)
	standby, err := makeCluster(primary.password, func(c *Cluster) error {
		return c.run("pg_basebackup", "-D", c.data(), "--dbname="+primary.URL(), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, standby.remove()) })

	// Set after the copy, so that the standby needs no standby once it is promoted.
	Exec(t, primary.URL(), "ALTER SYSTEM SET synchronous_standby_names = '*'")
	Exec(t, primary.URL(), "SELECT pg_reload_conf()")
	await(t, primary.URL(), "SELECT pid FROM pg_stat_replication WHERE sync_state = 'sync'")
	// Commits wait once the checkpointer has read the setting, which it does before a checkpoint.
	Exec(t, primary.URL(), "CHECKPOINT")
	return primary, standby
}

// Promote makes a running standby a primary.
func (c *Cluster) Promote() error { return c.run("pg_ctl", "promote", "-w", "-D", c.data()) }

// StartAsStandby starts a stopped primary as a standby that follows nobody, so
// that what it serves is out of date.
func (c *Cluster) StartAsStandby() error {
	if err := writeForServer(filepath.Join(c.data(), "standby.signal"), ""); err != nil {
		return err
	}
	return c.Start()
}

// PairURL names both servers of a pair, to be tried in the order given.
func PairURL(first, second *Cluster) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d,127.0.0.1:%d/postgres?sslmode=disable", first.password, first.port, second.port)
}
