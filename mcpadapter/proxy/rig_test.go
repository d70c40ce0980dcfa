package proxy_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/proxy"
)

const legacy, modern = "2025-11-25", "2026-07-28"

type object = map[string]any

// A route is the way from a client to the upstream.
type route struct {
	client, upstream string // Their eras. The upstream speaks only its own.
	http             bool
}

// inMemory is the route of a test that no era bears on.
var inMemory = route{client: modern, upstream: legacy}

// everyRoute runs a test for every pair of eras, over a stream and over HTTP.
func everyRoute(t *testing.T, test func(*testing.T, *rig)) {
	for _, client := range []string{legacy, modern} {
		for _, upstream := range []string{legacy, modern} {
			for transport, overHTTP := range map[string]bool{"stream": false, "http": true} {
				t.Run(client+" to "+upstream+" over "+transport, func(t *testing.T) {
					t.Parallel()
					test(t, newRig(t, route{client: client, upstream: upstream, http: overHTTP}))
				})
			}
		}
	}
}

// A rig is an upstream, a gate and a client. Set them up, then call connect.
type rig struct {
	route
	t *testing.T

	server   *mcp.Server
	upstream proxy.Upstream
	gateOpts approval.Options
	opts     proxy.Options
	hooks    mcp.ClientOptions

	gate     *approval.Gate
	sdk      *mcp.Client
	session  *mcp.ClientSession
	stop     func()     // Ends the context of Serve.
	returned chan error // What Serve returned.

	mu    sync.Mutex
	log   bytes.Buffer
	calls []string // What the upstream's tools were sent, as "name arguments".
	forms []string
}

func newRig(t *testing.T, via route) *rig {
	r := &rig{t: t, route: via, opts: proxy.Options{Adapter: mcpadapter.Options{WithoutForm: approval.Queue}}}
	r.server = mcp.NewServer(&mcp.Implementation{Name: "upstream", Version: "7"}, &mcp.ServerOptions{
		Instructions:              "Be kind.",
		PageSize:                  2,
		SupportedProtocolVersions: []string{via.upstream},
		SubscribeHandler:          func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler:        func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{req.Params.Argument.Value + "na"}}}, nil
		},
	})
	if !via.http {
		r.upstream.Connect = func() (mcp.Transport, error) {
			near, far := mcp.NewInMemoryTransports()
			_, err := r.server.Connect(context.Background(), far, nil)
			return near, err
		}
		return r
	}
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return r.server },
		&mcp.StreamableHTTPOptions{Stateless: via.upstream == modern, PropagateRequestCancellation: true}))
	t.Cleanup(site.Close)
	r.upstream.URL = site.URL
	return r
}

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// serve starts the proxy, and returns the client's end of it.
func (r *rig) serve() mcp.Transport {
	if r.gate == nil {
		r.gateOpts.Logger = slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelWarn}))
		var err error
		r.gate, err = approval.New(r.t.Context(), &r.gateOpts)
		require.NoError(r.t, err)
		r.t.Cleanup(func() { r.gate.Close() })
	}
	near, far := mcp.NewInMemoryTransports()
	returned := make(chan error, 1)
	r.returned = returned
	var serving sync.WaitGroup
	ctx, stop := context.WithCancel(r.t.Context())
	r.stop = stop
	serving.Go(func() { returned <- proxy.Serve(ctx, far, r.gate, r.upstream, &r.opts) })
	r.t.Cleanup(serving.Wait)
	return near
}

//nolint:staticcheck // Roots are deprecated, and servers still ask for them.
func (r *rig) tryToConnect(roots ...*mcp.Root) (err error) {
	if r.hooks.Capabilities == nil && roots == nil {
		r.hooks.Capabilities = &mcp.ClientCapabilities{}
	}
	r.sdk = mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1"}, &r.hooks)
	r.sdk.AddRoots(roots...)
	r.session, err = r.sdk.Connect(r.t.Context(), r.serve(), &mcp.ClientSessionOptions{ProtocolVersion: r.client})
	return err
}

//nolint:staticcheck // Roots are deprecated, and servers still ask for them.
func (r *rig) connect(roots ...*mcp.Root) *rig {
	require.NoError(r.t, r.tryToConnect(roots...))
	require.Equal(r.t, r.client, r.session.InitializeResult().ProtocolVersion)
	session := r.session
	r.t.Cleanup(func() { session.Close() })
	return r
}

// answers gives the client a user, who fills in every form with what fill returns.
func (r *rig) answers(fill func(message string) object) *rig {
	r.hooks.ElicitationHandler = func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		r.mu.Lock()
		r.forms = append(r.forms, req.Params.Message)
		r.mu.Unlock()
		return &mcp.ElicitResult{Action: "accept", Content: fill(req.Params.Message)}, nil
	}
	return r
}

func approves(string) object { return object{"decision": "approve"} }

func (r *rig) shown() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{}, r.forms...)
}

var readOnly = &mcp.ToolAnnotations{ReadOnlyHint: true}

func toolNamed(name string, hints *mcp.ToolAnnotations) *mcp.Tool {
	return &mcp.Tool{Name: name, Annotations: hints, InputSchema: json.RawMessage(`{"type":"object"}`)}
}

// add gives the upstream a tool whose calls are recorded. Without h it answers "done".
func (r *rig) add(tool *mcp.Tool, h mcp.ToolHandler) {
	r.server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		r.mu.Lock()
		r.calls = append(r.calls, tool.Name+" "+string(req.Params.Arguments))
		r.mu.Unlock()
		if h == nil {
			return says("done"), nil
		}
		return h(ctx, req)
	})
}

// sent returns the upstream's calls since it was last called.
func (r *rig) sent() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.calls
	r.calls = nil
	return calls
}

func says(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// tools returns the names that the client is offered, with a * before each gated one.
func (r *rig) tools() (names []string) {
	r.t.Helper()
	for tool, err := range r.session.Tools(r.t.Context(), nil) {
		require.NoError(r.t, err)
		switch tool.Meta["planapply/gate"] {
		case nil:
			names = append(names, tool.Name)
		case "guarded":
			names = append(names, "*"+tool.Name)
		}
	}
	return names
}

type result struct {
	*mcp.CallToolResult
	t *testing.T
}

func (r *rig) call(name string, args any) result {
	r.t.Helper()
	res, err := r.session.CallTool(r.t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	require.NoError(r.t, err)
	return result{res, r.t}
}

func (r result) text() string {
	var texts []string
	for _, c := range r.Content {
		if text, ok := c.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// refused requires an outcome of the gate's, and returns its request's id.
func (r result) refused(code approval.Code, phrases ...string) string {
	r.t.Helper()
	outcome, _ := r.Meta["planapply/outcome"].(object)
	require.Equal(r.t, string(code), outcome["code"], r.text())
	for _, phrase := range phrases {
		require.Contains(r.t, r.text(), phrase)
	}
	id, _ := outcome["request_id"].(string)
	return id
}

func (r *rig) request(id string) approval.Request {
	r.t.Helper()
	request, err := r.gate.AsOperator().Get(context.Background(), id)
	require.NoError(r.t, err)
	return request
}

func (r *rig) approve(id string) {
	r.t.Helper()
	require.NoError(r.t, r.gate.Approve(r.t.Context(), id, approval.Review{By: approval.Principal{ID: "sam"}}))
}

// await returns the next value, and fails a test that would otherwise hang.
func await[T any](t *testing.T, values <-chan T) T {
	t.Helper()
	select {
	case v := <-values:
		return v
	case <-time.After(30 * time.Second):
		require.FailNow(t, "nothing came")
		panic("unreachable")
	}
}
