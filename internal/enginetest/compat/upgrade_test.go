package compat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// formatOf returns the number by which a release decides whether to start.
func formatOf(t *testing.T, s store.Store) int {
	entries, err := s.Get(t.Context(), "servers/shop")
	require.NoError(t, err)
	var settings struct{ Format int }
	require.NoError(t, json.Unmarshal(entries[0].Value, &settings))
	return settings.Format
}

func entriesUnder(t *testing.T, s store.Store, prefix string) []store.Entry {
	entries, err := s.Scan(t.Context(), store.Range{From: prefix, To: prefix + "~~", Limit: 1000})
	require.NoError(t, err)
	return entries
}

// A stoppedClock is a store whose time is ten seconds after the fixtures were made.
type stoppedClock struct{ store.Store }

func (stoppedClock) Now(context.Context) (time.Time, error) { return made.Add(10 * time.Second), nil }

// requireUpgraded checks the number, and that the requests which wait or may
// have run are indexed by their intents.
func requireUpgraded(t *testing.T, s store.Store, m manifest) {
	require.Equal(t, 2, formatOf(t, s))
	var want, indexed []string
	for name, w := range wanted {
		if w.state != approval.StateStale && w.state != approval.StateRejected && w.state != approval.StateExpired {
			want = append(want, m.Requests[name].ID)
		}
	}
	for _, e := range entriesUnder(t, s, "s/shop/m/") {
		indexed = append(indexed, e.Key[len(e.Key)-len(want[0]):])
	}
	require.Subset(t, indexed, want)
}

func TestAServerThatStartsUpgrades(t *testing.T) {
	s := copyOfSQLite(t, "v1")
	require.Equal(t, 1, formatOf(t, s))
	newServer(t, s, 10*time.Second)
	requireUpgraded(t, s, readManifest(t, "v1", sqliteFile))
}

func TestUpgradesCanRaceAndBeRepeated(t *testing.T) {
	onBothStores(t, "v1", func(t *testing.T, s store.Store, m manifest) {
		var replicas sync.WaitGroup
		for range 3 {
			replicas.Go(func() { assert.NoError(t, approval.Upgrade(t.Context(), stoppedClock{s}, "shop")) })
		}
		replicas.Wait()
		requireUpgraded(t, s, m)

		before := entriesUnder(t, s, "s")
		require.NoError(t, approval.Upgrade(t.Context(), stoppedClock{s}, "shop"))
		require.Equal(t, before, entriesUnder(t, s, "s"))
		check(t, s, m)
	})
}

// A dyingStore takes a number of writes, and no more.
type dyingStore struct {
	store.Store
	writes int
}

func (s *dyingStore) Write(ctx context.Context, ops ...store.Op) error {
	if s.writes == 0 {
		return errors.New("the store is gone")
	}
	s.writes--
	return s.Store.Write(ctx, ops...)
}

func TestAnUpgradeThatIsCutShortIsMadeAgain(t *testing.T) {
	m := readManifest(t, "v1", sqliteFile)
	for writes := 0; ; writes++ {
		s := copyOfSQLite(t, "v1")
		if approval.Upgrade(t.Context(), &dyingStore{stoppedClock{s}, writes}, "shop") == nil {
			require.Greater(t, writes, 1)
			return
		}
		t.Run(fmt.Sprintf("after %d writes", writes), func(t *testing.T) {
			require.Equal(t, 1, formatOf(t, s))
			require.NoError(t, approval.Upgrade(t.Context(), stoppedClock{s}, "shop"))
			requireUpgraded(t, s, m)
			check(t, s, m)
		})
	}
}

func TestAnAttachedGateDecidesFormat1AndLeavesItSo(t *testing.T) {
	onBothStores(t, "v1", func(t *testing.T, s store.Store, m manifest) {
		ctx := t.Context()
		desk, err := approval.New(ctx, &approval.Options{Name: "shop", Store: stoppedClock{s}, Attach: true, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		defer desk.Close()
		usage, err := desk.AsReviewer(kim).Budgets(ctx)
		require.NoError(t, err)
		require.EqualValues(t, 150, usage[0].Used)
		review := approval.Review{By: kim}
		require.NoError(t, desk.Approve(ctx, m.Requests["pending"].ID, review))
		require.NoError(t, desk.Reject(ctx, m.Requests["prompted"].ID, review))
		require.NoError(t, desk.Resolve(ctx, m.Requests["unknown"].ID, approval.StateFailed, review))
		require.NoError(t, desk.RevokeRule(ctx, m.Rule, kim))

		require.Equal(t, 1, formatOf(t, s))
		require.Empty(t, entriesUnder(t, s, "s/shop/m/"), "the first release would never remove these")
		for _, event := range entriesUnder(t, s, "s/shop/e/") {
			require.True(t, json.Valid(event.Value), "the first release reads an event as one JSON value")
		}

		// The server is upgraded under the attached gate, which goes on deciding.
		o := opened{newServer(t, s, 20*time.Second), m, t, ctx}
		require.NoError(t, desk.Approve(ctx, m.Requests["planned"].ID, review))
		for name, want := range map[string]error{"pending": nil, "planned": nil, "prompted": approval.ErrRejected, "unknown": approval.ErrFailed} {
			_, err := o.present(name, nil)
			require.ErrorIs(t, err, want, name)
		}
		o.checkBooks(150 - 80 + 200 + 1)
	})
}
