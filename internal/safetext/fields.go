package safetext

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/planapply/planapply/internal/exactjson"
)

const (
	inlineWidth = 100 // the longest array, in bytes, that shares one line
	maxKey      = 80  // runes of one key, when lines are bounded
	maxPath     = 120 // bytes of a path that is repeated, when nothing is bounded
)

// Fields lays out a JSON value as at most maxLines "path: value" lines of at
// most maxLine runes; a limit that is not positive means none. Strings and odd
// keys are quoted. Siblings share the lines evenly, so a large one cannot crowd
// out the rest, and if any value is left out the last line says how many, and where.
// With no limits, a long path is written once and then goes by a label.
func Fields(data []byte, maxLines, maxLine int) []string {
	if len(data) == 0 {
		return nil
	}
	root, err := exactjson.Parse(data)
	if err != nil {
		return []string{Line("not JSON: "+quote(string(data)), maxLine)}
	}
	if root.Kind == exactjson.Object && len(root.Kids) == 0 {
		return nil
	}
	l := layout{maxLine: maxLine, whole: maxLines <= 0 && maxLine <= 0}
	top := l.measure(&root)
	if maxLines <= 0 || top.lines <= maxLines {
		l.write(&top, "", top.lines)
		return l.out
	}
	l.write(&top, "", maxLines-1)
	return append(l.out, l.note(&top))
}

// A block is a value with the room that it takes.
type block struct {
	node   *exactjson.Node
	kids   []block // none if the value takes one line
	inline string  // the text of a one-line array
	lines  int     // needed to show all of it
	values int     // scalars and empty containers in it
	shown  int     // of those values
}

type layout struct {
	maxLine int
	whole   bool // nothing is bounded
	labels  int
	out     []string
}

func (l *layout) measure(n *exactjson.Node) block {
	b := block{node: n}
	if b.inline = l.inline(n); b.inline != "" || len(n.Kids) == 0 {
		b.lines, b.values = 1, max(1, len(n.Kids))
		return b
	}
	if n.Kind == exactjson.Array {
		b.lines = 1 // for its length
	}
	b.kids = make([]block, len(n.Kids))
	for i := range n.Kids {
		b.kids[i] = l.measure(&n.Kids[i])
		b.lines += b.kids[i].lines
		b.values += b.kids[i].values
	}
	return b
}

// inline returns a short array of scalars as text, and otherwise "".
func (l *layout) inline(n *exactjson.Node) string {
	if n.Kind != exactjson.Array {
		return ""
	}
	room := inlineWidth
	if l.maxLine > 0 {
		room = min(room, l.maxLine*2/3)
	}
	var items []string
	for i := range n.Kids {
		kid := &n.Kids[i]
		if len(kid.Kids) > 0 || len(kid.Text) > room {
			return ""
		}
		items = append(items, scalar(kid))
		if room -= len(items[i]) + len(", "); room < 0 {
			return ""
		}
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// write shows as much of b as fits in room lines.
func (l *layout) write(b *block, path string, room int) {
	if room <= 0 {
		return
	}
	if b.kids == nil {
		if b.shown = b.values; b.inline != "" {
			l.line(path, b.inline)
		} else {
			l.line(path, scalar(b.node))
		}
		return
	}
	noun, isList := "field", b.node.Kind == exactjson.Array
	if isList {
		noun = "item"
		room--
	}
	if l.whole && len(path) > maxPath { // on every line, it would square the size
		l.labels++
		label := "#" + strconv.Itoa(l.labels)
		l.line(path, count(len(b.kids), noun)+", called "+label+" below")
		path = label
	} else if isList {
		l.line(path, count(len(b.kids), noun))
	}
	level, extra := share(b, room)
	for i := 0; i < len(b.kids) && room > 0; i++ {
		kid := &b.kids[i]
		lines := min(kid.lines, level, room)
		if kid.lines > level && extra > 0 {
			lines++
			extra--
		}
		l.write(kid, l.childPath(b, i, path), lines)
		b.shown += kid.shown
		room -= lines
	}
}

// share divides room among b's children: each gets up to level lines, and the
// first extra of those that need more get one more.
func share(b *block, room int) (level, extra int) {
	used := func(level int) (lines int) {
		for i := range b.kids {
			lines += min(b.kids[i].lines, level)
		}
		return lines
	}
	if b.node.Kind == exactjson.Array && len(b.kids) > room {
		return room, 0 // some go unseen anyway, so show the first ones whole
	}
	level = sort.Search(room, func(level int) bool { return used(level+1) > room })
	return level, room - used(level)
}

func (l *layout) childPath(b *block, i int, path string) string {
	if b.node.Kind == exactjson.Array {
		return path + "[" + strconv.Itoa(i) + "]"
	}
	key := b.kids[i].node.Key
	if l.maxLine > 0 && utf8.RuneCountInString(key) > maxKey {
		key = quote(prefix(key, maxKey)) + "…"
	} else if !exactjson.PlainKey(key) {
		key = quote(key)
	}
	if path == "" {
		return key
	}
	return path + "." + key
}

func (l *layout) line(path, value string) {
	if path != "" {
		if l.maxLine > 0 { // a long path leaves the value at least half the line
			path = Line(path, max(l.maxLine/2, l.maxLine-len(": ")-utf8.RuneCountInString(value), 1))
		}
		value = path + ": " + value
	}
	l.out = append(l.out, Line(value, l.maxLine))
}

// note counts the values that were left out, and names the top-level fields
// that hold them, those not shown at all first.
func (l *layout) note(top *block) string {
	const maxNames = 8
	text := "… " + count(top.values-top.shown, "more value") + " not shown"
	if top.node.Kind != exactjson.Object {
		return Line(text, l.maxLine)
	}
	var names []string
	affected := 0
	for _, unseen := range []bool{true, false} {
		for i, kid := range top.kids {
			if kid.shown < kid.values && (kid.shown == 0) == unseen {
				if affected++; affected <= maxNames {
					names = append(names, l.childPath(top, i, ""))
				}
			}
		}
	}
	for ; len(names) > 0; names = names[:len(names)-1] {
		full := text + ", in " + strings.Join(names, ", ")
		if affected > len(names) {
			full += " and " + count(affected-len(names), "other field")
		}
		if l.maxLine <= 0 || utf8.RuneCountInString(full) <= l.maxLine {
			return full
		}
	}
	return Line(text, l.maxLine)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// scalar spells a value that has no children.
func scalar(n *exactjson.Node) string {
	switch n.Kind {
	case exactjson.String:
		return quote(n.Text)
	case exactjson.Array:
		return "[]"
	case exactjson.Object:
		return "{}"
	}
	return n.Text
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(s string) string { return `"` + Line(quoter.Replace(s), 0) + `"` }
