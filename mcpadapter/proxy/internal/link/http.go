package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	// codeRejected is how go-sdk marks a failure of its own transport.
	codeRejected = -32005
	// MaxMessage bounds one message from the upstream, far above what clients take.
	MaxMessage = 256 << 20
)

// HTTP returns the source of a server at an endpoint. client may be nil.
func HTTP(endpoint string, client *http.Client) Source {
	client = cmp.Or(client, http.DefaultClient)
	dial := func(ctx context.Context) (mcp.Connection, error) {
		c := &httpConn{base: cmp.Or(client.Transport, http.DefaultTransport)}
		own := *client
		own.Transport = c
		transport := &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &own, MaxEventSize: MaxMessage}
		c.open, c.stop = context.WithCancel(context.WithoutCancel(ctx))
		var err error
		c.Connection, err = transport.Connect(ctx)
		return c, err
	}
	dialSSE := func(ctx context.Context) (mcp.Connection, error) {
		// The stream lasts as long as its context, so ctx may end only the wait for it.
		stream, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer context.AfterFunc(ctx, cancel)()
		conn, err := (&mcp.SSEClientTransport{Endpoint: endpoint, HTTPClient: client}).Connect(stream)
		if err != nil {
			return nil, err
		}
		return sseConn{conn}, nil
	}
	return Source{Dial: dial, DialOlder: dialSSE}
}

// An httpConn is go-sdk's streamable connection, with the parts added that
// go-sdk does only for a client of its own: the headers that depend on the
// session or the tool, and a legacy server's stream of notifications.
type httpConn struct {
	mcp.Connection
	base    http.RoundTripper
	version atomic.Pointer[string] // Nil until the greeting.
	open    context.Context        // It ends with the connection.
	stop    context.CancelFunc
}

// streamID is the id of the request that stands for a legacy server's stream.
const streamID = "stream"

// streamKey marks the context of that request.
type streamKey struct{}

// openStream opens the GET on which a legacy server sends what belongs to no
// call. It is written as the modern era's request for the same thing, which
// RoundTrip turns into the GET, so that go-sdk reads and resumes the stream.
func (c *httpConn) openStream() {
	opened := make(chan struct{})
	go func() {
		defer close(opened)
		id, _ := jsonrpc.MakeID(streamID) // A string is always an id.
		err := c.Connection.Write(context.WithValue(c.open, streamKey{}, true), &jsonrpc.Request{ID: id, Method: MethodListen})
		// Any answer but a stream means that the server has none.
		if _, unreachable := errors.AsType[*url.Error](err); unreachable && c.open.Err() == nil {
			time.AfterFunc(reopenPause, c.openStream)
		}
	}()
	select {
	case <-opened:
	case <-time.After(streamPatience):
	}
}

// RoundTrip implements [http.RoundTripper].
func (c *httpConn) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	req = req.Clone(ctx)
	if version := c.version.Load(); version != nil && req.Header.Get(versionHeader) == "" {
		req.Header.Set(versionHeader, *version)
	}
	if c.isModern() {
		maps.Copy(req.Header, argumentHeaders(ctx))
	}
	if ctx.Value(streamKey{}) != nil && req.Method == http.MethodPost {
		req.Method = http.MethodGet
		req.Body = nil
		req.GetBody = nil
		req.ContentLength = 0
		req.Header.Del("Content-Type")
		req.Header.Set("Accept", "text/event-stream")
	}
	return c.base.RoundTrip(req)
}

func (c *httpConn) isModern() bool {
	version := c.version.Load()
	return version != nil && ask.Modern(*version)
}

// Read implements [mcp.Connection].
func (c *httpConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := c.Connection.Read(ctx)
		if err != nil {
			return nil, transportError(err)
		}
		if res, ok := message.(*jsonrpc.Response); !ok || res.ID.Raw() != streamID {
			return message, nil
		}
		time.AfterFunc(reopenPause, c.openStream) // The stream has ended.
	}
}

// Write implements [mcp.Connection].
func (c *httpConn) Write(ctx context.Context, message jsonrpc.Message) error {
	req, isRequest := message.(*jsonrpc.Request)
	switch {
	case isRequest && req.IsCall():
		ctx = c.untilClosed(ctx)
	case isRequest && c.isModern():
		return nil // There is no session to notify. A call is cancelled by closing its stream.
	}
	err := c.Connection.Write(ctx, message)
	// A server may answer with an error under an HTTP status such as 400.
	if own, ok := errors.AsType[*jsonrpc.Error](err); ok && own.Code != codeRejected {
		return own
	}
	return transportError(err)
}

// untilClosed returns a context that also ends with the connection. go-sdk
// would go on waiting for a call's response after that.
func (c *httpConn) untilClosed(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(c.open, cancel)
	context.AfterFunc(ctx, func() { forget() })
	return ctx
}

// Close implements [mcp.Connection].
func (c *httpConn) Close() error {
	c.stop()
	_ = c.Connection.Close() // A server that is not told ends the session by itself.
	return nil
}

// An sseConn is a connection over the HTTP transport of 2024.
type sseConn struct{ mcp.Connection }

// Write implements [mcp.Connection].
func (c sseConn) Write(ctx context.Context, message jsonrpc.Message) error {
	return transportError(c.Connection.Write(ctx, message))
}

// transportError rewords a failure so that it cannot pass for the server's own
// answer, and leaves out the URL, which may hold a secret.
func transportError(err error) error {
	if err == nil {
		return nil
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("%w: %s", wire.ErrNotSent, err.Error())
	}
	return errors.New(err.Error())
}
