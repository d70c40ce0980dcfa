package mcpadapter

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/policyfile"
)

const (
	methodList = "tools/list"
	methodCall = "tools/call"

	misconfigured = "the server's tool lists could not be read, so it serves no tools"
)

func (p *protector) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	p.adapter.protected.Store(true)
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch req := req.(type) {
		case *mcp.ListToolsRequest:
			return p.list(ctx, next, req)
		case *mcp.CallToolRequest:
			return p.call(ctx, next, req)
		}
		if method == methodCall {
			return nil, fmt.Errorf("mcpadapter: cannot protect a tool call of type %T", req)
		}
		return next(ctx, method, req)
	}
}

// list leaves out the hidden tools and marks the gated ones, in copies.
func (p *protector) list(ctx context.Context, next mcp.MethodHandler, req *mcp.ListToolsRequest) (mcp.Result, error) {
	if p.broken {
		return nil, errors.New(misconfigured)
	}
	page, err := listPage(ctx, next, req)
	if err != nil {
		return nil, err
	}
	p.checkLists(ctx, next, req)
	out := *page
	out.Tools = make([]*mcp.Tool, 0, len(page.Tools))
	for _, t := range page.Tools {
		if t == nil || p.hides(t) || hiddenBy(p.adapter.policyFile().Enforced(), t) {
			continue
		}
		if p.selects(t) {
			t = new(*t)
			mark(t, kindGuarded, p.stackFor(t)...)
		}
		out.Tools = append(out.Tools, t)
	}
	return &out, nil
}

func (p *protector) call(ctx context.Context, next mcp.MethodHandler, req *mcp.CallToolRequest) (mcp.Result, error) {
	if req.Params == nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the call has no parameters"}
	}
	if p.broken {
		return p.refuse(ctx, req, approval.ErrUnavailable, misconfigured), nil
	}
	name, o := req.Params.Name, &p.opts
	p.checkLists(ctx, next, req)
	file := p.adapter.policyFile().Enforced()
	if matches(o.Disabled, name) || file.Hides(name) {
		return p.refuse(ctx, req, approval.ErrDenied, disabledByOperator), nil
	}
	if !o.Auto && !o.ReadOnly && !matches(o.Confirm, name) && file.Entry(name) == nil {
		return p.passOn(ctx, next, req, nil)
	}

	// go-sdk tells nobody when a tool is replaced, so each call reads the definition afresh.
	tool, err := findTool(ctx, next, listingFor(req), func(t *mcp.Tool) bool { return t.Name == name })
	switch {
	case err != nil:
		p.adapter.fault(ctx, "listing the server's tools failed", "", err)
		return p.refuse(ctx, req, approval.ErrUnavailable, "the server could not tell whether this tool needs approval"), nil
	case tool == nil: // Passing it on would run, unjudged, a tool registered meanwhile.
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %.200q", name)}
	case hiddenBy(file, tool):
		return p.refuse(ctx, req, approval.ErrDenied, disabledByOperator), nil
	case p.hides(tool):
		return p.refuse(ctx, req, approval.ErrDenied, "the server is in read-only mode, and this tool is not read-only"), nil
	case hasOwnGate(tool) && matches(o.Confirm, name):
		// It keeps its own policy, but the file must not allow what the list names.
		return next(withSelection(ctx, actionOf(tool), policyfile.ByList), methodCall, req)
	case !p.selects(tool):
		return p.passOn(ctx, next, req, tool)
	}
	if ctx, ok := p.takePass(ctx, req); ok {
		return next(ctx, methodCall, req)
	}
	return p.gated(ctx, next, req, tool)
}

// gated runs the rest of the server as a guarded handler.
func (p *protector) gated(ctx context.Context, next mcp.MethodHandler, req *mcp.CallToolRequest, tool *mcp.Tool) (mcp.Result, error) {
	a := p.adapter
	input, err := a.servedSchema(tool)
	if err != nil {
		a.warn("the input schema of %q cannot be checked before a person is asked: %v", tool.Name, err)
	}
	stack := p.stackFor(tool)
	h, err := guard(a, tool.Name, input, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		res, err := next(stack.givePass(ctx, req), methodCall, req)
		out, _ := res.(*mcp.CallToolResult)
		return out, err
	}, stack.guardOptions(tool))
	if err != nil {
		a.fault(ctx, "a tool cannot be gated", tool.Name, err)
		return p.refuse(ctx, req, approval.ErrUnavailable, "the server cannot ask for approval of this tool"), nil
	}
	res, err := h(withSelection(ctx, tool.Name, stack.selection(tool)), req)
	if err != nil {
		return nil, err
	}
	return res, nil
}

// refuse audits a refusal under the caller's name, if the caller has one.
func (p *protector) refuse(ctx context.Context, req *mcp.CallToolRequest, code approval.Code, message string) *mcp.CallToolResult {
	return p.adapter.refuseCall(ctx, req, code, message)
}

func (a *Adapter) refuseCall(ctx context.Context, req *mcp.CallToolRequest, code approval.Code, message string) *mcp.CallToolResult {
	x := a.newExchange(req, req.Params.Name)
	x.who, _ = x.principal(ctx) // The answer is the same for everyone.
	return a.failure(x.refuse(ctx, code, message), "")
}

// listingFor returns the request by which a call's sender would list tools.
func listingFor(req *mcp.CallToolRequest) *mcp.ListToolsRequest {
	return &mcp.ListToolsRequest{Session: req.Session, Extra: req.Extra, Params: &mcp.ListToolsParams{Meta: req.Params.Meta}}
}

// findTool returns the first tool that want accepts, from any page, or nil.
func findTool(ctx context.Context, next mcp.MethodHandler, req *mcp.ListToolsRequest, want func(*mcp.Tool) bool) (*mcp.Tool, error) {
	for cursor := ""; ; {
		req.Params = &mcp.ListToolsParams{Meta: valueOf(req.Params).Meta, Cursor: cursor}
		page, err := listPage(ctx, next, req)
		if err != nil {
			return nil, err
		}
		for _, t := range page.Tools {
			if t != nil && want(t) {
				return t, nil
			}
		}
		if page.NextCursor == "" || page.NextCursor == cursor || ctx.Err() != nil {
			return nil, ctx.Err()
		}
		cursor = page.NextCursor
	}
}

func listPage(ctx context.Context, next mcp.MethodHandler, req *mcp.ListToolsRequest) (*mcp.ListToolsResult, error) {
	res, err := next(ctx, methodList, req)
	if err != nil {
		return nil, err
	}
	page, _ := res.(*mcp.ListToolsResult)
	if page == nil {
		return nil, fmt.Errorf("mcpadapter: the list of tools is a %T", res)
	}
	return page, nil
}
