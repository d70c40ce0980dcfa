package mcpadapter

import (
	"context"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
)

// SingleOptions configure [AddSingle].
type SingleOptions struct {
	// Tool is a definition to start from, for a name, title, description, icons,
	// hints or InputSchema of your own. The output schema, and the read-only and
	// idempotent hints, are the adapter's.
	Tool *mcp.Tool
}

const singleLesson = "A person may be asked to approve this before it runs. If the answer is \"pending\" or \"running\", " +
	"repeat the call later with exactly the same arguments: that continues the same request and does not run it twice."

// AddSingle adds an action as one tool that plans, asks if it must, and applies.
// It is marked destructive, takes arguments as the plan tool of [AddPair] does,
// and answers as the apply tool does. opts may be nil.
//
// It panics, naming the field, if the action or the tool is wrong.
func AddSingle[In, E, R any](a *Adapter, action approval.Action[In, E, R], opts *SingleOptions) {
	op := approval.Bind(a.gate, action)
	tool, err := newTool(valueOf(opts).Tool, kindSingle, action.Name, action.Description, singleLesson)
	mustRegister("AddSingle", action.Name, err)
	mustRegister("AddSingle", action.Name, a.checkBudgets(action.Name, tool.Name))
	input, err := setInput[In](tool)
	mustRegister("AddSingle", action.Name, err)
	tool.OutputSchema = appliedSchema(reflect.TypeFor[R]())

	markAction(tool, action.Name)
	a.noteEffectTool(action.Name, tool)
	a.server.AddTool(tool, a.handlerWithSecrets(action.Name, secretsOf[In](action.Secrets), input, func(ctx context.Context, x *exchange, args []byte) (*mcp.CallToolResult, error) {
		in, err := decode[In](ctx, x, args)
		if err != nil {
			return nil, err
		}
		x.opts.NoPause = true
		res, err := drive(ctx, x, func(ctx context.Context) (approval.Result[R], error) {
			return op.Run(ctx, x.who, in, &x.opts)
		})
		recordResult(ctx, x, res, err)
		return applied(a, res, err)
	}))
}
