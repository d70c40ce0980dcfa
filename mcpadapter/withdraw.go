package mcpadapter

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
)

const withdrawName = "withdraw_request"

type withdrawArguments struct {
	RequestID string `json:"request_id" jsonschema:"The request_id of an earlier answer."`
}

func (a *Adapter) addWithdraw() {
	input := schemaOf[withdrawArguments]().Open() // Some clients add keys of their own to every call.
	tool := &mcp.Tool{
		Name: withdrawName,
		Description: "Ends one of your requests that has not started, approved or not, so that it never runs. " +
			"Use it when the user no longer wants it, and before you get the same thing done another way. It undoes nothing that has run.",
		InputSchema: input.Input(), OutputSchema: schemaOf[statusReply]().Output(),
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)},
	}
	mark(tool, kindAdvisory)
	a.server.AddTool(tool, a.handler(withdrawName, input, func(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
		in, err := decode[withdrawArguments](ctx, x, args)
		if err != nil {
			return nil, err
		}
		return x.withdraw(ctx, unquote(in.RequestID))
	}))
	a.hasWithdraw.Store(true)
}

// howToWithdraw returns a sentence to add to the advice for a waiting request, or "".
func (a *Adapter) howToWithdraw() string {
	if !a.hasWithdraw.Load() {
		return ""
	}
	return " If it is no longer wanted, end it with " + withdrawName + "."
}

func (x *exchange) withdraw(ctx context.Context, id string) (*mcp.CallToolResult, error) {
	gate := x.adapter.gate
	err := gate.Withdraw(ctx, id, x.who)
	if errors.Is(err, approval.ErrNotFound) {
		return nil, x.refuseID(ctx, "No request was withdrawn.")
	}
	if e, ok := errors.AsType[*approval.Error](err); ok {
		e.Next = "It was not withdrawn by this call. " + checkStatusName + " says how it stands."
		return nil, e
	}
	r, err := gate.AsCaller(x.who).Get(ctx, id)
	if err != nil {
		return nil, err
	}
	reply := x.adapter.status(r)
	reply.Next = "It is withdrawn, and will never run."
	if r.ItemCount > 0 {
		reply.Next = "It is withdrawn, so no item starts from now on. Any that had started are not undone. " +
			"To see which, repeat the call that applies the batch."
	}
	return success(reply)
}
