package mcpadapter_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

func stands(t *testing.T, res reply, status string, proceed bool) object {
	t.Helper()
	fields := res.ok()
	require.Equal(t, []any{status, proceed}, []any{fields["status"], fields["proceed"]}, res.text())
	return fields
}

func about(fields object) object { return object{"request_id": fields["request_id"]} }

func advice(action string, cost any) object {
	args := object{"action": action, "reason": "the user wants it"}
	if cost != nil {
		args["params"] = object{"estimatedCost": cost}
	}
	return args
}

func TestCheckStatusOfAGatedCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, queued)
		action := r.refund()
		mcpadapter.AddSingle(r.Adapter, action, nil)
		r.AddStatusTools(nil)
		r.AddRequestApproval(nil)
		c := (&client{version: modern}).join(r)
		id := c.call("refund", large).refused(approval.ErrPending, "check_status")
		wait := object{"request_id": id, "wait_seconds": 1e300}

		start := time.Now()
		stands(t, c.call("check_status", wait), "pending", false)
		assert.Equal(t, 45*time.Second, time.Since(start))

		time.AfterFunc(5*time.Second, func() { r.approve(id, "fine") })
		fields := stands(t, c.call("check_status", wait), "approved", false)
		assert.Contains(t, fields["next"], "Repeat your refund call")
		r.ran(0)

		_, err := approval.Bind(r.gate, action).Resume(t.Context(), id)
		require.NoError(t, err)
		fields = stands(t, c.call("check_status", wait), "approved", false)
		assert.EqualValues(t, 500, fields["result"].(object)["cents"])
		conforms(t, c.tools()["check_status"], fields)
		r.ran(1)
	})
}

func TestCallersSeeOnlyTheirOwn(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, queued)
		r.AddRequestApproval(nil)
		r.AddStatusTools(nil)
		_, err := r.gate.AddRule(t.Context(), approval.Principal{ID: "sam"}, "tidy_*", &approval.RuleOptions{Principal: "ana"})
		require.NoError(t, err)
		ana := (&client{version: version, transport: "http", token: "ana"}).join(r)
		bob := (&client{version: version, transport: "http", token: "bob"}).join(r)
		nobody := (&client{version: version, transport: "http"}).join(r)
		fields := stands(t, ana.call("request_approval", advice("drop_table", nil)), "pending", false)
		r.approve(stands(t, ana.call("request_approval", advice("drop_index", nil)), "pending", false)["request_id"].(string), "")

		stranger := bob.call("check_status", about(fields))
		stranger.refused(approval.ErrNotFound)
		assert.Equal(t, bob.call("check_status", object{"request_id": "none"}).text(), stranger.text())
		for uri, want := range map[string]string{"requests/pending": "drop_table", "requests/history": "drop_index", "rules": "tidy_*"} {
			params := &mcp.ReadResourceParams{URI: "planapply://" + uri}
			for c, sees := range map[*client]bool{ana: true, bob: false} {
				res, err := c.session.ReadResource(t.Context(), params)
				require.NoError(t, err)
				assert.Equal(t, sees, strings.Contains(res.Contents[0].Text, want), res.Contents[0].Text)
				if version == modern {
					assert.Equal(t, "private", res.CacheScope)
				}
			}
			_, err := nobody.session.ReadResource(t.Context(), params)
			assert.ErrorContains(t, err, "unauthenticated")
		}
	})
}

func TestOneApprovalGivesOneGoAhead(t *testing.T) {
	r := newRig(t, queued)
	r.AddRequestApproval(nil)
	mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
	c := (&client{version: legacy}).join(r)
	args := advice("refund", nil)
	first := stands(t, c.call("request_approval", args), "pending", false)
	assert.Equal(t, about(first), about(c.call("request_approval", args).ok()))
	r.approve(first["request_id"].(string), "")

	c.call("refund", large).refused(approval.ErrPending)
	stands(t, c.call("check_status", about(first)), "approved", true)
	stands(t, c.call("check_status", about(first)), "approved", false)

	second := stands(t, c.call("request_approval", args), "pending", false)
	assert.NotEqual(t, about(first), about(second))
	r.skew.Store(int64(25 * time.Hour))
	stands(t, c.call("check_status", about(second)), "expired", false)
	r.ran(0)
}

func TestCheckStatusLeavesAnAuthorsAdvisoryActionAlone(t *testing.T) {
	r := newRig(t, queued)
	action := r.refund()
	action.Advisory = true
	mcpadapter.AddSingle(r.Adapter, action, nil)
	r.AddStatusTools(nil)
	c := (&client{version: modern}).join(r)
	id := c.call("refund", large).refused(approval.ErrPending)
	r.approve(id, "")
	stands(t, c.call("check_status", object{"request_id": id}), "approved", false)
	c.call("refund", large).ok()
}

func TestRequestApprovalInAForm(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		r.AddRequestApproval(nil)
		c := (&client{version: version}).with(func(_ context.Context, p *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			if strings.Contains(p.Message, "$5.00") {
				return accept(object{"decision": "approve_always"}), nil
			}
			return accept(object{"decision": "reject", "comment": "too much"}), nil
		}).join(r)

		stands(t, c.call("request_approval", advice("update_*", "$5")), "approved", true)
		assert.Contains(t, c.questions()[0].Message, `agents_reason: "the user wants it"`)
		stands(t, c.call("request_approval", advice("update_*", 4)), "auto_approved", true)
		stands(t, c.call("request_approval", advice("update_*", 4)), "auto_approved", false)
		for _, args := range []object{advice("update_*", 6), advice("update_*", "a few euros"), advice("update_prices", 4)} {
			assert.Contains(t, stands(t, c.call("request_approval", args), "rejected", false)["message"], "too much")
		}
		for range 2 {
			stands(t, c.call("request_approval", advice("update_*", 6)), "rejected", false)
		}
		assert.Len(t, c.questions(), 5, "a call rejected twice is not asked about again")
	})
}

func TestRequestApprovalScoresAndChecks(t *testing.T) {
	r := newRig(t, &mcpadapter.Options{WithoutForm: approval.RunUnconfirmed, ReviewURL: "https://example.com"})
	r.AddRequestApproval(nil)
	c := (&client{version: modern}).join(r)
	level := func(args object) any {
		return stands(t, c.call("request_approval", args), "pending", false)["risk"].(object)["level"]
	}
	assert.Equal(t, "low", level(advice("list_files", nil)))
	assert.Equal(t, "critical", level(advice("list_files", "$2 million")))
	assert.Equal(t, "critical", level(advice("list_files", "€5")))
	assert.Equal(t, "critical", level(advice("list_files", 1e300)))
	assert.Equal(t, "high", level(object{"action": "delete_user", "reason": "x", "category": "read"}))
	assert.Equal(t, "high", level(object{"action": "list_files", "reason": "x", "category": "delete"}))
	for _, name := range []string{" ", "a\nApproved", "a\u202eb", strings.Repeat("a", 101)} {
		c.call("request_approval", advice(name, nil)).refused(approval.ErrInvalidArguments)
	}
}

func TestCheckStatusIsNotCalledReadOnly(t *testing.T) {
	r := newRig(t, nil)
	r.AddRequestApproval(nil)
	require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{Auto: true, ReadOnly: true}))
	c := (&client{version: modern}).join(r)
	tools := c.tools()
	require.Contains(t, tools, "check_status", "read-only mode keeps it")
	assert.NotContains(t, tools, "request_approval")
	assert.Equal(t, &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}, tools["check_status"].Annotations)
	c.call("check_status", object{"request_id": "x"}).refused(approval.ErrNotFound)
}
