package mcpadapter

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A replyWindow is the time in which a call's progress and log messages may be
// sent, which ends with the call's reply. A gated handler can outlive it: its
// caller may have heard "running", or have left.
type replyWindow struct {
	mu      sync.Mutex
	closed  bool
	sending sync.WaitGroup
}

// replyWindowKey finds a session's window in a handler's context.
type replyWindowKey struct{ session mcp.Session }

// openReplyWindow returns the context for serving req, and a function to call
// before replying. That function returns once no notification is on its way.
func openReplyWindow(ctx context.Context, req *mcp.CallToolRequest) (context.Context, func()) {
	key := replyWindowKey{req.Session}
	if ctx.Value(key) != nil {
		return ctx, func() {} // This gate is inside another, which sends the reply.
	}
	w := &replyWindow{}
	return context.WithValue(ctx, key, w), w.close
}

func (w *replyWindow) close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.sending.Wait()
}

// enter reports whether the window is open. If so, the reply waits for [replyWindow.leave].
func (w *replyWindow) enter() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return false
	}
	w.sending.Add(1)
	return true
}

func (w *replyWindow) leave() { w.sending.Done() }

// dropLateNotifications is sending middleware. It keeps a gated handler's
// progress and log messages from following the reply. It also keeps the failure
// of any notification from the handler, which might stop half way through its effect.
func (a *Adapter) dropLateNotifications(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		window, gated := ctx.Value(replyWindowKey{req.GetSession()}).(*replyWindow)
		if !gated || !strings.HasPrefix(method, "notifications/") {
			return next(ctx, method, req)
		}
		// The other kinds, such as a change of a resource, are true whenever they arrive.
		if method == "notifications/progress" || method == "notifications/message" {
			if !window.enter() {
				return nil, nil
			}
			defer window.leave()
		}
		if _, err := next(ctx, method, req); err != nil {
			a.engine.Logger.DebugContext(ctx, "planapply: a tool's notification was not delivered",
				slog.String("method", method), slog.Any("error", err))
		}
		return nil, nil
	}
}
