package mcpadapter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// A field is a schema as real tools write it, with values that fit it.
type field struct {
	schema object
	value  func() any
	// quoted says that a value's JSON text is a near miss of the schema.
	quoted bool
}

// A maker draws schemas and calls.
type maker struct {
	*rand.Rand
	// rawOnly allows what go-sdk serves only for a raw handler, which it never checks.
	rawOnly bool
	// sloppy makes a call as a careless client does, and slips counts its near misses.
	sloppy bool
	slips  int
}

func pick[T any](m *maker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *maker) scalar() field {
	of := func(quoted bool, schema object, values ...any) field {
		return field{schema, func() any { return pick(m, values...) }, quoted}
	}
	number := func(literal string) json.Number { return json.Number(literal) }
	fields := []field{
		of(false, object{"type": "string"}, "", "2", "null", `{"a":1}`, "é\u2028<&>\"\\"),
		of(false, object{"type": "string", "format": pick(m, "email", "uri", "date-time", "own")}, "neither"),
		of(false, object{"type": "string", "pattern": `^\p{L}+\d?$`, "maxLength": 2}, "é1", "ab"),
		of(false, object{"enum": []any{"open", "closed"}}, "open", "closed"),
		of(false, object{"type": []any{"string", "null"}}, "x", nil),
		of(true, object{"type": "integer", "minimum": 0}, 0, number("7.0"), number("1e2"), number("9007199254740993")),
		of(true, object{"type": "number", "exclusiveMaximum": 10, "multipleOf": 0.5}, number("1.50"), -3),
		of(true, object{"type": "boolean"}, true, false),
		of(true, object{"anyOf": []any{object{"type": "integer"}, object{"type": "null"}}}, 4, nil),
		of(true, object{"$ref": "#/$defs/count"}, 1, 2),
		of(false, object{}, nil, 1, "x", []any{object{"K": 1, "k": 2}}),
	}
	if m.rawOnly {
		fields = append(fields,
			of(false, object{"type": "string", "pattern": `^(?!\.).+$`}, "a.txt"),
			of(true, object{"type": "number", "minimum": 0, "exclusiveMinimum": true}, 1),
			of(false, object{"type": "string", "required": true}, "x"),
			of(false, object{"type": "text"}, "x"),
			of(false, object{"$ref": "common.json#/id"}, "x"))
	}
	return pick(m, fields...)
}

func (m *maker) field(depth int) field {
	if depth == 0 || m.IntN(2) == 0 {
		return m.scalar()
	}
	inner := m.field(depth - 1)
	return pick(m,
		m.object(depth-1),
		field{object{"type": "array", "items": inner.schema}, func() any { return []any{m.send(inner), m.send(inner)} }, true},
		field{object{"type": "object", "additionalProperties": inner.schema},
			func() any { return object{"NO_PROXY": m.send(inner), "no_proxy": m.send(inner)} }, true},
		field{object{"allOf": []any{inner.schema, object{"description": "d"}}}, inner.value, inner.quoted})
}

func (m *maker) object(depth int) field {
	fields := map[string]field{}
	properties := object{}
	required := []string{}
	for _, name := range []string{"id", "pullNumber", "a.b", "$top"}[:1+m.IntN(4)] {
		f := m.field(depth)
		switch m.IntN(5) {
		case 0, 1:
			required = append(required, name)
		case 2:
			f.schema["default"] = f.value()
		case 3:
			if m.rawOnly {
				f.schema["default"] = pick[any](m, nil, "", 0)
			}
		}
		fields[name] = f
		properties[name] = f.schema
	}
	schema := object{"type": "object", "properties": properties, "required": required}
	open := m.IntN(2) == 0
	if !open {
		schema["additionalProperties"] = false
	}
	return field{schema: schema, quoted: true, value: func() any {
		value := object{}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if slices.Contains(required, name) || m.IntN(2) == 0 {
				value[name] = m.send(fields[name])
			} else if m.sloppy && m.IntN(4) == 0 {
				value[name] = nil
				m.slips++
			}
		}
		if open && m.IntN(3) == 0 {
			value["added"] = []any{1, "x"}
		}
		return value
	}}
}

