package mcpadapter

import (
	"crypto/sha256"
	"fmt"

	"github.com/planapply/planapply/internal/schema"
)

// guardedArguments are those of one call of a guarded tool, in two forms. They
// differ only where the handler gets its arguments as they were sent.
type guardedArguments struct {
	run     []byte         // What is stored, shown and given to the handler.
	reading schema.Reading // What that means by the schema, for the hooks.
}

// readArguments holds canonical arguments to a schema, which may be nil.
func readArguments(sent []byte, input *schema.Schema, asSent bool) (*guardedArguments, error) {
	switch {
	case input == nil:
		return &guardedArguments{run: sent, reading: schema.Reading{JSON: sent}}, nil
	case asSent:
		reading, err := input.Read(sent)
		if err == nil {
			err = reading.Doubt
		}
		return &guardedArguments{run: sent, reading: reading}, err
	}
	accepted, err := input.Accept(sent)
	return &guardedArguments{run: accepted, reading: schema.Reading{JSON: accepted}}, err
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
