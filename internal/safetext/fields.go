package safetext

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/planapply/planapply/internal/exactjson"
)

const (
	inlineWidth = 100 // the longest array, in bytes, that shares one line
	maxKey      = 80  // runes of one key, when lines are bounded
	maxPath     = 120 // bytes of a path that is repeated, when nothing is bounded
	wideLine    = 120 // runes from which a line has room for the remark below

	lookAlikeRemark = " (look-alike characters)"
)

// Fields lays out a JSON value as at most maxLines "path: value" lines of at
// most maxLine runes; a limit that is not positive means none. Strings and odd
// keys are quoted. Siblings share the lines evenly, so a large one cannot crowd
// out the rest, and a long list shows both of its ends. If values are left out,
// the last line says how many and from which fields.
// With no limits nothing is left out, and a long path is written once and then
// goes by a label.
func Fields(data []byte, maxLines, maxLine int) []string {
	lines, _ := Outline(data, maxLines, maxLine)
	return lines
}

// Outline is [Fields] for a caller who can say where to read the rest. whole
// reports that nothing is left out or shortened.
func Outline(data []byte, maxLines, maxLine int) (lines []string, whole bool) {
	if len(data) == 0 {
		return nil, true
	}
	perEnd := 0
	if maxLines > 0 { // More elements than this fit neither the lines nor one line.
		perEnd = max(maxLines, inlineWidth/len("0, ")) + 1
	}
	root, err := exactjson.ParseSample(data, perEnd)
	if err != nil {
		return []string{Line("not JSON: "+quote(string(data)), maxLine)}, false
	}
	if root.Kind == exactjson.Object && len(root.Kids) == 0 {
		return nil, true
	}
	l := layout{maxLine: maxLine, whole: maxLines <= 0 && maxLine <= 0}
	top := l.measure(&root)
	if maxLines <= 0 {
		maxLines = top.lines + 1
	}
	if top.lines <= maxLines {
		l.write(&top, "", top.lines)
	}
	if top.lines > maxLines || top.lines == maxLines && l.note(&top) != "" {
		// The note needs a line.
		l.out = nil
		l.write(&top, "", maxLines-1)
	}
	if note := l.note(&top); note != "" {
		return append(l.out, note), false
	}
	return l.out, !l.shortened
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
	maxLine   int
	whole     bool // nothing is bounded
	shortened bool // some line lacks part of its path or value
	labels    int
	out       []string
}

func (l *layout) measure(n *exactjson.Node) block {
	b := block{node: n}
	if b.inline = l.inline(n); b.inline != "" || len(n.Kids) == 0 {
		b.lines = 1
		b.values = max(1, len(n.Kids))
		return b
	}
	if n.Kind == exactjson.Array {
		b.lines = 1 // for its length
	}
	if n.Sample != nil {
		b.values = n.Sample.SkippedValues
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
	b.shown = 0
	for i := range b.kids {
		b.kids[i].shown = 0
	}
	if room <= 0 {
		return
	}
	if b.kids == nil {
		b.shown = b.values
		l.line(path, cmp.Or(b.inline, scalar(b.node)), holdsLookAlikes(b.node))
		return
	}
	noun := "field"
	isList := b.node.Kind == exactjson.Array
	if isList {
		noun = "item"
	}
	// When lines are short, a list whose every item gets one can do without its
	// length. Otherwise lists nested in lists would leave no line for the value.
	withLength := isList && (b.lines <= room || len(b.kids) > room)
	switch {
	case l.whole && len(path) > maxPath: // on every line, it would square the size
		l.labels++
		label := "#" + strconv.Itoa(l.labels)
		l.line(path, count(b.node.Len(), noun)+", called "+label+" below", false)
		path = label
	case withLength:
		l.line(path, count(b.node.Len(), noun), false)
	}
	if withLength {
		room--
	}
	for _, p := range share(b, room) {
		kid := &b.kids[p.index]
		l.write(kid, l.childPath(b, p.index, path), p.lines)
		b.shown += kid.shown
	}
}

// holdsLookAlikes looks at a value that takes one line.
func holdsLookAlikes(n *exactjson.Node) bool {
	return HasLookAlikes(n.Text) || slices.ContainsFunc(n.Kids, func(kid exactjson.Node) bool { return HasLookAlikes(kid.Text) })
}

func (l *layout) childPath(b *block, i int, path string) string {
	if b.node.Kind == exactjson.Array {
		return path + "[" + strconv.Itoa(b.node.Index(i)) + "]"
	}
	key := b.kids[i].node.Key
	tooLong := l.maxLine > 0 && utf8.RuneCountInString(key) > maxKey
	switch {
	case tooLong:
		key = l.fit(quote(key), maxKey)
	case !exactjson.PlainKey(key):
		key = quote(key)
	}
	if path == "" {
		return key
	}
	return path + "." + key
}

// line adds a line of escaped text.
func (l *layout) line(path, value string, lookAlikes bool) {
	room := l.maxLine
	remark := ""
	if lookAlikes && (room <= 0 || room >= wideLine) {
		remark = lookAlikeRemark
		room -= len(remark)
	}
	if path == "" {
		l.out = append(l.out, l.fit(value, room)+remark)
		return
	}
	if room > 0 { // a long path leaves the value at least half the line
		path = l.fit(path, max(room/2, room-len(": ")-utf8.RuneCountInString(value), 1))
		value = l.fit(value, max(room-len(": ")-utf8.RuneCountInString(path), 1))
	}
	l.out = append(l.out, l.fit(path+": "+value, room)+remark)
}

// fit bounds escaped text as [Line] does, and notes whether that changed it.
func (l *layout) fit(s string, limit int) string {
	if limit <= 0 {
		return s
	}
	short := shorten(squeeze(s), limit)
	l.shortened = l.shortened || short != s
	return short
}

// note returns the last line, or "" if none is needed. It counts the values
// that were left out, and names the top-level fields that hold them.
func (l *layout) note(top *block) string {
	if top.shown == top.values {
		return ""
	}
	text := "… " + count(top.values-top.shown, "more value") + " not shown"
	names, affected := l.incompleteFields(top)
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

// incompleteFields counts the top-level fields that lack a value, and names a
// few, those not shown at all first.
func (l *layout) incompleteFields(top *block) (names []string, total int) {
	const maxNames = 8
	if top.node.Kind != exactjson.Object {
		return nil, 0
	}
	for _, unseen := range []bool{true, false} {
		for i, kid := range top.kids {
			if kid.shown == kid.values || (kid.shown == 0) != unseen {
				continue
			}
			total++
			if total <= maxNames {
				names = append(names, l.childPath(top, i, ""))
			}
		}
	}
	return names, total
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
