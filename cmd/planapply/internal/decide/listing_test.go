package decide

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
)

// A countingStore counts the entries that are read from it.
type countingStore struct {
	store.Store
	read atomic.Int64
}

func (s *countingStore) Get(ctx context.Context, keys ...string) ([]store.Entry, error) {
	s.read.Add(int64(len(keys)))
	return s.Store.Get(ctx, keys...)
}

func TestAListingMergesServersAndReadsAPageAtATime(t *testing.T) {
	type payment struct{ Number int }
	ctx := t.Context()
	counted := &countingStore{Store: store.NewMemory(nil)}
	var milliseconds atomic.Int64
	start := time.Now()
	now := func() time.Time { return start.Add(time.Duration(milliseconds.Load()) * time.Millisecond) }

	d := &desk.Desk{}
	var ops []*approval.Op[payment, payment, string]
	for _, name := range []string{"north", "south"} {
		gate, err := approval.New(ctx, &approval.Options{Name: name, Store: counted, Now: now, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		defer gate.Close()
		d.Servers = append(d.Servers, desk.Server{Name: name, Gate: gate, View: gate.AsOperator()})
		ops = append(ops, approval.Bind(gate, approval.Action[payment, payment, string]{
			Name:  "pay",
			Plan:  func(_ context.Context, _ approval.Call, p payment) (payment, error) { return p, nil },
			Apply: func(context.Context, approval.Call, payment) (string, error) { return "paid", nil },
		}))
	}
	var want []string
	for i := range 8 * pageSize {
		milliseconds.Add(1)
		plan, err := ops[i%2].Plan(ctx, approval.Principal{ID: "ana"}, payment{i}, nil)
		require.NoError(t, err)
		want = append(want, plan.RequestID)
	}
	slices.Reverse(want)

	// Naming a state twice gives each request twice, as a change of state can.
	all := &listing{desk: d, states: []approval.State{"", ""}}
	counted.read.Store(0)
	var got []string
	var readBeforeFirst int64
	for r, err := range all.requests(ctx) {
		require.NoError(t, err)
		if got == nil {
			readBeforeFirst = counted.read.Load()
		}
		got = append(got, r.ID)
	}
	require.Equal(t, want, got)
	require.False(t, all.cutShort)
	require.Less(t, readBeforeFirst, counted.read.Load()/2)
}
