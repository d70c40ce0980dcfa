package yamldoc

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/planapply/planapply/internal/toollist"
)

// A Value is one part of a document. The zero Value stands for a key that is
// not there: reading it returns zero and is no problem.
type Value struct {
	doc  *Document
	node *yaml.Node
	// name is what messages call the value.
	name string
}

func (d *Document) value(n *yaml.Node, name string) Value {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return Value{doc: d, node: n, name: name}
}

// Exists reports whether the value is in the document.
func (v Value) Exists() bool { return v.node != nil }

// IsMapping reports whether the value has keys.
func (v Value) IsMapping() bool { return v.Exists() && v.node.Kind == yaml.MappingNode }

// Position returns where the value starts. The value must exist.
func (v Value) Position() Position { return positionOf(v.node) }

// PositionIn returns where a character of a scalar was written, given its line
// (from 1) and column (from 0) in the scalar. Where folding or escapes have
// changed that line, it returns the start of the value.
func (v Value) PositionIn(line, column int) Position {
	start := v.Position()
	ownLines := strings.Split(v.node.Value, "\n")
	if line < 1 || line > len(ownLines) {
		return start
	}
	lineNumber := start.Line
	skipped := start.Column - 1
	if v.node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		lineNumber += line
		skipped = 0
	}
	if lineNumber > len(v.doc.lines) {
		return start
	}
	written := []rune(v.doc.lines[lineNumber-1])
	before, _, found := strings.Cut(string(written[min(skipped, len(written)):]), ownLines[line-1])
	if !found {
		return start
	}
	return Position{Line: lineNumber, Column: skipped + utf8.RuneCountInString(before) + max(column, 0) + 1}
}

// Fail adds a problem at the value, which must exist.
func (v Value) Fail(format string, args ...any) { v.doc.fail(v.Position(), format, args...) }

// FailIn adds a problem inside a scalar. See [Value.PositionIn].
func (v Value) FailIn(line, column int, format string, args ...any) {
	v.doc.fail(v.PositionIn(line, column), format, args...)
}

func (v Value) failType(want string) {
	var got string
	switch {
	case v.node.Kind == yaml.MappingNode:
		got = "a mapping"
	case v.node.Kind == yaml.SequenceNode:
		got = "a list"
	case isNull(v.node):
		got = "empty"
	case v.node.ShortTag() == "!!str":
		got = fmt.Sprintf("the text %.60q", v.node.Value)
	default:
		got = fmt.Sprintf("%.60s", v.node.Value)
	}
	v.Fail("%s must be %s, and is %s", v.name, want, got)
}

// List returns the items of a list. itemName is what messages call each.
func (v Value) List(itemName string) []Value {
	if !v.Exists() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		v.failType("a list")
		return nil
	}
	items := make([]Value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = v.doc.value(n, itemName)
	}
	return items
}

// OneOrList is [Value.List], but takes a lone scalar for a list of one.
func (v Value) OneOrList(itemName string) []Value {
	if v.Exists() && v.node.Kind == yaml.ScalarNode {
		return []Value{v}
	}
	return v.List(itemName)
}

// A Member is one key of a mapping, with its value.
type Member struct {
	Name  string
	Key   Value
	Value Value
}

// Members returns a mapping's members in order, then those that it merges in with "<<".
func (v Value) Members() []Member {
	if !v.Exists() {
		return nil
	}
	if !v.IsMapping() {
		v.failType("a mapping of keys to values")
		return nil
	}
	var members, merged []Member
	firstLine := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := v.doc.value(pair[0], "a key")
		name := key.node.Value
		value := v.doc.value(pair[1], name)
		switch {
		case key.node.Kind != yaml.ScalarNode:
			key.failType("text")
		case firstLine[name] != 0:
			key.Fail("the key %.60q is already on line %d", name, firstLine[name])
		case key.node.ShortTag() == "!!merge":
			merged = value.merged()
		default:
			members = append(members, Member{Name: name, Key: key, Value: value})
		}
		firstLine[name] = key.node.Line
	}
	for _, m := range merged {
		if firstLine[m.Name] == 0 {
			firstLine[m.Name] = m.Key.node.Line
			members = append(members, m)
		}
	}
	return members
}

// merged returns the members of the mapping, or the list of them, after a "<<".
func (v Value) merged() []Member {
	if v.node.Kind != yaml.SequenceNode {
		return v.Members()
	}
	var members []Member
	for _, item := range v.List("what is merged") {
		members = append(members, item.Members()...)
	}
	return members
}

// Fields returns the values of a mapping by key. It must have each key of
// required, and no key that is not there or in optional.
func (v Value) Fields(required, optional []string) map[string]Value {
	known := slices.Concat(required, optional)
	fields := map[string]Value{}
	var misspelt []string
	for _, m := range v.Members() {
		if slices.Contains(known, m.Name) {
			fields[m.Name] = m.Value
			continue
		}
		misspelt = append(misspelt, toollist.Nearest(m.Name, known))
		m.Key.Fail("%s has no key %.60q; %s", v.name, m.Name, suggest(m.Name, known))
	}
	for _, key := range required {
		if v.IsMapping() && !fields[key].Exists() && !slices.Contains(misspelt, key) {
			v.Fail("%s needs the key %q", v.name, key)
		}
	}
	return fields
}

// suggest names the nearest of the valid names, or all if none is near.
func suggest(name string, valid []string) string {
	if nearest := toollist.Nearest(name, valid); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "choose from " + strings.Join(valid, ", ")
}
