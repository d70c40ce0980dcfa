package mcpadapter_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// newSite returns a rig with the tool refund, for anyone, and its HTTP handler.
func newSite(t *testing.T, opts *mcpadapter.HTTPOptions) (*rig, http.Handler) {
	r := newRig(t, &mcpadapter.Options{AllowAnonymous: true})
	mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
	return r, mcpadapter.NewHTTPHandler(func(*http.Request) *mcp.Server { return r.server }, opts)
}

// modernCall returns a request for a refund that needs nobody's approval.
func modernCall(t *testing.T) *http.Request {
	body := encode(t, object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{
		"name": "refund", "arguments": small,
		"_meta": object{mcp.MetaKeyProtocolVersion: modern, mcp.MetaKeyClientCapabilities: object{}},
	}})
	req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "https://mcp.example/", strings.NewReader(body))
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {modern}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"refund"},
	}
	return req
}

func respond(h http.Handler, req *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, req)
	return w
}

func TestRequestsFromOtherSites(t *testing.T) {
	const app, other = "https://app.example", "https://other.example"
	listed := mcpadapter.HTTPOptions{AllowedOrigins: []string{"https://App.example:443/"}}
	own := http.NewCrossOriginProtection()
	require.NoError(t, own.AddTrustedOrigin(app))
	withOwn := mcpadapter.HTTPOptions{Transport: mcp.StreamableHTTPOptions{CrossOriginProtection: own}} //nolint:staticcheck // Released programs set it.

	for name, tc := range map[string]struct {
		opts                             mcpadapter.HTTPOptions
		origin, fetchSite, authorization string
		served                           bool
	}{
		"no browser":            {served: true},
		"the server's own page": {origin: "https://mcp.example", served: true},
		"its page, by a proxy":  {origin: app, fetchSite: "same-origin", served: true},
		"another site":          {origin: other},
		"another port":          {origin: "https://mcp.example:8443"},
		"a sibling site":        {origin: "https://blog.mcp.example", fetchSite: "same-site"},
		"a sandboxed page":      {origin: "null"},
		"stateless":             {opts: mcpadapter.HTTPOptions{StatelessOnly: true}, origin: other},
		"a token":               {origin: other, authorization: "Bearer x", served: true},
		"a saved password":      {origin: other, authorization: "Basic eDp5"},
		"listed":                {opts: listed, origin: app, fetchSite: "cross-site", served: true},
		"not listed":            {opts: listed, origin: app + ".other.example"},
		"not listed, a token":   {opts: listed, origin: other, authorization: "Bearer x"},
		"all listed":            {opts: mcpadapter.HTTPOptions{AllowedOrigins: []string{"*"}}, origin: other, served: true},
		"trusted by go-sdk":     {opts: withOwn, origin: app, served: true},
		"refused by go-sdk":     {opts: withOwn, origin: other},
	} {
		t.Run(name, func(t *testing.T) {
			r, h := newSite(t, &tc.opts)
			req := modernCall(t)
			req.Header.Set("Origin", tc.origin)
			req.Header.Set("Sec-Fetch-Site", tc.fetchSite)
			req.Header.Set("Authorization", tc.authorization)
			if tc.served {
				assert.Equal(t, http.StatusOK, respond(h, req).Code)
				r.ran(1)
			} else {
				assert.Equal(t, http.StatusForbidden, respond(h, req).Code)
				r.ran(0)
			}
		})
	}
}

func TestOtherSitesCannotUseSessions(t *testing.T) {
	_, h := newSite(t, nil)
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		req := httptest.NewRequestWithContext(t.Context(), method, "https://mcp.example/", nil)
		req.Header.Set("Origin", "https://other.example")
		assert.Equal(t, http.StatusForbidden, respond(h, req).Code, method)
	}
}

func TestWrongOriginsPanic(t *testing.T) {
	for _, origin := range []string{"", "app.example", "https://app.example/chat", "https://*.example"} {
		assert.Panics(t, func() { newSite(t, &mcpadapter.HTTPOptions{AllowedOrigins: []string{origin}}) }, origin)
	}
}

func TestModernRequestWithoutItsVersionHeader(t *testing.T) {
	for _, statelessOnly := range []bool{false, true} {
		r, h := newSite(t, &mcpadapter.HTTPOptions{StatelessOnly: statelessOnly})
		for _, version := range []string{"", legacy} {
			req := modernCall(t)
			req.Header.Set("Mcp-Protocol-Version", version)
			res := respond(h, req)
			assert.Equal(t, http.StatusBadRequest, res.Code)
			assert.Contains(t, res.Body.String(), fmt.Sprintf(`"code":%d`, mcp.CodeHeaderMismatch))
		}
		r.ran(0)
	}
}

func TestBodyLimitHoldsWithoutAVersionHeader(t *testing.T) {
	_, h := newSite(t, &mcpadapter.HTTPOptions{Transport: mcp.StreamableHTTPOptions{MaxRequestBodyBytes: 100}})
	req := modernCall(t)
	req.Header.Del("Mcp-Protocol-Version")
	assert.Equal(t, http.StatusRequestEntityTooLarge, respond(h, req).Code)
}

func TestFormsUnderJSONResponse(t *testing.T) {
	for name, tc := range map[string]struct {
		version         string
		noStream, asked bool
	}{
		"legacy with a GET stream": {version: legacy, asked: true},
		"legacy with none":         {version: legacy, noStream: true},
		"modern":                   {version: modern, noStream: true, asked: true},
	} {
		t.Run(name, func(t *testing.T) {
			r, h := newSite(t, &mcpadapter.HTTPOptions{Transport: mcp.StreamableHTTPOptions{JSONResponse: true}})
			web := httptest.NewServer(h)
			defer web.Close()
			session := connectApprover(t, tc.version, &mcp.StreamableClientTransport{Endpoint: web.URL, DisableStandaloneSSE: tc.noStream})
			defer session.Close()

			res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund", Arguments: large})
			require.NoError(t, err)
			if tc.asked {
				reply{res, t}.ok()
				r.ran(1)
			} else {
				reply{res, t}.refused(approval.ErrCannotAsk)
				r.ran(0)
			}
		})
	}
}

// connectApprover connects a client that approves every form.
func connectApprover(t *testing.T, version string, transport mcp.Transport) *mcp.ClientSession {
	sdk := mcp.NewClient(&mcp.Implementation{Name: "approver"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return yes, nil },
	})
	session, err := sdk.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err)
	return session
}
