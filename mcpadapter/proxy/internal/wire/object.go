// Package wire carries JSON-RPC messages without decoding what is in them, so
// that unknown fields and large numbers survive. A [Peer] is the other end of a
// connection, and an [Object] edits a message one member at a time.
package wire

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/planapply/planapply/internal/exactjson"
)

// An Object is a JSON object whose values stay as they were written. Its keys
// match exactly, where encoding/json would match them in any letter case.
type Object map[string]json.RawMessage

// Parse reads an object, whose values then share data's bytes. Of two members
// with one key it keeps the last. Any other value gives an empty object.
func Parse(data json.RawMessage) Object {
	o := Object{}
	s := exactjson.NewScanner(data)
	if len(data) == 0 || !json.Valid(data) || s.Peek() != '{' {
		return o
	}
	for s.SkipBracket(); s.Peek() != '}'; {
		key := s.Text()
		o[key] = slices.Clip(s.Value())
	}
	return o
}

// Text returns a member that is a string, or "".
func (o Object) Text(key string) string {
	var text string
	if o[key] == nil || json.Unmarshal(o[key], &text) != nil {
		return ""
	}
	return text
}

// Flag reports whether a member is true.
func (o Object) Flag(key string) bool { return string(o[key]) == "true" }

// Has reports whether a member is there, and not null.
func (o Object) Has(key string) bool { return o[key] != nil && string(o[key]) != "null" }

// Object returns a copy of a member that is an object, or an empty one.
func (o Object) Object(key string) Object { return Parse(o[key]) }

// List returns the elements of a member that is an array, or nil.
func (o Object) List(key string) []json.RawMessage {
	var items []json.RawMessage
	if json.Unmarshal(o[key], &items) != nil {
		return nil
	}
	return items
}

// Set gives a member a value, which must be one that can be encoded.
func (o Object) Set(key string, value any) { o[key] = Encode(value) }

// Default is Set for a member that is missing.
func (o Object) Default(key string, value any) {
	if !o.Has(key) {
		o.Set(key, value)
	}
}

// SetMeta sets the member _meta, or removes it if meta is empty.
func (o Object) SetMeta(meta Object) {
	if len(meta) == 0 {
		delete(o, "_meta")
		return
	}
	o["_meta"] = meta.JSON()
}

// JSON returns the object with its keys in order. A nil value is left out.
func (o Object) JSON() json.RawMessage {
	data := []byte{'{'}
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if o[key] == nil {
			continue
		}
		if len(data) > 1 {
			data = append(data, ',')
		}
		data = append(data, Encode(key)...)
		data = append(data, ':')
		data = append(data, o[key]...)
	}
	return append(data, '}')
}

// MarshalJSON implements [json.Marshaler].
func (o Object) MarshalJSON() ([]byte, error) { return o.JSON(), nil }

// Encode returns a value as JSON. It panics on one that cannot be encoded, so
// it is only for values that were decoded from JSON, or built of plain types.
func Encode(value any) json.RawMessage {
	data, err := exactjson.Marshal(value)
	if err != nil {
		panic("wire: " + err.Error())
	}
	return data
}
