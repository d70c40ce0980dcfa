package erasure

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/store"
)

// fingerprintsOf reads a request's unsalted hashes out of its record.
func (s *shop) fingerprintsOf(id string) (found []string) {
	for _, e := range s.entries() {
		if !strings.HasSuffix(e.Key, "/r/"+id) {
			continue
		}
		var record map[string]any
		require.NoError(s.t, json.Unmarshal(e.Value, &record))
		for _, name := range []string{"call", "intent", "once_key", "retry_key"} {
			if hash, _ := record[name].(string); hash != "" {
				found = append(found, hash)
			}
		}
	}
	return found
}

func (s *shop) upkeep() {
	_, err := s.gate.Prune(s.ctx, nil)
	require.NoError(s.t, err)
}

func (s *shop) requireGone(hashes []string) {
	s.t.Helper()
	for _, hash := range hashes {
		require.Empty(s.t, s.holders(hash))
	}
}

func TestFingerprintsGuardAgainstARepeatAndThenGo(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	o := order{Name: "a", To: address, Ends: "unasked"}
	first, err := s.op.Run(s.ctx, ana, o, &approval.CallOptions{RetryKey: address})
	require.NoError(t, err)
	hashes := s.fingerprintsOf(first.RequestID)
	require.Len(t, hashes, 3)

	s.erase(theAddress)
	_, err = s.op.Run(s.ctx, ana, o, nil)
	require.ErrorIs(t, err, approval.ErrAlreadyApplied, "a retry after a lost reply")
	require.Equal(t, 1, s.runs)

	s.clock.Advance(24*time.Hour - time.Second)
	s.upkeep()
	require.Equal(t, hashes, s.fingerprintsOf(first.RequestID))
	s.clock.Advance(time.Second)
	s.upkeep()
	s.requireGone(hashes)
	require.Equal(t, approval.StateApplied, s.get(first.RequestID).State)
}

func TestOldFingerprintsGoWithTheErasure(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *shop) {
		var hashes []string
		for _, end := range []string{"", "rejected", "failed", "pending"} {
			hashes = append(hashes, s.fingerprintsOf(s.drive(order{Name: end, To: address, Ends: end}).RequestID)...)
		}
		_, err := s.op.Run(s.ctx, ana, order{Name: "ticketless", To: address}, nil)
		hashes = append(hashes, s.fingerprintsOf(approvaltest.Refused(t, err, approval.ErrPending, "").RequestID)...)
		require.Len(t, hashes, 10)
		for range 2 { // The first day ends the pending ones.
			s.clock.Advance(24 * time.Hour)
			s.upkeep()
		}
		s.erase(theAddress)
		s.requireGone(hashes)
	})
}

func TestAKeyOutlivesErasureUntilItsOnceEnds(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	a := s.action()
	a.Once = 7 * 24 * time.Hour
	a.Describe = func(e effect) approval.Impact {
		return approval.Impact{Summary: e.Name, Key: address, Amounts: approval.Amounts{"cents": 1}}
	}
	s.op = approval.Bind(s.gate, a)
	first := s.drive(order{Name: "first", Ends: "unasked"}).RequestID
	hashes := s.fingerprintsOf(first)
	s.clock.Advance(3 * 24 * time.Hour)
	s.erase(byID(first))
	require.Empty(t, s.fingerprintsOf(first))

	second := approvaltest.NeedsPerson(t, s.op, ana, order{Name: "second", Ends: "unasked"}, "").RequestID
	require.Equal(t, &approval.SameAs{RequestID: first, State: approval.StateApplied}, s.get(second).SameAs)
	require.NoError(t, s.gate.Withdraw(s.ctx, second, ana))
	s.clock.Advance(4 * 24 * time.Hour)
	s.erase(byID(second))
	s.requireGone(hashes)
}

func TestALongRepeatWindowHolds(t *testing.T) {
	s := newShop(t, store.NewMemory(nil))
	a := s.action()
	a.RepeatWindow = 7 * 24 * time.Hour
	op := approval.Bind(s.gate, a)
	o := order{Name: "a", To: address, Ends: "unasked"}
	_, err := op.Run(s.ctx, ana, o, nil)
	require.NoError(t, err)
	s.clock.Advance(6 * 24 * time.Hour)
	s.erase(theAddress)
	_, err = op.Run(s.ctx, ana, o, nil)
	require.ErrorIs(t, err, approval.ErrAlreadyApplied)
	require.Equal(t, 1, s.runs)
}
