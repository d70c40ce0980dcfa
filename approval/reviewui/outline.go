package reviewui

import (
	"bufio"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

// The bounds of a plan on the page.
const (
	maxValues  = 150
	maxRunes   = 1000
	maxBreaks  = 20 // Line breaks kept in a text, as in a mail's body.
	maxDepth   = 6
	maxColumns = 5
)

// An outline is a JSON value laid out for a person, within bounds.
type outline struct {
	Root         item
	Total, Shown int  // Values.
	Shortened    int  // Values and names that were cut.
	LookAlikes   bool // Some text has characters that pass for others.
}

// Hidden is how many values are left out.
func (o outline) Hidden() int { return o.Total - o.Shown }

// An item is a text, or named or numbered items.
type item struct {
	Name    string
	Text    string
	Word    bool // Text is the page's own word, not the plan's.
	List    bool
	Items   []item
	Columns []string // Set for a list of like records.
	More    int      // Items left out.
	End     *item    // The last of Items, when some before it are left out.
	Start   int      // The number of the first of Items, if that is not 1.
}

func newOutline(data []byte) (o outline, err error) {
	if len(data) == 0 {
		data = []byte("{}")
	}
	root, err := exactjson.Parse(data)
	if err != nil {
		return o, err
	}
	o.Total = values(&root)
	o.Root = o.item(&root, maxValues, 0)
	return o, nil
}

func values(n *exactjson.Node) (total int) {
	for i := range n.Kids {
		total += values(&n.Kids[i])
	}
	return max(total, 1)
}

func (o *outline) item(n *exactjson.Node, room, depth int) item {
	if len(n.Kids) == 0 {
		o.Shown++
		if n.Kind == exactjson.String && strings.TrimSpace(n.Text) != "" {
			return item{Text: o.cut(n.Text, maxRunes)}
		}
		word, ok := plainWords[n.Text]
		if !ok && n.Kind != exactjson.String {
			return item{Text: o.cut(n.Text, maxRunes)}
		}
		if n.Kind == exactjson.String && n.Text != "" {
			word = "only white space"
		}
		return item{Text: word, Word: true}
	}
	if depth == maxDepth {
		return o.flatten(n, room)
	}
	return o.container(n, room, depth)
}

// container lays out a list or an object. If it cannot show every child, it
// still shows the last, so that nothing is hidden just by coming last.
func (o *outline) container(n *exactjson.Node, room, depth int) item {
	it := item{List: n.Kind == exactjson.Array}
	add := func(i, room int) {
		kid := o.item(&n.Kids[i], room, depth+1)
		if !it.List {
			name := fieldName(n.Kids[i].Key)
			if slices.ContainsFunc(it.Items, func(earlier item) bool { return earlier.Name == name }) {
				name = quote(n.Kids[i].Key)
			}
			kid.Name = o.cut(name, 100)
		}
		it.Items = append(it.Items, kid)
	}
	last := len(n.Kids) - 1
	lastRoom := 0
	if len(shares(n, room)) <= last {
		lastRoom = min(values(&n.Kids[last]), room/2)
	}
	for i, share := range shares(n, room-lastRoom) {
		add(i, share)
	}
	if lastRoom > 0 {
		first := len(it.Items)
		add(last, lastRoom)
		it.End = &item{List: it.List, Items: it.Items[first:], Start: last + 1}
		it.End.Columns = columns(*it.End)
		it.Items = it.Items[:first]
		it.More--
	}
	it.More += len(n.Kids) - len(it.Items)
	it.Columns = columns(it)
	return it
}

// flatten shows a value that is nested too deep to indent as "path: value" lines.
func (o *outline) flatten(n *exactjson.Node, room int) item {
	const width = 100
	data := n.Append(nil)
	text := strings.Join(safetext.Fields(data, min(room+1, maxBreaks), width), "\n")
	o.Shown += values(n)
	o.LookAlikes = o.LookAlikes || safetext.HasLookAlikes(string(data))
	if strings.Contains(text, "…") {
		o.Shortened++
	}
	return item{Text: text}
}

var plainWords = map[string]string{"": "empty", "null": "not set", "true": "yes", "false": "no"}

// shares gives room to the first of n's children. A list shows its first items
// whole; fields share evenly, so that a large one cannot crowd out the rest.
func shares(n *exactjson.Node, room int) []int {
	var sizes []int
	for i := 0; i < len(n.Kids) && i < room; i++ {
		sizes = append(sizes, values(&n.Kids[i]))
	}
	if n.Kind == exactjson.Array {
		for i, size := range sizes {
			if size > room {
				if i > 0 {
					return sizes[:i]
				}
				return []int{room}
			}
			room -= size
		}
		return sizes
	}
	level := sort.Search(room, func(level int) bool {
		used := 0
		for _, size := range sizes {
			used += min(size, level+1)
		}
		return used > room
	})
	for i := range sizes {
		sizes[i] = min(sizes[i], level)
	}
	return sizes
}

// columns returns the names that a list's items share, if it suits a table.
func columns(list item) (names []string) {
	for i, row := range list.Items {
		if !list.List || row.List || row.More > 0 || row.End != nil || len(row.Items) == 0 || len(row.Items) > maxColumns {
			return nil
		}
		var these []string
		for _, cell := range row.Items {
			if cell.Text == "" || len(cell.Text) > 80 {
				return nil
			}
			these = append(these, cell.Name)
		}
		if i > 0 && !slices.Equal(names, these) {
			return nil
		}
		names = these
	}
	return names
}

// fieldName makes "Order id" of order_id, and quotes a name that is no identifier.
func fieldName(key string) string {
	switch {
	case key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" && key[0] != '_':
		return capital(strings.ReplaceAll(key, "_", " "))
	case exactjson.PlainKey(key):
		return key
	}
	return quote(key)
}

// cut bounds and escapes text.
func (o *outline) cut(text string, limit int) string {
	shown, shortened := safetext.Paragraph(text, maxBreaks, limit)
	if shortened {
		o.Shortened++
	}
	o.LookAlikes = o.LookAlikes || safetext.HasLookAlikes(text)
	return shown
}

// wholePlan writes the plan and the arguments with nothing left out.
func (v *visit) wholePlan() error {
	req, err := v.view.Get(v.r.Context(), v.id)
	if err != nil {
		return err
	}
	var root exactjson.Node
	for i, data := range [][]byte{req.Plan, req.Arguments} {
		if len(data) == 0 {
			continue
		}
		part, err := exactjson.Parse(data)
		if err != nil {
			return err
		}
		part.Key = []string{"plan", "arguments"}[i]
		root.Kids = append(root.Kids, part)
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	out := bufio.NewWriter(v.w)
	_, _ = out.WriteString("summary: " + quote(req.Summary) + "\ndigest: " + req.Digest + "\n")
	if req.PlanIsDetails {
		_, _ = out.WriteString("note: the plan is the server's description, and the effect itself is private\n")
	}
	if req.GuessedCount > 0 {
		_, _ = out.WriteString("note: " + count(req.GuessedCount, "value") + " hidden on a guess can be revealed on the request's page\n")
	}
	writeKids(out, &root, "")
	writePreview(out, req.Preview)
	_ = out.Flush() // Nobody is left to tell.
	return nil
}

func quote(s string) string { return safetext.Line(strconv.Quote(s), 0) }

func writeKids(out *bufio.Writer, n *exactjson.Node, indent string) {
	for i := range n.Kids {
		kid := &n.Kids[i]
		name, text := kid.Key, " "+kid.Text
		if n.Kind == exactjson.Array {
			name = strconv.Itoa(i + 1)
		} else if !exactjson.PlainKey(name) {
			name = quote(name)
		}
		switch {
		case len(kid.Kids) > 0:
			text = ""
		case kid.Kind == exactjson.String:
			text = " " + quote(kid.Text)
		case kid.Kind == exactjson.Array || kid.Kind == exactjson.Object:
			text = " (empty)"
		}
		if _, err := out.WriteString(indent + name + ":" + text + "\n"); err != nil {
			return
		}
		writeKids(out, kid, indent+"  ")
	}
}
