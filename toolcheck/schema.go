package toolcheck

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A schema is a decoded JSON Schema object. It is not a typed struct, because
// the faults to find are the shapes that such a struct would refuse or mend.
type schema map[string]any

var combinators = []string{"anyOf", "oneOf", "allOf"}

// decodeSchema returns nil for anything but a JSON object.
func decodeSchema(v any) schema {
	var s schema
	if data, err := json.Marshal(v); err != nil || json.Unmarshal(data, &s) != nil {
		return nil
	}
	return s
}

func asSchema(v any) schema {
	s, _ := v.(map[string]any)
	return s
}

func asList(v any) []any {
	list, _ := v.([]any)
	return list
}

func (s schema) keys() []string { return slices.Sorted(maps.Keys(s)) }

func (s schema) hasType(name string) bool {
	return s["type"] == name || slices.Contains(asList(s["type"]), any(name))
}

// walk visits s and each schema inside it, in a fixed order. The path names
// properties, as in "edits[].oldText", and is empty at the root.
func (s schema) walk(path string, visit func(path string, s schema)) {
	if s == nil {
		return
	}
	visit(path, s)
	for _, keyword := range []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"} {
		children := asSchema(s[keyword])
		for _, name := range children.keys() {
			asSchema(children[name]).walk(strings.TrimPrefix(path+"."+name, "."), visit)
		}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		asSchema(s[keyword]).walk(path+"[]", visit)
	}
	for _, keyword := range []string{"if", "then", "else", "not", "contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties"} {
		asSchema(s[keyword]).walk(path, visit)
	}
	for _, keyword := range append([]string{"prefixItems"}, combinators...) {
		for _, child := range asList(s[keyword]) {
			asSchema(child).walk(path, visit)
		}
	}
}

// alternatives returns s and the schemas that stand in for it: branches, array
// items and local references. Each reference is followed once.
func (s schema) alternatives(root schema) []schema {
	all := []schema{s}
	followed := map[string]bool{}
	for i := 0; i < len(all); i++ {
		if items := asSchema(all[i]["items"]); items != nil {
			all = append(all, items)
		}
		for _, keyword := range combinators {
			for _, branch := range asList(all[i][keyword]) {
				all = append(all, asSchema(branch))
			}
		}
		if ref, _ := all[i]["$ref"].(string); strings.HasPrefix(ref, "#/") && !followed[ref] {
			followed[ref] = true
			target := root
			for step := range strings.SplitSeq(ref[2:], "/") {
				target = asSchema(target[step])
			}
			all = append(all, target)
		}
	}
	return all
}

// A param is a top-level parameter, with its alternatives merged.
type param struct {
	name    string
	choices []string
	boolean bool
	// freeForm means that it takes any text, or an object of any shape.
	freeForm bool
}

func (s schema) params() []param {
	byName := map[string][]schema{}
	for _, object := range s.alternatives(s) {
		for name, property := range asSchema(object["properties"]) {
			byName[name] = append(byName[name], asSchema(property).alternatives(s)...)
		}
	}
	var params []param
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		p := param{name: name}
		for _, alt := range byName[name] {
			fixed := alt["enum"] != nil || alt["const"] != nil
			for _, v := range append([]any{alt["const"]}, asList(alt["enum"])...) {
				if choice, ok := v.(string); ok {
					p.choices = append(p.choices, choice)
				}
			}
			p.boolean = p.boolean || alt.hasType("boolean")
			p.freeForm = p.freeForm || !fixed && (alt.hasType("string") && alt["pattern"] == nil ||
				alt.hasType("object") && len(asSchema(alt["properties"])) == 0)
		}
		params = append(params, p)
	}
	return params
}
