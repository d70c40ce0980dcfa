package compat

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

func (s *stage) erase(name string) (approval.Erasure, error) {
	return s.gate.Erase(s.ctx, &approval.EraseOptions{RequestIDs: []string{s.IDs[name]}, By: ops})
}

func writeErasure(s *stage) {
	// The first gate's chain is pruned whole, and the second's in part.
	for _, name := range []string{"retired", "pruned"} {
		s.at(-72 * time.Hour)
		s.start(approval.Options{Limits: approval.Limits{RefusalEvents: 10}})
		s.run(s.bind("pay", nil), name, payment{To: name, Cents: small}, nil, nil)
	}
	s.Tokens["before pruning"] = s.verify("").Checkpoint

	s.at(-48 * time.Hour)
	pay := s.bind("pay", oncePerPayee)
	s.run(pay, "long erased", payment{To: "lee@old.example", Cents: small}, nil, nil)
	s.at(0)
	_, err := s.gate.Prune(s.ctx, &approval.PruneOptions{RequestsBefore: made.Add(-50 * time.Hour), EventsBefore: made.Add(-50 * time.Hour), By: ops})
	require.NoError(s.t, err)

	s.queue(pay, "erased", payment{To: "pat@gone.example", Cents: large})
	s.approve("erased", sam)
	s.apply(pay, "erased", nil, nil)
	s.run(pay, "half erased", payment{To: "max@half.example", Cents: small}, nil, nil)
	s.run(pay, "to erase", payment{To: "joe@kept.example", Cents: small}, nil, nil)
	for range 3 { // More replays than are stored.
		s.apply(pay, "erased", nil, nil)
	}
	s.Tokens["before erasing"] = s.verify("").Checkpoint
	for _, name := range []string{"long erased", "erased"} {
		_, err = s.erase(name)
		require.NoError(s.t, err)
	}

	s.start(approval.Options{Store: &dyingStore{Store: s.store, writes: 1}})
	_, err = s.erase("half erased")
	require.ErrorIs(s.t, err, approval.ErrUnavailable)
}

func checkErasure(s *stage) {
	s.start(approval.Options{})
	require.EqualValues(s.t, 6, s.verify(s.Tokens["before pruning"]).Pruned)
	require.NotZero(s.t, s.verify(s.Tokens["before erasing"]).Erased)

	erased := s.get("erased")
	require.True(s.t, erased.Erased)
	require.Equal(s.t, approval.Amounts{"cents": large}, erased.Amounts)
	require.Equal(s.t, sam, erased.Votes[0].By)
	applied := s.events("erased", approval.EventApplied)[0]
	require.True(s.t, applied.Erased)
	require.Equal(s.t, []string{"sam"}, applied.By)
	pay := s.bind("pay", oncePerPayee)
	s.apply(pay, "erased", nil, approval.ErrAlreadyApplied)

	erasure, err := s.gate.Erase(s.ctx, &approval.EraseOptions{Containing: []string{"joe@kept.example"}, By: ops})
	require.NoError(s.t, err)
	require.ElementsMatch(s.t, []string{s.IDs["to erase"], s.IDs["half erased"]}, erasure.Requests)
	for _, e := range entriesUnder(s.t, s.store, "s/erasure/") {
		require.NotContains(s.t, string(e.Value), ".example", e.Key)
	}
	s.verify(s.Tokens["before erasing"])

	repeat := s.plan(pay, "repeat", payment{To: "lee@old.example", Cents: small})
	require.True(s.t, repeat.NeedsApproval, "Once outlasts an erasure")
}
