package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/schema"
	"github.com/planapply/planapply/internal/toollist"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// previewFault says why a tool's preview could cause an effect, or cannot be
// made. preview may be nil.
func (p *proxy) previewFault(file *policyfile.File, tools *listing, t *tool, preview *policyfile.Preview) error {
	if preview == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(preview.Set)) {
		if err := checkForcedArgument(t.schema, key, preview.Set[key]); err != nil {
			return fmt.Errorf("%s: this preview could run %s for real: %w", preview.Position, t.Name, err)
		}
	}
	if preview.Tool == "" {
		return nil
	}
	switch reader := tools.byName[preview.Tool]; {
	case reader == nil:
		return fmt.Errorf("%s: the server has no tool %q to preview %s with%s",
			preview.Position, preview.Tool, t.Name, didYouMean(preview.Tool, tools.byName))
	case !p.passes(file, reader) || p.disables(file, reader) || tools.ambiguous[reader.Name]:
		return fmt.Errorf("%s: the preview of %s needs a tool that passes, and %s does not", preview.Position, t.Name, reader.Name)
	}
	return nil
}

// otherValues has one value of each kind. A schema that takes them all gives no type.
var otherValues = []string{`true`, `"text"`, `1`, `[]`, `{}`}

// checkForcedArgument returns an error unless a tool declares an argument, with
// a type that the value has. Servers ignore an argument that they do not know.
func checkForcedArgument(inputSchema json.RawMessage, key string, value json.RawMessage) error {
	whole := wire.Parse(inputSchema)
	properties := whole.Object("properties")
	if !properties.Has(key) {
		return fmt.Errorf("it declares no argument %q%s", key, didYouMean(key, properties))
	}
	// The other properties stay, since this one may refer to them.
	alone := wire.Object{"type": wire.Encode("object")}
	for _, keyword := range []string{"$schema", "$defs", "definitions", "properties"} {
		alone[keyword] = whole[keyword]
	}
	compiled, err := schema.Served(alone.JSON())
	if err != nil {
		return errors.New("its input schema cannot be read")
	}
	refuses := func(value string) bool {
		reading, err := compiled.Read(wire.Object{key: json.RawMessage(value)}.JSON())
		return err != nil || reading.Doubt != nil
	}
	switch {
	case !slices.ContainsFunc(otherValues, refuses):
		return fmt.Errorf("it gives the argument %q no type", key)
	case refuses(string(value)):
		return fmt.Errorf("%s is not of the type that it declares for the argument %q", value, key)
	}
	return nil
}

func didYouMean[M ~map[string]V, V any](name string, known M) string {
	if nearest := toollist.Nearest(name, slices.Sorted(maps.Keys(known))); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}
