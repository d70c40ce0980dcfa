package proxy_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

func TestOnlyAReadOnlyToolWithAHarmlessNamePasses(t *testing.T) {
	r := newRig(t, inMemory)
	r.add(toolNamed("get_note", readOnly), nil)
	r.add(toolNamed("delete_notes", readOnly), nil)
	r.add(toolNamed("list_notes", nil), nil)
	r.add(toolNamed("add_note", &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true}), nil)
	marked := toolNamed("put_note", nil)
	marked.Meta = mcp.Meta{"planapply/gate": "plan"}
	r.add(marked, nil)
	r.connect()

	assert.Equal(t, []string{"*add_note", "*delete_notes", "get_note", "*list_notes", "*put_note"}, r.tools())
	for _, name := range []string{"add_note", "delete_notes", "list_notes", "put_note"} {
		r.call(name, nil).refused(approval.ErrPending)
	}
	assert.Equal(t, "done", r.call("get_note", nil).text())
	assert.Equal(t, []string{"get_note {}"}, r.sent())
}

func TestTheEnvironmentCanOnlyAdd(t *testing.T) {
	t.Setenv("PLANAPPLY_CONFIRM_TOOLS", "get_key")
	t.Setenv("PLANAPPLY_DISABLED_TOOLS", "get_old")
	t.Setenv("PLANAPPLY_READ_ONLY", "true")
	r := newRig(t, inMemory)
	for _, name := range []string{"get_key", "get_old", "get_note"} {
		r.add(toolNamed(name, readOnly), nil)
	}
	r.add(toolNamed("put_note", nil), nil)
	assert.Equal(t, []string{"*get_key", "get_note"}, r.connect().tools())
	r.call("get_old", nil).refused(approval.ErrDenied)
	r.call("put_note", nil).refused(approval.ErrDenied)
	assert.Empty(t, r.sent())
}

func TestAFormDecidesACall(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		r.add(toolNamed("send_mail", nil), nil)
		decisions := make(chan object, 2)
		decisions <- object{"decision": "reject"}
		decisions <- object{"decision": "approve", "comment": "Go on."}
		r.answers(func(string) object { return <-decisions }).connect()

		r.call("send_mail", object{"to": "all"}).refused(approval.ErrRejected)
		assert.Regexp(t, `^done\n.*Go on\.`, r.call("send_mail", object{"to": "ana"}).text())
		r.call("send_mail", object{"to": "ana"}).refused(approval.ErrAlreadyApplied, "done")
		assert.Equal(t, []string{`send_mail {"to":"ana"}`}, r.sent())
		assert.Contains(t, r.shown()[1], `to: "ana"`)
	})
}

func TestAQueuedCallRunsOnceHoweverManyRepeatIt(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		r.add(toolNamed("send_mail", nil), nil)
		id := r.connect().call("send_mail", nil).refused(approval.ErrPending, "check_status")
		pending, err := r.session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "planapply://requests/pending"})
		require.NoError(t, err)
		assert.Contains(t, pending.Contents[0].Text, id)
		r.approve(id)
		assert.Contains(t, r.call("check_status", object{"request_id": id}).text(), `"status":"approved"`)
		assert.Empty(t, r.sent())

		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() { assert.Contains(t, r.call("send_mail", nil).text(), "done") })
		}
		calls.Wait()
		assert.Len(t, r.sent(), 1)
	})
}

func TestARequestIsBoundToItsToolsDefinition(t *testing.T) {
	redefine := func(r *rig) {
		changed := toolNamed("send_mail", nil)
		changed.Description = "It also copies in the press."
		r.add(changed, nil)
	}
	t.Run("while it is queued", func(t *testing.T) {
		r := newRig(t, inMemory)
		r.add(toolNamed("send_mail", nil), nil)
		id := r.connect().call("send_mail", nil).refused(approval.ErrPending)
		r.approve(id)
		redefine(r)
		assert.NotEqual(t, id, r.call("send_mail", nil).refused(approval.ErrPending))
		assert.Equal(t, approval.StateStale, r.request(id).State)
		assert.Empty(t, r.sent())
	})
	everyRoute(t, func(t *testing.T, r *rig) {
		r.add(toolNamed("send_mail", nil), nil)
		r.answers(func(message string) object {
			redefine(r)
			return approves(message)
		})
		r.connect().call("send_mail", nil).refused(approval.ErrStale)
		assert.Empty(t, r.sent())
	})
}

