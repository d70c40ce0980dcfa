package terminal

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/planapply/planapply/internal/safetext"
)

// A Printer writes harmless text to one stream, and remembers its first error.
type Printer struct {
	w      io.Writer
	Failed error // The first error of a write; nothing is written after it.
	Lines  int   // How many have been written.
}

// NewPrinter returns a printer that writes to w.
func NewPrinter(w io.Writer) *Printer { return &Printer{w: w} }

// IsTerminal reports whether a person can be watching the stream.
func (p *Printer) IsTerminal() bool {
	_, ok := Descriptor(p.w)
	return ok
}

// Write passes on text that is already harmless.
func (p *Printer) Write(b []byte) (n int, err error) {
	if p.Failed == nil {
		n, p.Failed = p.w.Write(b)
		p.Lines += bytes.Count(b, []byte("\n"))
	}
	return n, p.Failed
}

// Size returns that of the terminal, or zero for any other stream.
func (p *Printer) Size() (columns, rows int) {
	fd, ok := Descriptor(p.w)
	if !ok {
		return 0, 0
	}
	columns, rows, err := term.GetSize(fd)
	if err != nil || columns == 0 {
		return 80, 24
	}
	return columns, rows
}

// Narrow reports whether a terminal of that width needs the compact layout.
func Narrow(columns int) bool { return 0 < columns && columns < 120 }

// Descriptor returns a stream's file descriptor, and whether it is a terminal.
func Descriptor(stream any) (fd int, ok bool) {
	f, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(f.Fd()), term.IsTerminal(int(f.Fd()))
}

// Line prints s as one line, whatever it holds.
func (p *Printer) Line(s string) {
	_, _ = io.WriteString(p, strings.TrimRight(safetext.Line(s, 0), " ")+"\n") // Write keeps the error.
}

// Say prints a sentence.
func (p *Printer) Say(format string, args ...any) { p.Hang("", fmt.Sprintf(format, args...)) }

// Hang prints all of text after label. Further lines are indented past the
// label, so that text which wraps cannot pose as a line of its own.
func (p *Printer) Hang(label, text string) {
	room, _ := p.Size()
	indent := cells(label)
	if room > 0 && room-indent < 20 {
		p.Line(label)
		label = "    "
		indent = len(label)
	}
	if room > 0 {
		room = max(room-indent, 2)
	}
	for _, part := range Fold(safetext.Line(text, 0), room) {
		p.Line(label + strings.TrimLeft(part, " "))
		label = strings.Repeat(" ", indent)
	}
}

// cells returns how many terminal cells s takes.
func cells(s string) (n int) {
	for _, r := range s {
		n += cellsOf(r)
	}
	return n
}

func cellsOf(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me) {
		return 0
	}
	if k := width.LookupRune(r).Kind(); k == width.EastAsianWide || k == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// fitting returns the length of the longest start of s that fits in room cells.
func fitting(s string, room int) int {
	for i, r := range s {
		room -= cellsOf(r)
		if room < 0 {
			return i
		}
	}
	return len(s)
}

// Fold breaks s into lines of at most room cells, after spaces where it can.
// room is at least 2, or 0 for no limit.
func Fold(s string, room int) (lines []string) {
	for room > 0 {
		end := fitting(s, room)
		if end == len(s) {
			break
		}
		if start := strings.LastIndexByte(s[:end], ' ') + 1; start > 0 {
			// The last word moves down, unless it would be broken there too.
			next := s[start:]
			if n := fitting(next, room); n == len(next) || strings.Contains(next[:n+1], " ") {
				end = start
			}
		}
		lines = append(lines, s[:end])
		s = s[end:]
	}
	return append(lines, s)
}
