package mcpadapter

import (
	"encoding/json"
	"reflect"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
)

// identityOf returns the [approval.Impact.Identity] of a typed handler's
// arguments. Calls that decode to one value are the same call, so a retry that
// adds an empty field does not run again.
//
// It is canonical JSON, as arguments are. So a call that spells out its value is
// also the same as one that was stored with no identity, as format 1 did.
//
// It returns "" where only the arguments as sent can tell calls apart: for a raw
// handler, and for a value whose own MarshalJSON leaves something out.
func identityOf[In any](decoded In) string {
	t := reflect.TypeFor[In]()
	if t == reflect.TypeFor[json.RawMessage]() {
		return ""
	}
	var identity string
	_ = contain(func() error { // After a failure there is no identity.
		encoded, err := exactjson.Marshal(&decoded)
		if err != nil || hasOwnEncoding(t) && !reflect.DeepEqual(stored[In](encoded), decoded) {
			return err
		}
		if canonical, err := exactjson.Canonical(encoded, 0); err == nil {
			encoded = canonical
		}
		identity = string(encoded)
		return nil
	})
	return identity
}

var hasOwnEncoding = jsontype.PerType(func(t reflect.Type) bool {
	return jsontype.Reaches(t, func(t reflect.Type) bool {
		marshal, unmarshal := jsontype.Codecs(t)
		return marshal != jsontype.ByKind || unmarshal != jsontype.ByKind
	})
})
