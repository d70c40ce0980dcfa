package mcpadapter

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/mcpadapter/internal/foreign"
	"github.com/planapply/planapply/risk"
)

func init() {
	foreign.Of = func(adapter any) (foreign.Gate, error) {
		p := &protector{adapter: adapter.(*Adapter), opts: ProtectOptions{Auto: true}}
		p.adapter.protected.Store(true) // The proxy hides and gates tools itself.
		return foreignGate{p}, p.configure()
	}
}

// A foreignGate guards the tools of another server, for package proxy. Its
// protector is no middleware: it only holds what the environment asks for.
type foreignGate struct{ *protector }

// Disables implements [foreign.Gate].
func (f foreignGate) Disables(t *mcp.Tool) bool { return f.hides(t) }

// Confirms implements [foreign.Gate].
func (f foreignGate) Confirms(name string) bool { return matches(f.opts.Confirm, name) }

// IsRisky implements [foreign.Gate].
func (f foreignGate) IsRisky(name string) bool { return f.riskyName(name) }

// MayBypass implements [foreign.Gate].
func (f foreignGate) MayBypass(ctx context.Context, req *mcp.CallToolRequest, t *mcp.Tool) (bool, error) {
	may, err := f.adapter.mayBypass(ctx, req, t)
	if err != nil && (f.adapter.policyFile().Observe || f.onlyReads(t)) {
		return true, nil // A store that is down need not stop what can safely run twice.
	}
	return may, err
}

// TracksOrigins implements [foreign.Gate].
func (f foreignGate) TracksOrigins(name string) bool {
	return len(f.adapter.readingsOf(source{names: []string{name}})) > 0
}

// RecordOrigins implements [foreign.Gate].
func (f foreignGate) RecordOrigins(ctx context.Context, req mcp.Request, res mcp.Result, err error) {
	s := sourceOf(req)
	if readings := f.adapter.readingsOf(s); len(readings) > 0 {
		f.adapter.record(ctx, asToolCall(req), s, sentIn(req), readings, contentOf(res, err))
	}
}

// Refuse implements [foreign.Gate].
func (f foreignGate) Refuse(ctx context.Context, req *mcp.CallToolRequest, code approval.Code, message string) *mcp.CallToolResult {
	return f.refuse(ctx, req, code, message)
}

// Call implements [foreign.Gate].
func (f foreignGate) Call(ctx context.Context, req *mcp.CallToolRequest, t foreign.Tool) (*mcp.CallToolResult, error) {
	a := f.adapter
	name := t.Definition.Name
	input, err := a.servedSchema(t.Definition)
	if err != nil {
		a.warn("the input schema of %q cannot be checked before a person is asked: %v", name, err)
	}
	opts := stack{f.protector}.guardOptions(t.Definition)
	opts.Version = t.Version
	opts.Once = t.Once
	opts.Recheck = func(ctx context.Context, _ approval.Call, _ json.RawMessage) error { return t.Recheck(ctx) }
	if t.Preview != nil {
		opts.preview = func(ctx context.Context, c approval.Call, args *guardedArguments) (string, error) {
			return t.Preview.Show(ctx, c.Principal, args.forProxy())
		}
	}
	h, err := guard(a, name, input, t.Send, opts)
	if err != nil {
		a.fault(ctx, "a tool cannot be gated", name, err)
		return f.refuse(ctx, req, approval.ErrUnavailable, "the server cannot ask for approval of this tool"), nil
	}

	// Arguments that cannot be read are no preview, and the guard refuses them.
	if t.Preview != nil && t.Preview.IsItself != nil {
		sent, err := accept(req.Params.Arguments, nil, a.engine.Limits)
		if err != nil {
			return h(ctx, req)
		}
		if args, err := readArguments(sent, input, true); err == nil && t.Preview.IsItself(args.forProxy()) {
			h = a.handler(name, nil, func(ctx context.Context, x *exchange, _ []byte) (*mcp.CallToolResult, error) {
				return x.answerPreview(ctx, t, args.forProxy())
			})
		}
	}
	return h(ctx, req)
}

func (a *guardedArguments) forProxy() foreign.Arguments {
	return foreign.Arguments{Sent: a.run, Read: a.reading.JSON}
}

// answerPreview serves a call that asks only for its own preview. It makes no
// request, but what the policy denies it may not learn of either.
func (x *exchange) answerPreview(ctx context.Context, t foreign.Tool, args foreign.Arguments) (*mcp.CallToolResult, error) {
	var verdict policyfile.Verdict
	err := contain(func() (err error) {
		verdict, err = x.judgePreview(t, args)
		return err
	})
	switch {
	case err != nil:
		x.adapter.fault(ctx, "the policy file failed on a call", x.action, err)
		return nil, x.refuse(ctx, approval.ErrUnavailable, "the server's policy could not be applied to these arguments")
	case verdict.Decision == policyfile.Deny:
		return nil, x.refuse(ctx, approval.ErrDenied, cmp.Or(verdict.Reason, "the server's policy does not allow this call"))
	}
	return t.Preview.Answer(ctx, args)
}

func (x *exchange) judgePreview(t foreign.Tool, args foreign.Arguments) (policyfile.Verdict, error) {
	entry := t.Preview.Entry
	if !entry.HasRules {
		return policyfile.Verdict{}, nil
	}
	inputSchema, err := exactjson.Marshal(t.Definition.InputSchema)
	if err != nil {
		return policyfile.Verdict{}, err
	}
	call := policyfile.Call{
		Tool: x.action, Caller: policyfile.Caller(x.who),
		Args: args.Read, ArgsSchema: inputSchema, Plan: args.Read, PlanSchema: inputSchema,
		Risk: risk.Assess(x.action, risk.Facts{}, x.adapter.engine.Risk),
	}
	if entry.Describes {
		impact, err := entry.Describe(call)
		if err != nil {
			return policyfile.Verdict{}, err
		}
		call.Amounts = impact.Amounts
	}
	return entry.Judge(call)
}
