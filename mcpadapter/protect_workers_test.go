package mcpadapter_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// approvedEarlier leaves a refund approved, as a run of the server before this one did.
func (r *rig) approvedEarlier() (id string) {
	op := approval.Bind(r.gate, r.refund())
	plan, err := op.Plan(r.t.Context(), approval.Principal{ID: "ana"}, refundArgs{Order: "A1", Cents: 500}, nil)
	require.NoError(r.t, err)
	r.approve(plan.RequestID, "")
	return plan.RequestID
}

func TestAWorkerLeavesADisabledToolAlone(t *testing.T) {
	renamed := &mcpadapter.PairOptions{ApplyTool: &mcp.Tool{Name: "pay_back"}}
	protect := func(r *rig, opts mcpadapter.ProtectOptions) { _ = r.Protect(&opts) }
	for name, test := range map[string]struct {
		env, value string
		setUp      func(*rig)
		runs       int
	}{
		"read-only by the environment, with no server": {env: "PLANAPPLY_READ_ONLY", value: "true"},
		"listed in the environment":                    {env: "PLANAPPLY_DISABLED_TOOLS", value: "refund_apply"},
		"an environment that cannot be read":           {env: "PLANAPPLY_READ_ONLY", value: "perhaps"},
		"another tool in the environment":              {env: "PLANAPPLY_DISABLED_TOOLS", value: "send_*", runs: 1},
		"read-only, before the tool is added": {setUp: func(r *rig) {
			protect(r, mcpadapter.ProtectOptions{ReadOnly: true})
			mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
		}},
		"listed under a name of its own": {setUp: func(r *rig) {
			mcpadapter.AddPair(r.Adapter, r.refund(), renamed)
			protect(r, mcpadapter.ProtectOptions{Disabled: mcpadapter.ToolList{"pay_*"}})
		}},
		"a Protect that is misconfigured": {setUp: func(r *rig) {
			mcpadapter.AddPair(r.Adapter, r.refund(), nil)
			protect(r, mcpadapter.ProtectOptions{Auto: true, Once: -1})
		}},
		"only planning is off": {runs: 1, setUp: func(r *rig) {
			mcpadapter.AddPair(r.Adapter, r.refund(), nil)
			protect(r, mcpadapter.ProtectOptions{Disabled: mcpadapter.ToolList{"refund_plan"}})
		}},
		"another server of the gate is using it": {runs: 1, setUp: func(r *rig) {
			readOnly := mcpadapter.New(mcp.NewServer(&mcp.Implementation{Name: "reports"}, nil), r.gate, nil)
			mcpadapter.AddSingle(readOnly, r.refund(), nil)
			require.NoError(t, readOnly.Protect(&mcpadapter.ProtectOptions{ReadOnly: true}))
			mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
			(&client{version: modern}).join(r).call("refund", large).refused(approval.ErrPending)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if test.env != "" {
				t.Setenv(test.env, test.value)
			}
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, queued)
				id := r.approvedEarlier()
				if test.setUp != nil {
					test.setUp(r)
				}
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				approval.Bind(r.gate, r.refund()).Work(ctx, nil)
				r.ran(test.runs)
				if test.runs == 0 {
					assert.Equal(t, approval.StateApproved, r.request(id).State)
					assert.Contains(t, r.logged(), "their tool is disabled")
				}
			})
		})
	}
}

func TestAModelHearsThatItsBlockedRequestMayYetRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, queued)
		action := r.refund()
		var down atomic.Bool
		action.Plan = func(_ context.Context, _ approval.Call, in refundArgs) (refundArgs, error) {
			if down.Load() {
				return in, errors.New("the ledger is down")
			}
			return in, nil
		}
		mcpadapter.AddPair(r.Adapter, action, nil)
		r.AddStatusTools(&mcpadapter.StatusOptions{Withdraw: true})
		c := (&client{version: modern}).join(r)
		ticket := c.plan(large)
		id := c.call("refund_apply", ticket).refused(approval.ErrPending)
		r.approve(id, "")

		down.Store(true)
		c.call("refund_apply", ticket).refused(approval.ErrPlanFailed, "is still approved and may yet run", "withdraw_request")
		status := c.call("check_status", object{"request_id": id}).ok()
		assert.Contains(t, status["message"], "the ledger is down")
		assert.Contains(t, status["next"], "is still approved and may yet run")

		down.Store(false)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		approval.Bind(r.gate, action).Work(ctx, &approval.WorkOptions{OnlyPending: true})
		r.ran(0)
	})
}
