package jsontype

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Shape returns a fingerprint of t's bare name and of its JSON field names and
// kinds. Moving the type, reordering its fields or widening an integer keeps
// it. Shapes are stored, so this function's results must never change.
func Shape(t reflect.Type) string { return shapeOf(t) }

var shapeOf = PerType(func(t reflect.Type) string {
	if t == nil {
		t = reflect.TypeFor[any]()
	}
	sum := sha256.Sum256([]byte(shapeName(t) + " " + outline(t, typeSet{})))
	return hex.EncodeToString(sum[:8])
})

// qualifier matches a package path, or the number of a type local to a function.
var qualifier = regexp.MustCompile(`[^\[\](){},;*\s]*\.|·\d+`)

func bareName(name string) string { return qualifier.ReplaceAllString(name, "") }

func shapeName(t reflect.Type) string {
	if RawOf(t) != nil || t == reflect.TypeFor[json.RawMessage]() {
		return "Raw"
	}
	if k := t.Kind(); t.Name() == "" && (k == reflect.Pointer || k == reflect.Slice || k == reflect.Array || k == reflect.Map) {
		return shapeName(t.Elem())
	}
	return bareName(t.Name())
}

func outline(t reflect.Type, open typeSet) string {
	if marshal, _ := Codecs(t); marshal != ByKind {
		return "custom " + shapeName(t)
	}
	if open[t] {
		return "recursive"
	}
	open[t] = true
	defer delete(open, t)
	switch k := t.Kind(); {
	case k == reflect.Bool:
		return "boolean"
	case reflect.Int <= k && k <= reflect.Uintptr:
		return "integer"
	case k == reflect.Float32 || k == reflect.Float64 || t == numberType:
		return "number"
	case k == reflect.String:
		return "string"
	case IsBytes(t):
		return "bytes"
	case k == reflect.Pointer:
		return outline(t.Elem(), open)
	case k == reflect.Slice || k == reflect.Array:
		return "[" + outline(t.Elem(), open) + "]"
	case k == reflect.Map:
		return "map[" + outline(t.Elem(), open) + "]"
	case k == reflect.Struct:
		var members []string
		for _, f := range Fields(t) {
			kind := outline(f.Type, open)
			if f.Quoted {
				kind = "quoted " + kind
			}
			members = append(members, strconv.QuoteToASCII(f.Key)+":"+kind)
		}
		slices.Sort(members)
		return "{" + strings.Join(members, ",") + "}"
	}
	return "any"
}
