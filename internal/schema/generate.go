package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
)

var (
	timeType   = reflect.TypeFor[time.Time]()
	numberType = reflect.TypeFor[json.Number]()
	bigIntType = reflect.TypeFor[big.Int]()
)

// A generator builds input schemas, in invopop's types. It does not call invopop's
// reflector, whose schemas refuse JSON that encoding/json reads: the reflector
// takes a type with text methods for its fields, json.Number and url.URL for
// strings, and a shadowed field for the one that hides it. It also drops a tag
// that is a bare description, and overflows the stack on a recursive type.
// TestPublishedSchemasStayEqual compares the two.
//
// A type's JSONSchema, JSONSchemaAlias and JSONSchemaExtend are honoured.
type generator struct {
	open        map[reflect.Type]bool
	constrained bool
}

func (g *generator) schema(t reflect.Type, path string) (*jsonschema.Schema, error) {
	if g.open[t] {
		return nil, fmt.Errorf("%s is of the recursive type %s, which has no portable schema", path, jsontype.TypeName(t))
	}
	g.open[t] = true
	defer delete(g.open, t)

	self := reflect.New(t).Interface()
	switch self := self.(type) {
	case interface{ JSONSchemaAlias() any }:
		if alias := reflect.TypeOf(self.JSONSchemaAlias()); alias != nil {
			return g.schema(alias, path)
		}
	case interface{ JSONSchema() *jsonschema.Schema }:
		if own := self.JSONSchema(); own != nil {
			g.constrained = true
			s := *own // tags must not change a schema that the type shares
			s.Extras = maps.Clone(own.Extras)
			if own.Items != nil {
				s.Items = new(*own.Items)
			}
			return &s, nil
		}
	}
	s, err := g.byKind(t, path)
	if extender, ok := self.(interface{ JSONSchemaExtend(*jsonschema.Schema) }); ok && err == nil {
		g.constrained = true
		extender.JSONSchemaExtend(s)
	}
	return s, err
}

func (g *generator) byKind(t reflect.Type, path string) (*jsonschema.Schema, error) {
	_, unmarshal := jsontype.Codecs(t)
	switch k := t.Kind(); {
	case t == timeType:
		return &jsonschema.Schema{Type: "string", Format: "date-time"}, nil
	case t == bigIntType:
		return &jsonschema.Schema{Type: "integer"}, nil
	case t == numberType:
		return &jsonschema.Schema{Type: "number"}, nil
	case unmarshal == jsontype.ByJSON:
		return &jsonschema.Schema{Type: marshalledType(t)}, nil
	case unmarshal == jsontype.ByText:
		return &jsonschema.Schema{Type: "string"}, nil
	case k == reflect.Interface:
		return &jsonschema.Schema{}, nil
	case jsontype.IsBytes(t):
		return &jsonschema.Schema{Type: "string", Format: "base64"}, nil
	case scalarType(k) != "":
		return scalar(t), nil
	case k == reflect.Pointer:
		s, err := g.schema(t.Elem(), path)
		if err == nil && s.Type == "object" {
			setPrivate(s, keyPointer, true)
		}
		return s, err
	case k == reflect.Slice || k == reflect.Array:
		items, err := g.schema(t.Elem(), path)
		s := &jsonschema.Schema{Type: "array", Items: items}
		if k == reflect.Array {
			s.MinItems, s.MaxItems = new(uint64(t.Len())), new(uint64(t.Len()))
		}
		return s, err
	case k == reflect.Map && jsontype.ValidKey(t.Key()):
		values, err := g.schema(t.Elem(), path)
		s := &jsonschema.Schema{Type: "object", AdditionalProperties: values}
		if _, byKey := jsontype.Codecs(t.Key()); byKey == jsontype.ByKind && t.Key().Kind() != reflect.String {
			setPrivate(s, keyNames, quoted(scalar(t.Key())))
		}
		return s, err
	case k == reflect.Struct:
		return g.object(t, path)
	}
	return nil, fmt.Errorf("%s is a %s, which JSON cannot hold", path, t)
}

// marshalledType guesses the JSON type of a type with JSON methods. Only text
// methods beside them, and a zero value that is a string, are evidence enough.
func marshalledType(t reflect.Type) (name string) {
	defer func() { _ = recover() }() // a marshaler may not expect the zero value
	zero := reflect.New(t).Interface()
	if _, ok := zero.(encoding.TextUnmarshaler); ok {
		if data, err := json.Marshal(zero); err == nil && data[0] == '"' {
			return "string"
		}
	}
	return ""
}

func scalarType(k reflect.Kind) string {
	switch {
	case k == reflect.Bool:
		return "boolean"
	case k == reflect.String:
		return "string"
	case reflect.Int <= k && k <= reflect.Uintptr:
		return "integer"
	case k == reflect.Float32 || k == reflect.Float64:
		return "number"
	}
	return ""
}

func scalar(t reflect.Type) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: scalarType(t.Kind())}
	within := func(least, most string) {
		setPrivate(s, keyLeast, json.Number(least))
		setPrivate(s, keyMost, json.Number(most))
	}
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		most := int64(math.MaxInt64) >> (64 - t.Bits())
		within(strconv.FormatInt(-most-1, 10), strconv.FormatInt(most, 10))
	case zero.CanUint():
		s.Minimum = "0"
		within("0", strconv.FormatUint(uint64(math.MaxUint64)>>(64-t.Bits()), 10))
	case t.Kind() == reflect.Float32:
		within("-3.4028235e38", "3.4028235e38")
	case t.Kind() == reflect.Float64:
		within("-1.7976931348623157e308", "1.7976931348623157e308")
	}
	return s
}

func (g *generator) object(t reflect.Type, path string) (*jsonschema.Schema, error) {
	s := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for _, f := range jsontype.Fields(t) {
		at := path + "." + f.Name
		property, err := g.schema(f.Type, at)
		if err != nil {
			return nil, err
		}
		effect, err := applyTags(property, f.Tag)
		if err != nil {
			return nil, fmt.Errorf("%s: jsonschema tag: %w", at, err)
		}
		g.constrained = g.constrained || effect.constrains
		if f.Quoted {
			property = quoted(property)
		}
		s.Properties.Set(f.Key, property)
		if !f.Optional || effect.required {
			s.Required = append(s.Required, f.Key)
		}
	}
	return s, nil
}

// quoted returns the schema of a string that holds JSON, as the string option writes.
func quoted(inner *jsonschema.Schema) *jsonschema.Schema {
	text := func(v any) any {
		data, _ := exactjson.Marshal(v) // a scalar from a tag
		return string(data)
	}
	s := &jsonschema.Schema{Type: "string", Title: inner.Title, Description: inner.Description}
	s.Pattern = map[string]string{
		"integer": `^-?[0-9]+$`, "number": `^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$`,
		"boolean": `^(true|false)$`, "string": `^".*"$`,
	}[inner.Type]
	if inner.Default != nil {
		s.Default = text(inner.Default)
	}
	for _, v := range inner.Enum {
		s.Enum = append(s.Enum, text(v))
	}
	setPrivate(s, keyQuoted, inner)
	return s
}

func setPrivate(s *jsonschema.Schema, keyword string, value any) {
	if s.Extras == nil {
		s.Extras = map[string]any{}
	}
	s.Extras[keyword] = value
}
