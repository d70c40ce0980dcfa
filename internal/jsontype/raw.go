package jsontype

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Raw is JSON that stands for a T and is never decoded. Masking reads T's
// tags; to everything else it is an unconstrained value. Its bytes may be those
// of a stored request, so copy them before a user's code can change them.
type Raw[T any] struct{ JSON json.RawMessage }

// MarshalJSON returns the JSON, or null if there is none.
func (r Raw[T]) MarshalJSON() ([]byte, error) {
	if len(r.JSON) == 0 {
		return []byte("null"), nil
	}
	return r.JSON, nil
}

// UnmarshalJSON keeps a copy of data.
func (r *Raw[T]) UnmarshalJSON(data []byte) error {
	r.JSON = bytes.Clone(data)
	return nil
}

func (Raw[T]) standsFor() reflect.Type { return reflect.TypeFor[T]() }

// RawOf returns T if t is a Raw[T], and otherwise nil.
func RawOf(t reflect.Type) reflect.Type {
	if t.Kind() != reflect.Struct || t.NumField() != 1 || t.Field(0).Anonymous {
		return nil
	}
	if r, ok := reflect.Zero(t).Interface().(interface{ standsFor() reflect.Type }); ok {
		return r.standsFor()
	}
	return nil
}
