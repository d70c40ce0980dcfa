package schema

import (
	"errors"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/planapply/planapply/internal/exactjson"
)

// A rule is one compiled subschema, with what the walk needs to know of it.
type rule struct {
	*jsonschema.Schema
	keywords map[string]any    // as written
	kinds    []string          // the JSON types that its type, enum or const names; nil is any
	folded   map[string]string // the names of its properties, by [exactjson.Fold]

	// These keywords are taken from the library, and checked in keywords.go.
	prefix []*jsonschema.Schema
	items  *jsonschema.Schema
	names  *jsonschema.Schema
	unique bool

	// These say what an outline must keep of a value; see outline.go.
	shapeOnly                  bool
	numberLimits, lengthLimits []int64

	related  place // itself, and every subschema that it may apply to the same value
	relating bool
	fallback []byte   // the value of a property with this schema that is left out
	defaults []string // its optional properties that have a fallback
}

// addRule is called by the compiler for each subschema, once the standard
// keywords are compiled.
func (c *validator) addRule(ctx *jsonschema.CompilerContext, keywords map[string]any) (jsonschema.SchemaExt, error) {
	r := &rule{Schema: ctx.Enqueue(nil), keywords: keywords}
	c.rules[r.Schema] = r
	r.kinds = kindsOf(r.Schema)
	r.folded = map[string]string{}
	for _, name := range slices.AppendSeq(slices.Clone(r.Required), maps.Keys(r.Properties)) {
		r.folded[exactjson.Fold(name)] = name
	}
	r.Format = nil // The library would enforce it in the older dialects.
	r.takeContainerKeywords()
	r.shapeOnly = r.checksShapeOnly() && r.findLimits()
	if c.purpose != forHandWritten {
		r.addGoKeywords(ctx)
	}
	if c.purpose == forGoValues {
		r.keepOnlyConstraints()
	}
	if r.items == nil && r.names == nil && !r.unique {
		return nil, nil
	}
	return containerKeywords{r, c}, nil
}

func kindsOf(s *jsonschema.Schema) (kinds []string) {
	switch {
	case s.Types != nil:
		return s.Types.ToStrings()
	case s.Const != nil:
		return []string{kindOf(*s.Const)}
	case s.Enum != nil:
		for _, value := range s.Enum.Values {
			if kind := kindOf(value); !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// kindOf returns the JSON type of a value from [exactjson.Tree].
func kindOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "number"
}

// namesKind reports whether r names a JSON type as one that it takes.
func (r *rule) namesKind(kind string) bool {
	return slices.Contains(r.kinds, kind) || kind == "number" && slices.Contains(r.kinds, "integer")
}

// relate fills in r.related. It must cover all that the library may apply, or
// the walk would not bound the library's work.
func (c *validator) relate(r *rule) error {
	switch {
	case r == nil || r.related.uses != nil:
		return nil
	case r.relating:
		return errors.New("a $ref leads back to itself")
	}
	r.relating = true
	related := place{uses: []use{{r, 1, true}}, times: 1, sure: true}

	always := append([]*jsonschema.Schema{r.Ref}, r.AllOf...)
	for i, sub := range slices.Concat(always, r.conditional()) {
		if err := c.relate(c.rules[sub]); err != nil {
			return err
		}
		related.add(c.rules[sub], 1, i < len(always))
	}

	// A dynamic reference leads to just one of its targets.
	var costliest []use
	for _, target := range c.dynamicTargets(r) {
		if err := c.relate(target); err != nil {
			return err
		}
		for u := range target.related.all {
			u.sure = false
			costliest = merge(costliest, u, func(a, b float64) float64 { return max(a, b) })
		}
	}
	related.join(place{uses: costliest, times: 1})
	r.related = related
	return nil
}

// conditional returns the subschemas that apply to r's own value only sometimes.
func (r *rule) conditional() []*jsonschema.Schema {
	subs := slices.Concat(r.AnyOf, r.OneOf, []*jsonschema.Schema{r.If, r.Then, r.Else, r.Not})
	for _, sub := range r.DependentSchemas {
		subs = append(subs, sub)
	}
	for _, dependency := range r.Dependencies {
		if sub, ok := dependency.(*jsonschema.Schema); ok {
			subs = append(subs, sub)
		}
	}
	return subs
}

func (c *validator) dynamicTargets(r *rule) (targets []*rule) {
	if r.DynamicRef == nil && r.RecursiveRef == nil {
		return nil
	}
	for sub, target := range c.rules {
		recursive := r.RecursiveRef != nil && (sub == r.RecursiveRef || sub.RecursiveAnchor)
		dynamic := r.DynamicRef != nil &&
			(sub == r.DynamicRef.Ref || sub.DynamicAnchor != "" && sub.DynamicAnchor == r.DynamicRef.Anchor)
		if recursive || dynamic {
			targets = append(targets, target)
		}
	}
	return targets
}
