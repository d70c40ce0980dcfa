package mcpadapter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/schema"
)

// GuardOptions configure [AddGuarded] and [Adapter.Wrap]. What a person
// approves is the call's arguments, so the hooks take those where the hooks of
// an [approval.Action] take its effect.
type GuardOptions[In any] struct {
	// RequiresApproval is the policy. Without it every call needs a person or a
	// standing rule.
	RequiresApproval func(ctx context.Context, c approval.Call, in In) (approval.Verdict, error)
	// Describe says what a call means. It must be a pure function.
	Describe func(in In) approval.Impact
	// Recheck tests permissions and preconditions, before anyone is asked and
	// again just before the handler runs. Its error stops the call and reaches
	// the model; [approval.Stale] also ends the request.
	Recheck func(ctx context.Context, c approval.Call, in In) error
	// Authorize runs first in every call, so it also covers one that would be
	// answered with an earlier call's result, for which neither the handler nor
	// Recheck runs. c has no request yet. Its error denies the call and reaches
	// the model, and leaves a waiting or finished request as it is.
	Authorize func(ctx context.Context, c approval.Call, in In) error

	// Reason is shown to the person asked, when the verdict gives none.
	Reason string
	// Scopes are all needed to call the tool.
	Scopes []string
	// Secrets name arguments to mask as if they were tagged `planapply:"secret"`,
	// at any depth and in any letter case.
	Secrets []string
	// Version makes waiting requests stale when it changes.
	Version string
	// Idempotent is as in [approval.Action]. The handler finds its key with
	// [approval.CallFrom].
	Idempotent bool
	// Once is as in [approval.Action]. Calls are the same if their arguments are, or
	// for [AddGuarded] if they decode to the same value.
	Once time.Duration
	// Timeout, ApprovalTTL and RepeatWindow override the gate's options. Unless
	// it is set here, a tool with the idempotent hint has no repeat window.
	Timeout, ApprovalTTL, RepeatWindow time.Duration

	// AsSent makes [Adapter.Wrap] treat arguments as [Adapter.Protect] does. The
	// handler gets them as the client sent them, with no defaults filled in, and
	// gets a near miss of the schema, such as "2" for 2, once a person has seen
	// it. The hooks get them as the schema reads them, defaults included.
	AsSent bool

	// preview is the action's Preview. Only the proxy sets it.
	preview func(ctx context.Context, c approval.Call, args *guardedArguments) (string, error)
}

// forTool applies what a tool's annotations say. A tool that sets a value is
// called again, with the same arguments, to undo a call in between.
func (o GuardOptions[In]) forTool(t *mcp.Tool) GuardOptions[In] {
	if o.RepeatWindow == 0 && valueOf(t.Annotations).IdempotentHint {
		o.RepeatWindow = -1
	}
	return o
}

// Wrap returns a handler that runs h through the gate, for [mcp.Server.AddTool].
// Before anyone is asked, the arguments are checked against tool.InputSchema and
// its valid defaults are filled in. h gets exactly what was shown. In all else
// Wrap is like [AddGuarded], except that it returns an error and never panics.
// opts may be nil.
//
// Wrap marks tool as gated, in its Meta, so register that same definition, and
// only with the handler returned.
//
// The schema may be of any dialect from draft-04 to 2020-12. A pattern may be
// Go's or ECMAScript's, and "format" is not enforced. A keyword that is
// malformed, or that refers to a file or a URL, goes unchecked, with a warning
// that names it. Nothing is ever fetched.
func (a *Adapter) Wrap(tool *mcp.Tool, h mcp.ToolHandler, opts *GuardOptions[json.RawMessage]) (mcp.ToolHandler, error) {
	if tool == nil || h == nil {
		return nil, errors.New("mcpadapter: Wrap needs a tool and a handler")
	}
	var handler mcp.ToolHandler
	err := contain(func() (err error) {
		if tool.InputSchema == nil {
			return errors.New("field InputSchema is nil")
		}
		input, err := a.servedSchema(tool)
		if err := checkInput(input, err); err != nil {
			return err
		}
		handler, err = guard(a, tool.Name, input, h, valueOf(opts).forTool(tool))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("mcpadapter: Wrap %q: %w", tool.Name, err)
	}
	mark(tool, kindGuarded)
	return handler, nil
}

// innerKey finds, in an effect's context, the request for the guarded handler.
type innerKey struct{}

// guard puts h behind the gate, as an action whose effect is its arguments. With
// a nil input they are not checked.
func guard[In any](a *Adapter, name string, input *schema.Schema, h mcp.ToolHandler, o GuardOptions[In]) (mcp.ToolHandler, error) {
	g := &guarded[In]{name: name, input: input, handle: h, opts: o}
	if _, err := bind(a.gate, g.action(&guardedArguments{}, nil)); err != nil {
		return nil, err
	}
	if err := checkName(name); err != nil {
		a.warn("%v", err) // The name is already in use, so it is not ours to refuse.
	}
	return a.handlerWithSecrets(name, secretsOf[In](o.Secrets), nil, g.serve), nil
}

// A guarded is a handler behind the gate.
type guarded[In any] struct {
	name   string
	input  *schema.Schema
	handle mcp.ToolHandler
	opts   GuardOptions[In]
}

func (g *guarded[In]) serve(ctx context.Context, x *exchange, sent []byte) (*mcp.CallToolResult, error) {
	args, err := readArguments(sent, g.input, g.opts.AsSent)
	if err != nil {
		return nil, x.refuse(ctx, approval.ErrInvalidArguments, err.Error())
	}
	decoded, err := decode[In](ctx, x, args.reading.JSON)
	if err != nil {
		return nil, err
	}
	if err := g.authorize(ctx, x, args); err != nil {
		return nil, err
	}
	args.identity = identityOf(decoded)
	ctx = g.tellReading(ctx, x, args)
	op := approval.Bind(x.adapter.gate, g.action(args, &decoded))
	res, err := drive(ctx, x, func(ctx context.Context) (approval.Result[*mcp.CallToolResult], error) {
		ctx = context.WithValue(ctx, innerKey{}, x.asker().Inner(x.round))
		return op.Run(ctx, x.who, jsontype.Raw[In]{JSON: args.run}, &x.opts)
	})
	recordResult(ctx, x, res, err)
	if e, ok := errors.AsType[*approval.Error](err); ok {
		return x.guardedFailure(ctx, e, res.Value)
	}
	return annotated(res), err
}

func (g *guarded[In]) authorize(ctx context.Context, x *exchange, args *guardedArguments) error {
	if g.opts.Authorize == nil {
		return nil
	}
	call := approval.Call{Principal: x.who, Tool: g.name, Task: x.opts.Task}
	err := contain(func() error { return g.opts.Authorize(ctx, call, stored[In](args.reading.JSON)) })
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errPanic):
		x.hookFault(ctx, "Authorize failed", err)
		return x.refuse(ctx, approval.ErrUnavailable, "the server could not check the caller's permissions")
	}
	return x.refuse(ctx, approval.ErrDenied, err.Error())
}

