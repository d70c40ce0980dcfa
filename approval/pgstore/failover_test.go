package pgstore

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pgtest"
)

// openers are the two ways to a store: with its own pool, and with the caller's.
var openers = map[string]func(t *testing.T, url, schema string) *Store{
	"Open": func(t *testing.T, url, schema string) *Store { return mustOpen(t, url, &Options{Schema: schema}) },
	"New": func(t *testing.T, url, schema string) *Store {
		s, err := New(t.Context(), defaultPool(t, url), &Options{Schema: schema})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, s.Close()) })
		return s
	},
}

func TestFailover(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	old, promoted := pgtest.NewPair(t)
	url := pgtest.PairURL(old, promoted)
	// A session that hears no warnings would miss that of a cancelled wait.
	setDefault(t, old.URL(), "client_min_messages = error")
	stores := map[string]*Store{}
	for name, open := range openers {
		stores[name] = open(t, url, name)
		require.NoError(t, stores[name].Write(ctx, store.Put("replicated", 1, nil)))
	}

	// With the standby gone, a commit whose wait is ended is visible and not acknowledged.
	require.NoError(t, promoted.Stop())
	for name, s := range stores {
		for _, end := range []string{"pg_cancel_backend", "pg_terminate_backend"} {
			result := writeLater(ctx, s, store.Add("lost", 1, nil))
			pid := pgtest.AwaitSession(t, old.URL(), "wait_event = 'SyncRep'")
			pgtest.Exec(t, old.URL(), "SELECT "+end+"("+pid+")")
			err := <-result
			require.Error(t, err, "%s, %s", name, end)
			require.NotErrorAs(t, err, new(*store.ConflictError))
		}
		eventually(t, func() bool { return n(t, s, "lost") == 2 })
	}

	require.NoError(t, old.Stop())
	require.NoError(t, promoted.Start())
	require.NoError(t, promoted.Promote())
	require.NoError(t, old.StartAsStandby())
	for name, s := range stores {
		require.Zero(t, n(t, s, "lost"), "%s read from the old primary", name)
		require.NoError(t, s.Write(ctx, store.Add("replicated", 1, nil).If(1)), name)
		require.EqualValues(t, 2, n(t, openers[name](t, url, name), "replicated"), "%s opens past a standby", name)
	}
}

func TestSilentConnectionsAreLeftBehind(t *testing.T) {
	t.Parallel()
	cluster := pgtest.NewCluster(t)
	// Waiting out the silent connections would take longer than one call may, and than a lease.
	const lease = 30 * time.Second
	cases := map[string]func(ctx context.Context, s *Store, relay *pgtest.Relay) error{
		"a read": func(ctx context.Context, s *Store, relay *pgtest.Relay) error {
			relay.Silence()
			_, err := s.Get(ctx, "k")
			return err
		},
		"a write": func(ctx context.Context, s *Store, relay *pgtest.Relay) error {
			relay.Silence()
			return s.Write(ctx, store.Add("k", 1, nil).If(0))
		},
		"callers who give up early": func(ctx context.Context, s *Store, relay *pgtest.Relay) error {
			relay.Silence()
			for {
				brief, cancel := context.WithTimeout(ctx, time.Second)
				_, err := s.Now(brief)
				cancel()
				if err == nil || ctx.Err() != nil {
					return err
				}
			}
		},
		"during a commit": func(ctx context.Context, s *Store, relay *pgtest.Relay) error {
			relay.SilenceAt("COMMIT\x00")
			if s.Write(ctx, store.Add("k", 1, nil)) == nil {
				return errors.New("a commit that never arrived was acknowledged")
			}
			return s.Write(ctx, store.Add("k", 1, nil).If(0))
		},
	}

	// The cases only wait, so they all run at once, whatever -parallel says.
	results := map[string]chan error{}
	for opener, open := range openers {
		for name, run := range cases {
			name = opener + ", " + name
			relay := pgtest.NewRelay(t, cluster)
			s := open(t, relay.URL()+"&pool_max_conns=4", name)
			fillPool(t, s)
			result := make(chan error, 1)
			results[name] = result
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), lease)
				defer cancel()
				result <- run(ctx, s, relay)
			}()
		}
	}
	for name, result := range results {
		require.NoError(t, <-result, name)
	}
}

// fillPool opens as many connections as the store's pool may have.
func fillPool(t *testing.T, s *Store) {
	pool := s.pools.current()
	for range pool.Stat().MaxConns() {
		conn, err := pool.Acquire(t.Context())
		require.NoError(t, err)
		defer conn.Release()
	}
}

func TestTheStoreReturnsToTheCallersPool(t *testing.T) {
	given := defaultPool(t, pgtest.URL(t))
	s, err := New(t.Context(), given, nil)
	require.NoError(t, err)
	defer s.Close()
	usesGiven := func() bool {
		before := given.Stat().AcquireCount()
		n(t, s, "k")
		return given.Stat().AcquireCount() > before
	}
	require.True(t, usesGiven())
	s.pools.replace(s.pools.borrowed)
	require.False(t, usesGiven())
	s.pools.detourUntil = time.Now()
	require.True(t, usesGiven())
}
