package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

func TestApproveLeavesItemsOutOfABatch(t *testing.T) {
	u, s := newDesk(t)
	sh := newShop(t, s, "shop")
	plan, err := sh.op.PlanBatch(t.Context(), ana, []order{{Note: "mug"}, {Note: "sofa\x1b[2J"}, {Note: "lamp"}}, nil)
	require.NoError(t, err)
	_, err = sh.op.ApplyBatch(t.Context(), ana, plan.Ticket, nil)
	require.ErrorIs(t, err, approval.ErrPending)
	assert.Equal(t, []string{plan.RequestID}, u.listed())
	assert.Contains(t, u.ok("show", plan.RequestID), "lamp: refund 0")

	items := decode[approval.Request](t, u.ok("show", plan.RequestID, "--json")).Items
	u.fails(2, "approve", plan.RequestID, "--yes", "--leave-out", plan.RequestID)
	assert.Contains(t, u.fails(2, "approve", items[0].ID, "--yes"), "an item of batch")
	u.ok("approve", plan.RequestID, "--yes", "--leave-out", items[1].ID[:10])

	res, err := sh.op.ApplyBatch(t.Context(), ana, plan.Ticket, nil)
	require.NoError(t, err)
	assert.ErrorIs(t, res.Items[1].Err, approval.ErrRejected)
	assert.EqualValues(t, 2, sh.runs.Load())
}

func TestRejectingABatchSaysHowMuchOfItRan(t *testing.T) {
	u, s := newDesk(t)
	sh := newShop(t, s, "shop")
	plan, err := sh.op.PlanBatch(t.Context(), ana, []order{{Note: "sofa", Cents: 900}, {Note: "lamp", Cents: 200}}, nil)
	require.NoError(t, err)
	u.ok("approve", plan.RequestID, "--yes")
	_, err = sh.op.ApplyBatch(t.Context(), ana, plan.Ticket, nil)
	require.NoError(t, err)
	require.EqualValues(t, 1, sh.runs.Load(), "the second is over budget")
	assert.Contains(t, u.ok("reject", plan.RequestID, "--overrule", "--reason", "enough"), "1 of its 2 items had started")
}
