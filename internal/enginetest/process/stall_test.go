//go:build unix

package process

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/pgstore"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pgtest"
)

// stallTime is longer than the engine waits for a write. It is real time,
// because real databases wait through it.
const stallTime = 12 * time.Second

// A stallFunc keeps a store from writing until resume is called.
type stallFunc func() (resume func())

func TestAStalledClaimRunsOnceOrStaysApproved(t *testing.T) {
	t.Parallel()
	// The cases mostly wait, so they all run at once, whatever -parallel says.
	var cases sync.WaitGroup
	for name, open := range map[string]func(*testing.T) (store.Store, stallFunc){
		"memory":                     slowMemory,
		"SQLite, locked":             lockedSQLite,
		"PostgreSQL, locked":         lockedPostgreSQL,
		"PostgreSQL, standby paused": pausedStandby,
	} {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) {
				s, stall := open(t)
				applyDuringStall(t, s, stall)
			})
		})
	}
	cases.Wait()
}

func applyDuringStall(t *testing.T, s store.Store, stall stallFunc) {
	ctx := t.Context()
	gate, err := approval.New(ctx, &approval.Options{
		Store:   s,
		Logger:  slog.New(slog.DiscardHandler),
		Budgets: []approval.Budget{{Unit: "cents", Limit: 100, Window: 24 * time.Hour, Per: approval.PerServer}},
	})
	require.NoError(t, err)
	defer func() { assert.NoError(t, gate.Close()) }()

	var runs atomic.Int64 // of the stalled request
	action := pay(nil)
	action.Apply = func(_ context.Context, c approval.Call, p payment) (string, error) {
		if !p.Small {
			runs.Add(1)
		}
		return receipt(c.RequestID), nil
	}
	op := approval.Bind(gate, action)
	plan, err := op.Plan(ctx, ana, payment{Name: "rent", Cents: 60}, nil)
	require.NoError(t, err)
	// Presenting a ticket is a write too. With that done, the claim is the write that stalls.
	_, err = op.Apply(ctx, ana, plan.Ticket, nil)
	require.ErrorIs(t, err, approval.ErrPending)
	require.NoError(t, gate.Approve(ctx, plan.RequestID, sam))

	resume := stall()
	first := make(chan error, 1)
	go func() {
		_, err := op.Apply(ctx, ana, plan.Ticket, nil)
		first <- err
	}()
	time.Sleep(stallTime)
	assert.Zero(t, runs.Load(), "the effect began before its claim was acknowledged")
	resume()
	require.NotErrorIs(t, <-first, approval.ErrUnknown)

	// Writes land in order, so after this one a late claim has landed or never will.
	require.True(t, until(func() bool { return s.Write(ctx, store.Add("after the stall", 1, nil)) == nil }))
	var state approval.State
	until(func() bool {
		r, err := gate.AsCaller(ana).Get(ctx, plan.RequestID)
		require.NoError(t, err)
		state = r.State
		return state != approval.StateRunning
	})
	require.Contains(t, []approval.State{approval.StateApproved, approval.StateApplied}, state)
	if state == approval.StateApproved {
		require.Zero(t, runs.Load())
	}

	// This fits only if the resource is free and the stalled request is charged at most once.
	_, err = op.Run(ctx, ana, payment{Name: "rent", Cents: 40, Small: true}, nil)
	require.NoError(t, err)
	requireBooks(t, gate, 40+60*runs.Load())

	result, err := op.Apply(ctx, ana, plan.Ticket, nil)
	require.NoError(t, err)
	require.Equal(t, receipt(plan.RequestID), result.Value)
	require.EqualValues(t, 1, runs.Load())
	requireBooks(t, gate, 100)
}

// A lateStore holds writes back during a stall, and then lands them all in
// order, even those whose callers have given up. The contract allows that.
type lateStore struct {
	store.Store

	mu      sync.Mutex
	stalled bool
	held    []func()
}

func (s *lateStore) Write(ctx context.Context, ops ...store.Op) error {
	done := make(chan error, 1)
	land := func() { done <- s.Store.Write(context.WithoutCancel(ctx), ops...) }
	s.mu.Lock()
	if s.stalled {
		s.held = append(s.held, land)
	} else {
		land()
	}
	s.mu.Unlock()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *lateStore) setStalled(stalled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalled = stalled
	for _, land := range s.held {
		land()
	}
	s.held = nil
}

func slowMemory(*testing.T) (store.Store, stallFunc) {
	s := &lateStore{Store: store.NewMemory(nil)}
	return s, func() func() {
		s.setStalled(true)
		return func() { s.setStalled(false) }
	}
}

func lockedSQLite(t *testing.T) (store.Store, stallFunc) {
	path := sqliteFile(t)
	s, err := sqlitestore.Open(t.Context(), path, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s, func() func() {
		other, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(60000)")
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, other.Close()) })
		tx, err := other.Begin()
		require.NoError(t, err)
		return func() { require.NoError(t, tx.Rollback()) }
	}
}

func lockedPostgreSQL(t *testing.T) (store.Store, stallFunc) {
	url := pgtest.URL(t)
	return openPostgreSQL(t, url), func() func() {
		return pgtest.Hold(t, url, "LOCK planapply.planapply_entries IN EXCLUSIVE MODE")
	}
}

// pausedStandby stalls the commit itself, which no store can take back.
func pausedStandby(t *testing.T) (store.Store, stallFunc) {
	primary, standby := pgtest.NewPair(t)
	return openPostgreSQL(t, primary.URL()), func() func() {
		require.NoError(t, standby.Stop())
		return func() { require.NoError(t, standby.Start()) }
	}
}

func openPostgreSQL(t *testing.T, url string) store.Store {
	s, err := pgstore.Open(t.Context(), url, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}