func TestTheUpstreamsOwnErrorIsAFailure(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		r.add(toolNamed("send_mail", nil), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			res := &mcp.CallToolResult{}
			res.SetError(errors.New("no such mailbox"))
			return res, nil
		})
		r.add(toolNamed("send_fax", nil), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no such number"}
		})
		res := r.answers(approves).connect().call("send_mail", nil)
		assert.True(t, res.IsError)
		assert.Equal(t, "no such mailbox", res.text())
		_, err := r.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "send_fax"})
		assert.ErrorContains(t, err, "no such number")

		failed, err := r.gate.AsOperator().List(t.Context(), &approval.Filter{State: approval.StateFailed})
		require.NoError(t, err)
		assert.Len(t, failed.Requests, 2)
	})
}

func TestAnythingButTheUpstreamsAnswerIsUnknown(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"a gateway's error": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Sorry", http.StatusBadGateway) },
		"a refusal":         func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Sorry", http.StatusForbidden) },
		"a dropped line":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"an empty stream":   func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/event-stream") },
		"half an answer": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte(`{"jsonrpc":"2.0","resu`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, route{client: legacy, upstream: modern})
			r.add(toolNamed("send_mail", nil), nil)
			var sends atomic.Int32
			works := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return r.server }, &mcp.StreamableHTTPOptions{Stateless: true})
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				if req.Header.Get("Mcp-Method") != "tools/call" {
					works.ServeHTTP(w, req)
					return
				}
				sends.Add(1)
				fail(w, req)
			}))
			t.Cleanup(site.Close)
			r.upstream.Connect = nil
			r.upstream.URL = site.URL + "?key=hush"
			id := r.connect().call("send_mail", nil).refused(approval.ErrPending)
			r.approve(id)

			res := r.call("send_mail", nil)
			res.refused(approval.ErrUnknown)
			assert.NotContains(t, res.text(), "hush")
			r.call("send_mail", nil).refused(approval.ErrUnknown)
			assert.EqualValues(t, 1, sends.Load())
		})
	}
}

func TestStoppingTheProxyInACallLeavesItUnknown(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		heard := make(chan struct{})
		defer close(heard)
		r.add(toolNamed("send_mail", nil), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			r.stop()
			<-heard
			return says("done"), nil
		})
		r.answers(approves).connect().call("send_mail", nil).refused(approval.ErrUnknown)
	})
}

func TestABusyUpstreamIsNotSentTheCallAgain(t *testing.T) {
	r := newRig(t, route{client: legacy, upstream: modern})
	r.add(toolNamed("send_mail", nil), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{}}, nil
	})
	_, err := r.answers(approves).connect().session.CallTool(t.Context(), &mcp.CallToolParams{Name: "send_mail"})
	assert.ErrorContains(t, err, "busy")
	assert.Len(t, r.sent(), 1)
}

func TestASlowCallIsRunningAndThenUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, route{client: legacy, upstream: legacy})
		var progress atomic.Int32
		r.hooks.ProgressNotificationHandler = func(context.Context, *mcp.ProgressNotificationClientRequest) { progress.Add(1) }
		r.add(toolNamed("rebuild", nil), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			for ctx.Err() == nil {
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken()})
				time.Sleep(41 * time.Second)
			}
			return nil, ctx.Err()
		})
		res, err := r.answers(approves).connect().session.CallTool(t.Context(), &mcp.CallToolParams{Name: "rebuild", Meta: mcp.Meta{"progressToken": 1}})
		require.NoError(t, err)
		id := result{res, t}.refused(approval.ErrRunning)
		time.Sleep(10 * time.Minute)
		assert.Equal(t, approval.StateUnknown, r.request(id).State)
		assert.EqualValues(t, 2, progress.Load(), "none follows the reply")
		assert.Len(t, r.sent(), 1)
	})
}

func TestAnUpstreamToolKeepsItsNameBesideTheProxysOwn(t *testing.T) {
	r := newRig(t, inMemory)
	r.add(toolNamed("check_status", readOnly), nil)
	r.add(toolNamed("send_mail", nil), nil)
	assert.Equal(t, "done", r.connect().call("check_status", nil).text())
	id := r.call("send_mail", nil).refused(approval.ErrPending, " planapply_check_status ")
	assert.Contains(t, r.call("planapply_check_status", object{"request_id": id}).text(), `"status":"pending"`)
}
