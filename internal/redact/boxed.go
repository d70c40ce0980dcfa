package redact

import (
	"reflect"
	"slices"

	"github.com/planapply/planapply/internal/jsontype"
)

// BoxedSecrets returns the keys of the fields tagged secret that v holds inside
// interfaces, where its type does not show them, for [Mask]. v must have
// marshalled, so that it has no cycle.
func BoxedSecrets(v any) []string {
	var keys []string
	findBoxed(reflect.ValueOf(v), &keys)
	return keys
}

func findBoxed(v reflect.Value, keys *[]string) {
	if !v.IsValid() || !opensToAny(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		if v.IsNil() {
			return
		}
		for _, key := range secretKeys(v.Elem().Type()) {
			if !slices.Contains(*keys, key) {
				*keys = append(*keys, key)
			}
		}
		findBoxed(v.Elem(), keys)
	case reflect.Pointer:
		findBoxed(v.Elem(), keys)
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, elem := range v.Seq2() {
			findBoxed(elem, keys)
		}
	case reflect.Struct:
		for _, f := range jsontype.Fields(v.Type()) {
			if field, err := v.FieldByIndexErr(f.Index); err == nil {
				findBoxed(field, keys)
			}
		}
	}
}

// opensToAny leaves out types with marshalers, which may hide a cycle.
var opensToAny = jsontype.PerType(func(t reflect.Type) bool {
	marshal, _ := jsontype.Codecs(t)
	return marshal == jsontype.ByKind && jsontype.HoldsAny(t)
})

// secretKeys are the keys of the tagged fields that a type leads to.
var secretKeys = jsontype.PerType(func(t reflect.Type) (keys []string) {
	jsontype.Reaches(t, func(t reflect.Type) bool {
		if t.Kind() == reflect.Struct {
			for _, f := range fieldsOf(t) {
				if f.secret {
					keys = append(keys, f.Key)
				}
			}
		}
		return false
	})
	return keys
})
