package proxy

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// callTool passes, gates or refuses a call.
func (p *proxy) callTool(ctx context.Context, req *relay.Request) (json.RawMessage, error) {
	if err := checkSpelling(req.Params); err != nil {
		return nil, err
	}
	name := req.Params.Text("name")

	// Only a tool that passes goes by a listing that is not made for this call.
	tools := p.catalog.recent()
	listNow := tools == nil || !p.needsNoListing(ctx, tools, name)
	if listNow {
		fresh, err := p.refresh(ctx, req)
		if err != nil {
			return p.callWithoutListing(ctx, req, err)
		}
		tools = fresh
	}
	if own := p.own.toolNamed(name, tools); own != nil {
		return p.own.callTool(ctx, req, own)
	}
	t := tools.byName[name]
	if t == nil { // Passing it on would run, unjudged, a tool that the server has and does not list.
		return nil, relay.InvalidParams("unknown tool %.200q", name)
	}
	v, err := p.viewOf(ctx, tools)
	if err != nil {
		return p.refuseUnjudged(ctx, req, err)
	}
	if why := p.whyHidden(v, t); why != "" {
		return p.refuse(ctx, req, approval.ErrDenied, why)
	}
	if !p.passes(v.file, t) {
		p.catalog.gated.Store(name, true)
		return p.callGated(ctx, req, v, t, listNow)
	}
	switch may, err := p.mayBypass(ctx, req, t); {
	case err != nil:
		return p.refuseUnjudged(ctx, req, err)
	case !may:
		return p.callGated(ctx, req, v, t, listNow)
	}
	return p.forward(link.ForTool(ctx, t.schema, req.Params["arguments"]), req)
}

// mayBypass reports false if an identical call has an open request, from before
// the policy file let its tool pass. That request could otherwise run it again.
func (p *proxy) mayBypass(ctx context.Context, req *relay.Request, t *tool) (bool, error) {
	if p.source == nil {
		return true, nil
	}
	// A read-only tool is spared the store, unless a file observes it or it was gated
	// here. A request from before a restart could only read a second time.
	if _, gated := p.catalog.gated.Load(t.Name); !gated && p.policy() != nil && p.selection(t) == policyfile.ByEntry {
		return true, nil
	}
	call, err := p.own.toolRequest(req.With(wire.Object{"_meta": req.Meta.JSON()}))
	if err != nil {
		return false, err
	}
	call.Params.Name = t.Name
	call.Params.Arguments = req.Params["arguments"]
	return p.gate.MayBypass(ctx, call, t.Tool)
}

// needsNoListing reports whether a name is that of a tool that passes, or of one of the proxy's own.
func (p *proxy) needsNoListing(ctx context.Context, tools *listing, name string) bool {
	t := tools.byName[name]
	if t == nil {
		return p.own.toolNamed(name, tools) != nil
	}
	v, err := p.viewOf(ctx, tools)
	return err == nil && p.passes(v.file, t) && p.whyHidden(v, t) == ""
}

// callWithoutListing still serves the status tools, by which a caller learns what became of its calls.
func (p *proxy) callWithoutListing(ctx context.Context, req *relay.Request, cause error) (json.RawMessage, error) {
	older, _ := p.catalog.last()
	if own := p.own.toolNamed(req.Params.Text("name"), older); own != nil {
		return p.own.callTool(ctx, req, own)
	}
	return p.refuseUnjudged(ctx, req, cause)
}

func (p *proxy) refuseUnjudged(ctx context.Context, req *relay.Request, cause error) (json.RawMessage, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	p.log.ErrorContext(ctx, "planapply: a call could not be judged", "tool", req.Params.Text("name"), "error", cause)
	return p.refuse(ctx, req, approval.ErrUnavailable, "the proxy could not tell whether this tool needs approval, since the server or the store did not answer")
}

func (p *proxy) refuse(ctx context.Context, req *relay.Request, code approval.Code, message string) (json.RawMessage, error) {
	call, err := p.own.toolRequest(req)
	if err != nil {
		return nil, err
	}
	return encodeResult(p.gate.Refuse(ctx, call, code, message), nil)
}

// callKeys are the parameters of a call that the gate reads.
var callKeys = []string{"name", "arguments", "_meta", "inputResponses", "requestState"}

// checkSpelling refuses a key such as "Name". A server that ignores letter case
// could run the tool named there, and not the one that was judged.
func checkSpelling(params wire.Object) error {
	for key := range params {
		for _, known := range callKeys {
			if key != known && strings.EqualFold(key, known) {
				return relay.InvalidParams("the parameter %q must be spelled %q", key, known)
			}
		}
	}
	return nil
}
