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

// faultsOf returns the places in doc that an error of the compiler blames.
func faultsOf(err error, doc *exactjson.Node) (faults []pointer) {
	if malformed, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		base, _ := pointerOf(malformed.URL)
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](malformed.Err); ok {
			faults = deepest(invalid, base)
		}
	} else if pattern, ok := errors.AsType[*jsonschema.InvalidRegexError](err); ok {
		at, _ := pointerOf(pattern.URL)
		faults = []pointer{at}
	} else {
		// The error names what is missing, and not the keyword that refers to it.
		faults = outsideReferences(doc, doc, nil)
	}
	return slices.DeleteFunc(faults, func(p pointer) bool { return len(p) == 0 })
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

// outsideReferences finds, under the subschema n, the keywords that may lead out
// of doc: each $schema and $id, and each reference that is no pointer into it.
func outsideReferences(doc, n *exactjson.Node, at pointer) (faults []pointer) {
	for i, kid := range n.Kids {
		step := kid.Key
		if n.Kind == exactjson.Array {
			step = strconv.Itoa(i)
		}
		here := slices.Concat(at, pointer{step})
		switch {
		case kid.Kind != exactjson.String:
			faults = append(faults, outsideReferences(doc, &n.Kids[i], here)...)
		case kid.Key == "$schema" || kid.Key == "$id":
			faults = append(faults, here)
		case kid.Key == "$ref" || kid.Key == "$dynamicRef":
			if target, ok := pointerOf(kid.Text); !ok || !strings.HasPrefix(kid.Text, "#") || target.in(doc) == nil {
				faults = append(faults, here)
			}
		}
	}
	return faults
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