// action returns the action that serves one call. The handler gets the stored
// arguments, and each hook gets its own copy of their reading. The first takes
// decoded, since a large value costs many times its size to decode.
func (g *guarded[In]) action(call *guardedArguments, decoded *In) approval.Action[jsontype.Raw[In], jsontype.Raw[In], *mcp.CallToolResult] {
	type arguments = jsontype.Raw[In]
	o := &g.opts
	var unused atomic.Pointer[In]
	unused.Store(decoded)
	forHook := func(args arguments) In {
		read := g.argumentsOf(args.JSON, call)
		if in := unused.Swap(nil); in != nil && read == call {
			return *in
		}
		return stored[In](read.reading.JSON)
	}

	action := approval.Action[arguments, arguments, *mcp.CallToolResult]{
		Name: g.name, Reason: o.Reason, Scopes: o.Scopes, Secrets: o.Secrets, Version: o.Version + call.defaultsVersion(),
		Idempotent: o.Idempotent, Once: o.Once, Timeout: o.Timeout, ApprovalTTL: o.ApprovalTTL, RepeatWindow: o.RepeatWindow,
	}
	action.Plan = func(ctx context.Context, c approval.Call, args arguments) (arguments, error) {
		if o.Recheck == nil {
			return args, nil
		}
		return args, o.Recheck(ctx, c, forHook(args))
	}
	action.Describe = func(args arguments) (impact approval.Impact) {
		if o.Describe != nil {
			impact = o.Describe(forHook(args))
		}
		read := g.argumentsOf(args.JSON, call)
		impact.Identity = cmp.Or(impact.Identity, read.identity)
		impact.NeedsPerson = cmp.Or(impact.NeedsPerson, read.needsPerson())
		if impact.Details == nil {
			if shown := read.shown(g.input); shown != nil {
				impact.Details = arguments{JSON: shown}
			}
		}
		return impact
	}
	if o.RequiresApproval != nil {
		action.RequiresApproval = func(ctx context.Context, c approval.Call, args arguments) (approval.Verdict, error) {
			return o.RequiresApproval(ctx, c, forHook(args))
		}
	}
	if o.preview != nil {
		action.Preview = func(ctx context.Context, c approval.Call, args arguments) (string, error) {
			return o.preview(ctx, c, g.argumentsOf(args.JSON, call))
		}
	}
	action.Apply = func(ctx context.Context, _ approval.Call, args arguments) (*mcp.CallToolResult, error) {
		req := ctx.Value(innerKey{}).(*mcp.CallToolRequest)
		req.Params.Arguments = bytes.Clone(args.JSON) // The handler may write to them.
		return judge(g.handle(ctx, req))
	}
	return action
}

// argumentsOf returns a request's stored arguments as they read. They are those
// of the call, unless it has joined a request that spells them otherwise. It is
// called only in hooks, where the engine contains a panic.
func (g *guarded[In]) argumentsOf(stored []byte, call *guardedArguments) *guardedArguments {
	if bytes.Equal(stored, call.run) {
		return call
	}
	read, err := readArguments(stored, g.input, g.opts.AsSent)
	if err != nil {
		panic(fmt.Errorf("the stored arguments no longer fit the schema: %w", err))
	}
	return read
}

// bind is [approval.Bind] with an error for its panic.
func bind[In, E, R any](gate *approval.Gate, action approval.Action[In, E, R]) (op *approval.Op[In, E, R], err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return approval.Bind(gate, action), nil
}

// stored decodes arguments that have decoded once already. It is called only
// for hooks, whose panics are contained.
func stored[In any](args []byte) (in In) {
	if err := exactjson.Unmarshal(args, &in); err != nil {
		panic(fmt.Errorf("the stored arguments no longer decode: %w", err))
	}
	return in
}
