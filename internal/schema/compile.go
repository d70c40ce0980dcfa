package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/planapply/planapply/internal/exactjson"
)

// A purpose says what a schema is compiled for.
type purpose int

const (
	forHandWritten purpose = iota // Formats are annotations, as in go-sdk.
	forGenerated                  // Formats and the limits of Go types are enforced.
	forGoValues                   // The Go type vouches for the structure; see [Schema.Check].
)

// A validator is a compiled schema, with a rule for each of its subschemas.
type validator struct {
	doc      *exactjson.Node
	purpose  purpose
	isObject bool
	root     *jsonschema.Schema
	rules    map[*jsonschema.Schema]*rule // true, false and {} have none
	top      place
}

// documentURL is the base of a schema's references. Nothing is loaded from it.
const documentURL = "tool:///schema.json"

// compile leaves doc as it is. A schema that names no dialect is in 2020-12, as
// MCP says, unless only an older one makes sense of it: real tools have draft-07's
// lists under "items", and draft-04's "exclusiveMinimum": true.
func compile(doc *exactjson.Node, p purpose) (*validator, error) {
	doc = new(doc.Clone())
	dropEmptyKeywords(doc)
	c, err := compileAs(jsonschema.Draft2020, doc, p)
	if err == nil {
		return c, nil
	}
	if doc.Get("$schema") == nil {
		for _, draft := range []*jsonschema.Draft{jsonschema.Draft7, jsonschema.Draft4} {
			if c, olderErr := compileAs(draft, doc, p); olderErr == nil {
				return c, nil
			}
		}
	}
	return nil, fmt.Errorf("invalid schema: %w", err)
}

func compileAs(draft *jsonschema.Draft, doc *exactjson.Node, p purpose) (c *validator, err error) {
	defer func() {
		if recover() != nil { // The compiler takes any number for one that math/big can hold.
			err = errors.New("it has a number that is out of range")
		}
	}()
	value, err := exactjson.Tree(doc.Append(nil))
	if err != nil {
		return nil, err
	}
	c = &validator{doc: doc, purpose: p, rules: map[*jsonschema.Schema]*rule{}}
	if types := doc.Get("type"); types != nil {
		c.isObject = types.Text == "object" || len(types.Kids) == 1 && types.Kids[0].Text == "object"
	}

	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(draft)
	compiler.UseLoader(nil) // A reference to a file or a URL is an error.
	compiler.UseRegexpEngine(compilePattern)
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{URL: "tool:///vocabulary", Compile: c.addRule})
	if err := compiler.AddResource(documentURL, value); err != nil {
		return nil, err
	}
	if c.root, err = compiler.Compile(documentURL); err != nil {
		return nil, err
	}

	for _, r := range c.rules {
		if err := c.relate(r); err != nil {
			return nil, err
		}
	}
	c.top.add(c.rules[c.root], 1, true)
	c.findDefaults()
	return c, nil
}

// dropEmptyKeywords removes what the metaschemas forbid, go-sdk accepts, and has
// no meaning: the null of a nil slice, an empty list of subschemas, and a repeat
// in a list of names or values.
func dropEmptyKeywords(n *exactjson.Node) {
	if n.Kind != exactjson.Object {
		return
	}
	n.Kids = slices.DeleteFunc(n.Kids, func(k exactjson.Node) bool {
		if k.Kind == exactjson.Null {
			return k.Key != "const" && k.Key != "default"
		}
		listsSchemas := strings.HasSuffix(k.Key, "Of") || k.Key == "prefixItems"
		return listsSchemas && k.Kind == exactjson.Array && len(k.Kids) == 0
	})
	for _, keyword := range []string{"type", "required", "enum"} {
		if list := n.Get(keyword); list != nil && list.Kind == exactjson.Array {
			seen := map[string]bool{}
			list.Kids = slices.DeleteFunc(list.Kids, func(item exactjson.Node) bool {
				text := string(item.Append(nil))
				repeated := seen[text]
				seen[text] = true
				return repeated
			})
		}
	}
	eachSubschema(n, func(_ string, sub *exactjson.Node) { dropEmptyKeywords(sub) })
}

// validate returns what the library finds wrong with a value that has been
// walked, or an error if it could not decide.
func (c *validator) validate(value any) (invalid *jsonschema.ValidationError, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = errors.New("the value could not be checked against the schema")
			if slow, ok := p.(slowMatchError); ok {
				err = slow
			}
		}
	}()
	err = c.root.Validate(value)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return invalid, nil
	}
	return nil, err
}
