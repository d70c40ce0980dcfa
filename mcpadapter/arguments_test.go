package mcpadapter_test

import (
	"context"
	"encoding/json"
	"errors"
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

type rawHook = func(context.Context, approval.Call, json.RawMessage) (approval.Verdict, error)

// gatings are the ways to put a raw handler behind the gate.
var gatings = map[string]func(*rig, *mcp.Tool, rawHook){
	"Protect": func(r *rig, tool *mcp.Tool, hook rawHook) {
		r.server.AddTool(tool, r.echo)
		require.NoError(r.t, r.Protect(&mcpadapter.ProtectOptions{Confirm: []string{tool.Name}, RequiresApproval: hook}))
	},
	"AsSent": func(r *rig, tool *mcp.Tool, hook rawHook) {
		r.wrap(tool, &mcpadapter.GuardOptions[json.RawMessage]{RequiresApproval: hook, AsSent: true})
	},
	"Wrap": func(r *rig, tool *mcp.Tool, hook rawHook) {
		r.wrap(tool, &mcpadapter.GuardOptions[json.RawMessage]{RequiresApproval: hook})
	},
}

func (r *rig) wrap(tool *mcp.Tool, opts *mcpadapter.GuardOptions[json.RawMessage]) {
	h, err := r.Wrap(tool, r.echo, opts)
	require.NoError(r.t, err)
	r.server.AddTool(tool, h)
}

func toolWith(properties string) *mcp.Tool {
	return &mcp.Tool{Name: "edit", InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)}
}

var allowAll = verdict[json.RawMessage](approval.Allow())

func TestRealSchemasRunAsBare(t *testing.T) {
	for name, gating := range gatings {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			gating(r, toolWith(`"cursor":{"type":"string","default":null},"path":{"type":"string","pattern":"^(?!\\.).+$"},
				"env":{"type":"object","additionalProperties":{"type":"string"}},"old":{"type":"string","required":true}`), allowAll)
			c := (&client{version: modern}).join(r)
			for _, args := range []string{`{"id":"a"}`, `{"path":"a.txt"}`, `{"env":{"NO_PROXY":"a","no_proxy":"a"}}`, `{"old":"x"}`} {
				assert.Equal(t, args, c.call("edit", json.RawMessage(args)).text())
			}
			c.call("edit", object{"path": ".env"}).refused(approval.ErrInvalidArguments, "path must match")
			c.call("edit", object{"path": "a", "PATH": ".env"}).refused(approval.ErrInvalidArguments, "only by case")
			c.call("edit", object{"old": 1}).refused(approval.ErrInvalidArguments, "old must be a string")
			assert.Contains(t, r.logged(), "#/properties/old/required")
		})
	}
}

func TestHooksLearnTheDefaults(t *testing.T) {
	for name, handled := range map[string]string{"Protect": `{"title":"t"}`, "AsSent": `{"title":"t"}`, "Wrap": `{"public":true,"title":"t"}`} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			gatings[name](r, toolWith(`"public":{"type":"boolean","default":true}`),
				func(_ context.Context, _ approval.Call, args json.RawMessage) (approval.Verdict, error) {
					assert.Equal(t, `{"public":true,"title":"t"}`, string(args))
					return approval.Ask("it is public"), nil
				})
			c := (&client{version: modern}).with(always(yes)).join(r)
			assert.Equal(t, handled, c.call("edit", object{"title": "t"}).text())
			assert.Contains(t, c.questions()[0].Message, "public: true")
			assert.Equal(t, name != "Wrap", strings.Contains(c.questions()[0].Message, "\n  schema_defaults.public: true"))
		})
	}
}

func TestACallerCannotReplaceTheDefaultsThatAreShown(t *testing.T) {
	r := newRig(t, queued)
	gatings["Protect"](r, toolWith(`"public":{"default":true},"rows":{"items":{"properties":{"n":{"default":1}}}}`), nil)
	args := object{"schema_defaults": object{"public": false}, "rows": []object{{}, {}, {}}}
	request := r.request((&client{version: modern}).join(r).call("edit", args).refused(approval.ErrPending))
	assert.JSONEq(t, encode(t, args), string(request.Arguments))
	assert.Regexp(t, `"schema_defaults_by_the_server_\w+":\{"public":true,"rows\[0\].n and 2 more like it":1\}\}$`, string(request.Plan))
}

const pullRequest = `"pullNumber":{"type":"number"},"draft":{"type":"boolean"},"labels":{"type":"array"},"env":{"type":"object"}`

var nearMisses = []string{`{"pullNumber":"2"}`, `{"draft":"true"}`, `{"draft":null}`, `{"labels":"[\"a\"]"}`, `{"env":{"A":1,"a":2}}`}

