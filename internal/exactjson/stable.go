package exactjson

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/planapply/planapply/internal/jsontype"
)

// Stable returns an error naming the fields at which data, marshalled from a t,
// decodes to another value. Only a type's own methods can cause that, as when
// UnmarshalJSON gives a default to a field that omitempty has left out. Those
// methods may panic. Data that does not decode at all is for the caller to find.
func Stable(data []byte, t reflect.Type) error {
	if !decodesItself(t) {
		return nil
	}
	v := reflect.New(t).Interface()
	if Unmarshal(data, v) != nil {
		return nil //nolint:nilerr // No value comes of it, so none is wrong.
	}
	again, err := Marshal(v)
	if err != nil {
		return err
	}
	if changed := Diff(data, again); len(changed) > 0 {
		return fmt.Errorf("%s does not read back from JSON as it was written (%s)", jsontype.TypeName(t), strings.Join(changed, ", "))
	}
	return nil
}

var decodesItself = jsontype.PerType(func(t reflect.Type) bool {
	return jsontype.Reaches(t, func(t reflect.Type) bool {
		_, unmarshal := jsontype.Codecs(t)
		return unmarshal != jsontype.ByKind && jsontype.RawOf(t) == nil && t != reflect.TypeFor[json.RawMessage]() && t != reflect.TypeFor[time.Time]()
	})
})
