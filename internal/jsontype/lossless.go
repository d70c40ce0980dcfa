package jsontype

import (
	"fmt"
	"reflect"
	"strings"
)

// Lossless returns an error naming the field by which a value of type t would
// lose data on its way to JSON and back.
func Lossless(t reflect.Type) error {
	if t == nil {
		return nil
	}
	return losslessOf(t)
}

var losslessOf = PerType(func(t reflect.Type) error { return lossless(t, TypeName(t), true, typeSet{}) })

func lossless(t reflect.Type, path string, addressable bool, open typeSet) error {
	lose := func(why string) error { return fmt.Errorf("%s %s, so it would not survive JSON", path, why) }
	switch marshal, unmarshal := Codecs(t); {
	case marshal > unmarshal && (unmarshal == ByKind || !reflect.PointerTo(t).Implements(textMarshaler)):
		return lose("has a marshaler but no unmarshaler to match")
	case marshal != ByKind && !addressable && marshalsByPointer(t):
		return lose("is in a map, where its marshaler's pointer receiver is out of reach")
	case borrows(t, marshalMethods[marshal]):
		return lose("takes its marshaler from an embedded field, which skips the other fields")
	case borrows(t, unmarshalMethods[unmarshal]):
		return lose("takes its unmarshaler from an embedded field, which skips the other fields")
	case marshal != ByKind:
		return nil
	case unmarshal == ByText && t.Kind() != reflect.String:
		return lose("has UnmarshalText but no MarshalText")
	case open[t]:
		return fmt.Errorf("%s is of the recursive type %s, which is not supported", path, TypeName(t))
	}
	open[t] = true
	defer delete(open, t)
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return lose("is a " + t.Kind().String())
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return lose("is the interface " + TypeName(t))
		}
	case reflect.Pointer, reflect.Slice:
		return lossless(t.Elem(), path, true, open)
	case reflect.Array:
		return lossless(t.Elem(), path, addressable, open)
	case reflect.Map:
		if !ValidKey(t.Key()) {
			return lose("has keys of type " + TypeName(t.Key()))
		}
		if borrows(t.Key(), "MarshalText") || borrows(t.Key(), "UnmarshalText") {
			return lose("has keys that take their text from an embedded field, which skips the other fields")
		}
		return lossless(t.Elem(), path, false, open)
	case reflect.Struct:
		l := layoutOf(t)
		if len(l.lost) > 0 {
			return fmt.Errorf("%s.%s, so it would not survive JSON", path, l.lost[0])
		}
		for i, f := range l.fields {
			for _, g := range l.fields[:i] {
				if strings.EqualFold(f.Key, g.Key) {
					return fmt.Errorf("%s.%s and %s have JSON names that differ only by case", path, g.Name, f.Name)
				}
			}
			if err := lossless(f.Type, path+"."+f.Name, addressable || f.Indirect, open); err != nil {
				return err
			}
		}
	}
	return nil
}
