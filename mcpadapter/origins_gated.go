package mcpadapter

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/originlog"
)

// A gated tool's reply has the gate's own words in it: a plan, a refusal, an
// approver's comment. They echo values that must not become untrusted, or be
// vouched for, by that. So the middleware leaves such a reply alone, whichever
// side of the gate it is on, and the gate records just what the tool returned.

// A watch tells the middleware that a call went to the gate.
type watch struct{ gated atomic.Bool }

type watchKey struct{ adapter *Adapter }

// enterGate marks the call that ctx belongs to as one whose result the gate records.
func (a *Adapter) enterGate(ctx context.Context) context.Context {
	w, watched := ctx.Value(watchKey{a}).(*watch)
	if !watched {
		w = &watch{}
		ctx = context.WithValue(ctx, watchKey{a}, w)
	}
	w.gated.Store(true)
	return ctx
}

func (a *Adapter) isInsideGate(ctx context.Context) bool {
	w, watched := ctx.Value(watchKey{a}).(*watch)
	return watched && w.gated.Load()
}

// recordResult records what the engine returned, each time that it is passed on,
// since a replay may come after the first one's window.
func recordResult[R any](ctx context.Context, x *exchange, res approval.Result[R], err error) {
	readings := x.adapter.readingsOf(source{names: []string{x.action, x.req.Params.Name}})
	if len(readings) == 0 {
		return
	}
	var c content
	e, _ := errors.AsType[*approval.Error](err)
	own, _ := errors.AsType[*ownReply](err)
	handlers, _ := any(res.Value).(*mcp.CallToolResult)
	switch {
	case own != nil:
		c = contentOf(own.res, own.err)
	case handlers != nil:
		c = contentOf(handlers, nil)
	case res.JSON != nil:
		c.texts = []string{string(res.JSON)}
	case e != nil && e.Code == approval.ErrFailed:
		c = content{texts: []string{e.Message}, failed: true}
	}
	requestID := res.RequestID
	if requestID == "" && e != nil {
		requestID = e.RequestID
	}
	x.record(ctx, x.action, requestID, readings, c)
}

// recordStatus records the result that check_status is about to pass on.
func (x *exchange) recordStatus(ctx context.Context, r approval.Request) {
	if r.Result == nil {
		return
	}
	if readings := x.adapter.readingsOf(source{names: []string{r.Tool}}); len(readings) > 0 {
		x.record(ctx, r.Tool, r.ID, readings, storedContent(r.Result))
	}
}

func (x *exchange) record(ctx context.Context, action, requestID string, readings []originlog.Reading, c content) {
	if len(c.texts) == 0 {
		return
	}
	result := originlog.Result{Tenant: x.who.Tenant, Caller: x.who.ID, Source: action, RequestID: requestID, Sent: string(x.req.Params.Arguments)}
	gateparts.Of(x.adapter.gate).Origins().Record(ctx, c.into(result, readings))
}
