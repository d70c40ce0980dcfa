package exactjson

import (
	"strconv"
	"strings"
)

// Path locates a value inside another, as in items[2].price. Walks extend it
// with Key and Index, which reuse its storage, and format it only on demand.
type Path []Step

// Step is one member or element of a [Path].
type Step struct {
	key   string
	index int // -1 for a member
}

// Key returns the path of a member.
func (p Path) Key(key string) Path { return append(p, Step{key, -1}) }

// Index returns the path of an element.
func (p Path) Index(i int) Path { return append(p, Step{index: i}) }

// Child returns the path of the ith child of n, which p locates.
func (p Path) Child(n *Node, i int) Path {
	if n.Kind == Object {
		return p.Key(n.Kids[i].Key)
	}
	return p.Index(i)
}

// String returns the path as bounded, printable ASCII.
func (p Path) String() string {
	const maxKey, maxPath = 64, 200
	if len(p) == 0 {
		return "the whole value"
	}
	var b strings.Builder
	for i, s := range p {
		if b.Len() > maxPath {
			return b.String() + "..."
		}
		if s.index >= 0 {
			b.WriteString("[" + strconv.Itoa(s.index) + "]")
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		key := s.key
		if len(key) > maxKey {
			key = strings.ToValidUTF8(key[:maxKey], "") + "..."
		}
		if !PlainKey(key) {
			key = strconv.QuoteToASCII(key)
		}
		b.WriteString(key)
	}
	return b.String()
}

// PlainKey reports whether key can stand unquoted in a path.
func PlainKey(key string) bool {
	for i := range len(key) {
		if c := key[i]; !isLower(c) && !isUpper(c) && !isDigit(c) && c != '_' && (c != '-' || i == 0) {
			return false
		}
	}
	return key != ""
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
