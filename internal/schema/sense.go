package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/planapply/planapply/internal/exactjson"
)

// checkSense refuses bounds that nothing meets, and defaults or choices that
// the field itself would refuse.
func checkSense(s *jsonschema.Schema) error {
	if s.Items != nil {
		if err := checkSense(s.Items); err != nil {
			return err
		}
	}
	doc, err := document(s)
	if err != nil {
		return err
	}
	compiled, err := compile(doc, forGenerated)
	if err != nil {
		return err
	}
	if impossible(doc) {
		return errors.New("no value is within these bounds")
	}
	values := slices.Clone(s.Enum)
	if s.Default != nil {
		values = append(values, s.Default)
	}
	for _, value := range values {
		data, err := exactjson.Marshal(value)
		if err == nil {
			err = compiled.run(data, changes{}).err
		}
		if err != nil {
			return fmt.Errorf("the default or enum value %s is invalid: %w", data, err)
		}
	}
	return nil
}

// opposites are the keywords that bound one quantity from below and from above.
var opposites = []struct{ lower, upper []string }{
	{[]string{"minimum", "exclusiveMinimum", keyLeast}, []string{"maximum", "exclusiveMaximum", keyMost}},
	{[]string{"minLength"}, []string{"maxLength"}},
	{[]string{"minItems"}, []string{"maxItems"}},
	{[]string{"minProperties"}, []string{"maxProperties"}},
}

// impossible reports whether two of a schema's own bounds leave nothing between them.
func impossible(doc *exactjson.Node) bool {
	for _, bounds := range opposites {
		for _, lower := range bounds.lower {
			for _, upper := range bounds.upper {
				if crossed(doc.Get(lower), doc.Get(upper)) {
					return true
				}
			}
		}
	}
	return false
}

func crossed(lower, upper *exactjson.Node) bool {
	if lower == nil || upper == nil {
		return false
	}
	order := exactjson.ParseDecimal(lower.Text).Cmp(exactjson.ParseDecimal(upper.Text))
	exclusive := strings.HasPrefix(lower.Key, "exclusive") || strings.HasPrefix(upper.Key, "exclusive")
	return order > 0 || order == 0 && exclusive
}
