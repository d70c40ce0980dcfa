// Package exactjson handles JSON so that what is shown, hashed and run is one
// value. [Canonical] gives arguments their one spelling, [Marshal] and
// [Unmarshal] round no number, and [Diff] says where two values differ.
package exactjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/planapply/planapply/internal/jsontype"
)

type encoder struct {
	buf bytes.Buffer
	enc *json.Encoder
}

var encoders = sync.Pool{New: func() any {
	e := new(encoder)
	e.enc = json.NewEncoder(&e.buf)
	e.enc.SetEscapeHTML(false)
	return e
}}

// Marshal is [json.Marshal] without HTML escaping. It also finds marshalers
// with pointer receivers, such as big.Int's, when v is not a pointer. For a
// [jsontype.Raw] that is compact already, it returns the Raw's own bytes.
func Marshal(v any) ([]byte, error) {
	if raw, ok := rawText(v); ok {
		if isCompact(raw) {
			return slices.Clip(raw), nil
		}
		out := bytes.NewBuffer(make([]byte, 0, len(raw)))
		err := json.Compact(out, raw)
		return out.Bytes(), err
	}
	if t := reflect.TypeOf(v); t != nil && t.Kind() != reflect.Pointer && jsontype.NeedsAddress(t) {
		p := reflect.New(t)
		p.Elem().Set(reflect.ValueOf(v))
		v = p.Interface()
	}
	e := encoders.Get().(*encoder)
	e.buf.Reset()
	if err := e.enc.Encode(v); err != nil {
		return nil, err
	}
	out := bytes.Clone(e.buf.Bytes()[:e.buf.Len()-1])
	if e.buf.Cap() <= 64<<10 {
		encoders.Put(e)
	}
	return out, nil
}

// rawText returns the text of a [jsontype.Raw], or of one that v points to. A
// guarded tool's arguments are marshalled several times, and an encoder would
// copy them twice each time.
func rawText(v any) ([]byte, bool) {
	value := reflect.Indirect(reflect.ValueOf(v))
	if !value.IsValid() || jsontype.RawOf(value.Type()) == nil {
		return nil, false
	}
	text := value.Field(0).Bytes()
	return text, len(text) > 0
}

// isCompact reports whether data is JSON with no white space outside its strings.
func isCompact(data []byte) bool {
	if !json.Valid(data) {
		return false
	}
	for s := NewScanner(data); s.pos < len(data); {
		switch c := data[s.pos]; {
		case c <= ' ':
			return false
		case c == '"':
			s.SkipText()
		default:
			s.pos++
		}
	}
	return true
}

// Unmarshal is [json.Unmarshal], except that a number stored in an interface
// is a [json.Number] if a float64 would not marshal back to the same value.
// A [jsontype.Raw] that v points to gets data itself, not a copy.
func Unmarshal(data []byte, v any) error {
	if target := reflect.Indirect(reflect.ValueOf(v)); target.CanSet() && jsontype.RawOf(target.Type()) != nil && isCompact(data) {
		target.Field(0).SetBytes(slices.Clip(data))
		return nil
	}
	if v == nil || !jsontype.HoldsAny(reflect.TypeOf(v)) || !json.Valid(data) || floatSafe(data) {
		return json.Unmarshal(data, v)
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	err := dec.Decode(v)
	narrow(reflect.ValueOf(v), Depth(data))
	return err
}

// floatSafe reports whether every number surely survives a float64: nothing in
// data looks like an exponent, or like more than 15 digits.
func floatSafe(data []byte) bool {
	run := 0
	for _, c := range data {
		switch {
		case isDigit(c) || c == '.':
			if run++; run > 15 {
				return false
			}
		case run > 0 && (c == 'e' || c == 'E'):
			return false
		default:
			run = 0
		}
	}
	return true
}

// narrow turns each json.Number held by an interface into a float64 where that
// loses nothing. It goes no deeper than the data did, so it ends on any value.
func narrow(v reflect.Value, depth int) {
	if depth < 0 || !v.IsValid() || !jsontype.HoldsAny(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		if e := v.Elem(); !e.IsValid() || e.Type() != reflect.TypeFor[json.Number]() {
			narrow(e, depth)
		} else if f, ok := exactFloat(e.String()); ok && v.CanSet() && v.NumMethod() == 0 {
			v.Set(reflect.ValueOf(f))
		}
	case reflect.Pointer:
		narrow(v.Elem(), depth)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			narrow(v.Index(i), depth-1)
		}
	case reflect.Map:
		elem := reflect.New(v.Type().Elem()).Elem()
		for it := v.MapRange(); it.Next(); {
			elem.SetIterValue(it)
			narrow(elem, depth-1)
			v.SetMapIndex(it.Key(), elem)
		}
	case reflect.Struct:
		for _, f := range jsontype.Fields(v.Type()) {
			if field, err := v.FieldByIndexErr(f.Index); err == nil {
				narrow(field, depth-1)
			}
		}
	}
}

func exactFloat(literal string) (float64, bool) {
	f, err := strconv.ParseFloat(literal, 64)
	return f, err == nil && sameNumber(literal, strconv.FormatFloat(f, 'g', -1, 64))
}
