package pins

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/planapply/planapply/internal/exactjson"
)

// Difference returns each value that only one of two definitions has, whole, as
// a line such as `- description: "Reads a file"` or `+ inputSchema.required[1]: "cc"`.
// before is nil for a new tool. The lines are the server's text, so escape them.
func Difference(before, after json.RawMessage) []string {
	removed := valuesOf(before)
	added := valuesOf(after)
	var lines []change
	lines = append(lines, missingFrom(added, removed, "- ")...)
	lines = append(lines, missingFrom(removed, added, "+ ")...)
	// What replaces a value comes right after it.
	order := map[string]int{}
	for _, line := range lines {
		if _, seen := order[line.path]; !seen {
			order[line.path] = len(order)
		}
	}
	slices.SortStableFunc(lines, func(a, b change) int { return order[a.path] - order[b.path] })
	var texts []string
	for _, line := range lines {
		texts = append(texts, line.sign+line.path+": "+line.text)
	}
	return texts
}

// A value is a scalar or an empty container, with the way to it.
type value struct{ path, text string }

type change struct {
	value
	sign string
}

// missingFrom returns the candidates that known lacks.
func missingFrom(known, candidates []value, sign string) (missing []change) {
	has := map[value]bool{}
	for _, v := range known {
		has[v] = true
	}
	for _, v := range candidates {
		if !has[v] {
			missing = append(missing, change{value: v, sign: sign})
		}
	}
	return missing
}

func valuesOf(definition json.RawMessage) []value {
	root, err := exactjson.Parse(definition)
	if err != nil {
		return nil // There is no such definition.
	}
	return appendValues(nil, "", &root)
}

func appendValues(values []value, path string, node *exactjson.Node) []value {
	if len(node.Kids) == 0 {
		return append(values, value{path: path, text: string(node.Append(nil))})
	}
	for i := range node.Kids {
		kid := &node.Kids[i]
		step := "." + kid.Key
		switch {
		case node.Kind == exactjson.Array:
			step = "[" + strconv.Itoa(i) + "]"
		case !exactjson.PlainKey(kid.Key):
			step = "[" + strconv.Quote(kid.Key) + "]"
		case path == "":
			step = kid.Key
		}
		values = appendValues(values, path+step, kid)
	}
	return values
}
