package mcpadapter_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

func TestIdentity(t *testing.T) {
	anonymous := &mcpadapter.Options{AllowAnonymous: true}
	custom := &mcpadapter.Options{Principal: func(context.Context, *mcp.CallToolRequest) (approval.Principal, error) {
		return approval.Principal{ID: "eve"}, nil
	}}
	for name, tc := range map[string]struct {
		client *client
		opts   *mcpadapter.Options
		want   string
	}{
		"memory":          {&client{version: legacy}, nil, "^local:."},
		"token":           {&client{version: legacy, transport: "http", token: "ana"}, nil, "^ana$"},
		"legacy no token": {&client{version: legacy, transport: "http"}, nil, ""},
		"modern no token": {&client{version: modern, transport: "http"}, nil, ""},
		"no user id":      {&client{version: modern, transport: "http", token: "+pay"}, nil, ""},
		"posing as local": {&client{version: modern, transport: "http", token: "local:root"}, nil, ""},
		"sse":             {&client{version: legacy, transport: "sse"}, nil, ""},
		"sse with token":  {&client{version: legacy, transport: "sse", token: "ana"}, nil, ""},
		"sse anonymous":   {&client{version: legacy, transport: "sse"}, anonymous, "^anonymous$"},
		"sse custom":      {&client{version: legacy, transport: "sse"}, custom, "^eve$"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, tc.opts)
			mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
			res := tc.client.join(r).call("refund", small)
			if tc.want != "" {
				assert.Regexp(t, tc.want, res.ok()["result"].(object)["for"])
				return
			}
			res.refused(approval.ErrUnauthenticated)
			assert.Len(t, r.events(approval.EventRefused), 1)
			r.ran(0)
		})
	}
}

func TestScopesAreThoseOfTheCurrentCall(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		action := r.refund()
		action.Scopes = []string{"pay"}
		mcpadapter.AddPair(r.Adapter, action, nil)
		c := (&client{version: version, transport: "http", token: "ana+pay"}).join(r)
		args := c.plan(small)
		c.present("ana")
		c.call("refund_apply", args).refused(approval.ErrDenied, "pay")
		r.ran(0)
		c.present("ana+pay")
		c.call("refund_apply", args).ok()
	})
}

func TestMissingScopesAreNamed(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		action := r.refund()
		action.Scopes = []string{"orders:read", "pay", "orders:write"}
		mcpadapter.AddSingle(r.Adapter, action, nil)
		c := (&client{version: version, transport: "http", token: "ana+pay"}).join(r)
		res := c.call("refund", small)
		res.refused(approval.ErrDenied, `the scopes "orders:read", "orders:write"`, "sign in with")
		assert.NotContains(t, res.text(), "Do not try")
		assert.Equal(t, object{"code": "denied", "scope": "orders:read orders:write"}, res.Meta["planapply/outcome"])

		c.present("ana+pay+orders:read")
		c.call("refund", small).refused(approval.ErrDenied, `the scope "orders:write"`)
		r.ran(0)
	})
}

func TestTaskAndClientReachTheRequest(t *testing.T) {
	const inMeta, inHeader = "4bf92f3577b34da6a3ce929d0e0e4736", "0af7651916cd43dd8448eb211c80319c"
	parent := func(id string) string { return "00-" + id + "-00f067aa0ba902b7-01" }
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		mcpadapter.AddPair(r.Adapter, r.refund(), nil)
		c := (&client{version: version, transport: "http", token: "ana", header: http.Header{"Traceparent": {parent(inHeader)}}}).join(r)
		for given, want := range map[string]string{inMeta: inMeta, "": inHeader, strings.Repeat("0", 32): inHeader, "a" + strings.Repeat("!", 30) + "a": inHeader} {
			plan := c.send(mcp.CallToolParams{Name: "refund_plan", Arguments: small, Meta: mcp.Meta{"traceparent": parent(given)}}).ok()
			req := r.request(plan["request_id"].(string))
			assert.Equal(t, []string{want, "Test Client"}, []string{req.Task, req.Client})
		}
	})
}

func TestBodyIsBounded(t *testing.T) {
	r := newRig(t, nil)
	h := mcpadapter.NewHTTPHandler(func(*http.Request) *mcp.Server { return r.server }, nil)
	eras(t, func(t *testing.T, version string) {
		req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat(" ", 5<<20)))
		req.Header = http.Header{"Mcp-Protocol-Version": {version}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		w := httptest.NewRecorder()
		h.ServeHTTP(w, req)
		assert.Equal(t, http.StatusRequestEntityTooLarge, w.Code)
	})
}

func TestServerBuiltForEachRound(t *testing.T) {
	r := newRig(t, nil)
	replica := func() *client {
		s := mcp.NewServer(&mcp.Implementation{Name: "replica"}, nil)
		mcpadapter.AddPair(mcpadapter.New(s, r.gate, nil), r.refund(), nil)
		return (&client{version: modern, transport: "stateless", token: "ana", manual: true}).connect(t, s)
	}
	replica().send(replica().answered("refund_apply", replica().plan(large))).ok()
	r.ran(1)
}
