package mcpadapter

import (
	"cmp"
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/policyfile"
)

// The engine applies most of a policy file. This file holds what needs the
// server's tools: hiding them, and telling the engine why one is gated.

const disabledByOperator = "the server's operator has disabled this tool"

// policyFile returns the version in force, or nil.
func (a *Adapter) policyFile() *policyfile.File { return policyfile.Current(a.engine.Policy) }

// hiddenBy reports whether a file, which may be nil, hides t by its own name or
// by that of its action.
func hiddenBy(file *policyfile.File, t *mcp.Tool) bool {
	return file.Hides(t.Name) || file.Hides(actionOf(t))
}

// hideByPolicy is the middleware that makes the file's hide hold on a server
// without [Adapter.Protect] too.
func (a *Adapter) hideByPolicy(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch req := req.(type) {
		case *mcp.ListToolsRequest:
			page, err := listPage(ctx, next, req)
			if err != nil {
				return nil, err
			}
			return a.withoutHidden(page), nil
		case *mcp.CallToolRequest:
			if req.Params != nil && a.policyFile().Enforced().Hides(req.Params.Name) {
				return a.refuseCall(ctx, req, approval.ErrDenied, disabledByOperator), nil
			}
		}
		return next(ctx, method, req)
	}
}

func (a *Adapter) withoutHidden(page *mcp.ListToolsResult) *mcp.ListToolsResult {
	file := a.policyFile()
	if a.checkedPolicy.Swap(file) != file {
		a.warnOfIdleEntries(file, page.Tools)
	}
	if file.Observe || len(file.Hide) == 0 || a.protected.Load() {
		return page // Protect hides them itself, and needs to see them in order to refuse them.
	}
	out := *page
	out.Tools = slices.DeleteFunc(slices.Clone(page.Tools), func(t *mcp.Tool) bool { return t != nil && hiddenBy(file, t) })
	return &out
}

// warnOfIdleEntries finds entries that match a tool and yet govern none of its
// calls, which an operator would otherwise take for guarded.
func (a *Adapter) warnOfIdleEntries(file *policyfile.File, tools []*mcp.Tool) {
	for _, t := range tools {
		if t == nil || file.Entry(t.Name) == nil {
			continue
		}
		switch m := markerOf(t); {
		case m.kind == "" && !a.protected.Load():
			a.warn("the policy file has an entry for %q, but nothing gates that tool: call Protect", t.Name)
		case m.action != "" && file.Entry(m.action) == nil:
			a.warn("the policy file's entry for %q has no effect: it must match the action's name, %q", t.Name, m.action)
		}
	}
}

// withSelection returns a context that tells the engine why middleware gates an action.
func withSelection(ctx context.Context, action string, s policyfile.Selection) context.Context {
	return policyfile.WithTool(ctx, policyfile.Tool{Action: action, Selection: s})
}

// selects reports whether p gates t, by its options and the policy file together.
func (p *protector) selects(t *mcp.Tool) bool {
	return !hasOwnGate(t) && !p.adapter.policyFile().Enforced().Exempts(t.Name, p.selection(t))
}

// selection says on what ground p would gate t, which has no gate of its own.
func (p *protector) selection(t *mcp.Tool) policyfile.Selection {
	destructive := valueOf(t.Annotations).DestructiveHint
	switch {
	case !p.gates(t):
		return policyfile.ByEntry
	case matches(p.opts.Confirm, t.Name):
		return policyfile.ByList
	case p.riskyName(t.Name), destructive != nil && *destructive:
		return policyfile.ByDanger
	}
	return policyfile.ByDefault
}

// hasOwnGate reports whether t was registered with a policy of its own.
func hasOwnGate(t *mcp.Tool) bool {
	m := markerOf(t)
	return m.kind != "" && m.protectors == nil
}

// actionOf returns the name by which the engine knows t's calls.
func actionOf(t *mcp.Tool) string { return cmp.Or(markerOf(t).action, t.Name) }

// tellReading makes the file's expressions read a call's arguments as the hooks do.
func (g *guarded[In]) tellReading(ctx context.Context, x *exchange, call *guardedArguments) context.Context {
	if x.adapter.engine.Policy == nil {
		return ctx
	}
	tool := policyfile.ToolOf(ctx, g.name)
	tool.Read = func(stored []byte) []byte { return g.argumentsOf(stored, call).reading.JSON }
	tool.Schema = nil
	if g.input != nil {
		tool.Schema = g.input.Input()
	}
	return policyfile.WithTool(ctx, tool)
}
