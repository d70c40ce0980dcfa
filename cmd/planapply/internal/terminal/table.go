package terminal

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planapply/planapply/internal/safetext"
)

// A Table is rows under headings. A column with nothing in it is left out.
type Table struct {
	rows [][]string
	// Cut puts an ellipsis for the middle of a cell that is too wide, rather than wrap it.
	Cut bool
}

const (
	gutter    = "  "
	narrowest = shortID // No column shrinks below this, so ids stay whole.
)

// NewTable returns a table with no rows.
func NewTable(headings ...string) *Table { return &Table{rows: [][]string{headings}} }

// Add appends a row, with one cell for each heading.
func (t *Table) Add(row ...string) {
	for i := range row {
		row[i] = safetext.Line(row[i], 0)
	}
	t.rows = append(t.rows, row)
}

// Omit leaves out the column with this heading.
func (t *Table) Omit(heading string) {
	column := slices.Index(t.rows[0], heading)
	for _, row := range t.rows[1:] {
		row[column] = ""
	}
}

// widths shrinks the widest columns until the table fits in room, if that is positive.
func (t *Table) widths(room int) []int {
	widths := make([]int, len(t.rows[0]))
	total := -len(gutter)
	for i, heading := range t.rows[0] {
		for _, row := range t.rows[1:] {
			widths[i] = max(widths[i], cells(row[i]))
		}
		if widths[i] > 0 {
			widths[i] = max(widths[i], len(heading))
			if room > 0 {
				widths[i] = min(widths[i], room)
			}
			total += widths[i] + len(gutter)
		}
	}
	for ; room > 0 && total > room; total-- {
		widest := -1
		most := 0
		for i, w := range widths {
			if w > max(narrowest, len(t.rows[0][i]), most) {
				widest = i
				most = w
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

// Table prints t, fitted to the terminal.
func (p *Printer) Table(t *Table) {
	room, _ := p.Size()
	widths := t.widths(room)
	for _, row := range t.rows {
		var lines []string
		start := 0
		for i, cell := range row {
			if widths[i] == 0 {
				continue
			}
			parts := []string{cell}
			switch {
			case cells(cell) <= widths[i]:
			case t.Cut:
				parts[0] = withoutMiddle(cell, widths[i])
			default:
				parts = Fold(cell, widths[i])
			}
			lines = slices.Concat(lines, make([]string, max(0, len(parts)-len(lines))))
			for n, part := range parts {
				lines[n] += strings.Repeat(" ", start-cells(lines[n])) + part
			}
			start += widths[i] + len(gutter)
		}
		for _, line := range lines {
			p.Line(line)
		}
	}
}

// withoutMiddle fits s in room cells. It keeps the end, where padding would put
// what matters.
func withoutMiddle(s string, room int) string {
	start := s[:fitting(s, room/2)]
	room -= cells(start) + cells("…")
	end := len(s)
	for end > len(start) {
		r, size := utf8.DecodeLastRuneInString(s[:end])
		room -= cellsOf(r)
		if room < 0 {
			break
		}
		end -= size
	}
	return start + "…" + s[end:]
}
