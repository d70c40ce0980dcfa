package schema

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/planapply/planapply/internal/exactjson"
)

// maxSalvages bounds the compilations of one broken schema.
const maxSalvages = 32

// salvage compiles as much of doc as is valid, and says what it removed.
func salvage(doc *exactjson.Node) (*validator, []string, error) {
	dropEmptyKeywords(doc)
	var ignored []string
	for range maxSalvages {
		c, err := compile(doc, forHandWritten)
		if err == nil {
			slices.Sort(ignored)
			return c, slices.Compact(ignored), nil
		}
		faults := faultsOf(err, doc)
		if len(faults) == 0 {
			break
		}
		for _, fault := range faults {
			ignored = append(ignored, fault[:remove(doc, fault)].String())
		}
	}
	doc.Kids = slices.DeleteFunc(doc.Kids, func(k exactjson.Node) bool { return k.Key != "type" })
	c, err := compile(doc, forHandWritten)
	return c, []string{"#"}, err
}

// faultsOf returns the places in doc that made the compiler fail with err. That
// locates a malformed keyword, but not a bad pattern for keys or a bad reference.
func faultsOf(err error, doc *exactjson.Node) []pointer {
	if faults := find(doc, nil, hasBadPattern); len(faults) > 0 {
		return faults
	}
	malformed, ok := errors.AsType[*jsonschema.SchemaValidationError](err)
	if !ok {
		return find(doc, nil, func(member *exactjson.Node) bool { return mayLeadOutside(member, doc) })
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](malformed.Err)
	if !ok {
		return nil
	}
	base, _ := pointerOf(malformed.URL)
	return slices.DeleteFunc(deepest(invalid, base), func(p pointer) bool { return len(p) == 0 })
}

// deepest returns the locations of a metaschema's findings. Where one keyword may
// take several forms, the form that got furthest is the one that was meant.
func deepest(e *jsonschema.ValidationError, base pointer) (faults []pointer) {
	here := slices.Concat(base, e.InstanceLocation)
	for _, cause := range e.Causes {
		for _, fault := range deepest(cause, base) {
			if len(fault) > len(here) {
				faults = append(faults, fault)
			}
		}
	}
	if faults == nil {
		return []pointer{here}
	}
	return faults
}

// find returns the members under n, which is at the pointer at, that match.
func find(n *exactjson.Node, at pointer, match func(*exactjson.Node) bool) (found []pointer) {
	for i := range n.Kids {
		kid := &n.Kids[i]
		step := kid.Key
		if n.Kind == exactjson.Array {
			step = strconv.Itoa(i)
		}
		here := slices.Concat(at, pointer{step})
		if match(kid) {
			found = append(found, here)
		} else {
			found = append(found, find(kid, here, match)...)
		}
	}
	return found
}

func hasBadPattern(member *exactjson.Node) bool {
	bad := func(pattern string) bool {
		_, err := compilePattern(pattern)
		return err != nil
	}
	if member.Key == "patternProperties" {
		return slices.ContainsFunc(member.Kids, func(property exactjson.Node) bool { return bad(property.Key) })
	}
	return member.Key == "pattern" && member.Kind == exactjson.String && bad(member.Text)
}

// mayLeadOutside holds for $schema, $id, and a reference that is no pointer into doc.
func mayLeadOutside(member, doc *exactjson.Node) bool {
	if member.Kind != exactjson.String {
		return false
	}
	if member.Key == "$ref" || member.Key == "$dynamicRef" {
		target, ok := pointerOf(member.Text)
		return !ok || !strings.HasPrefix(member.Text, "#") || target.in(doc) == nil
	}
	return member.Key == "$schema" || member.Key == "$id"
}

// remove takes a fault out of the subschema n, and returns how many of its steps
// lead to what was taken. That must only ever let more values through, so a fault
// under a keyword such as oneOf or not takes the whole keyword with it.
func remove(n *exactjson.Node, fault pointer) int {
	keyword := fault[0]
	depth := 0 // of the subschema under the keyword
	switch keyword {
	case "properties", "$defs", "definitions", "allOf", "anyOf", "prefixItems":
		depth = 2
	case "items", "additionalProperties":
		depth = 1
	}
	if depth > 0 && len(fault) >= 2 {
		switch sub := fault[:depth].in(n); {
		case sub == nil: // An earlier fault took it.
			return depth
		case sub.Kind == exactjson.Object && len(fault) > depth:
			return depth + remove(sub, fault[depth:])
		case depth == 2:
			*sub = exactjson.Node{Kind: exactjson.Object, Key: sub.Key}
			return depth
		}
	}
	n.Kids = slices.DeleteFunc(n.Kids, func(k exactjson.Node) bool {
		return k.Key == keyword || slices.Contains(coverTheRest[keyword], k.Key)
	})
	return 1
}

// coverTheRest gives the keywords that apply to whatever another leaves over.
var coverTheRest = map[string][]string{
	"properties":        {"additionalProperties", "unevaluatedProperties"},
	"patternProperties": {"additionalProperties", "unevaluatedProperties"},
	"prefixItems":       {"items", "unevaluatedItems"},
	"$ref":              {"unevaluatedProperties", "unevaluatedItems"},
	"oneOf":             {"unevaluatedProperties", "unevaluatedItems"},
}
