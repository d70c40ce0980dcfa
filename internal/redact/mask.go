// Package redact finds the secrets in a JSON value and hides them. [Mask] goes
// by struct tags and by the names of keys; [CheckTags] vets the tags.
package redact

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
)

const masked = `"[secret]"`

type typeSet map[reflect.Type]bool

// Mask replaces with "[secret]" the values of t's fields that are tagged
// `planapply:"secret"`, and those of keys that plainly name a secret or are
// among keys. A field tagged `planapply:"show"`, and a key of a map of numbers
// or structs, is not judged by its name. t may be nil. It returns data itself if nothing is masked, and
// masks the whole of data that is not JSON.
func Mask(data []byte, t reflect.Type, keys ...string) []byte {
	if len(data) == 0 {
		return data
	}
	if !json.Valid(data) {
		return []byte(masked)
	}
	m := masker{Scanner: exactjson.NewScanner(data), src: data, keys: keys}
	m.walk(t, false)
	if m.out == nil {
		return data
	}
	return append(m.out, data[m.copied:]...)
}

// A masker scans without building a tree, as it sees every effect, however large.
type masker struct {
	exactjson.Scanner
	src    []byte
	keys   []string
	out    []byte
	copied int // how much of src is accounted for in out
}

// walk passes over one value. Inside a secret there is nothing more to mask.
func (m *masker) walk(t reflect.Type, inSecret bool) {
	opener := m.Peek()
	switch opener {
	case '{', '[':
	case '"':
		m.SkipText()
		return
	default:
		m.Literal()
		return
	}
	if t != nil {
		t = subject(t)
	}
	for m.SkipBracket(); m.Peek() != '}' && m.Peek() != ']'; {
		var key string
		if opener == '{' {
			key = m.Text()
		}
		first := m.Peek()
		start := m.Offset()
		child := member(t, key)
		named := !child.shown && key != "" && first != 't' && first != 'f' && first != 'n' && secretKey(key)
		secret := !inSecret && (child.secret || named || slices.Contains(m.keys, key))
		m.walk(child.Type, inSecret || secret)
		if secret {
			m.out = append(append(m.out, m.src[m.copied:start]...), masked...)
			m.copied = m.Offset()
		}
	}
	m.SkipBracket()
}

// subject strips pointers and Raw from t.
var subject = jsontype.PerType(func(t reflect.Type) reflect.Type {
	for seen := (typeSet{}); !seen[t]; {
		seen[t] = true
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		} else if inner := jsontype.RawOf(t); inner != nil {
			t = inner
		}
	}
	return t
})

// member returns what t says of its child with the given key.
func member(t reflect.Type, key string) (child field) {
	if t == nil {
		return child
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		child.Type = t.Elem()
	case reflect.Map:
		// Such keys are data, like the payees of a payout, and a model could
		// choose one that hides its amount.
		kind := subject(t.Elem()).Kind()
		child.Type, child.shown = t.Elem(), kind == reflect.Struct || kind >= reflect.Int && kind <= reflect.Float64
	case reflect.Struct:
		fields := fieldsOf(t)
		for i := range fields {
			if f := &fields[i]; f.Key == key {
				return *f
			} else if strings.EqualFold(f.Key, key) && !child.secret {
				child = *f
			}
		}
	}
	return child
}
