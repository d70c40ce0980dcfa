package relay

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// fromUpstream handles what the upstream sends unasked.
type fromUpstream struct{ *Relay }

// Serve implements [wire.Handler].
func (r fromUpstream) Serve(ctx context.Context, req *jsonrpc.Request) (json.RawMessage, error) {
	if req.Method == "ping" {
		return emptyResult, nil
	}
	if r.Session() == nil {
		if _, known := capabilityFor[req.Method]; !known {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the client takes no requests of this kind"}
		}
		return r.questions.ask(ctx, req.Method, req.Params)
	}
	select {
	case <-r.backlog.released:
		return r.AskClient(ctx, req.Method, req.Params)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Notice implements [wire.Handler].
func (r fromUpstream) Notice(ctx context.Context, method string, params json.RawMessage) {
	switch {
	case method == methodToolsChanged:
		r.keeper.ToolsChanged()
		r.announce(method, params)
	case method == methodPromptsChanged, method == methodResourcesChanged, method == methodResourceUpdated:
		r.announce(method, params)
	case method == "notifications/progress":
		if routed := r.progress.route(params); routed != nil {
			r.client.Notify(ctx, method, routed)
		}
	case !strings.HasPrefix(method, "notifications/"):
	case r.Session() != nil:
		r.backlog.send(func() { r.client.Notify(ctx, method, params) })
	case r.modernClientTakes(method):
		r.client.Notify(ctx, method, params)
	}
}

// modernClientTakes reports whether a notification that belongs to no
// subscription means anything to a modern client.
func (r *Relay) modernClientTakes(method string) bool {
	if !r.isOpen() || r.openErr != nil {
		return false
	}
	if r.upstream.Modern {
		return true
	}
	level, _ := r.logLevel.Load().(string)
	return method == "notifications/message" && level != ""
}

// maxBacklog bounds what a client that never finishes its greeting makes the proxy keep.
const maxBacklog = 1000

// A backlog holds the notifications for a legacy client that has yet to say that
// it is initialized. The upstream is greeted first, and may speak at once.
type backlog struct {
	mu       sync.Mutex
	held     []func()
	released chan struct{}
	release  func()
}

func newBacklog() *backlog {
	b := &backlog{released: make(chan struct{})}
	b.release = sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, send := range b.held {
			send()
		}
		b.held = nil
		close(b.released)
	})
	return b
}

// send calls write at once, or when the backlog is released.
func (b *backlog) send(write func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-b.released:
		write()
	default:
		if len(b.held) < maxBacklog {
			b.held = append(b.held, write)
		}
	}
}
