package mcpadapter

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/schema"
)

// A policy file can stop gating a tool while a call of it waits for approval. If
// the same call then ran ungated, the approval could run it a second time.

// bypassKey marks the context of a call that has been found to have no open
// request, so that it is looked up, and observed, once.
type bypassKey struct {
	gate *approval.Gate
	tool string
}

// passOn serves a call that p does not select. tool is nil if its definition
// has not been read.
func (p *protector) passOn(ctx context.Context, next mcp.MethodHandler, req *mcp.CallToolRequest, tool *mcp.Tool) (mcp.Result, error) {
	a := p.adapter
	name := req.Params.Name
	key := bypassKey{gate: a.gate, tool: name}
	file := a.policyFile()
	approved, _ := approval.CallFrom(ctx) // It is set if an outer Protect has gated the call.
	if file == nil || approved.Tool == name || ctx.Value(key) != nil {
		return next(ctx, methodCall, req)
	}
	// Most calls need no definition, and finding one takes a listing.
	define := func() (err error) {
		if tool == nil {
			tool, err = findTool(ctx, next, listingFor(req), func(t *mcp.Tool) bool { return t.Name == name })
		}
		return err
	}
	if file.Observe && (file.Hides(name) || file.Entry(name) != nil) {
		// A file that only observes must not make the call fail.
		if define() != nil || tool == nil {
			return next(ctx, methodCall, req)
		}
	}
	if p.gatedWithin(tool) {
		return next(ctx, methodCall, req)
	}

	may, err := a.mayBypass(ctx, req, tool)
	if may {
		return next(context.WithValue(ctx, key, true), methodCall, req)
	}
	listErr := define()
	switch {
	case p.gatedWithin(tool):
	case err == nil && tool != nil:
		return p.gated(ctx, next, req, tool)
	case file.Observe, listErr == nil && (tool == nil || p.onlyReads(tool)):
		// A store that is down need not stop what can safely run twice.
	default:
		return p.refuse(ctx, req, approval.ErrUnavailable, "the server could not tell whether this call already waits for approval"), nil
	}
	return next(ctx, methodCall, req)
}

// gatedWithin reports whether t, which may be nil, meets p's gate further in.
func (p *protector) gatedWithin(t *mcp.Tool) bool {
	if t == nil {
		return false
	}
	inner := markerOf(t).protectors
	return hasOwnGate(t) || len(inner) > 0 && inner[0].adapter.gate == p.adapter.gate
}

func (p *protector) onlyReads(t *mcp.Tool) bool {
	return valueOf(t.Annotations).ReadOnlyHint && !p.riskyName(t.Name)
}

// mayBypass asks [gateparts.Parts.MayBypass] about a call. tool is needed only by
// a file that observes it, and may otherwise be nil.
func (a *Adapter) mayBypass(ctx context.Context, req *mcp.CallToolRequest, tool *mcp.Tool) (bool, error) {
	x := a.newExchange(req, req.Params.Name)
	// The gate makes no request for a caller or for arguments that these refuse.
	x.who, _ = x.principal(ctx)
	args, _ := accept(req.Params.Arguments, nil, a.engine.Limits)
	if file := a.policyFile(); tool != nil && file != nil && file.Observe {
		input, _ := a.servedSchema(tool) // Without one, values have the types that they are written in.
		ctx = policyfile.WithTool(ctx, observedTool(tool.Name, input))
	}
	return gateparts.Of(a.gate).MayBypass(ctx, gateparts.UngatedCall{
		Caller: policyfile.Caller(x.who), Tool: x.action, Args: args, Task: x.opts.Task, Client: x.opts.Client,
	})
}

func observedTool(name string, input *schema.Schema) policyfile.Tool {
	tool := policyfile.Tool{Action: name}
	if input != nil {
		tool.Schema = input.Input()
	}
	tool.Read = func(sent []byte) []byte {
		if args, err := readArguments(sent, input, true); err == nil {
			return args.reading.JSON
		}
		return sent // An expression that reads what does not fit then fails.
	}
	return tool
}
