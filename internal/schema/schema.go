// Package schema makes the JSON Schemas that tools publish, and holds
// arguments to them. [For] derives one from a Go type, [From] takes a
// hand-written one, and [Schema.Accept] validates a client's arguments.
//
// santhosh-tekuri/jsonschema decides what is valid. This package adds what a
// gate needs round it: a walk that bounds its work, fills in defaults and reads
// near misses (walk.go), and errors that quote no value (problems.go).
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
	*validator
	constraints *validator // For Check; nil if the Go type says it all.
	generated   bool       // It comes from For.
	ignored     []string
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
	doc, err := document(full)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", jsontype.TypeName(t), err)
	}
	s := &Schema{generated: true}
	s.validator, err = compile(doc, forGenerated)
	if err == nil && g.constrained {
		s.constraints, err = compile(doc, forGoValues)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", jsontype.TypeName(t), err)
	}
	makePortable(doc)
	s.input = doc.Append(nil)
	s.output, err = exactjson.Marshal(outputOf(t, map[reflect.Type]bool{}))
	return s, err
}

// From compiles a hand-written schema: JSON text as bytes, or any value that
// marshals to a schema. References must be local.
func From(v any) (*Schema, error) {
	doc, err := document(v)
	if err != nil {
		return nil, err
	}
	compiled, err := compile(doc, forHandWritten)
	if err != nil {
		return nil, err
	}
	text := doc.Append(nil)
	return &Schema{input: text, output: text, validator: compiled}, nil
}

// Served is [From] for the schema of a tool that works already. go-sdk serves
// any JSON object as a raw tool's schema, so keywords that are malformed, or that
// refer elsewhere, are left unchecked. [Schema.Ignored] names them.
func Served(v any) (*Schema, error) {
	doc, err := document(v)
	if err != nil {
		return nil, err
	}
	text := doc.Append(nil)
	s := &Schema{input: text, output: text}
	s.validator, s.ignored, err = salvage(doc)
	return s, err
}

// Ignored returns the JSON Pointers of what [Served] left unchecked.
func (s *Schema) Ignored() []string { return s.ignored }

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
func (s *Schema) IsObject() bool { return s.isObject }

// Open returns a schema that is published as s is, but lets unknown fields
// through at the top level.
func (s *Schema) Open() *Schema {
	open := *s
	open.validator = new(*s.validator)
	open.root = new(*s.root)
	open.root.AdditionalProperties = nil
	return &open
}
