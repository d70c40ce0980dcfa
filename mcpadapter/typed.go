package mcpadapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
	"github.com/planapply/planapply/internal/schema"
)

// AddGuarded is [mcp.AddTool] with the gate in front. The tool keeps its schemas
// and results, and its handler runs at most once for each approval, on exactly
// the arguments that were shown. opts may be nil. It panics if the tool or an
// option is wrong.
//
// # The handler
//
// The handler's context has the call's values, and [approval.CallFrom] finds the
// principal, the request id and an idempotency key in it. It is not cancelled
// when the client leaves, so the handler may outlive its request. Send progress
// and log messages with that context: those that come after the reply, or cannot
// be delivered, are dropped with no error.
//
// An error, or an error result, is passed on and recorded as a failure;
// [approval.NotApplied] also gives the budget back. A panic, a timeout or
// [approval.Unknown] leaves the request unknown. Output that breaks its schema
// still counts as a success: nil maps and slices become empty, and any other
// mismatch is logged. An approver's comment follows the result, as text.
//
// Before it causes its effect, the handler may return input requests of its own.
// It is then entered again under the same approval, with its own state unchanged,
// and with only the answers that it asked for.
//
// # Schemas
//
// The schemas differ from go-sdk's in these ways:
//
//   - A subschema that is true is published as {}, which more clients accept.
//   - A []byte, [json.RawMessage], [json.Number] or [big.Int] has the schema of
//     the JSON that it really has.
//   - A type with a tag such as `jsonschema:"minimum=1"`, which go-sdk refuses,
//     has the schema that it would have in an action.
//   - No schema is inferred for an output that is not an object, and legacy
//     clients get that output as text alone.
func AddGuarded[In, Out any](a *Adapter, tool *mcp.Tool, h mcp.ToolHandlerFor[In, Out], opts *GuardOptions[In]) {
	if tool == nil || h == nil {
		panic("mcpadapter: AddGuarded needs a tool and a handler")
	}
	t := *tool
	if valueOf(opts).AsSent {
		mustRegister("AddGuarded", t.Name, errors.New("option AsSent is for Wrap: a typed handler gets its arguments decoded"))
	}
	if t.InputSchema == nil && reflect.TypeFor[In]() == reflect.TypeFor[any]() {
		t.InputSchema = json.RawMessage(`{"type":"object"}`)
	}
	input, err := sdkSchema[In](t.InputSchema)
	mustRegister("AddGuarded", t.Name, checkInput(input, err))
	t.InputSchema = input.Input()

	typed := typedHandler[In, Out]{adapter: a, handle: h}
	if t.OutputSchema != nil || reflect.TypeFor[Out]() != reflect.TypeFor[any]() {
		if typed.output, err = sdkSchema[Out](t.OutputSchema); err != nil {
			mustRegister("AddGuarded", t.Name, fmt.Errorf("field OutputSchema: %w", err))
		}
		// A schema from tags is looser for output than for input.
		typed.output, err = compile(typed.output.Output())
		mustRegister("AddGuarded", t.Name, err)
		// The 2025 protocol allows only objects here, and its TypeScript clients
		// refuse the whole tool list over anything else.
		if typed.declared = t.OutputSchema != nil || typed.output.IsObject(); typed.declared {
			t.OutputSchema = typed.output.Output()
		}
	}
	handler, err := guard(a, t.Name, input, typed.call, valueOf(opts).forTool(&t))
	mustRegister("AddGuarded", t.Name, err)
	mark(&t, kindGuarded)
	a.server.AddTool(&t, handler)
}

// sdkSchema returns the given schema, or else the one that go-sdk infers for T.
func sdkSchema[T any](given any) (*schema.Schema, error) {
	if given != nil {
		return compile(given)
	}
	return inferred(reflect.TypeFor[T]())()
}

