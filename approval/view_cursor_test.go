package approval_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// A cursor and a search come from a URL, so they can be anything.
func FuzzAListingStaysInItsView(f *testing.F) {
	f.Add("", "refund", false)
	f.Add("to.0000000000000000aaaaaaaaaaaaaaaaaaaaaaaaaa", "", true)
	f.Add("ffffffffffffffffaaaaaaaaaaaaaaaaaaaaaaaaaa", "a1 ANA", false)
	f.Fuzz(func(t *testing.T, cursor, search string, oldestFirst bool) {
		s := newShop(t)
		op := approval.Bind(s.gate, s.action())
		for _, who := range []approval.Principal{ana, bob} {
			_, err := op.Plan(s.ctx, who, small, nil)
			require.NoError(t, err)
			_, err = op.Run(s.ctx, who, large, nil)
			require.ErrorIs(t, err, approval.ErrPending)
		}
		view := s.gate.AsCaller(ana)

		page, err := view.List(s.ctx, &approval.Filter{Cursor: cursor, Search: search, OldestFirst: oldestFirst})
		if err != nil {
			require.ErrorIs(t, err, approval.ErrInvalidArguments)
		}
		for _, r := range page.Requests {
			require.Equal(t, ana.ID, r.Principal.ID)
		}

		events, err := view.ListEvents(s.ctx, &approval.EventFilter{Cursor: cursor})
		if err != nil {
			require.ErrorIs(t, err, approval.ErrInvalidArguments)
		}
		for _, e := range events.Events {
			require.Equal(t, ana.ID, e.Principal)
		}
	})
}
