package mcpadapter_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

func newBatchRig(t *testing.T) *rig {
	r := newRig(t, nil)
	mcpadapter.AddPair(r.Adapter, r.refund(), &mcpadapter.PairOptions{Batch: true})
	return r
}

func TestABatchIsApprovedInOneForm(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newBatchRig(t)
		c := (&client{version: version}).with(always(accept(object{"decision": "approve"}))).join(r)
		plan := c.call("refund_plan_batch", object{"items": []object{{"order": "A", "cents": 500}, {"order": "B", "cents": "7"}}}).ok()
		assert.Equal(t, true, plan["needs_approval"])
		for range 2 {
			res := c.call("refund_apply_batch", object{"ticket": plan["ticket"], "summary": plan["summary"]}).ok()
			assert.EqualValues(t, 2, res["applied"])
			assert.EqualValues(t, 0, res["not_applied"])
			second := res["items"].([]any)[1].(object)
			assert.Equal(t, "applied", second["code"])
			assert.EqualValues(t, 7, second["result"].(object)["cents"])
		}
		assert.Len(t, c.questions(), 1)
		r.ran(2)
	})
}

func TestABatchNamesEachItemThatBreaksTheSchema(t *testing.T) {
	c := (&client{version: modern}).join(newBatchRig(t))
	items := []any{object{"order": "A", "cents": 0}, object{"order": "B", "cents": 1}, 7, object{"cents": 1}}
	text := c.call("refund_plan_batch", object{"items": items}).refused(approval.ErrInvalidArguments, "items[0]", "items[2]", "items[3]")
	assert.NotContains(t, text, "items[1]")
}

func TestDisablingAToolDisablesItsBatchTool(t *testing.T) {
	r := newBatchRig(t)
	require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{Disabled: mcpadapter.ToolList{"refund_apply"}}))
	tools := (&client{version: modern}).join(r).tools()
	assert.Contains(t, tools, "refund_plan_batch")
	assert.NotContains(t, tools, "refund_apply_batch")
}

func TestAHandWrittenSchemasReferencesFollowItIntoTheList(t *testing.T) {
	r := newRig(t, nil)
	input := object{"type": "object", "$defs": object{"id": object{"type": "string"}}, "properties": object{"order": object{"$ref": "#/$defs/id"}}}
	mcpadapter.AddPair(r.Adapter, r.refund(), &mcpadapter.PairOptions{Batch: true, PlanTool: &mcp.Tool{InputSchema: input}})
	published := (&client{version: modern}).join(r).tools()["refund_plan_batch"].InputSchema
	assert.Contains(t, encode(t, published), `"$ref":"#/properties/items/items/$defs/id"`)
}

func TestAHalfDoneBatchIsNeverSaidNotToHaveRun(t *testing.T) {
	r := newRig(t, queued)
	action := r.refund()
	action.Once = time.Hour
	action.Recheck = func(_ context.Context, _ approval.Call, in, _ refundArgs) error {
		return map[string]error{"B": errors.New("the bank is closed")}[in.Order]
	}
	mcpadapter.AddPair(r.Adapter, action, &mcpadapter.PairOptions{Batch: true})
	r.AddStatusTools(&mcpadapter.StatusOptions{Withdraw: true})
	c := (&client{version: modern}).join(r)
	list := object{"items": []object{{"order": "A", "cents": 500}, {"order": "B", "cents": 500}}}
	ticket := object{"ticket": c.call("refund_plan_batch", list).ok()["ticket"]}
	id := c.call("refund_apply_batch", ticket).refused(approval.ErrPending)
	r.approve(id, "")
	require.EqualValues(t, 1, c.call("refund_apply_batch", ticket).ok()["applied"])

	next := c.call("refund_plan_batch", list).ok()["next"]
	assert.Contains(t, next, "started 1 of its 2 items")
	assert.NotContains(t, next, "has not run")
	item := object{"request_id": r.request(id).Items[1].ID}
	assert.NotContains(t, c.call("check_status", item).ok()["next"], "withdraw_request", "an item cannot be withdrawn")
	assert.Contains(t, c.call("withdraw_request", object{"request_id": id}).ok()["next"], "Any that had started are not undone")
}
