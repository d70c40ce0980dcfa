package pgstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pgtest"
)

// onWrite runs PL/pgSQL for each row that the store writes.
func onWrite(t *testing.T, url, body string) {
	t.Helper()
	pgtest.Exec(t, url, `CREATE FUNCTION on_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN `+body+` RETURN NEW; END $$;
		CREATE TRIGGER on_write BEFORE INSERT ON planapply.planapply_entries FOR EACH ROW EXECUTE FUNCTION on_write()`)
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, time.Millisecond)
}

func TestFullStoreFailsOnlyWhatDoesNotFit(t *testing.T) {
	url := pgtest.URL(t)
	s := mustOpen(t, url, nil)
	onWrite(t, url, `IF length(NEW.value) > 0 THEN RAISE disk_full; END IF;`)
	var wg sync.WaitGroup
	for i := range 64 {
		wg.Go(func() {
			if i%8 == 0 {
				assert.ErrorContains(t, s.Write(t.Context(), store.Add("a", 1, nil), store.Put("big", 1, []byte("x"))), "disk_full")
			} else {
				assert.NoError(t, s.Write(t.Context(), store.Add("a", 1, nil)))
			}
		})
	}
	wg.Wait()
	require.EqualValues(t, 56, n(t, s, "a"))
}

func TestDeadlockIsRetried(t *testing.T) {
	url := pgtest.URL(t)
	s := mustOpen(t, url, nil)
	pgtest.Exec(t, url, "CREATE SEQUENCE attempts")
	onWrite(t, url, `IF nextval('attempts') < 3 THEN RAISE deadlock_detected; END IF;`)
	require.NoError(t, s.Write(t.Context(), store.Add("a", 1, nil)))
	require.EqualValues(t, 1, n(t, s, "a"))
}

func TestCommitIsSyncedAndLeavesNoSessionState(t *testing.T) {
	url := pgtest.URL(t)
	setDefault(t, url, "synchronous_commit = off")
	config := defaultPool(t, url).Config()
	config.MaxConns = 1
	s, err := New(t.Context(), poolOf(t, config), nil)
	require.NoError(t, err)
	onWrite(t, url, `NEW.value = convert_to(current_setting('synchronous_commit'), 'UTF8');`)
	require.NoError(t, s.Write(t.Context(), store.Put("k", 1, nil).If(0)))
	entries, err := s.Scan(t.Context(), store.Range{To: "z", Limit: 1})
	require.NoError(t, err)
	require.Equal(t, "on", string(entries[0].Value))

	rows, err := s.query(t.Context(), sql(`SELECT concat_ws(' ', current_setting('synchronous_commit'), current_setting('enable_sort'),
		(SELECT count(*) FROM pg_prepared_statements),
		(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))`))
	require.NoError(t, err)
	require.Equal(t, "off on 0 0", string(rows[0][0]))
}

func TestReadOnly(t *testing.T) {
	url := pgtest.URL(t)
	require.NoError(t, mustOpen(t, url, nil).Write(t.Context(), store.Add("a", 1, nil)))
	setDefault(t, url, "default_transaction_read_only = on")
	s := mustOpen(t, url, nil)
	require.EqualValues(t, 1, n(t, s, "a"))
	require.ErrorContains(t, s.Write(t.Context(), store.Add("a", 1, nil)), "read-only")
	setDefault(t, url, "default_transaction_read_only = off")
	require.NoError(t, s.Write(t.Context(), store.Add("a", 1, nil).If(1)))
}

func TestOnlyTheSameKeyWaits(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	s := mustOpen(t, url, nil)
	other, err := defaultPool(t, url).Acquire(ctx)
	require.NoError(t, err)
	defer other.Release()
	_, err = send(ctx, other.Conn(), s.begin([]string{"held"}, nil)...)
	require.NoError(t, err)

	require.NoError(t, s.Write(ctx, store.Put("free", 1, nil)))
	short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, s.Write(short, store.Check("held").If(0)), context.DeadlineExceeded)
	_, err = send(ctx, other.Conn(), sql("COMMIT"))
	require.NoError(t, err)
	require.NoError(t, s.Write(ctx, store.Put("held", 1, nil)))
}

func TestAWriteWaitsForALockOnlyAsLongAsItsCaller(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"ACCESS EXCLUSIVE", "EXCLUSIVE"} { // The second lets reads through.
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			url := pgtest.URL(t)
			s := mustOpen(t, url, nil)
			release := pgtest.Hold(t, url, "LOCK planapply.planapply_entries IN "+mode+" MODE")

			impatient, giveUp := context.WithCancel(ctx)
			abandoned := writeLater(impatient, s, store.Put("impatient", 1, nil).If(0))
			pgtest.AwaitSession(t, url, "wait_event_type = 'Lock'")
			giveUp()
			require.ErrorIs(t, <-abandoned, context.Canceled)

			// The patient write starts once the other is over, and outlasts one wait for the lock.
			patient := writeLater(ctx, s, store.Put("patient", 1, nil).If(0))
			for range 2 {
				now := pgtest.Exec(t, url, "SELECT clock_timestamp()")
				pgtest.AwaitSession(t, url, "wait_event_type = 'Lock' AND xact_start > '"+now+"'")
			}
			release()
			require.NoError(t, <-patient)
			require.Zero(t, n(t, s, "impatient"))
		})
	}
}

