package compat

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// Format 1 does not say which scopes a request's action needs.
func TestTheStatusOfAnOldRequestNeedsItsActionsScopes(t *testing.T) {
	onBothStores(t, "v1", func(t *testing.T, s store.Store, m manifest) {
		gate := newServer(t, s, 10*time.Second).gate
		id := m.Requests["applied"].ID
		_, err := gate.Status(t.Context(), id, approval.Principal{ID: ana.ID, Tenant: ana.Tenant}, 0, nil)
		require.ErrorIs(t, err, approval.ErrDenied)
		status, err := gate.Status(t.Context(), id, ana, 0, nil)
		require.NoError(t, err)
		require.JSONEq(t, `{"number":"R-applied"}`, string(status.Request.Result))
	})
}
