package groupcommit

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/store"
)

func TestLedgerForgetsSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, expires := store.NewMemory(nil), time.Now().Add(time.Minute)
		spend := func(id string, expires time.Time) bool {
			fresh, err := new(Ledger).Spend(t.Context(), s, id, expires) // a new ledger sweeps at once
			require.NoError(t, err)
			return fresh
		}
		ids := func() int {
			entries, err := s.Scan(t.Context(), store.Range{To: "~", Limit: 1000})
			require.NoError(t, err)
			return len(entries) / 2
		}
		for i := range sweepSize + 10 {
			require.True(t, spend(fmt.Sprint(i), expires))
		}
		forever := time.Now().AddDate(1000, 0, 0)

		time.Sleep(grace)
		require.True(t, spend("a", forever))
		require.Equal(t, sweepSize+11, ids())

		time.Sleep(2 * time.Minute)
		require.True(t, spend("b", forever))
		require.Equal(t, 12, ids())
		require.True(t, spend("c", forever))
		require.Equal(t, 3, ids())

		require.False(t, spend("0", expires), "forgotten, but expired")
		require.False(t, spend("a", forever))
	})
}

type stalling struct{ store.Store }

func (s stalling) Write(ctx context.Context, ops ...store.Op) error {
	time.Sleep(time.Hour)
	return s.Store.Write(ctx, ops...)
}

func TestLedgerRefusesWhatExpiresDuringTheWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fresh, err := new(Ledger).Spend(t.Context(), stalling{store.NewMemory(nil)}, "id", time.Now().Add(time.Minute))
		require.NoError(t, err)
		require.False(t, fresh)
	})
}
