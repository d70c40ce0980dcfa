package mcpadapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/safetext"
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

	// Reason is shown to the person asked, when the verdict gives none.
	Reason string
	// Scopes are all needed to call the tool.
	Scopes []string
	// Version makes waiting requests stale when it changes.
	Version string
	// Idempotent is as in [approval.Action]. The handler finds its key with
	// [approval.CallFrom].
	Idempotent bool
	// Timeout, ApprovalTTL and RepeatWindow override the gate's options.
	Timeout, ApprovalTTL, RepeatWindow time.Duration
}

// Wrap returns a handler that runs h through the gate, for
// [mcp.Server.AddTool]. Arguments are checked against tool.InputSchema before
// anyone is asked, and h gets exactly those that were shown. In all else it is
// like [AddGuarded]. opts may be nil.
//
// Wrap marks tool as gated, in its Meta, so register that same definition, and
// only with the handler returned. It never panics.
func (a *Adapter) Wrap(tool *mcp.Tool, h mcp.ToolHandler, opts *GuardOptions[json.RawMessage]) (mcp.ToolHandler, error) {
	if tool == nil || h == nil {
		return nil, errors.New("mcpadapter: Wrap needs a tool and a handler")
	}
	var guarded mcp.ToolHandler
	err := contain(func() (err error) {
		if tool.InputSchema == nil {
			return errors.New("field InputSchema is nil")
		}
		input, err := compile(tool.InputSchema)
		if err := checkInput(input, err); err != nil {
			return err
		}
		guarded, err = guard(a, tool.Name, input, h, valueOf(opts))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("mcpadapter: Wrap %q: %w", tool.Name, err)
	}
	mark(tool, kindGuarded)
	return guarded, nil
}

// innerKey finds, in an effect's context, the request for the guarded handler.
type innerKey struct{}

// guard puts h behind the gate, as an action whose effect is its arguments.
func guard[In any](a *Adapter, name string, input *schema.Schema, h mcp.ToolHandler, o GuardOptions[In]) (mcp.ToolHandler, error) {
	op, err := bind(a.gate, guardedAction(name, input, h, o))
	if err != nil {
		return nil, err
	}
	if err := checkName(name); err != nil {
		a.warn("%v", err) // The name is already in use, so it is not ours to refuse.
	}
	return a.handler(name, input, func(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
		if _, err := decode[In](ctx, x, args); err != nil {
			return nil, err
		}
		res, err := drive(ctx, x, func(ctx context.Context) (approval.Result[*mcp.CallToolResult], error) {
			ctx = context.WithValue(ctx, innerKey{}, x.asker().Inner(x.round))
			return op.Run(ctx, x.who, jsontype.Raw[In]{JSON: args}, &x.opts)
		})
		if e, ok := errors.AsType[*approval.Error](err); ok {
			return x.guardedFailure(ctx, e, res.Value)
		}
		return annotated(res), err
	}), nil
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

func guardedAction[In any](name string, input *schema.Schema, h mcp.ToolHandler, o GuardOptions[In]) approval.Action[jsontype.Raw[In], jsontype.Raw[In], *mcp.CallToolResult] {
	action := approval.Action[jsontype.Raw[In], jsontype.Raw[In], *mcp.CallToolResult]{
		Name: name, Reason: o.Reason, Scopes: o.Scopes, Version: o.Version,
		Idempotent: o.Idempotent, Timeout: o.Timeout, ApprovalTTL: o.ApprovalTTL, RepeatWindow: o.RepeatWindow,
		Plan: func(ctx context.Context, c approval.Call, args jsontype.Raw[In]) (jsontype.Raw[In], error) {
			if o.Recheck == nil {
				return args, nil
			}
			return args, o.Recheck(ctx, c, stored[In](args.JSON))
		},
		Apply: func(ctx context.Context, _ approval.Call, args jsontype.Raw[In]) (*mcp.CallToolResult, error) {
			req := ctx.Value(innerKey{}).(*mcp.CallToolRequest)
			req.Params.Arguments = args.JSON
			return judge(h(ctx, req))
		},
	}
	action.Describe = func(args jsontype.Raw[In]) (impact approval.Impact) {
		if o.Describe != nil {
			impact = o.Describe(stored[In](args.JSON))
		}
		if impact.Details == nil && input != nil {
			// Made-up keys must not crowd the real ones out of a prompt.
			if ordered := input.DeclaredFirst(args.JSON); ordered != nil {
				impact.Details = jsontype.Raw[In]{JSON: ordered}
			}
		}
		return impact
	}
	if o.RequiresApproval != nil {
		action.RequiresApproval = func(ctx context.Context, c approval.Call, args jsontype.Raw[In]) (approval.Verdict, error) {
			return o.RequiresApproval(ctx, c, stored[In](args.JSON))
		}
	}
	return action
}

// stored decodes arguments that have decoded once already. It is called only
// in hooks, where the engine contains a panic.
func stored[In any](args []byte) (in In) {
	if err := exactjson.Unmarshal(args, &in); err != nil {
		panic(fmt.Errorf("the stored arguments no longer decode: %w", err))
	}
	return in
}

// An ownReply carries, through the engine, a handler's answer that is no success.
type ownReply struct {
	res   *mcp.CallToolResult
	err   error
	cause error // What the engine reads: the text to record, and marks such as NotApplied.
}

func (r *ownReply) Error() string { return r.cause.Error() }
func (r *ownReply) Unwrap() error { return r.cause }

// judge puts a handler's answer in the engine's terms.
func judge(res *mcp.CallToolResult, err error) (*mcp.CallToolResult, error) {
	switch {
	case err != nil:
		return nil, &ownReply{err: err, cause: err}
	case res == nil:
		return &mcp.CallToolResult{}, nil
	case ask.NeedsInput(res):
		return nil, &ownReply{res: res, cause: approval.Pause()}
	case !res.IsError:
		return res, nil
	}
	cause := res.GetError()
	if cause == nil {
		cause = errors.New(cmp.Or(textOf(res), "the tool reported an error"))
	}
	return nil, &ownReply{res: res, cause: cause}
}

// guardedFailure passes on the handler's own error or question, and words the rest.
func (x *exchange) guardedFailure(ctx context.Context, e *approval.Error, earlier *mcp.CallToolResult) (*mcp.CallToolResult, error) {
	own, ok := errors.AsType[*ownReply](e)
	switch {
	case ok && e.Code == approval.ErrFailed:
		return own.res, own.err
	case ok && e.Continue != "":
		res, err := x.asker().Carry(own.res, memo{Continue: e.Continue}.encode())
		if err != nil {
			x.adapter.fault(ctx, "passing on a tool's question failed", x.action, err)
			return nil, x.refuse(ctx, approval.ErrUnavailable, "the tool's own question could not be sent")
		}
		return res, nil
	case earlier != nil:
		return x.adapter.failure(e, textOf(earlier)), nil
	}
	return nil, e
}

// annotated returns a handler's result, with a note only if it is a replay or
// an approver wrote something.
func annotated(res approval.Result[*mcp.CallToolResult]) *mcp.CallToolResult {
	out := valueOf(res.Value) // The handler may share its own between calls.
	var notes []string
	if res.Replayed {
		notes = append(notes, replayedNote)
		out.Meta = mcp.Meta{}
		maps.Copy(out.Meta, valueOf(res.Value).Meta)
		out.Meta[outcomeKey] = map[string]any{"code": "replayed", "request_id": res.RequestID}
	}
	for _, c := range commentsOf(res.Votes) {
		notes = append(notes, fmt.Sprintf("Approved by %q, who wrote: %q", c.By, c.Text))
	}
	if notes != nil {
		out.Content = append(slices.Clip(out.Content), &mcp.TextContent{Text: strings.Join(notes, "\n")})
	}
	if res.JSON == nil { // Sent as it is, it would fail in the transport, after the effect.
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: noResultNote}}}
	}
	if out.Content == nil {
		out.Content = []mcp.Content{}
	}
	return &out
}

// textOf returns a result's text, or failing that its structured content.
func textOf(res *mcp.CallToolResult) string {
	var texts []string
	for _, c := range res.Content {
		if t, ok := c.(*mcp.TextContent); ok && t != nil {
			texts = append(texts, t.Text)
		}
	}
	if texts == nil && res.StructuredContent != nil {
		if data, err := exactjson.Marshal(res.StructuredContent); err == nil {
			return string(safetext.JSON(data))
		}
	}
	return strings.Join(texts, "\n")
}
