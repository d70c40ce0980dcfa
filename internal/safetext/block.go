package safetext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Gutter starts each line of a [Block] that is the text's own.
const Gutter = "| "

// blockWidth bounds one line of a bounded block, in runes.
const blockWidth = 240

// Block lays out text such as a diff line by line. Each line is a [Line] behind
// the [Gutter], so that none can pass for the words around it. The result has at
// most maxLines lines and about maxRunes runes, or all of the text if maxLines
// is not positive. A longer text keeps its start and its end, and between them a
// line with no gutter says how much is left out. whole reports that nothing is.
func Block(text string, maxLines, maxRunes int) (lines []string, whole bool) {
	source := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if maxLines <= 0 {
		for _, line := range source {
			lines = append(lines, Gutter+Line(line, 0))
		}
		return lines, true
	}

	// Take lines from both ends in turn, while there is room.
	if len(source) > maxLines {
		maxLines-- // The gap needs one.
	}
	whole = true
	var start, end []string
	for len(source) > 0 && len(start)+len(end) < maxLines {
		fromStart := len(start) <= len(end)
		i := len(source) - 1
		if fromStart {
			i = 0
		}
		line := Gutter + Line(source[i], blockWidth)
		if maxRunes -= utf8.RuneCountInString(line); maxRunes < 0 {
			break
		}
		whole = whole && line == Gutter+Line(source[i], 0)
		if fromStart {
			start = append(start, line)
			source = source[1:]
		} else {
			end = append(end, line)
			source = source[:i]
		}
	}
	if len(source) > 0 {
		whole = false
		start = append(start, fmt.Sprintf("… lines left out here: %d", len(source)))
	}
	slices.Reverse(end)
	return append(start, end...), whole
}
