package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

// general validates with google/jsonschema-go, which knows every keyword.
type general struct{ resolved *jsonschema.Resolved }

func newGeneral(doc *exactjson.Node) (*general, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(doc.Append(nil), &s); err != nil {
		return nil, err
	}
	if err := checkTypes(doc); err != nil {
		return nil, err
	}
	if !refersOutsideDefs(doc) {
		dropNumeric(&s)
	}
	resolved, err := s.Resolve(nil) // no loader: a remote reference is an error
	if err != nil {
		return nil, err
	}
	if err := resolved.Validate(nil); err != nil && strings.HasPrefix(err.Error(), "cannot validate version") {
		return nil, err
	}
	return &general{resolved}, nil
}

func checkTypes(n *exactjson.Node) (err error) {
	if types := n.Get("type"); types != nil {
		for _, name := range texts(types) {
			if typeNames[name] == "" {
				return fmt.Errorf("unknown type %q", name)
			}
		}
	}
	eachSubschema(n, func(_ string, sub *exactjson.Node) { err = errors.Join(err, checkTypes(sub)) })
	return err
}

func refersOutsideDefs(n *exactjson.Node) (found bool) {
	if ref := n.Get("$ref"); ref != nil && !strings.HasPrefix(ref.Text, "#/$defs/") && !strings.HasPrefix(ref.Text, "#/definitions/") {
		return true
	}
	eachSubschema(n, func(_ string, sub *exactjson.Node) { found = found || refersOutsideDefs(sub) })
	return found || n.Get("$dynamicRef") != nil
}

// dropNumeric removes the keywords that would be rounded to float64 from the
// places where a rule is sure to have checked them exactly.
func dropNumeric(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum, s.MultipleOf = nil, nil, nil, nil, nil
	s.Enum, s.Const = nil, nil
	dropNumeric(s.Items)
	for _, sub := range s.Properties {
		dropNumeric(sub)
	}
}

var (
	failedPlace   = regexp.MustCompile(`^validating (\S+): `)
	failedKeyword = regexp.MustCompile(`^(\w+(\["[^"]*"\])?): `)
)

func (g *general) validate(n *exactjson.Node) error {
	if hasHugeNumber(n) {
		return fmt.Errorf("a number has more than %d digits", maxDigits)
	}
	var instance any
	if err := exactjson.Unmarshal(n.Append(nil), &instance); err != nil {
		return err
	}
	err := g.resolved.Validate(instance)
	if err == nil {
		return nil
	}
	// The message quotes values. Keep its start, which comes from the schema.
	text, field := err.Error(), exactjson.Path{}
	for m := failedPlace.FindStringSubmatch(text); m != nil; m = failedPlace.FindStringSubmatch(text) {
		if steps := strings.Split(m[1], "/"); len(steps) > 2 && steps[len(steps)-2] == "properties" {
			field = field.Key(steps[len(steps)-1])
		}
		text = text[len(m[0]):]
	}
	problem := field.String() + " does not satisfy the schema"
	if strings.HasPrefix(text, "required: ") || strings.HasPrefix(text, "dependentRequired[") {
		problem += " (" + text + ")" // only names
	} else if m := failedKeyword.FindStringSubmatch(text); m != nil {
		problem += "'s " + m[1]
	}
	return errors.New(safetext.Line(problem, maxProblem))
}

// hasHugeNumber finds literals such as 1e999999, which cost math/big dearly.
func hasHugeNumber(n *exactjson.Node) bool {
	for i := range n.Kids {
		if hasHugeNumber(&n.Kids[i]) {
			return true
		}
	}
	return n.Kind == exactjson.Number && (len(n.Text) > maxDigits || exactjson.ParseDecimal(n.Text).Size() > maxDigits)
}

// The most pairs of subschema and value that one validation may have to try.
const baseSteps, stepsPerByte = 1 << 18, 8

// affordable spends steps as the general validator would at worst, and reports
// whether they last. It tries each alternative afresh, so under a recursive
// oneOf its time is exponential in the depth of a value.
func (r *rule) affordable(n *exactjson.Node, steps *int) bool {
	if *steps -= 1 + len(n.Kids); *steps < 0 {
		return false
	}
	for _, others := range [...][]*rule{r.also, r.maybe} {
		for _, other := range others {
			if !other.affordable(n, steps) {
				return false
			}
		}
	}
	for i := range n.Kids {
		for _, sub := range inside([]*rule{r}, n, i) {
			if !sub.affordable(&n.Kids[i], steps) {
				return false
			}
		}
	}
	return true
}
