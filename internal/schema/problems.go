package schema

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/message"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

const (
	maxProblems  = 4   // in one error
	maxCollected = 64  // from which those are chosen
	maxProblem   = 300 // runes
)

var typeNames = map[string]string{
	"null": "null", "boolean": "a boolean", "integer": "an integer", "number": "a number",
	"string": "a string", "array": "an array", "object": "an object",
}

// problems say what is wrong with a value, once for each place in it. They name
// the field and what the schema wants. The library's own messages quote the
// value, which may be a secret, so they are never used.
type problems []problem

type problem struct{ path, text string }

const isRequired = "is required"

func (ps *problems) add(path exactjson.Path, text string) {
	if len(*ps) >= maxCollected {
		return
	}
	at := path.String()
	if !slices.ContainsFunc(*ps, func(p problem) bool { return p.path == at }) {
		*ps = append(*ps, problem{at, text})
	}
}

// err lists the first problems: what was sent, by path, and then what was not.
func (ps problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b problem) int {
		aMissing := a.text == isRequired
		bMissing := b.text == isRequired
		switch {
		case aMissing && bMissing:
			return 0
		case aMissing:
			return 1
		case bMissing:
			return -1
		}
		return cmp.Compare(a.path, b.path)
	})
	var texts []string
	for _, p := range ps[:min(len(ps), maxProblems)] {
		texts = append(texts, safetext.Line(p.path+" "+p.text, maxProblem))
	}
	if len(ps) > maxProblems {
		texts = append(texts, "and more")
	}
	return errors.New(strings.Join(texts, "; "))
}

// An ownProblem is the finding of one of this package's keywords, already worded.
type ownProblem string

func (ownProblem) KeywordPath() []string                     { return nil }
func (p ownProblem) LocalizedString(*message.Printer) string { return string(p) }

// leaves iterates over the findings in an error of the library. It does not
// enter alternatives, of which the caller meant only one.
func leaves(err error) iter.Seq[*jsonschema.ValidationError] {
	var walk func(*jsonschema.ValidationError, func(*jsonschema.ValidationError) bool) bool
	walk = func(e *jsonschema.ValidationError, yield func(*jsonschema.ValidationError) bool) bool {
		switch e.ErrorKind.(type) {
		case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
			for _, cause := range e.Causes {
				if !walk(cause, yield) {
					return false
				}
			}
			return true
		}
		return yield(e)
	}
	return func(yield func(*jsonschema.ValidationError) bool) {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok && invalid != nil {
			walk(invalid, yield)
		}
	}
}

// addInvalid words what the library found wrong with value.
func (ps *problems) addInvalid(c *validator, invalid *jsonschema.ValidationError, value any) {
	if invalid == nil {
		return
	}
	for e := range leaves(invalid) {
		if len(*ps) >= maxCollected {
			return
		}
		ps.addFinding(c, e, pathIn(value, e.InstanceLocation))
	}
	if len(*ps) == 0 { // Whatever the wording missed, the value is not valid.
		ps.add(nil, "does not satisfy the schema")
	}
}

func (ps *problems) addFinding(c *validator, e *jsonschema.ValidationError, path exactjson.Path) {
	addEach := func(keys []string, text string) {
		for _, key := range keys {
			ps.add(path.Key(key), text)
		}
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		addEach(k.Missing, isRequired)
	case *kind.DependentRequired:
		addEach(k.Missing, "is required when "+k.Prop+" is given")
	case *kind.Dependency:
		addEach(k.Missing, "is required when "+k.Prop+" is given")
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
		addEach(k.Properties, "is not a known field"+fieldsOf(c.subschemaAt(e.SchemaURL)))
	case *kind.PropertyNames:
		text := "is not a valid key"
		if c.subschemaAt(e.SchemaURL).Get(keyNames) != nil {
			text += ": want an integer within range"
		}
		ps.add(path.Key(k.Property), text)
	default:
		ps.add(path, wording(k))
	}
}

func wording(finding jsonschema.ErrorKind) string {
	switch k := finding.(type) {
	case ownProblem:
		return string(k)
	case *kind.FalseSchema, *kind.Not:
		return "is not allowed"
	case *kind.Type:
		return wrongType(k)
	case *kind.Enum:
		return oneOf(k.Want...)
	case *kind.Const:
		return oneOf(k.Want)
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be greater than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.Pattern:
		return "must match the pattern " + k.Want
	case *kind.UniqueItems:
		return fmt.Sprintf("must have unique items, but %d and %d are equal", k.Duplicates[0], k.Duplicates[1])
	}
	return cmp.Or(wrongSize(finding), "does not satisfy the schema's "+strings.Join(finding.KeywordPath(), " "))
}

func wrongType(k *kind.Type) string {
	var want []string
	for _, name := range k.Want {
		want = append(want, typeNames[name])
	}
	got := typeNames[k.Got]
	if k.Got == "number" && slices.Contains(k.Want, "integer") {
		got = "a fraction"
	}
	return "must be " + strings.Join(want, " or ") + ", not " + got
}

func wrongSize(finding jsonschema.ErrorKind) string {
	have := func(bound string, n int, unit string) string {
		if n != 1 {
			unit += "s"
		}
		return fmt.Sprintf("must have %s %d %s", bound, n, unit)
	}
	switch k := finding.(type) {
	case *kind.MinLength:
		return have("at least", k.Want, "character")
	case *kind.MaxLength:
		return have("at most", k.Want, "character")
	case *kind.MinItems:
		return have("at least", k.Want, "item")
	case *kind.MaxItems:
		return have("at most", k.Want, "item")
	case *kind.MinProperties:
		return have("at least", k.Want, "key")
	case *kind.MaxProperties:
		return have("at most", k.Want, "key")
	}
	return ""
}

func oneOf(values ...any) string {
	var texts []string
	for _, value := range values {
		text, _ := exactjson.Marshal(value) // It was read from JSON.
		texts = append(texts, string(text))
	}
	return "must be one of " + strings.Join(texts, ", ")
}

func decimal(n *big.Rat) string {
	places, _ := n.FloatPrec()
	return n.FloatString(places)
}

// fieldsOf lists a subschema's properties in the author's order.
func fieldsOf(subschema *exactjson.Node) string {
	properties := subschema.Get("properties")
	if properties == nil || len(properties.Kids) == 0 {
		return ""
	}
	var names []string
	for _, property := range properties.Kids {
		names = append(names, property.Key)
	}
	return " (the fields are " + strings.Join(names, ", ") + ")"
}

// pathIn turns a location, which spells indexes and keys alike, into a path.
func pathIn(value any, location []string) (path exactjson.Path) {
	for _, step := range location {
		if elements, ok := value.([]any); ok {
			i, _ := strconv.Atoi(step) // The library wrote it.
			path = path.Index(i)
			value = elements[i]
			continue
		}
		members, _ := value.(map[string]any)
		path = path.Key(step)
		value = members[step]
	}
	return path
}
