package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// A Request is one that the client has made.
type Request struct {
	Method string
	Params wire.Object
	// Meta is the _meta in Params.
	Meta wire.Object
	// Modern reports whether it was made in the modern era.
	Modern bool
	// Extra is what the client's transport knows of it, or nil.
	Extra *mcp.RequestExtra

	id       jsonrpc.ID
	progress *progressRoute // Nil if no progress is wanted.
}

// With returns the same request with other parameters.
func (req *Request) With(params wire.Object) *Request {
	changed := *req
	changed.Params = params
	return &changed
}

// Aside returns a request of the proxy's own that comes from the same client.
// It reports no progress.
func (req *Request) Aside(method string, params wire.Object) *Request {
	meta := wire.Object{}
	for _, key := range link.EraKeys {
		if req.Meta.Has(key) {
			meta[key] = req.Meta[key]
		}
	}
	params.SetMeta(meta)
	return &Request{Method: method, Params: params, Meta: meta, Modern: req.Modern, Extra: req.Extra}
}

// fromClient handles the client's messages.
type fromClient struct{ *Relay }

// Serve implements [wire.Handler].
func (r fromClient) Serve(ctx context.Context, message *jsonrpc.Request) (json.RawMessage, error) {
	req, err := readRequest(message)
	if err != nil {
		return nil, err
	}
	if req.Method == "ping" && !r.isOpen() {
		return emptyResult, nil
	}
	if err := r.awaitUpstream(ctx, req); err != nil {
		return nil, err
	}
	result, err := r.route(ctx, req)
	if err != nil || !req.Modern {
		return result, err
	}
	return asModernResult(req.Method, result), nil
}

var emptyResult = json.RawMessage("{}")

func readRequest(message *jsonrpc.Request) (*Request, error) {
	req := &Request{Method: message.Method, Params: wire.Parse(message.Params), id: message.ID}
	req.Extra, _ = message.Extra.(*mcp.RequestExtra)
	req.Meta = req.Params.Object("_meta")
	req.progress = newProgressRoute(req.Meta)

	version := req.Meta.Text(mcp.MetaKeyProtocolVersion)
	req.Modern = ask.Modern(version)
	switch {
	case req.Modern && version != link.ModernVersion:
		data := mcp.UnsupportedProtocolVersionData{Supported: supportedVersions(), Requested: version}
		return nil, &jsonrpc.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version", Data: wire.Encode(data)}
	case req.Modern && !req.Meta.Has(mcp.MetaKeyClientCapabilities):
		return nil, InvalidParams("_meta lacks %s", mcp.MetaKeyClientCapabilities)
	case req.Modern && slices.Contains(legacyMethods, req.Method), !req.Modern && slices.Contains(modernMethods, req.Method):
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: req.Method + " is not in this version of the protocol"}
	}
	return req, nil
}

// The methods that only one era has.
var (
	legacyMethods = []string{"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}
	modernMethods = []string{"server/discover", link.MethodListen}
)

// InvalidParams returns the protocol's error for a request that is wrong.
func InvalidParams(format string, args ...any) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(format, args...)}
}

func (r *Relay) isOpen() bool {
	select {
	case <-r.opened:
		return true
	default:
		return false
	}
}

// awaitUpstream has the upstream greeted if req is the first to say who the
// client is, and waits for that.
func (r *Relay) awaitUpstream(ctx context.Context, req *Request) error {
	if req.Method == "initialize" && r.session.Swap(new(clientOf(req))) == nil {
		close(r.initializing)
	}
	if req.Modern || req.Method == "initialize" {
		r.introduce.Do(func() {
			r.introduced <- clientOf(req)
			close(r.spoke)
		})
	}
	if err := r.awaitIntroduction(ctx); err != nil {
		return err
	}
	select {
	case <-r.opened:
		return r.openErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Relay) route(ctx context.Context, req *Request) (json.RawMessage, error) {
	switch req.Method {
	case "initialize":
		return r.initialize(req), nil
	case "server/discover":
		return r.discover(), nil
	case link.MethodListen:
		return r.listen(ctx, req)
	}
	if !req.Modern {
		r.backlog.release() // Some clients never say that they are initialized.
	}
	switch {
	case req.Modern && !r.upstream.Modern:
		r.passLogLevel(ctx, req)
		return r.carryQuestions(ctx, req)
	case !req.Modern && r.upstream.Modern && slices.Contains(legacyMethods, req.Method):
		return emptyResult, r.standIn(ctx, req)
	}
	defer req.progress.redirect(nil)
	return r.keeper.Serve(ctx, req)
}

// standIn serves a legacy client's request that a modern upstream would not know.
func (r *Relay) standIn(ctx context.Context, req *Request) error {
	switch req.Method {
	case "logging/setLevel":
		r.upstream.SetLogLevel(req.Params["level"])
	case "resources/subscribe":
		return r.watchResource(ctx, req.Params.Text("uri"), sessionWatcher)
	case "resources/unsubscribe":
		r.unwatchResource(req.Params.Text("uri"), sessionWatcher)
	}
	return nil
}

// passLogLevel gives a legacy upstream the level that a modern request asks for.
func (r *Relay) passLogLevel(ctx context.Context, req *Request) {
	level := req.Meta.Text(link.LogLevelKey)
	if previous := r.logLevel.Swap(level); level == "" || previous == level {
		return
	}
	if _, logs := r.upstream.Capability("logging"); logs {
		// The request itself is worth more than its log.
		_, _ = r.upstream.Call(ctx, "logging/setLevel", wire.Object{"level": wire.Encode(level)})
	}
}

// Notice implements [wire.Handler].
func (r fromClient) Notice(ctx context.Context, method string, params json.RawMessage) {
	switch {
	case method == "notifications/initialized":
		r.backlog.release() // The upstream has had its own.
	case !strings.HasPrefix(method, "notifications/"):
		// A request with no id gets no answer, but a lax server would still run it.
	case !r.isOpen() || r.openErr != nil:
	case r.upstream.Modern && method == methodRootsChanged:
		// It asks for the roots whenever it needs them.
	default:
		r.upstream.Notify(ctx, method, params)
	}
}
