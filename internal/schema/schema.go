// Package schema makes the JSON Schemas that tools publish, and holds
// arguments to them. [For] derives one from a Go type, [From] takes a
// hand-written one, and [Schema.Accept] validates a client's arguments.
//
// The common keywords are checked here, because the general validator rounds
// bounds to float64 and quotes values in its errors. It judges the rest.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
)

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	input, output json.RawMessage
	root          *rule
	general       *general // nil if root covers every keyword
	generated     bool
	constrained   bool // by more than the Go type itself
}

type outcome struct {
	schema *Schema
	err    error
}

// For returns the schema of a Go type. Structs are closed, and their fields
// are required unless tagged omitempty or omitzero. A jsonschema tag that
// starts "key=" lists constraints; any other is a description.
func For(t reflect.Type) (*Schema, error) {
	if t == nil {
		t = reflect.TypeFor[any]()
	}
	o := schemaOf(t)
	return o.schema, o.err
}

var schemaOf = jsontype.PerType(func(t reflect.Type) outcome {
	s, err := derive(t)
	return outcome{s, err}
})

func derive(t reflect.Type) (*Schema, error) {
	g := generator{open: map[reflect.Type]bool{}}
	full, err := g.schema(t, jsontype.TypeName(t))
	if err != nil {
		return nil, err
	}
	s, doc, err := build(full, true)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", jsontype.TypeName(t), err)
	}
	s.constrained = g.constrained
	makePortable(doc)
	s.input = doc.Append(nil)
	s.output, err = exactjson.Marshal(outputOf(t, map[reflect.Type]bool{}))
	return s, err
}

// From compiles a hand-written schema: JSON text as bytes, or any value that
// marshals to a schema. References must be local.
func From(v any) (*Schema, error) {
	s, doc, err := build(v, false)
	if err != nil {
		return nil, err
	}
	s.input = doc.Append(nil)
	s.output, s.constrained = s.input, true
	return s, nil
}

func build(v any, generated bool) (*Schema, *exactjson.Node, error) {
	doc, err := document(v)
	if err != nil {
		return nil, nil, err
	}
	gen, err := newGeneral(doc) // also vets the schema
	if err != nil {
		return nil, nil, fmt.Errorf("invalid schema: %w", err)
	}
	c := compiler{doc: doc, generated: generated, rules: map[*exactjson.Node]*rule{}}
	s := &Schema{root: c.compile(doc), generated: generated}
	if err := c.finish(); err != nil {
		return nil, nil, fmt.Errorf("invalid schema: %w", err)
	}
	if c.partial {
		s.general = gen
	}
	return s, doc, nil
}

// Normalize returns a schema with the same meaning as v in which subschemas
// are objects, not true or false, wherever some client insists on that.
func Normalize(v any) (json.RawMessage, error) {
	doc, err := document(v)
	if err != nil {
		return nil, err
	}
	return doc.Append(nil), nil
}

// document parses and normalises a schema.
func document(v any) (*exactjson.Node, error) {
	data, ok := v.([]byte)
	if !ok {
		var err error
		if data, err = exactjson.Marshal(v); err != nil {
			return nil, fmt.Errorf("invalid schema: %w", err)
		}
	}
	doc, err := exactjson.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("invalid schema: %w", err)
	}
	if doc.Kind != exactjson.Object && doc.Kind != exactjson.Bool {
		return nil, errors.New("invalid schema: want a JSON object, got " + doc.Kind.String())
	}
	spellOutBooleans(&doc)
	return &doc, nil
}

// Input returns the schema to publish for arguments.
func (s *Schema) Input() json.RawMessage { return bytes.Clone(s.input) }

// Output returns a schema that every marshalled value of the type satisfies.
// A hand-written schema is its own output schema.
func (s *Schema) Output() json.RawMessage { return bytes.Clone(s.output) }

// IsObject reports whether the input schema's type is "object", as MCP requires.
func (s *Schema) IsObject() bool { return len(s.root.types) == 1 && s.root.types[0] == "object" }

// Accept validates a client's canonical arguments and returns the canonical
// JSON to decode: defaults filled in, and integers such as 1.0 respelled for
// Go. Missing arguments are an empty object. In a schema from [For], null for
// an optional field leaves it out. Errors name the field and quote no value.
func (s *Schema) Accept(args []byte) ([]byte, error) {
	if s.IsObject() && (len(args) == 0 || string(args) == "null") {
		args = []byte("{}")
	}
	n, err := exactjson.Parse(args)
	if err != nil {
		return nil, err
	}
	if steps := baseSteps + stepsPerByte*len(args); s.general != nil && !s.root.affordable(&n, &steps) {
		return nil, errors.New("the value nests too many of the schema's alternatives to be checked; make it flatter")
	}
	v := validator{generated: s.generated}
	v.value(s.root, &n, make(exactjson.Path, 0, 8))
	if err := v.err(); err != nil {
		return nil, err
	}
	if v.changed {
		args = n.Append(make([]byte, 0, len(args)+64))
	}
	if s.general != nil {
		if err := s.general.validate(&n); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// Check enforces the tags' constraints on JSON marshalled from a Go value. It
// applies no defaults, and takes null for an empty list or map, or for absence.
func (s *Schema) Check(data []byte) error {
	if !s.constrained {
		return nil
	}
	n, err := exactjson.Parse(data)
	if err != nil {
		return err
	}
	v := validator{generated: s.generated, fromGo: true}
	v.value(s.root, &n, make(exactjson.Path, 0, 8))
	return v.err()
}