func writeLater(ctx context.Context, s *Store, ops ...store.Op) <-chan error {
	done := make(chan error, 1)
	go func() { done <- s.Write(ctx, ops...) }()
	return done
}

// A lossyConn breaks once, on the first reply after it has sent the word.
type lossyConn struct {
	net.Conn
	word   *atomic.Pointer[string]
	broken atomic.Bool
}

func (c *lossyConn) Write(p []byte) (int, error) {
	if word := c.word.Load(); word != nil && bytes.Contains(p, []byte(*word)) {
		c.word.Store(nil)
		c.broken.Store(true)
	}
	return c.Conn.Write(p)
}

func (c *lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.broken.Load() {
		return 0, errors.Join(io.ErrUnexpectedEOF, c.Close())
	}
	return n, err
}

func TestLostReplies(t *testing.T) {
	var word atomic.Pointer[string]
	config := defaultPool(t, pgtest.URL(t)).Config()
	config.ConnConfig.TLSConfig = nil
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return &lossyConn{Conn: conn, word: &word}, err
	}
	s, err := New(t.Context(), poolOf(t, config), nil)
	require.NoError(t, err)

	word.Store(new("BEGIN"))
	require.NoError(t, s.Write(t.Context(), store.Add("a", 1, nil)), "before COMMIT is sent, another attempt is safe")
	require.Nil(t, word.Load())

	word.Store(new("COMMIT\x00"))
	require.Error(t, s.Write(t.Context(), store.Add("a", 1, nil)))
	require.NoError(t, s.Write(t.Context(), store.Check("a").If(2)), "the commit landed, once")
}

func TestRestartUnderLoad(t *testing.T) {
	ctx, cluster := t.Context(), pgtest.NewCluster(t)
	replicas := []*Store{mustOpen(t, cluster.URL(), nil), mustOpen(t, cluster.URL(), nil)}
	idle := mustOpen(t, cluster.URL(), nil)
	var (
		wg           sync.WaitGroup
		stop         atomic.Bool
		written      atomic.Int64
		acknowledged sync.Map
	)
	defer wg.Wait()
	defer stop.Store(true)
	for worker := range 8 {
		wg.Go(func() {
			for i := 0; !stop.Load(); i++ {
				key := fmt.Sprintf("k/%d/%d", worker, i)
				if err := replicas[worker%2].Write(ctx, store.Put(key, 1, nil), store.Add("total", 1, nil)); err != nil {
					time.Sleep(10 * time.Millisecond)
					continue
				}
				acknowledged.Store(key, true)
				written.Add(1)
			}
		})
	}
	eventually(t, func() bool { return written.Load() > 100 })
	require.NoError(t, cluster.Stop())
	requireFailing(t, replicas[0], "pgstore: ")
	require.NoError(t, cluster.Start())
	require.NoError(t, idle.Write(ctx, store.Put("idle", 1, nil)), "a dead connection costs no write")
	before := written.Load()
	eventually(t, func() bool { return written.Load() > before+100 })
	stop.Store(true)
	wg.Wait()

	entries, err := idle.Scan(ctx, store.Range{From: "k/", To: "k0", Limit: 1 << 30})
	require.NoError(t, err)
	require.EqualValues(t, len(entries), n(t, idle, "total"), "each write happened whole and once")
	for _, e := range entries {
		acknowledged.Delete(e.Key)
	}
	for key := range acknowledged.Range {
		t.Errorf("%s was acknowledged and lost", key)
	}
}

func TestClosed(t *testing.T) {
	s, err := New(t.Context(), defaultPool(t, pgtest.URL(t)), nil)
	require.NoError(t, err)
	require.NoError(t, s.Close())
	requireFailing(t, s, "the store is closed")
}

func requireFailing(t *testing.T, s *Store, why string) {
	t.Helper()
	ctx := t.Context()
	_, errGet := s.Get(ctx, "k")
	_, errScan := s.Scan(ctx, store.Range{To: "z", Limit: 1})
	_, errNow := s.Now(ctx)
	_, errSpend := s.Spend(ctx, "id", time.Now().Add(time.Hour))
	for _, err := range []error{errGet, errScan, errNow, errSpend, s.Write(ctx, store.Delete("k"))} {
		require.ErrorContains(t, err, why)
	}
}
