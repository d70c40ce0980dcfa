package mcpadapter

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/schema"
)

// guardedArguments are those of one call of a guarded tool, in two forms. They
// differ only where the handler gets its arguments as they were sent.
type guardedArguments struct {
	run      []byte         // What is stored, shown and given to the handler.
	reading  schema.Reading // What that means by the schema, for the hooks.
	identity string         // See [identityOf]. Only a call's own arguments have one.
}

// readArguments holds canonical arguments to a schema, which may be nil.
func readArguments(sent []byte, input *schema.Schema, asSent bool) (*guardedArguments, error) {
	switch {
	case input == nil:
		return &guardedArguments{run: sent, reading: schema.Reading{JSON: sent}}, nil
	case asSent:
		reading, err := input.Read(sent)
		return &guardedArguments{run: sent, reading: reading}, err
	}
	reading, err := input.AcceptInDoubt(sent)
	return &guardedArguments{run: reading.JSON, reading: reading}, err
}

// needsPerson returns the [approval.Impact.NeedsPerson] of a near miss, or "". A
// hook judges what the schema makes of it, and the handler may make something else.
func (a *guardedArguments) needsPerson() string {
	if a.reading.Doubt == nil {
		return ""
	}
	return "the arguments do not quite fit the tool's schema, and the tool will get them as they are: " + a.reading.Doubt.Error()
}

// defaultsKey holds, in what people see, the defaults of fields that were not sent.
const defaultsKey = "schema_defaults"

// shown returns what people see in place of the arguments, or nil if that would be
// the same. Declared fields come first, so that made-up keys do not crowd them out
// of a prompt. The defaults come last, apart from what the handler gets.
func (a *guardedArguments) shown(input *schema.Schema) []byte {
	if input == nil {
		return nil
	}
	object := input.DeclaredFirst(a.run)
	if len(a.reading.Defaults) == 0 {
		return object
	}
	if object == nil {
		object = a.run
	}

	defaults := map[string]json.RawMessage{}
	for _, d := range a.reading.Defaults {
		path := d.Path
		if d.Others > 0 {
			path += fmt.Sprintf(" and %d more like it", d.Others)
		}
		defaults[path] = d.Value
	}
	key := defaultsKey
	if bytes.Contains(object, []byte(`"`+defaultsKey)) { // No key of the caller's may stand in for it.
		digest := sha256.Sum256(object)
		key = fmt.Sprintf("%s_by_the_server_%x", defaultsKey, digest[:4])
	}
	last, _ := exactjson.Marshal(map[string]any{key: defaults}) // The values are valid JSON.
	if string(object) == "{}" {
		return last
	}
	return slices.Concat(object[:len(object)-1], []byte(","), last[1:])
}

// defaultsVersion goes into the action's version. People approved a call with the
// defaults that they were told, so it goes stale if the schema comes to give others.
func (a *guardedArguments) defaultsVersion() string {
	if len(a.reading.Defaults) == 0 {
		return ""
	}
	digest := sha256.Sum256(a.reading.JSON)
	return fmt.Sprintf("+defaults.%x", digest[:8])
}
