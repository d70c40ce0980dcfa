package schema

import (
	"encoding/json"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/planapply/planapply/internal/exactjson"
)

// addGoKeywords compiles what only a generated schema enforces: its formats, and
// the private keywords by which the generator passes on a Go type's limits.
func (r *rule) addGoKeywords(ctx *jsonschema.CompilerContext) {
	if name, ok := r.keywords["format"].(string); ok && formats[name] != nil {
		r.Extensions = append(r.Extensions, format(name))
	}
	if least, ok := r.keywords[keyLeast].(json.Number); ok {
		most, _ := r.keywords[keyMost].(json.Number)
		r.Extensions = append(r.Extensions, newGoRange(string(least), string(most)))
	}
	if r.keywords[keyQuoted] != nil {
		r.Extensions = append(r.Extensions, quotedJSON{ctx.Enqueue([]string{keyQuoted})})
	}
	if r.keywords[keyNames] != nil {
		r.names = ctx.Enqueue([]string{keyNames})
	}
}

type format string

func (f format) Validate(ctx *jsonschema.ValidatorContext, value any) {
	if text, ok := value.(string); ok && !formats[string(f)](text) {
		ctx.AddError(ownProblem("must be in the format " + f))
	}
}

// A goRange holds the numbers that a Go type can.
type goRange struct {
	least, most        exactjson.Decimal
	tooSmall, tooLarge ownProblem
}

func newGoRange(least, most string) goRange {
	return goRange{
		least: exactjson.ParseDecimal(least), tooSmall: ownProblem("must be at least " + least),
		most: exactjson.ParseDecimal(most), tooLarge: ownProblem("must be at most " + most),
	}
}

func (g goRange) Validate(ctx *jsonschema.ValidatorContext, value any) {
	n, ok := value.(json.Number)
	if !ok {
		return
	}
	switch d := exactjson.ParseDecimal(string(n)); {
	case d.Cmp(g.least) < 0:
		ctx.AddError(g.tooSmall)
	case d.Cmp(g.most) > 0:
		ctx.AddError(g.tooLarge)
	}
}

// quotedJSON checks the scalar inside a string, as the ",string" option writes it.
type quotedJSON struct{ inner *jsonschema.Schema }

func (q quotedJSON) Validate(ctx *jsonschema.ValidatorContext, value any) {
	text, ok := value.(string)
	if !ok {
		return
	}
	inner, err := exactjson.Tree([]byte(text))
	if err != nil {
		ctx.AddError(ownProblem("must be a string that holds a JSON value"))
		return
	}
	// The walk has not seen inside the string.
	if n, ok := inner.(json.Number); ok && (len(n) > maxDigits || hasHugeExponent(n)) {
		ctx.AddError(ownProblem("has too many digits"))
		return
	}
	for invalid := range leaves(q.inner.Validate(inner)) {
		ctx.AddError(invalid.ErrorKind)
	}
}

// keepOnlyConstraints suits r to JSON marshalled from a Go value. The type has
// settled the structure, and writes null for a nil pointer, slice or map.
func (r *rule) keepOnlyConstraints() {
	r.Extensions = append(r.Extensions, goValue{
		choices:       &jsonschema.Schema{Enum: r.Enum, Const: r.Const},
		minItems:      r.MinItems,
		minProperties: r.MinProperties,
	})
	r.Types = nil
	r.Enum = nil
	r.Const = nil
	r.Required = nil
	if r.AdditionalProperties == false {
		r.AdditionalProperties = nil
	}
	// Alternatives are told apart by their structure.
	r.AnyOf = nil
	r.OneOf = nil
	r.Not = nil
	r.If = nil
}

// goValue takes null for an absent value, or for an empty list or map.
type goValue struct {
	choices                 *jsonschema.Schema
	minItems, minProperties *int
}

func (g goValue) Validate(ctx *jsonschema.ValidatorContext, value any) {
	switch {
	case value != nil:
		if g.choices.Enum != nil || g.choices.Const != nil {
			ctx.AddErr(ctx.Validate(g.choices, value, nil))
		}
	case g.minItems != nil && *g.minItems > 0:
		ctx.AddError(&kind.MinItems{Want: *g.minItems})
	case g.minProperties != nil && *g.minProperties > 0:
		ctx.AddError(&kind.MinProperties{Want: *g.minProperties})
	}
}
