package schema

import (
	"bytes"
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

// validInOutline reports whether data is surely valid and needs no change. If not,
// only the whole value can say what is wrong or missing, and where.
func (c *validator) validInOutline(data []byte, allowed changes) bool {
	o := outliner{Scanner: exactjson.NewScanner(data), src: data, walker: newWalker(c, allowed, len(data))}
	o.value(c.top)
	if len(o.out) > len(data)/2 { // Too little would be saved to risk doing the work twice.
		return false
	}
	v := c.runOnTree(o.out, allowed)
	return v.err == nil && v.twins == nil && bytes.Equal(v.valid, o.out)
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
