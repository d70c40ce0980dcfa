package wire

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const methodCancelled = "notifications/cancelled"

// A Handler serves what a peer sends.
type Handler interface {
	// Serve answers a request, on a goroutine of its own. ctx ends if the peer
	// cancels it. An error that is a [*jsonrpc.Error] is sent as it is.
	Serve(ctx context.Context, req *jsonrpc.Request) (json.RawMessage, error)
	// Notice takes a notification. Later messages wait until it returns.
	Notice(ctx context.Context, method string, params json.RawMessage)
}

// A Peer is the other end of a connection. It is safe for concurrent use.
type Peer struct {
	conn     mcp.Connection
	lastID   atomic.Int64
	stop     context.CancelFunc
	ended    chan struct{}
	endError error

	mu      sync.Mutex
	waiting map[jsonrpc.ID]chan *jsonrpc.Response // Our requests.
	serving map[jsonrpc.ID]*served                // The peer's.
}

// A served is a request of the peer's that has yet to be answered.
type served struct {
	cancel   context.CancelCauseFunc
	answered chan struct{}
}

// A cancellation is why the context of a request ended that its sender cancelled.
type cancellation struct{ reason string }

func (c cancellation) Error() string { return c.reason }

// NewPeer returns the peer at the other end of conn. Call [Peer.Start] next.
func NewPeer(conn mcp.Connection) *Peer {
	return &Peer{
		conn:    conn,
		ended:   make(chan struct{}),
		waiting: map[jsonrpc.ID]chan *jsonrpc.Response{},
		serving: map[jsonrpc.ID]*served{},
	}
}

// Start reads messages and gives them to h, with ctx's values, until the connection ends.
func (p *Peer) Start(ctx context.Context, h Handler) {
	ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(p.ended)
		for {
			message, err := p.conn.Read(ctx)
			if err != nil {
				p.endError = err
				return
			}
			switch m := message.(type) {
			case *jsonrpc.Response:
				p.deliver(m)
			case *jsonrpc.Request:
				p.dispatch(ctx, h, m)
			}
		}
	}()
}

// Ended is closed when nothing more can be read. Answers may still be written.
func (p *Peer) Ended() <-chan struct{} { return p.ended }

// Err returns why nothing more can be read, or nil while something can.
func (p *Peer) Err() error {
	select {
	case <-p.ended:
		return p.endError
	default:
		return nil
	}
}

func (p *Peer) deliver(res *jsonrpc.Response) {
	p.mu.Lock()
	answer := p.waiting[res.ID]
	delete(p.waiting, res.ID)
	p.mu.Unlock()
	if answer != nil {
		answer <- res
	}
}

func (p *Peer) dispatch(ctx context.Context, h Handler, req *jsonrpc.Request) {
	switch {
	case req.IsCall():
		p.serve(ctx, h, req)
	case req.Method == methodCancelled:
		p.cancelServing(Parse(req.Params))
	default:
		h.Notice(ctx, req.Method, req.Params)
	}
}

func (p *Peer) serve(ctx context.Context, h Handler, req *jsonrpc.Request) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &served{cancel: cancel, answered: make(chan struct{})}
	p.mu.Lock()
	p.serving[req.ID] = s
	p.mu.Unlock()
	go func() {
		defer p.finish(req.ID, s)
		result, err := h.Serve(ctx, req)
		if _, cancelled := errors.AsType[cancellation](context.Cause(ctx)); cancelled {
			return // MCP gives a cancelled request no answer.
		}
		res := &jsonrpc.Response{ID: req.ID, Result: result}
		if err != nil {
			res = &jsonrpc.Response{ID: req.ID, Error: asProtocolError(err)}
		}
		// A peer that cannot be written to has left, which its reader finds.
		_ = p.conn.Write(context.WithoutCancel(ctx), res)
	}()
}

func (p *Peer) finish(id jsonrpc.ID, s *served) {
	p.mu.Lock()
	if p.serving[id] == s { // The peer may have used the id again.
		delete(p.serving, id)
	}
	p.mu.Unlock()
	s.cancel(nil)
	close(s.answered)
}

func asProtocolError(err error) *jsonrpc.Error {
	if own, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return own
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
}

func (p *Peer) cancelServing(params Object) {
	var written any = json.Number(params["requestId"])
	if text := params.Text("requestId"); text != "" {
		written = text
	}
	id, err := jsonrpc.MakeID(written)
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.serving[id]; s != nil {
		s.cancel(cancellation{reason: params.Text("reason")})
	}
}

// Drain waits until the peer's requests so far are answered, for limit at most.
func (p *Peer) Drain(limit time.Duration) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	var open []*served
	p.mu.Lock()
	for _, s := range p.serving {
		open = append(open, s)
	}
	p.mu.Unlock()
	for _, s := range open {
		select {
		case <-s.answered:
		case <-timer.C:
			return
		}
	}
}

// Interrupt ends the contexts of the peer's requests. They are still answered.
func (p *Peer) Interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.serving {
		s.cancel(nil)
	}
}

// Close closes the connection, and ends every request in either direction.
func (p *Peer) Close() error {
	err := p.conn.Close()
	p.stop()
	return err
}
