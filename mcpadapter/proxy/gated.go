package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/mcpadapter/internal/foreign"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// defaultOnce is how long a repeat needs a person, unless the policy file says.
const defaultOnce = 10 * time.Minute

// A gatedCall is one round of a call that goes through the gate.
type gatedCall struct {
	proxy *proxy
	req   *relay.Request
	tool  *tool

	// justListed spares the engine's first check a listing. A later one may follow a person's answer.
	justListed atomic.Bool
	// latest is the view of the most recent listing.
	latest atomic.Pointer[view]
	// answer is the upstream's result, if it has given one in this round.
	answer atomic.Pointer[answer]
}

// callGated runs a round of a call. justListed reports whether v was made for it.
func (p *proxy) callGated(ctx context.Context, req *relay.Request, v view, t *tool, justListed bool) (json.RawMessage, error) {
	typed, err := p.own.toolRequest(req)
	if err != nil {
		return nil, err
	}
	c := &gatedCall{proxy: p, req: req, tool: t}
	c.justListed.Store(justListed)
	c.latest.Store(&v)
	gated := foreign.Tool{Definition: t.Tool, Version: t.version(), Once: defaultOnce, Recheck: c.recheck, Send: c.send}
	if p.selection(t) == policyfile.ByEntry {
		gated.Once = 0 // It only reads, and would pass but for the file.
	}
	if entry := v.file.Entry(t.Name); entry != nil {
		gated.Preview = c.previewBy(entry)
		if entry.Once != 0 {
			gated.Once = 0 // The engine takes the longer of the two.
		}
	}
	ctx = policyfile.WithTool(ctx, policyfile.Tool{Action: t.Name, Selection: p.selection(t)})
	res, err := p.gate.Call(ctx, typed, gated)
	if err != nil {
		return nil, err
	}
	if _, refused := errors.AsType[*approval.Error](res.GetError()); refused {
		p.own.renameIn(res, v.tools)
	}
	return c.answer.Load().restore(res)
}

// recheck makes a request stale whose tool is no longer as it was listed for this round.
func (c *gatedCall) recheck(ctx context.Context) error {
	if c.justListed.Swap(false) {
		return nil
	}
	p := c.proxy
	tools, err := p.refresh(ctx, c.req)
	if err != nil {
		return fmt.Errorf("the server's tools could not be listed: %s", err.Error())
	}
	if !c.tool.sameAs(tools.byName[c.tool.Name]) {
		return approval.Stale("the tool's definition changed since it was planned")
	}
	v, err := p.viewOf(ctx, tools)
	if err != nil {
		p.log.ErrorContext(ctx, "planapply: a call could not be checked", "tool", c.tool.Name, "error", err)
		return errors.New("the proxy could not check the tool against its pin")
	}
	if why := p.whyHidden(v, c.tool); why != "" {
		return approval.Stale(why)
	}
	c.latest.Store(&v)
	return nil
}

// send is the effect: the one place from which a gated call goes upstream as it is.
func (c *gatedCall) send(ctx context.Context, approved *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	params := c.paramsWith(approved.Params.Arguments)
	// These are the upstream's own state and the answers to its own questions.
	// What the client sent has the gate's too.
	if state := approved.Params.RequestState; state != "" {
		params.Set("requestState", state)
	}
	if len(approved.Params.InputResponses) > 0 {
		sent := c.req.Params.Object("inputResponses")
		responses := wire.Object{}
		for key := range approved.Params.InputResponses {
			responses[key] = sent[key]
		}
		params.Set("inputResponses", responses)
	}

	result, err := c.proxy.relay.Forward(link.ForTool(ctx, c.tool.schema, approved.Params.Arguments), c.req.With(params))
	switch {
	case err == nil:
		c.proxy.followTask(c.proxy.readBy(c.req), result)
		return c.keep(result), nil
	case isUpstreamsAnswer(err):
		return nil, err
	case errors.Is(err, wire.ErrNotSent):
		failed := &mcp.CallToolResult{}
		failed.SetError(approval.NotApplied(fmt.Errorf("the server could not be reached, and %w", err)))
		return failed, nil
	}
	return nil, approval.Unknown(fmt.Errorf("the call was sent to the server, and then: %w", err))
}

// paramsWith returns the parameters with which to call the tool. Of the
// client's own it keeps only those that say how to report: nobody has seen the others.
func (c *gatedCall) paramsWith(arguments json.RawMessage) wire.Object {
	sent := c.req.Params
	return wire.Object{"name": wire.Encode(c.tool.Name), "arguments": arguments, "_meta": sent["_meta"], "task": sent["task"]}
}

// keep returns the upstream's result for the adapter, and keeps it whole for the client.
func (c *gatedCall) keep(result json.RawMessage) *mcp.CallToolResult {
	a := readAnswer(result)
	c.answer.Store(a)
	return a.typed
}
