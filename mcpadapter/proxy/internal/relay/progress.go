package relay

import (
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

const progressKey = "progressToken"

// A progressRoute says where the progress of one request goes. The upstream's
// work can outlast the client's request: the gate may have answered "running",
// or the client may have come back, under another token, with an answer.
// Its methods do nothing on nil.
type progressRoute struct {
	sent    string // The token that the upstream has, as tokenKey spells it.
	current atomic.Pointer[json.RawMessage]
}

func newProgressRoute(meta wire.Object) *progressRoute {
	if !meta.Has(progressKey) {
		return nil
	}
	route := &progressRoute{sent: tokenKey(meta)}
	route.redirect(meta[progressKey])
	return route
}

// tokenKey is the same for a token however its sender escapes it.
func tokenKey(holder wire.Object) string {
	if text := holder.Text(progressKey); text != "" {
		return `"` + text
	}
	return string(holder[progressKey])
}

// redirect sends further progress under another token, or nowhere if that is nil.
func (p *progressRoute) redirect(token json.RawMessage) {
	if p != nil {
		p.current.Store(&token)
	}
}

// progressRoutes are those of the requests that the upstream is working on.
type progressRoutes struct{ bySent sync.Map }

// track follows a route until the function that it returns is called.
func (routes *progressRoutes) track(p *progressRoute) (untrack func()) {
	if p == nil {
		return func() {}
	}
	routes.bySent.Store(p.sent, p)
	return func() { routes.bySent.CompareAndDelete(p.sent, p) }
}

// route returns a notification of progress as the client should get it, or nil.
func (routes *progressRoutes) route(data json.RawMessage) json.RawMessage {
	params := wire.Parse(data)
	found, ok := routes.bySent.Load(tokenKey(params))
	if !ok {
		return data // A task reports progress after its request has been answered.
	}
	token := *found.(*progressRoute).current.Load()
	if token == nil {
		return nil
	}
	params[progressKey] = token
	return params.JSON()
}
