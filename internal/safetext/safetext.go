// Package safetext keeps a caller's text from misleading whoever reads it.
// [Line] makes one harmless line and [Paragraph] several, [Fields] lays a JSON
// value out for a person, and [JSON] and [Cell] do the same for JSON output and
// spreadsheets.
//
// Invisible characters, invalid UTF-8 and letters that pass for others become
// escapes such as \n and \u0430. Where there is a limit, a long run of blanks
// becomes its length, and text that is still too long keeps its start and its
// end, with the size of the gap between them.
package safetext

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s as one line of at most limit runes, or all of it if limit is
// not positive. Text may pass through it again: an escape stays as it is, and the
// size of a wider gap includes that of an earlier one.
func Line(s string, limit int) string {
	s = reveal(s)
	if limit <= 0 {
		return s
	}
	return shorten(squeeze(s), limit)
}

// IsLine reports whether s is valid UTF-8 with no invisible characters and, if
// limit is positive, at most limit runes. It is the check for a name that has to
// be kept as it is, and allows the look-alikes that [Line] would escape.
func IsLine(s string, limit int) bool {
	fits := limit <= 0 || utf8.RuneCountInString(s) <= limit
	return fits && escape(s, nil, spellVisibly) == s
}

// Paragraph is [Line] for text such as a mail's body: it keeps the first
// maxBreaks line feeds and escapes the others. It also reports whether it left
// anything out. limit must be positive.
func Paragraph(s string, maxBreaks, limit int) (text string, shortened bool) {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = reveal(lines[i])
	}
	whole := strings.Join(lines, "\n")
	squeezed := squeeze(whole)
	lines = strings.SplitN(squeezed, "\n", maxBreaks+1)
	last := len(lines) - 1
	lines[last] = strings.ReplaceAll(lines[last], "\n", `\n`)
	long := strings.Join(lines, "\n")
	text = shorten(long, limit)
	return text, squeezed != whole || text != long
}

// JSON returns the same JSON value with the characters that [Line] would escape
// written as \u escapes. White space between tokens is kept, but for carriage
// returns.
func JSON(data []byte) []byte {
	src := string(data)
	out := escape(src, findLookAlikes(src), func(dst []byte, r rune, first byte) []byte {
		switch {
		case r == '\n' || r == '\t': // valid JSON has these only between tokens
			return append(dst, first)
		case r == '\r':
			return append(dst, ' ')
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			return fmt.Appendf(dst, `\u%04x\u%04x`, high, low)
		}
		return fmt.Appendf(dst, `\u%04x`, r)
	})
	if out == src {
		return data
	}
	return []byte(out)
}

// Cell returns s as a [Line] that a spreadsheet will not run as a formula.
func Cell(s string) string {
	s = Line(s, 0)
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(s))
	if strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + s
	}
	return s
}
