package approval_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// These tests are about servers that live for one call, as many stdio servers
// do. Each leaves an audit chain of its own.

// liveBriefly starts a gate, makes one call and closes it, count times.
func (s *shop) liveBriefly(count int) {
	for range count {
		s.advance(time.Second)
		gate := s.open()
		s.ok(approval.Bind(gate, s.action()).Run(s.ctx, ana, refundArgs{fmt.Sprint(s.effects.Load()), 1}, nil))
		require.NoError(s.t, gate.Close())
	}
}

func (s *shop) pruneAllSoFar() {
	s.advance(time.Second)
	_, err := s.gate.Prune(s.ctx, &approval.PruneOptions{RequestsBefore: s.time(), EventsBefore: s.time()})
	require.NoError(s.t, err)
}

func TestShortLivedGatesLeaveNothingOncePruned(t *testing.T) {
	const rounds, gatesInRound = 2, 1000
	s := newShop(t)
	var checkpoints []string
	for range rounds {
		s.liveBriefly(gatesInRound)
		checkpoints = append(checkpoints, s.verify("").Checkpoint)
		s.pruneAllSoFar()
		checkpoints = append(checkpoints, s.verify("").Checkpoint)
	}
	assert.Less(t, len(s.entries("")), 10)
	last := s.verify("")
	assert.Less(t, len(last.Checkpoint), 200)
	assert.EqualValues(t, rounds*(gatesInRound*3+1), last.Pruned+last.Events)
	for _, checkpoint := range checkpoints {
		assert.Empty(t, s.verify(checkpoint).Problems)
	}
}

func TestAGateGoesOnAfterItsChainIsRetired(t *testing.T) {
	s := newShop(t)
	idle := approval.Bind(s.open(), s.action())
	s.ok(idle.Run(s.ctx, ana, small, nil))
	checkpoint := s.verify("").Checkpoint
	s.pruneAllSoFar()

	id := s.ok(idle.Run(s.ctx, ana, small, nil)).RequestID
	assert.Len(t, s.kinds(id), 3)
	assert.Empty(t, s.verify(checkpoint).Problems)
}

func TestRetiringHidesNoTampering(t *testing.T) {
	// removeChain removes every trace of the chain that has the newest event.
	removeChain := func(s *shop) []store.Op {
		events := s.events(nil)
		const stampWidth = 16
		chain := events[len(events)-1].ID[stampWidth:]
		var ops []store.Op
		for _, e := range s.entries("") {
			if strings.HasSuffix(e.Key, chain) {
				ops = append(ops, store.Delete(e.Key))
			}
		}
		return ops
	}
	cases := map[string]struct {
		tamper          func(*shop) []store.Op
		needsCheckpoint bool
	}{
		"a chain is removed": {tamper: removeChain},
		"a chain is removed, and not counted": {needsCheckpoint: true, tamper: func(s *shop) []store.Op {
			return append(removeChain(s), store.Add("s/default/chains", -1, nil))
		}},
		"an event's text is removed": {tamper: func(s *shop) []store.Op {
			e := s.entries("e/")[1]
			facts, _, _ := bytes.Cut(e.Value, []byte("\n"))
			return []store.Op{store.Put(e.Key, e.N, facts)}
		}},
		"an event's text is edited": {tamper: func(s *shop) []store.Op {
			e := s.entries("e/")[1]
			return []store.Op{store.Put(e.Key, e.N, withText("Refund 1", "Refund 0")(e.Value))}
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.liveBriefly(20)
			s.pruneAllSoFar()
			s.liveBriefly(3)
			intact := s.verify("")
			require.Empty(t, intact.Problems)

			require.NoError(t, s.store.Write(s.ctx, c.tamper(s)...))
			assert.NotEmpty(t, s.verify(intact.Checkpoint).Problems)
			assert.Equal(t, c.needsCheckpoint, len(s.verify("").Problems) == 0)
		})
	}
}
