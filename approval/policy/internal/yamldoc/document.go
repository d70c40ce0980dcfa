// Package yamldoc reads a YAML document strictly, and remembers where each
// value was written. [Parse] returns the root [Value]. Reading a value as
// something that it is not adds a [Problem] to its document and returns zero,
// so that one pass finds all the mistakes.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// Bounds on a document, with each alias counted as what it stands for.
const (
	maxValues    = 100_000
	maxTextBytes = 2 << 20
	maxDepth     = 64
)

// A Position is a place in a document. Both numbers start at 1.
type Position struct {
	Line   int
	Column int
}

// A Problem is a mistake in a document.
type Problem struct {
	Position
	Message string
}

// A Document collects the problems that reading its values finds.
type Document struct {
	Problems []Problem

	lines []string
	// values and textBytes count toward the bounds.
	values    int
	textBytes int
}

// Parse returns the document and its root. If the text is not one YAML
// document within the bounds, the root does not exist and a problem says why.
// Lines must end in a line feed alone.
func Parse(text string) (*Document, Value) {
	d := &Document{lines: strings.Split(text, "\n")}
	if !d.checkCharacters() {
		return d, Value{}
	}
	root := d.decode(text)
	if root == nil || !d.vet(root, 0) {
		return d, Value{}
	}
	return d, d.value(root, "the file")
}

// checkCharacters reports whether the document is text. The YAML decoder
// would refuse it too, but could not say where.
func (d *Document) checkCharacters() bool {
	for i, line := range d.lines {
		valid := utf8.ValidString(line)
		at := strings.IndexFunc(line, func(r rune) bool { return r == utf8.RuneError && !valid || unicode.IsControl(r) && r != '\t' })
		if at >= 0 {
			d.fail(Position{Line: i + 1, Column: utf8.RuneCountInString(line[:at]) + 1},
				"here is a control character, or the file has another encoding; save it as UTF-8")
			return false
		}
	}
	return true
}

// decode returns the root of the only document that holds anything.
func (d *Document) decode(text string) *yaml.Node {
	var root *yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			d.failSyntax(err)
			return nil
		}
		content := document.Content[0]
		if isNull(content) {
			continue
		}
		if root != nil {
			d.fail(positionOf(content), "a second YAML document starts here, and the file must hold only one")
			return nil
		}
		root = content
	}
	if root == nil {
		d.fail(Position{Line: 1, Column: 1}, "the file is empty")
	}
	return root
}

func (d *Document) failSyntax(err error) {
	at := Position{Line: 1, Column: 1}
	message := err.Error()
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		at = Position{Line: max(syntax.Mark.Line, 1), Column: max(syntax.Mark.Column, 1)}
		message = syntax.Message
	}
	d.fail(at, "this is not valid YAML: %s. Indent with spaces, and put 'single quotes' round a value that has quotes, brackets, a colon or a leading * or !", message)
}

// vet reports whether n is within the bounds and free of tags. It follows
// aliases, so one that contains itself passes the bound on depth.
func (d *Document) vet(n *yaml.Node, depth int) bool {
	d.values++
	d.textBytes += len(n.Value)
	switch {
	case depth > maxDepth:
		d.fail(positionOf(n), "values are nested more than %d deep, or an alias contains itself", maxDepth)
		return false
	case d.values > maxValues || d.textBytes > maxTextBytes:
		d.fail(positionOf(n), "the file is too large: with its aliases spelled out it may hold %d values and %d MiB of text", maxValues, maxTextBytes>>20)
		return false
	case n.Kind == yaml.AliasNode:
		return d.vet(n.Alias, depth+1)
	case d.isTagged(n):
		// YAML would drop the "!" of "! untrusted", and so turn a rule round.
		d.fail(positionOf(n), "YAML takes a leading ! for a tag; put 'single quotes' round the whole value")
		return false
	}
	for _, child := range n.Content {
		if !d.vet(child, depth+1) {
			return false
		}
	}
	return true
}

func (d *Document) isTagged(n *yaml.Node) bool {
	return n.Style&yaml.TaggedStyle != 0 || n.Tag == "!"
}

func (d *Document) fail(at Position, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	// Text that was pasted from a web page often has these. YAML can notice one a line late.
	for line := min(at.Line, len(d.lines)); line >= max(at.Line-1, 1); line-- {
		if strings.ContainsFunc(d.lines[line-1], func(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }) {
			message += fmt.Sprintf(" (line %d has a no-break or other unusual space; type a plain one)", line)
			break
		}
	}
	d.Problems = append(d.Problems, Problem{Position: at, Message: message})
}

func positionOf(n *yaml.Node) Position { return Position{Line: n.Line, Column: n.Column} }

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
