package schema

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// A pointer is the steps of a JSON Pointer into a schema.
type pointer []string

var (
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// pointerOf reads the fragment of a URL, and reports whether it is a pointer.
func pointerOf(location string) (pointer, bool) {
	_, fragment, _ := strings.Cut(location, "#")
	fragment, err := url.PathUnescape(fragment)
	steps := strings.Split(fragment, "/")
	for i, step := range steps {
		steps[i] = pointerUnescaper.Replace(step)
	}
	return steps[1:], err == nil && steps[0] == ""
}

func (p pointer) String() string {
	text := "#"
	for _, step := range p {
		text += "/" + pointerEscaper.Replace(step)
	}
	return text
}

// in returns what p points to, or nil.
func (p pointer) in(n *exactjson.Node) *exactjson.Node {
	for _, step := range p {
		if i, err := strconv.Atoi(step); err == nil && n != nil && n.Kind == exactjson.Array && i >= 0 && i < len(n.Kids) {
			n = &n.Kids[i]
		} else {
			n = n.Get(step)
		}
	}
	return n
}

// subschemaAt returns the text of the subschema at one of the library's
// locations, or nil.
func (c *validator) subschemaAt(location string) *exactjson.Node {
	p, ok := pointerOf(location)
	if !ok || !strings.HasPrefix(location, documentURL) {
		return nil
	}
	return p.in(c.doc)
}
