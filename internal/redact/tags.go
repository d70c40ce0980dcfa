package redact

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/planapply/planapply/internal/jsontype"
)

const (
	tagKey  = "planapply"
	tagShow = "show"
)

// A field is a struct field with what its planapply tag says.
type field struct {
	jsontype.Field
	secret bool // it, or a struct that it was promoted from, is tagged secret
	shown  bool // it is tagged as no secret, whatever its name suggests

	keyIsData bool // its key is a map's, and says nothing of the value
}

// fieldsOf returns the fields of a struct that appear in JSON.
var fieldsOf = jsontype.PerType(func(t reflect.Type) []field {
	var fields []field
	for _, f := range jsontype.Fields(t) {
		tagged := field{Field: f, shown: f.Tag.Get(tagKey) == tagShow}
		for depth := range f.Index {
			tag := t.FieldByIndex(f.Index[:depth+1]).Tag.Get(tagKey)
			if tag != "" && tag != tagShow {
				tagged.secret = true
			}
		}
		fields = append(fields, tagged)
	}
	return fields
})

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
		child.Type = t.Elem()
		child.keyIsData = kind == reflect.Struct || kind >= reflect.Int && kind <= reflect.Float64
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

// eachField visits every struct field that t leads to, until visit fails.
func eachField(t reflect.Type, path string, seen typeSet, visit func(string, reflect.StructField) error) error {
	if t = subject(t); seen[t] {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Slice, reflect.Array, reflect.Map:
		return eachField(t.Elem(), path, seen, visit)
	case reflect.Struct:
		for f := range t.Fields() {
			err := visit(path+"."+f.Name, f)
			if err == nil && (f.IsExported() || f.Anonymous) {
				err = eachField(f.Type, path+"."+f.Name, seen, visit)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckTags returns an error naming a field of t whose planapply tag is
// mistyped, and so might leave a secret in view.
func CheckTags(t reflect.Type) error {
	if t == nil {
		return nil
	}
	return tagsOf(t)
}

var tagsOf = jsontype.PerType(func(t reflect.Type) error {
	return eachField(t, jsontype.TypeName(subject(t)), typeSet{}, func(path string, f reflect.StructField) error {
		value, ok := f.Tag.Lookup(tagKey)
		if ok && value != "secret" && value != tagShow || !ok && garbledTag.MatchString(string(f.Tag)) {
			return fmt.Errorf("%s has the tag `%s`; a planapply tag is `planapply:\"secret\"` or `planapply:\"show\"`", path, f.Tag)
		}
		return nil
	})
})

// garbledTag matches attempts at the tag that reflect would not find.
var garbledTag = regexp.MustCompile(`(?i)(^|[\s",;])plan[-_]?ap+l+y\s*[:=]`)
