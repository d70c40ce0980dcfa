// Package link is the proxy's connection to its upstream, the server that it
// stands in front of. [Start] reaches it, [Link.Greet] settles which era of MCP
// it speaks, and [Link.Call] sends it a request of either era.
package link

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// A Source says how to reach the upstream. Each call of a dial gives a new
// connection, which outlives its context.
type Source struct {
	Dial func(context.Context) (mcp.Connection, error)
	// DialOlder, if not nil, is tried when no greeting works over Dial.
	DialOlder func(context.Context) (mcp.Connection, error)
}

// A Link is a connection to the upstream. It is safe for concurrent use once
// [Link.Greet] has returned.
type Link struct {
	// Greeting is what the upstream has said of itself.
	Greeting

	source  Source
	handler wire.Handler
	conn    mcp.Connection
	peer    *wire.Peer
	client  Client

	// logLevel is what a legacy client has set, for a modern upstream.
	logLevel atomic.Pointer[json.RawMessage]
	// acknowledged holds a function for each open subscription, by its id as JSON.
	acknowledged sync.Map
}

// Start connects to the upstream, and gives h whatever that sends unasked.
func Start(ctx context.Context, source Source, h wire.Handler) (*Link, error) {
	l := &Link{source: source, handler: h}
	if err := l.connect(ctx, source.Dial); err != nil {
		return nil, err
	}
	return l, nil
}

// connect replaces the link's connection.
func (l *Link) connect(ctx context.Context, dial func(context.Context) (mcp.Connection, error)) error {
	if l.peer != nil {
		_ = l.peer.Close() // It has failed already, and that error is the one to report.
	}
	conn, err := dial(ctx)
	if err != nil {
		return err
	}
	l.conn = conn
	l.peer = wire.NewPeer(conn)
	l.peer.Start(ctx, receiver{l})
	return nil
}

// Ended is closed when the upstream has gone.
func (l *Link) Ended() <-chan struct{} { return l.peer.Ended() }

// Err says why the upstream has gone, or is nil.
func (l *Link) Err() error { return l.peer.Err() }

// Close ends the connection, and the upstream if it is our process. That has a
// moment to answer what it was sent. Its error says that it failed by itself.
func (l *Link) Close() error { return l.peer.Close() }

// Call sends a request, with the _meta that the upstream's era calls for. Its
// errors are those of [wire.Peer.Call]. params is not changed.
func (l *Link) Call(ctx context.Context, method string, params wire.Object) (json.RawMessage, error) {
	return l.peer.Call(ctx, method, l.inUpstreamEra(params))
}

// Notify sends a notification.
func (l *Link) Notify(ctx context.Context, method string, params json.RawMessage) {
	l.peer.Notify(ctx, method, params)
}

// SetLogLevel asks a modern upstream for log messages in every later request.
func (l *Link) SetLogLevel(level json.RawMessage) { l.logLevel.Store(&level) }

func (l *Link) inUpstreamEra(params wire.Object) json.RawMessage {
	meta := params.Object("_meta")
	switch {
	case l.Modern && meta.Has(mcp.MetaKeyClientCapabilities) && meta.Text(mcp.MetaKeyProtocolVersion) == l.Version:
		return params.JSON()
	case l.Modern:
		maps.Copy(meta, l.client.meta())
		if level := l.logLevel.Load(); level != nil {
			meta[LogLevelKey] = *level
		}
	case meta.Has(mcp.MetaKeyProtocolVersion):
		for _, key := range EraKeys {
			delete(meta, key)
		}
	default:
		return params.JSON()
	}
	changed := wire.Object{}
	maps.Copy(changed, params)
	changed.SetMeta(meta)
	return changed.JSON()
}

// LogLevelKey is the key of _meta by which a modern request asks for log messages.
const LogLevelKey = mcp.MetaKeyLogLevel //nolint:staticcheck // Logging is deprecated, and servers still use it.

// EraKeys are the keys of _meta by which a modern request says what a legacy
// session says once.
var EraKeys = []string{mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientInfo, mcp.MetaKeyClientCapabilities, LogLevelKey}

// A receiver keeps for the link what concerns only the link.
type receiver struct{ link *Link }

func (r receiver) Serve(ctx context.Context, req *jsonrpc.Request) (json.RawMessage, error) {
	return r.link.handler.Serve(ctx, req)
}

func (r receiver) Notice(ctx context.Context, method string, params json.RawMessage) {
	if method != MethodAcknowledged {
		r.link.handler.Notice(ctx, method, params)
		return
	}
	id := wire.Parse(params).Object("_meta")[mcp.MetaKeySubscriptionID]
	if acknowledge, ok := r.link.acknowledged.Load(string(id)); ok {
		acknowledge.(func())()
	}
}
