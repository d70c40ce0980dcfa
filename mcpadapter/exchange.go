package mcpadapter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/internal/callstack"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/schema"
)

// An exchange is one round of one tool call.
type exchange struct {
	adapter *Adapter
	req     *mcp.CallToolRequest
	action  string // The name that the audit trail knows.
	began   time.Time
	client  ask.Client
	who     approval.Principal
	opts    approval.CallOptions
	secrets secretFields

	round   *ask.Round          // What an earlier round left, if this is a retry.
	earlier memo                // That round's payload.
	retry   *mcp.CallToolResult // A question for a modern client, to return as it is.
	asked   bool                // This round has shown a form.
}

func (a *Adapter) newExchange(req *mcp.CallToolRequest, action string) *exchange {
	client := ask.ClientOf(req)
	return &exchange{
		adapter: a, req: req, action: action, began: time.Now(), client: client,
		opts: approval.CallOptions{
			Client: client.Name, Task: taskOf(req), ReviewURL: a.opts.ReviewURL,
			WithoutForm: a.opts.WithoutForm, CallerResolves: a.opts.CallerResolves,
		},
	}
}

// A service answers a known caller's valid arguments. An [*approval.Error]
// becomes an error result.
type service func(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error)

// handler is the way into every tool: it identifies the caller and checks the
// arguments, against input unless that is nil.
func (a *Adapter) handler(action string, input *schema.Schema, serve service) mcp.ToolHandler {
	return a.handlerWithSecrets(action, secretFields{}, input, serve)
}

// handlerWithSecrets is [Adapter.handler] for a tool whose arguments are an author's.
func (a *Adapter) handlerWithSecrets(action string, secrets secretFields, input *schema.Schema, serve service) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if req == nil || req.Params == nil {
			return nil, errors.New("mcpadapter: the request has no parameters")
		}
		callstack.Grow()
		ctx, closeWindow := openReplyWindow(ctx, req)
		defer closeWindow()
		x := a.newExchange(req, action)
		x.secrets = secrets
		res, err := x.serve(a.enterGate(ctx), input, serve)
		if x.retry != nil {
			return x.retry, nil
		}
		if e, ok := err.(*approval.Error); ok { //nolint:errorlint // One inside a guarded handler's error is not this call's outcome.
			return a.failure(e, ""), nil
		}
		return fitResult(res), fitError(err)
	}
}

func (x *exchange) serve(ctx context.Context, input *schema.Schema, serve service) (*mcp.CallToolResult, error) {
	if err := x.identify(ctx); err != nil {
		return nil, err
	}
	if err := x.resume(ctx); err != nil {
		return nil, err
	}
	args, err := accept(x.req.Params.Arguments, input, x.adapter.engine.Limits)
	if err != nil {
		return nil, x.refuse(ctx, approval.ErrInvalidArguments, err.Error())
	}
	return serve(ctx, x, args)
}

// refuse audits a refusal that the engine has no part in.
func (x *exchange) refuse(ctx context.Context, code approval.Code, message string) *approval.Error {
	return x.adapter.gate.Refuse(ctx, x.who, x.action, code, x.withoutSecrets(message), &x.opts)
}

// accept returns a client's arguments in the one form that is shown and run,
// with near misses of input read as what they plainly mean.
func accept(raw []byte, input *schema.Schema, limits approval.Limits) ([]byte, error) {
	if len(raw) > limits.ArgumentBytes {
		return nil, fmt.Errorf("the arguments are %d bytes and the limit (ArgumentBytes) is %d", len(raw), limits.ArgumentBytes)
	}
	if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == "null" {
		raw = []byte("{}")
	}
	if raw[0] != '{' {
		return nil, errors.New("the arguments must be a JSON object")
	}
	args, err := exactjson.Canonical(raw, limits.Depth)
	if err != nil || input == nil {
		return args, err
	}
	return input.Coerce(args)
}

// decode gives accepted arguments their Go type, whose own decoding methods
// may refuse them or panic.
func decode[In any](ctx context.Context, x *exchange, args []byte) (in In, err error) {
	err = contain(func() error { return exactjson.Unmarshal(args, &in) })
	if err == nil {
		return in, nil
	}
	if errors.Is(err, errPanic) {
		x.hookFault(ctx, "decoding the arguments failed", err)
		err = errors.New("the server could not read the arguments")
	} else if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q does not fit the type %s", e.Field, e.Type.Kind()) // Its own text may quote a secret.
	} else {
		return in, x.refuseUndecodable(ctx, err)
	}
	return in, x.refuse(ctx, approval.ErrInvalidArguments, err.Error())
}
