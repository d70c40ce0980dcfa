package exactjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Kind is the JSON type of a [Node].
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

// Node is a parsed JSON value. It keeps what decoding into Go would lose: the
// order of members, duplicate keys and the spelling of numbers.
type Node struct {
	Kind Kind
	Key  string // the member's name, if the parent is an object
	Text string // a string's decoded value, or another scalar's literal
	Kids []Node // elements or members

	Sample *Sample // nil unless [ParseSample] left some elements out of Kids
}

// Parse reads one JSON value, accepting what encoding/json accepts. Its error
// gives an offset and quotes nothing.
func Parse(data []byte) (Node, error) { return parse(data, 0) }

func parse(data []byte, perEnd int) (Node, error) {
	if !json.Valid(data) {
		return Node{}, syntaxError(data)
	}
	p := parsers.Get().(*parser)
	p.Scanner = NewScanner(data)
	p.perEnd = perEnd
	n := p.value()
	p.src = nil
	if cap(p.stack) <= 1024 {
		parsers.Put(p)
	}
	return n, nil
}

func syntaxError(data []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
	switch {
	case !ok:
		return errors.New("invalid JSON")
	case strings.Contains(syntax.Error(), "after top-level value"):
		return fmt.Errorf("invalid JSON: trailing data at byte %d", syntax.Offset)
	case strings.Contains(syntax.Error(), "unexpected end"):
		return errors.New("invalid JSON: it ends too soon")
	}
	return fmt.Errorf("invalid JSON at byte %d", syntax.Offset)
}

// Get returns the member with exactly this name, or nil. n may be nil.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Object {
		return nil
	}
	for i := range n.Kids {
		if n.Kids[i].Key == key {
			return &n.Kids[i]
		}
	}
	return nil
}

// Clone returns a copy that shares nothing mutable with n.
func (n *Node) Clone() Node {
	c := *n
	c.Kids = slices.Clone(n.Kids)
	for i := range c.Kids {
		c.Kids[i] = c.Kids[i].Clone()
	}
	return c
}

// Sort orders an object's own members by name.
func (n *Node) Sort() {
	slices.SortStableFunc(n.Kids, func(a, b Node) int { return strings.Compare(a.Key, b.Key) })
}

// Append appends n to dst as compact JSON.
func (n *Node) Append(dst []byte) []byte {
	if n.Kind == String {
		return appendString(dst, n.Text)
	}
	if n.Kind < Array {
		return append(dst, n.Text...)
	}
	brackets := "[]"
	if n.Kind == Object {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range n.Kids {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.Kind == Object {
			dst = append(appendString(dst, n.Kids[i].Key), ':')
		}
		dst = n.Kids[i].Append(dst)
	}
	return append(dst, brackets[1])
}

// appendString spells s as [Marshal] does.
func appendString(dst []byte, s string) []byte {
	for _, r := range s {
		if r < ' ' || r == '"' || r == '\\' || r == '\u2028' || r == '\u2029' || r == '\ufffd' {
			quoted, _ := Marshal(s) // a string always marshals
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}

// A parser builds nodes from text that is known to be valid JSON.
type parser struct {
	Scanner
	perEnd int    // as in ParseSample; 0 keeps everything
	stack  []Node // children of the open containers
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) value() Node {
	switch p.Peek() {
	case '{':
		return p.container(Object, '}')
	case '[':
		if n, ok := p.sample(); ok {
			return n
		}
		return p.container(Array, ']')
	case '"':
		return Node{Kind: String, Text: p.Text()}
	case 'n':
		return Node{Kind: Null, Text: string(p.Literal())}
	case 't', 'f':
		return Node{Kind: Bool, Text: string(p.Literal())}
	}
	return Node{Kind: Number, Text: string(p.Literal())}
}

func (p *parser) container(kind Kind, closer byte) Node {
	n := Node{Kind: kind}
	base := len(p.stack)
	for p.SkipBracket(); p.Peek() != closer; {
		var key string
		if kind == Object {
			key = p.Text()
		}
		kid := p.value()
		kid.Key = key
		if len(p.stack) == cap(p.stack) {
			p.stack = slices.Grow(p.stack, len(p.stack)+16) // double: append grows large slices slowly
		}
		p.stack = append(p.stack, kid)
	}
	p.SkipBracket()
	n.Kids = append([]Node(nil), p.stack[base:]...)
	clear(p.stack[base:])
	p.stack = p.stack[:base]
	return n
}
