package schema

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// Keywords that the generator leaves for the compiler. They are never published.
const (
	privatePrefix = "x-go-"
	keyLeast      = privatePrefix + "least"   // the Go type's smallest value
	keyMost       = privatePrefix + "most"    // and its largest
	keyQuoted     = privatePrefix + "quoted"  // the schema of the JSON inside a string
	keyPointer    = privatePrefix + "pointer" // absence means nil, not a zero value
	keyNames      = privatePrefix + "names"   // the schema of a map's keys
)

// eachSubschema visits the schemas directly inside n.
func eachSubschema(n *exactjson.Node, visit func(keyword string, sub *exactjson.Node)) {
	for i := range n.Kids {
		kid := &n.Kids[i]
		many := kid.Kind == exactjson.Array
		switch kid.Key {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			many = true
		case "items", "prefixItems", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains",
			"propertyNames", "contentSchema", "additionalProperties", "additionalItems",
			"unevaluatedProperties", "unevaluatedItems":
		default:
			continue
		}
		if !many {
			visit(kid.Key, kid)
			continue
		}
		for j := range kid.Kids {
			visit(kid.Key, &kid.Kids[j])
		}
	}
}

// spellOutBooleans rewrites true as {} and false as {"not":{}}, except under
// the keywords where every client expects a boolean.
func spellOutBooleans(n *exactjson.Node) {
	if n.Kind == exactjson.Bool {
		never := n.Text == "false"
		*n = exactjson.Node{Kind: exactjson.Object, Key: n.Key}
		if never {
			n.Kids = []exactjson.Node{{Kind: exactjson.Object, Key: "not"}}
		}
		return
	}
	eachSubschema(n, func(keyword string, sub *exactjson.Node) {
		if sub.Kind != exactjson.Bool || !strings.HasPrefix(keyword, "additional") && !strings.HasPrefix(keyword, "unevaluated") {
			spellOutBooleans(sub)
		}
	})
}

// makePortable removes from a generated schema what some clients reject. A
// format moves to the description, where the model still learns of it.
func makePortable(n *exactjson.Node) {
	var format string
	n.Kids = slices.DeleteFunc(n.Kids, func(kid exactjson.Node) bool {
		if kid.Key == "format" && kid.Text != "date-time" {
			format = kid.Text
			return true
		}
		return strings.HasPrefix(kid.Key, privatePrefix)
	})
	if format != "" {
		if d := n.Get("description"); d != nil {
			d.Text += " (format: " + format + ")"
		} else {
			n.Kids = append(n.Kids, exactjson.Node{Kind: exactjson.String, Key: "description", Text: "Format: " + format})
		}
	}
	eachSubschema(n, func(_ string, sub *exactjson.Node) { makePortable(sub) })
}
