package origins

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

func planBatch(d *desk, to ...string) mcptest.Result {
	mcpadapter.AddPair(d.adapter, d.action("bulk"), &mcpadapter.PairOptions{Batch: true, ClientPrompt: true})
	var items []mail
	for _, address := range to {
		items = append(items, mail{To: address})
	}
	return d.client.Call("bulk_plan_batch", map[string]any{"items": items})
}

func TestABatchShowsItsUntrustedItems(t *testing.T) {
	for _, readFirst := range []bool{true, false} {
		d := newDesk(t, setup{})
		if readFirst {
			d.read(pat)
		}
		plan := planBatch(d, "bo@shop.example", pat)
		d.read(pat)
		res := d.client.Call("bulk_apply_batch", plan.ApplyArgs(), mcptest.Approve().Meanwhile(func(mcptest.Prompt) {
			assert.Zero(t, d.sent.Load())
			assert.Len(t, d.request(plan.RequestID).Origins, 1)
		}))
		assert.Contains(t, res.Prompts[0].Message, "\n  "+patLine)
		assert.EqualValues(t, 2, d.sent.Load())
	}
}

func TestABatchsApprovalCoversOnlyTheValuesThatItShowed(t *testing.T) {
	const sam = "sam@other.example"
	for _, duringItsRun := range []bool{false, true} {
		d := newDesk(t, setup{client: noForms})
		d.read(pat)
		plan := planBatch(d, pat, sam)
		require.NoError(t, d.gate.Approve(t.Context(), plan.RequestID, approval.Review{By: kim}))
		if duringItsRun {
			d.hook = func(approval.Call) approval.Verdict {
				if d.sent.Load() == 1 {
					d.hook = nil
					d.read(sam)
				}
				return approval.Allow()
			}
		} else {
			d.read(sam)
		}
		for range 2 {
			d.client.Call("bulk_apply_batch", plan.ApplyArgs())
			assert.Equal(t, duringItsRun, d.sent.Load() == 1)
			require.Less(t, d.sent.Load(), int32(2))
		}
		batch := d.request(plan.RequestID)
		require.Equal(t, approval.StatePending, batch.State)
		assert.Equal(t, sam, batch.Origins[0].Value)
		assert.Equal(t, sam, batch.Items[1].Origins[0].Value)

		require.NoError(t, d.gate.Approve(t.Context(), plan.RequestID, approval.Review{By: kim, Digest: batch.Digest}))
		require.True(t, d.client.Call("bulk_apply_batch", plan.ApplyArgs()).OK)
		assert.EqualValues(t, 2, d.sent.Load())
	}
}

func TestABatchWithMoreUntrustedItemsThanFitIsRefused(t *testing.T) {
	d := newDesk(t, setup{})
	var to []string
	for i := range 13 {
		to = append(to, fmt.Sprintf("u%d@other.example", i))
	}
	d.read(strings.Join(to, " "))
	assert.Equal(t, approval.ErrInvalidArguments, planBatch(d, to...).Code)
}
