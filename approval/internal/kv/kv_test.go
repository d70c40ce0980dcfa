package kv_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

func TestInstantsSortAsKeysAndNeverWrap(t *testing.T) {
	var keys []string
	for _, instant := range []kv.Instant{0, 15, 16, 1 << 60, kv.EndOfTime} {
		keys = append(keys, instant.Key())
		assert.Equal(t, instant, kv.InstantIn(instant.Key()+"abc"))
	}
	assert.IsIncreasing(t, keys)
	assert.Equal(t, kv.EndOfTime, kv.Instant(2).Add(math.MaxInt64))
	assert.Equal(t, kv.EndOfTime, kv.InstantOf(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)))
	assert.Zero(t, kv.Instant(2).Add(-time.Hour))
	assert.Zero(t, kv.InstantOf(time.Time{}))
}

func TestNoNameReachesIntoAnothersKeys(t *testing.T) {
	assert.NotEqual(t, kv.Fingerprint("ab", "c"), kv.Fingerprint("a", "bc"))
	assert.NotEqual(t, kv.Fingerprint("a"), kv.Fingerprint("a", ""))
	nested := kv.NewKeys("shop/e")
	assert.False(t, strings.HasPrefix(nested.Events(), kv.NewKeys("shop").Events()))
	assert.Equal(t, "shop/e", kv.ServerIn(nested.Settings()))
	for _, id := range []string{"", "abc/b", "ABC", strings.Repeat("a", kv.IDLength+1)} {
		assert.False(t, kv.LooksLikeID(id), id)
	}
	assert.True(t, kv.LooksLikeID("abc234"))
}

func TestScansCrossBatchesAndKeepToTheirRange(t *testing.T) {
	space := &kv.Space{Store: store.NewMemory(nil)}
	require.NoError(t, space.Store.Write(t.Context(), store.Put("d", 1, nil), store.Put("d0", 1, nil)))
	var all []string
	for instant := range kv.Instant(2 * kv.BatchSize) {
		key := "d/" + instant.Key() + "id"
		require.NoError(t, space.Store.Write(t.Context(), store.Put(key, 1, nil)))
		all = append(all, key)
	}
	scan := func(r store.Range) (keys []string) {
		for e, err := range space.Scan(t.Context(), r) {
			require.NoError(t, err)
			keys = append(keys, e.Key)
		}
		return keys
	}
	assert.Equal(t, all[:201], scan(kv.UpTo("d/", 200)))
	assert.Equal(t, all[201:], scan(kv.After("d/", 200)))
	backwards := kv.Under("d/")
	backwards.Reverse = true
	slices.Reverse(all)
	assert.Equal(t, all, scan(backwards))
}

func TestMergedAdditionsDoWhatTheyWouldInTurn(t *testing.T) {
	// outcome makes each write in turn, on a count that begins at start.
	outcome := func(start int64, writes ...[]store.Op) string {
		s := store.NewMemory(nil)
		require.NoError(t, s.Write(t.Context(), store.Add("n", start, nil)))
		for _, ops := range writes {
			if err := s.Write(t.Context(), ops...); err != nil {
				require.True(t, kv.IsConflict(err), err)
				return "refused"
			}
		}
		entries, err := s.Get(t.Context(), "n")
		require.NoError(t, err)
		return fmt.Sprint(entries[0].N)
	}
	additions := []store.Op{store.Add("n", 1, nil), store.Add("n", -1, nil), store.Add("n", 2, nil).IfBetween(0, 3), store.Add("n", -2, nil).IfBetween(3, 4)}
	for _, first := range additions {
		for _, second := range additions {
			for start := range int64(7) {
				inTurn := outcome(start, []store.Op{first}, []store.Op{second})
				assert.Equal(t, inTurn, outcome(start, kv.Merge([]store.Op{first, second})), "%+v and %+v from %d", first, second, start)
			}
		}
	}
}

func TestDrainRepeatsLostRacesButNotForEver(t *testing.T) {
	lostRace := &store.ConflictError{Key: "k"}
	batches := []int{3, -1, 2, 0}
	total, err := kv.Drain(func() (int, error) {
		removed := batches[0]
		batches = batches[1:]
		if removed < 0 {
			return 0, lostRace
		}
		return removed, nil
	})
	require.NoError(t, err)
	assert.Equal(t, 5, total)

	_, err = kv.Drain(func() (int, error) { return 0, lostRace })
	assert.ErrorIs(t, err, kv.ErrContended)
}

// A clockStore has a clock that is ahead of the machine's, and can be down.
type clockStore struct {
	store.Store
	ahead time.Duration
	err   error
}

func (s *clockStore) Now(context.Context) (time.Time, error) { return time.Now().Add(s.ahead), s.err }

func TestTheClockFollowsTheStoreAndOutlastsItsOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &clockStore{ahead: time.Hour}
		clock, err := kv.NewClock(t.Context(), s, nil)
		require.NoError(t, err)
		time.Sleep(time.Second)
		assert.Equal(t, time.Hour, time.Until(clock.Time()))

		s.ahead = -time.Hour
		time.Sleep(time.Minute)
		assert.Equal(t, -time.Hour, time.Until(clock.Time()), "an old reading is renewed")

		s.err = errors.New("down")
		time.Sleep(time.Hour)
		assert.Equal(t, -time.Hour, time.Until(clock.Time()))
	})
}

func TestStampsRiseAndRecoverFromAWrongClock(t *testing.T) {
	var clock kv.Clock
	const now = kv.Instant(time.Hour)
	assert.Equal(t, now, clock.Stamp(now, 0))
	assert.Equal(t, now+1, clock.Stamp(now, 0))
	assert.Equal(t, now+9, clock.Stamp(now, now+9))

	wrong := now.Add(48 * time.Hour)
	assert.Equal(t, wrong, clock.Stamp(wrong, 0))
	assert.Equal(t, now+20, clock.Stamp(now+20, 0))
	assert.Equal(t, wrong+1, clock.Stamp(now+20, wrong+1))
	assert.Equal(t, now+21, clock.Stamp(now+20, 0))
}

func TestASignalWakesOnlyItsListeners(t *testing.T) {
	var signals kv.Signals
	wake, stop := signals.Listen("a")
	signals.Raise("b")
	assert.Empty(t, wake)
	signals.Raise("a")
	signals.Raise("a") // It must not wait for the listener.
	require.Len(t, wake, 1)
	<-wake
	stop()
	signals.Raise("a")
	assert.Empty(t, wake)
}