// send returns a value for f, as the client spells it.
func (m *maker) send(f field) any {
	value := f.value()
	if !m.sloppy || !f.quoted || m.IntN(4) > 0 {
		return value
	}
	m.slips++
	text, _ := json.Marshal(value)
	return string(text)
}

// addEcho registers a handler that answers with the arguments that it got, keys
// sorted and numbers as they were spelled.
func addEcho(t *testing.T, server *mcp.Server, typed bool, schema object) {
	answer := func(args json.RawMessage) (*mcp.CallToolResult, error) {
		decoder := json.NewDecoder(strings.NewReader(string(args)))
		decoder.UseNumber()
		var value any
		err := decoder.Decode(&value)
		return says(encode(t, value)), err
	}
	tool := &mcp.Tool{Name: "edit", InputSchema: json.RawMessage(encode(t, schema))}
	if !typed {
		server.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return answer(req.Params.Arguments)
		})
		return
	}
	mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, in json.RawMessage) (*mcp.CallToolResult, any, error) {
		res, err := answer(in)
		return res, nil, err
	})
}

// fits reports whether go-sdk's validator takes args, and whether it can tell.
func fits(t *testing.T, schema object, args any) (valid, known bool) {
	var parsed jsonschema.Schema
	if json.Unmarshal([]byte(encode(t, schema)), &parsed) != nil {
		return false, false
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return false, false
	}
	var value any
	require.NoError(t, json.Unmarshal([]byte(encode(t, args)), &value))
	return resolved.Validate(value) == nil, true
}

// Whatever a bare server runs, a protected one runs with the same arguments. The
// calls fit their schemas or are near misses; the comment on Protect lists what
// else a raw handler would run and the gate refuses.
func TestProtectRunsWhatABareServerRuns(t *testing.T) {
	gate, err := approval.New(t.Context(), &approval.Options{RepeatWindow: -1, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer gate.Close()
	bareServer := mcp.NewServer(&mcp.Implementation{Name: "bare"}, nil)
	protectedServer := mcp.NewServer(&mcp.Implementation{Name: "protected"}, nil)
	require.NoError(t, mcpadapter.New(protectedServer, gate, nil).Protect(deciding(approval.Allow())))
	bare := (&client{version: modern}).connect(t, bareServer)
	protected := (&client{version: modern}).with(always(yes)).connect(t, protectedServer)

	counts := map[string]int{}
	for seed := range uint64(120) {
		typed := seed%3 == 0
		m := &maker{Rand: rand.New(rand.NewPCG(seed, 0)), rawOnly: seed%3 == 1}
		input := m.object(2)
		input.schema["$defs"] = object{"count": object{"type": "integer", "maximum": 5}}
		if m.IntN(3) == 0 {
			input.schema["$schema"] = "http://json-schema.org/draft-07/schema#"
		}
		addEcho(t, bareServer, typed, input.schema)
		addEcho(t, protectedServer, typed, input.schema)

		for call := range 4 {
			m.sloppy = call >= 2
			m.slips = 0
			args := input.value()
			about := fmt.Sprintf("seed %d: %s against %s", seed, encode(t, args), encode(t, input.schema))
			want := bare.call("edit", args)
			if want.IsError {
				continue
			}
			asked := len(protected.questions())
			require.Equal(t, want.text(), protected.call("edit", args).text(), about)
			asked = len(protected.questions()) - asked

			// The hook allows everything, so only a near miss is asked about.
			if m.slips == 0 {
				require.Zero(t, asked, about)
			} else if valid, known := fits(t, input.schema, args); known && !m.rawOnly {
				require.Equal(t, !valid, asked == 1, about)
			}
			counts[fmt.Sprintf("typed %t, asked %d", typed, asked)]++
		}
	}
	for _, kind := range []string{"typed true, asked 0", "typed false, asked 0", "typed false, asked 1"} {
		require.Greater(t, counts[kind], 40, kind)
	}
}
