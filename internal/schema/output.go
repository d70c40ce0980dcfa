package schema

import (
	"encoding"
	"reflect"

	"github.com/planapply/planapply/internal/jsontype"
)

// An outline is an output schema. It promises only what marshalling guarantees,
// since a client that finds a mismatch fails a call whose effect has happened.
type outline struct {
	Type                 any                 `json:"type,omitempty"` // a name, or a name and "null"
	Description          string              `json:"description,omitempty"`
	Properties           map[string]*outline `json:"properties,omitempty"`
	Required             []string            `json:"required,omitempty"`
	Items                *outline            `json:"items,omitempty"`
	AdditionalProperties *outline            `json:"additionalProperties,omitempty"`
}

func (o *outline) orNull() *outline {
	if name, ok := o.Type.(string); ok {
		o.Type = []string{name, "null"}
	}
	return o
}

func outputOf(t reflect.Type, open map[reflect.Type]bool) *outline {
	if open[t] {
		return &outline{}
	}
	open[t] = true
	defer delete(open, t)
	marshal, _ := jsontype.Codecs(t)
	switch k := t.Kind(); {
	case t == timeType:
		return &outline{Type: "string"}
	case t == numberType:
		return &outline{Type: "number"}
	case marshal == jsontype.ByText && t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return &outline{Type: "string"}
	case marshal != jsontype.ByKind: // anything, or dependent on being addressable
		return &outline{}
	case jsontype.IsBytes(t):
		return (&outline{Type: "string"}).orNull()
	case scalarType(k) != "":
		return &outline{Type: scalarType(k)}
	case k == reflect.Pointer:
		return outputOf(t.Elem(), open).orNull()
	case k == reflect.Array:
		return &outline{Type: "array", Items: outputOf(t.Elem(), open)}
	case k == reflect.Slice:
		return (&outline{Type: "array", Items: outputOf(t.Elem(), open)}).orNull()
	case k == reflect.Map:
		return (&outline{Type: "object", AdditionalProperties: outputOf(t.Elem(), open)}).orNull()
	case k == reflect.Struct:
		o := &outline{Type: "object", Properties: map[string]*outline{}}
		for _, f := range jsontype.Fields(t) {
			property := outputOf(f.Type, open)
			if f.Quoted {
				if property.Type = "string"; f.Type.Kind() == reflect.Pointer {
					property.orNull()
				}
			}
			property.Description = description(f.Tag)
			o.Properties[f.Key] = property
			if !f.Optional && !f.Indirect {
				o.Required = append(o.Required, f.Key)
			}
		}
		return o
	}
	return &outline{}
}
