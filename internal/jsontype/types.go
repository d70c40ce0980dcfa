// Package jsontype says how encoding/json treats a Go type. [Lossless] vets a
// type at registration, [Shape] fingerprints it, and [Fields] lists the fields
// of a struct that reach JSON.
package jsontype

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var (
	numberType      = reflect.TypeFor[json.Number]()
	jsonMarshaler   = reflect.TypeFor[json.Marshaler]()
	jsonUnmarshaler = reflect.TypeFor[json.Unmarshaler]()
	textMarshaler   = reflect.TypeFor[encoding.TextMarshaler]()
	textUnmarshaler = reflect.TypeFor[encoding.TextUnmarshaler]()
)

type typeSet map[reflect.Type]bool

// PerType returns f with its results cached.
func PerType[V any](f func(reflect.Type) V) func(reflect.Type) V {
	var cache sync.Map
	return func(t reflect.Type) V {
		v, ok := cache.Load(t)
		if !ok {
			v, _ = cache.LoadOrStore(t, f(t))
		}
		result, _ := v.(V) // fails only for a nil interface, which is V's zero
		return result
	}
}

// Codec is the way in which a type encodes or decodes itself.
type Codec uint8

// The codecs. JSON methods win over text methods.
const (
	ByKind Codec = iota // no methods
	ByText
	ByJSON
)

// Codecs returns how an addressable t is marshalled and unmarshalled.
func Codecs(t reflect.Type) (marshal, unmarshal Codec) {
	p := reflect.PointerTo(t)
	return codec(p, jsonMarshaler, textMarshaler), codec(p, jsonUnmarshaler, textUnmarshaler)
}

func codec(t, asJSON, asText reflect.Type) Codec {
	switch {
	case t.Implements(asJSON):
		return ByJSON
	case t.Implements(asText):
		return ByText
	}
	return ByKind
}

// marshalsByPointer reports whether t's marshaler needs an addressable value.
func marshalsByPointer(t reflect.Type) bool {
	marshal, _ := Codecs(t)
	return marshal > codec(t, jsonMarshaler, textMarshaler)
}

// IsBytes reports whether t is a slice that is written in base64.
func IsBytes(t reflect.Type) bool {
	if t.Kind() != reflect.Slice || t.Elem().Kind() != reflect.Uint8 {
		return false
	}
	marshal, _ := Codecs(t.Elem())
	return marshal == ByKind
}

// ValidKey reports whether encoding/json can both write and read map keys of type t.
func ValidKey(t reflect.Type) bool {
	marshals, unmarshals := t.Implements(textMarshaler), reflect.PointerTo(t).Implements(textUnmarshaler)
	if zero := reflect.Zero(t); t.Kind() == reflect.String || zero.CanInt() || zero.CanUint() {
		return unmarshals || !marshals || t.Kind() == reflect.String
	}
	return marshals && unmarshals
}

// NeedsAddress reports whether some marshaler in t has a pointer receiver, which
// encoding/json finds only if it is given a pointer.
var NeedsAddress = PerType(func(t reflect.Type) bool { return Reaches(t, marshalsByPointer) })

// HoldsAny reports whether JSON reaches an interface through t.
var HoldsAny = PerType(func(t reflect.Type) bool {
	return Reaches(t, func(t reflect.Type) bool { return t.Kind() == reflect.Interface })
})

// Reaches reports whether t, or a type that JSON reaches through it, matches.
func Reaches(t reflect.Type, match func(reflect.Type) bool) bool {
	return reaches(t, match, typeSet{})
}

func reaches(t reflect.Type, match func(reflect.Type) bool, seen typeSet) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	if match(t) {
		return true
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return reaches(t.Elem(), match, seen)
	case reflect.Struct:
		return slices.ContainsFunc(Fields(t), func(f Field) bool { return reaches(f.Type, match, seen) })
	}
	return false
}

// Field is a struct field as encoding/json sees it. Its Index starts at the
// outer struct.
type Field struct {
	reflect.StructField
	Key      string // the JSON name
	Optional bool   // omitempty or omitzero
	Quoted   bool   // the string option, where it has an effect
	Indirect bool   // promoted through a pointer, so absent when that is nil

	tagged bool // Key comes from the tag
}

// Fields returns the fields of a struct that appear in JSON, in order.
func Fields(t reflect.Type) []Field { return layoutOf(t).fields }

type layout struct {
	fields []Field
	lost   []string // "Name is ..." for each field that JSON drops
}

var layoutOf = PerType(func(t reflect.Type) *layout {
	l := new(layout)
	l.collect(t, Field{}, typeSet{})
	all := l.fields
	l.fields = nil
	for i, f := range all {
		if rival := hiddenBy(all, i); rival != nil {
			l.lost = append(l.lost, fmt.Sprintf("%s shares the JSON name %q with %s", f.Name, f.Key, rival.Name))
			continue
		}
		l.fields = append(l.fields, f)
	}
	return l
})

// hiddenBy applies encoding/json's rule: the shallowest field of a name wins,
// then the tagged one, and a tie hides both.
func hiddenBy(all []Field, i int) *Field {
	f := &all[i]
	for j := range all {
		g := &all[j]
		if j != i && g.Key == f.Key &&
			(len(g.Index) < len(f.Index) || len(g.Index) == len(f.Index) && (g.tagged || !f.tagged)) {
			return g
		}
	}
	return nil
}

func (l *layout) collect(t reflect.Type, outer Field, open typeSet) {
	open[t] = true
	defer delete(open, t)
	for sf := range t.Fields() {
		name, options, _ := strings.Cut(sf.Tag.Get("json"), ",")
		has := func(option string) bool { return slices.Contains(strings.Split(options, ","), option) }
		inner, pointer := sf.Type, sf.Type.Kind() == reflect.Pointer
		if pointer && inner.Name() == "" {
			inner = inner.Elem()
		}
		f := Field{
			StructField: sf, Key: sf.Name, Indirect: outer.Indirect, tagged: validName(name),
			Optional: has("omitempty") || has("omitzero"), Quoted: has("string") && quotable(inner),
		}
		f.Index = slices.Concat(outer.Index, sf.Index)
		if f.tagged {
			f.Key = name
		}
		embedded := sf.Anonymous && inner.Kind() == reflect.Struct
		if embedded && pointer && !sf.IsExported() {
			l.lost = append(l.lost, sf.Name+" is an embedded pointer to an unexported struct")
		}
		switch {
		case sf.Name == "_" || sf.Type.Size() == 0 && !sf.IsExported() && !embedded: // holds no data
		case !sf.IsExported() && !embedded:
			l.lost = append(l.lost, sf.Name+" is unexported")
		case sf.Tag.Get("json") == "-":
			l.lost = append(l.lost, sf.Name+` is tagged json:"-"`)
		case !embedded || f.tagged:
			l.fields = append(l.fields, f)
		case open[inner]:
			l.lost = append(l.lost, sf.Name+" is of a recursive type")
		default:
			f.Indirect = f.Indirect || pointer
			l.collect(inner, f, open)
		}
	}
}

func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

func quotable(t reflect.Type) bool {
	marshal, _ := Codecs(t)
	k := t.Kind()
	return marshal == ByKind && (k == reflect.String || reflect.Bool <= k && k <= reflect.Float64)
}

// TypeName returns t's name for an error message.
func TypeName(t reflect.Type) string {
	for t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct && t.Name() == "" {
		return "struct"
	}
	return bareName(t.String())
}