// misinferred are the types for which go-sdk infers a schema that their own JSON breaks.
var misinferred = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[[]byte]():          {Types: []string{"null", "string"}, ContentEncoding: "base64"},
	reflect.TypeFor[json.RawMessage](): {Types: []string{"null", "boolean", "number", "string", "array", "object"}},
	reflect.TypeFor[json.Number]():     {Type: "number"},
	reflect.TypeFor[big.Int]():         {Type: "integer"},
}

var inferred = jsontype.PerType(func(t reflect.Type) func() (*schema.Schema, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var s *schema.Schema
	doc, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: misinferred})
	if err == nil {
		s, err = schema.From(doc)
	} else if schema.HasConstraintTags(t) {
		s, err = schema.For(t)
	}
	return func() (*schema.Schema, error) { return s, err }
})

// A typedHandler does for a handler what [mcp.AddTool] does, except that the
// shape of its output never turns a finished effect into an error.
type typedHandler[In, Out any] struct {
	adapter  *Adapter
	handle   mcp.ToolHandlerFor[In, Out]
	output   *schema.Schema // May be nil.
	declared bool           // The tool publishes output.
}

func (t typedHandler[In, Out]) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	own, out, err := t.handle(ctx, req, stored[In](req.Params.Arguments))
	if _, ok := err.(*jsonrpc.Error); ok { //nolint:errorlint // As in go-sdk, a wrapped one is the tool's error.
		return nil, err
	}
	if err != nil {
		res := &mcp.CallToolResult{}
		res.SetError(err)
		return res, nil
	}
	res := valueOf(own)
	if res.IsError || ask.NeedsInput(&res) {
		return &res, nil
	}
	var data []byte
	if err := contain(func() (err error) { data, err = t.encode(out); return err }); err != nil {
		t.adapter.fault(ctx, "a tool's output does not fit its schema", req.Params.Name, err)
		if data == nil {
			res.Content = append(slices.Clip(res.Content), &mcp.TextContent{Text: noResultNote})
		}
	}
	if data != nil {
		if data[0] == '{' || t.declared || ask.ClientOf(req).Modern {
			res.StructuredContent = json.RawMessage(data)
		}
		if res.Content == nil || data[0] != '{' {
			res.Content = append(slices.Clip(res.Content), &mcp.TextContent{Text: string(data)})
		}
	}
	return &res, nil
}

// encode returns the output as JSON, if it can be, even beside an error.
func (t typedHandler[In, Out]) encode(out Out) ([]byte, error) {
	var v any = out
	if rt := reflect.TypeFor[Out](); rt.Kind() == reflect.Pointer && reflect.ValueOf(v).IsNil() {
		v = reflect.Zero(rt.Elem()).Interface()
	}
	if v == nil {
		return nil, nil
	}
	data, err := json.Marshal(v)
	if err != nil || t.output == nil {
		return data, err
	}
	if valid, err := t.output.Accept(data); err == nil {
		return valid, nil
	}
	value, valueErr := exactjson.Parse(data)
	doc, docErr := exactjson.Parse(t.output.Output())
	if err := errors.Join(valueErr, docErr); err != nil {
		return data, err
	}
	fillNulls(&value, &doc)
	valid, err := t.output.Accept(value.Append(nil))
	if err != nil {
		return data, err
	}
	return valid, nil
}

// fillNulls turns Go's nil maps and slices into empty ones wherever the schema
// wants an object or an array, since clients throw away a result that breaks it.
func fillNulls(value, doc *exactjson.Node) {
	if want := doc.Get("type"); want != nil && value.Kind == exactjson.Null {
		switch want.Text {
		case "object":
			*value = exactjson.Node{Kind: exactjson.Object, Key: value.Key}
		case "array":
			*value = exactjson.Node{Kind: exactjson.Array, Key: value.Key}
		}
	}
	for i := range value.Kids {
		kid, sub := &value.Kids[i], doc.Get("items")
		if value.Kind == exactjson.Object {
			if sub = doc.Get("properties").Get(kid.Key); sub == nil {
				sub = doc.Get("additionalProperties")
			}
		}
		fillNulls(kid, sub)
	}
}
