package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

var ana = approval.Principal{ID: "ana"}

func TestRefundPolicy(t *testing.T) {
	op := approval.Bind(approvaltest.NewGate(t, nil), newShop().refundAction())
	approvaltest.RunsAtOnce(t, op, ana, RefundArgs{OrderID: "mug", Cents: 5_00})
	approvaltest.NeedsPerson(t, op, ana, RefundArgs{OrderID: "mug", Cents: 6_00}, "repeats")
	approvaltest.NeedsPerson(t, op, ana, RefundArgs{OrderID: "sofa", Cents: 900_00}, "automatic limit")
}

func TestTheGuardedHandlerRunsOnlyAfterAYes(t *testing.T) {
	s := newShop()
	server, gate, err := guardedServer(t.Context(), s)
	require.NoError(t, err)
	defer gate.Close()
	c := mcptest.Connect(t, server, ana, nil)
	args := RefundArgs{OrderID: "sofa", Cents: 900_00}
	assert.Equal(t, approval.ErrRejected, c.Call("refund", args, mcptest.Decline()).Code)
	assert.Empty(t, s.refunds)
	c.Call("refund", args, mcptest.Approve())
	assert.Len(t, s.refunds, 1)
}

func TestTheSofasRefundGoesAsTheGuideTellsIt(t *testing.T) {
	s := newShop()
	gate := approvaltest.NewGate(t, nil)
	c := mcptest.Connect(t, actionServer(gate, s), ana, nil)
	plan := c.Call("refund_plan", RefundArgs{OrderID: "sofa", Cents: 900_00})
	res := c.Call("refund_apply", plan.ApplyArgs(), mcptest.Approve())
	assert.Contains(t, res.Prompts[0].Message, "Approve refund? Refund $900.00 on order sofa to visa 4242\nWhy you are asked: above the automatic limit")
	c.Call("refund_apply", plan.ApplyArgs())
	assert.Len(t, s.refunds, 1)
	approvaltest.LeftEvents(t, gate, res.RequestID, "planned", "prompted", "approved", "running", "applied", "replayed")
}
