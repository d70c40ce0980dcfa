package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/planapply/planapply/internal/exactjson"
)

// The library validates a tree, which for a long list of small values takes up to
// seventy times the memory of their text. So a large value is first tried as its
// outline: a shorter value that the schema cannot tell from it.
//
// Where the schema asks only for types, keys and limits, an outline has one stand-in
// for all scalars that meet the same ones, and a list loses the elements whose outline
// repeats an earlier one. So {"rows":[{"x":1},{"x":2}]} may become
// {"rows":[{"x":0}]}. Whatever any other keyword looks at is kept whole.
const (
	worthOutlining = 16 << 10 // bytes of JSON
	maxShapes      = 32       // of one list, with which later elements are compared
)

// shapeKeywords give one verdict on a value and on its outline, as long as their
// subschemas do.
var shapeKeywords = []string{
	"type", "properties", "required", "additionalProperties", "items", "$ref", "allOf", "anyOf", "oneOf",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems",
	"$schema", "$id", "$defs", "definitions", "$comment", "title", "description", "default", "examples", "deprecated", keyPointer,
}

// checksShapeOnly reports whether r has no other keywords than those.
func (r *rule) checksShapeOnly() bool {
	for keyword := range r.keywords {
		if !slices.Contains(shapeKeywords, keyword) {
			return false
		}
	}
	return len(r.prefix) == 0 // A list under "items" tells elements apart by their index.
}

// runOnOutline gives the verdict on data if it is surely valid, and lacks at most some
// top-level defaults. If not, only the whole value can say what to change or refuse.
func (c *validator) runOnOutline(data []byte, allowed changes) (v verdict, ok bool) {
	o := outliner{Scanner: exactjson.NewScanner(data), src: data, walker: newWalker(c, allowed, len(data))}
	o.value(c.top)
	if len(o.out) > len(data)/2 { // Too little would be saved to risk doing the work twice.
		return verdict{}, false
	}
	v = c.runOnTree(o.out, allowed)
	if v.err != nil || v.twins != nil {
		return verdict{}, false
	}
	if !bytes.Equal(v.filled, o.out) {
		if data, ok = carryAdditions(o.out, v.filled, data); !ok {
			return verdict{}, false
		}
	}
	return verdict{filled: data, valid: data, defaults: v.defaults}, true
}

// carryAdditions gives an object the members that its outline has gained. It
// reports false if the outline has changed in any other way.
func carryAdditions(outline, changed, object []byte) ([]byte, bool) {
	before := membersOf(outline)
	after := membersOf(changed)
	if after == nil {
		return nil, false
	}
	for key, value := range before {
		if !bytes.Equal(after[key], value) {
			return nil, false
		}
	}
	maps.Copy(after, membersOf(object))
	whole, err := exactjson.Marshal(after)
	return whole, err == nil
}

// membersOf returns the members of valid JSON, uncopied, or nil if it is no object.
func membersOf(data []byte) map[string]json.RawMessage {
	s := exactjson.NewScanner(data)
	if s.Peek() != '{' {
		return nil
	}
	members := map[string]json.RawMessage{}
	for s.SkipBracket(); s.Peek() != '}'; {
		key := s.Text()
		members[key] = s.ValueText()
	}
	return members
}

// An outliner writes the outline of src, which is valid JSON, to out.
type outliner struct {
	exactjson.Scanner
	walker *walker
	src    []byte
	out    []byte
	limits []int64 // scratch space
}

func (o *outliner) value(at place) {
	first := o.Peek()
	if at.any(func(u use) bool { return !u.shapeOnly }) {
		o.out = append(o.out, o.ValueText()...)
		return
	}
	switch first {
	case '[':
		o.array(at)
	case '{':
		o.object(at)
	case '"':
		o.text(o.ValueText(), at)
	default:
		o.literal(o.Literal(), at)
	}
}

func (o *outliner) object(at place) {
	o.SkipBracket()
	o.out = append(o.out, '{')
	for i := 0; o.Peek() != '}'; i++ {
		if i > 0 {
			o.out = append(o.out, ',')
		}
		start := o.Offset()
		key := o.Text()
		o.out = append(o.out, o.src[start:o.Offset()]...)
		o.out = append(o.out, ':')
		o.value(o.walker.member(at, key))
	}
	o.SkipBracket()
	o.out = append(o.out, '}')
}

func (o *outliner) array(at place) {
	type span struct{ start, end int }
	shapes := make([]span, 0, maxShapes)
	element := o.walker.element(at, 0)
	// A list that passes a limit on its length must pass it in outline too.
	keepThrough := 0
	for u := range at.all {
		for _, limit := range []*int{u.MinItems, u.MaxItems} {
			if limit != nil {
				keepThrough = max(keepThrough, *limit)
			}
		}
	}

	o.SkipBracket()
	o.out = append(o.out, '[')
	for i := 0; o.Peek() != ']'; i++ {
		before := len(o.out)
		if i > 0 {
			o.out = append(o.out, ',')
		}
		start := len(o.out)
		o.value(element)
		repeated := slices.ContainsFunc(shapes, func(s span) bool { return bytes.Equal(o.out[s.start:s.end], o.out[start:]) })
		if repeated && i > keepThrough {
			o.out = o.out[:before]
		} else if !repeated && len(shapes) < maxShapes {
			shapes = append(shapes, span{start, len(o.out)})
		}
	}
	o.SkipBracket()
	o.out = append(o.out, ']')
}