func TestANearMissRunsAsSentOnceAPersonHasSeenIt(t *testing.T) {
	limit := func(_ context.Context, _ approval.Call, args json.RawMessage) (approval.Verdict, error) {
		var in struct{ PullNumber int }
		if err := json.Unmarshal(args, &in); err != nil || in.PullNumber > 100 {
			return approval.Deny("not that one"), err
		}
		return approval.Allow(), nil
	}
	for _, name := range []string{"Protect", "AsSent"} {
		everywhere(t, func(t *testing.T, c *client) {
			r := newRig(t, nil)
			gatings[name](r, toolWith(pullRequest), limit)
			c.with(always(yes)).join(r)
			assert.Equal(t, `{"pullNumber":2}`, c.call("edit", object{"pullNumber": 2}).text())
			c.call("edit", object{"pullNumber": "101"}).refused(approval.ErrDenied, "not that one")
			c.call("edit", object{"pullNumber": "two"}).refused(approval.ErrInvalidArguments)
			assert.Empty(t, c.questions())
			for _, args := range nearMisses {
				assert.Equal(t, args, c.call("edit", json.RawMessage(args)).text())
			}
			require.Len(t, c.questions(), len(nearMisses))
			assert.Contains(t, c.questions()[0].Message, "pullNumber must be a number, not a string")
			assert.Contains(t, c.questions()[0].Message, `  pullNumber: "2"`)
		})
	}
}

func TestNothingStandsInForThePersonWhomANearMissNeeds(t *testing.T) {
	for name, arrange := range map[string]func(*testing.T) *rig{
		"Allow": func(t *testing.T) *rig {
			r := newRig(t, nil)
			gatings["Protect"](r, toolWith(pullRequest), allowAll)
			return r
		},
		"RunUnconfirmed": func(t *testing.T) *rig {
			r := newRig(t, &mcpadapter.Options{WithoutForm: approval.RunUnconfirmed})
			gatings["Protect"](r, toolWith(pullRequest), nil)
			return r
		},
		"a rule": func(t *testing.T) *rig {
			r := newRig(t, nil)
			gatings["Protect"](r, toolWith(pullRequest), nil)
			(&client{version: modern}).with(always(accept(object{"decision": "approve_always"}))).join(r).call("edit", nil)
			r.effects.Store(0)
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := arrange(t)
			c := (&client{version: modern}).join(r)
			for _, args := range nearMisses {
				assert.Regexp(t, "^(cannot_ask|pending): ", c.call("edit", json.RawMessage(args)).text())
			}
			r.ran(0)
			assert.Equal(t, `{"pullNumber":2}`, c.call("edit", object{"pullNumber": 2}).text())
		})
	}
}

func TestPlainWrapRefusesNearMisses(t *testing.T) {
	r := newRig(t, nil)
	gatings["Wrap"](r, toolWith(pullRequest), allowAll)
	c := (&client{version: modern}).with(always(yes)).join(r)
	for _, args := range []string{`{"pullNumber":"2"}`, `{"draft":null}`, `{"labels":"[]"}`, `{"A":1,"a":2}`, `{"A":1,"a":2,"env":{"B":1,"b":2}}`} {
		c.call("edit", json.RawMessage(args)).refused(approval.ErrInvalidArguments)
	}
	assert.Empty(t, c.questions())

	const likelyMap = `{"env":{"NO_PROXY":"a","no_proxy":"a"}}`
	assert.Equal(t, likelyMap, c.call("edit", json.RawMessage(likelyMap)).text())
	require.Len(t, c.questions(), 1)
	assert.Contains(t, c.questions()[0].Message, "differ only by case")
}

func TestAuthorizeCoversAReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil)
		r.server.AddTool(rawTool("export", nil), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			time.Sleep(time.Minute)
			r.effects.Add(1)
			return says("the ledger"), nil
		})
		check := func() error { return nil }
		require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{
			Auto: true, RequiresApproval: allowAll,
			Authorize: func(_ context.Context, c approval.Call, args json.RawMessage) error {
				assert.Equal(t, "export", c.Tool)
				assert.NotEmpty(t, c.Principal.ID)
				assert.Equal(t, `{"amount":7}`, string(args))
				return check()
			},
		}))
		c := (&client{version: legacy}).join(r)
		c.call("export", nil).refused(approval.ErrRunning)
		time.Sleep(time.Minute)

		check = func() error { return errors.New("you have left the team") }
		c.call("export", nil).refused(approval.ErrDenied, "you have left the team")
		check = func() error { panic("private") }
		c.call("export", nil).refused(approval.ErrUnavailable)
		check = func() error { return nil }
		assert.Contains(t, c.call("export", nil).text(), "the ledger", "a denial does not use up the outcome")
		r.ran(1)
	})
}

func TestAnApprovalDoesNotOutliveItsDefaults(t *testing.T) {
	r := newRig(t, queued)
	gatings["Protect"](r, toolWith(`"public":{"default":false}`), nil)
	c := (&client{version: modern}).join(r)
	id := c.call("edit", nil).refused(approval.ErrPending)
	r.approve(id, "")
	r.server.AddTool(toolWith(`"public":{"default":true}`), r.echo)
	assert.NotEqual(t, id, c.call("edit", nil).refused(approval.ErrPending))
	assert.Equal(t, approval.StateStale, r.request(id).State)
	r.ran(0)
}

