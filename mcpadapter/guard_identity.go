package mcpadapter

import (
	"crypto/sha256"
	"encoding/json"
	"reflect"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
)

// identityOf returns the [approval.Impact.Identity] of a typed handler's
// arguments. Calls that decode to one value are the same call, so a retry that
// adds an empty field does not run again.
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
		digest := sha256.Sum256(encoded)
		identity = string(digest[:])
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