func TestHooksAndHandlersCannotChangeTheStoredArguments(t *testing.T) {
	r := newRig(t, nil)
	var id string
	r.server.AddTool(toolWith(""), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call, _ := approval.CallFrom(ctx)
		id = call.RequestID
		defer clear(req.Params.Arguments)
		return says(string(req.Params.Arguments)), nil
	})
	require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{
		Auto:      true,
		Authorize: func(_ context.Context, _ approval.Call, args json.RawMessage) error { clear(args); return nil },
		Describe:  func(_ string, args json.RawMessage) approval.Impact { clear(args); return approval.Impact{} },
		RequiresApproval: func(_ context.Context, _ approval.Call, args json.RawMessage) (approval.Verdict, error) {
			clear(args)
			return approval.Allow(), nil
		},
	}))
	assert.Equal(t, `{"n":1}`, (&client{version: modern}).join(r).call("edit", object{"n": 1}).text())
	assert.Equal(t, `{"n":1}`, string(r.request(id).Plan))
}

func TestAnIdempotentToolCanBeSetBack(t *testing.T) {
	for name, gating := range gatings {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			tool := toolWith(`"on":{"type":"boolean"}`)
			tool.Annotations = &mcp.ToolAnnotations{IdempotentHint: true}
			gating(r, tool, allowAll)
			c := (&client{version: modern}).join(r)
			for _, on := range []bool{true, false, true} {
				assert.Equal(t, encode(t, object{"on": on}), c.call("edit", object{"on": on}).text())
			}
			r.ran(3)
		})
	}
}

func TestOurOwnToolsTakeWhatClientsSend(t *testing.T) {
	r := newRig(t, nil)
	mcpadapter.AddPair(r.Adapter, r.refund(), nil)
	r.AddRequestApproval(nil)
	c := (&client{version: modern}).with(always(yes)).join(r)

	plan := c.call("refund_plan", object{"order": "A1", "cents": "50", "card": nil}).ok()
	assert.Equal(t, object{"order": "A1", "cents": 50.0}, plan["plan"])
	c.call("refund_apply", object{"ticket": plan["ticket"], "Summary": "x"}).refused(approval.ErrInvalidArguments, "only by case")
	applied := c.call("refund_apply", object{"ticket": plan["ticket"], "summary": nil, "toolCallId": "7", "cents": 9999}).ok()
	assert.InDelta(t, 50, applied["result"].(object)["cents"], 0)
	status := c.call("check_status", object{"request_id": plan["request_id"], "wait_seconds": "0", "toolCallId": "8"}).ok()
	assert.Equal(t, plan["request_id"], status["request_id"])

	asked := object{"action": "buy", "reason": "r", "category": nil, "params": `{"estimatedCost": 12.5}`, "from": "acme"}
	assert.Equal(t, true, c.call("request_approval", asked).ok()["proceed"])
	assert.Contains(t, c.questions()[0].Message, "$12.50")
	assert.Contains(t, c.questions()[0].Message, `params.from: "acme"`)
	asked["estimatedCost"] = 1
	c.call("request_approval", asked).refused(approval.ErrInvalidArguments, "estimatedCost has one value in params")
}

func TestGuardedToolTakesConstraintTags(t *testing.T) {
	type receipt struct {
		Cents int64    `json:"cents" jsonschema:"minimum=1"`
		Notes []string `json:"notes"`
	}
	r := newRig(t, nil)
	mcpadapter.AddPair(r.Adapter, r.refund(), nil)
	pay := func(_ context.Context, _ *mcp.CallToolRequest, in refundArgs) (*mcp.CallToolResult, receipt, error) {
		return nil, receipt{Cents: in.Cents}, nil
	}
	mcpadapter.AddGuarded(r.Adapter, &mcp.Tool{Name: "pay"}, pay, nil)
	c := (&client{version: legacy}).with(always(yes)).join(r)
	tools := c.tools()
	assert.Equal(t, tools["refund_plan"].InputSchema, tools["pay"].InputSchema)
	c.call("pay", object{"order": "A1", "cents": 0}).refused(approval.ErrInvalidArguments, "cents must be at least 1")
	conforms(t, tools["pay"], c.call("pay", small).ok())
	assert.Empty(t, r.logged())

	type mistyped struct {
		N int `jsonschema:"minimun=1"`
	}
	h := func(context.Context, *mcp.CallToolRequest, mistyped) (*mcp.CallToolResult, any, error) {
		return nil, nil, nil
	}
	assert.Contains(t, panicOf(func() { mcpadapter.AddGuarded(r.Adapter, &mcp.Tool{Name: "x"}, h, nil) }), `unknown key "minimun"`)
	assert.Contains(t, panicOf(func() {
		mcpadapter.AddGuarded(r.Adapter, &mcp.Tool{Name: "x"}, pay, &mcpadapter.GuardOptions[refundArgs]{AsSent: true})
	}), "AsSent is for Wrap")
}

func panicOf(f func()) (text string) {
	defer func() { text, _ = recover().(string) }()
	f()
	return ""
}
