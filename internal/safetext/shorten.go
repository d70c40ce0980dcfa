package safetext

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxBlanks is the longest run of blank characters that is shown as it is. It
// leaves room for indented code.
const maxBlanks = 32

// squeeze replaces each long run of blank characters in escaped text with its
// length, so that padding cannot push other text out of view.
func squeeze(s string) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		if c := s[i]; ' ' < c && c < utf8.RuneSelf && c != '\\' {
			i++
			continue
		}
		blanks, size := leadingBlanks(s[i:])
		if blanks > maxBlanks {
			out.WriteString(s[copied:i])
			out.WriteString(" [" + strconv.Itoa(blanks) + " " + blanksName(s[i:i+size]) + "] ")
			copied = i + size
		}
		if blanks == 0 {
			size = firstChar(s[i:]).size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

// leadingBlanks measures the white space and invisible characters that start s.
func leadingBlanks(s string) (blanks, size int) {
	for size < len(s) {
		c := firstChar(s[size:])
		if !unicode.IsSpace(c.value) && !hidden(c.value) {
			break
		}
		blanks++
		size += c.size
	}
	return blanks, size
}

// blanksName says what a run is made of. A line break among spaces must not be
// called a space, since it starts a new command in a shell.
func blanksName(run string) string {
	withoutBreaks := lineBreaks.Replace(run)
	switch {
	case withoutBreaks == "":
		return "line breaks"
	case withoutBreaks != run:
		return "blanks and line breaks"
	case strings.Trim(run, " ") == "":
		return "spaces"
	}
	return "blank or invisible characters"
}

var lineBreaks = strings.NewReplacer("\n", "", `\n`, "", `\r`, "")

// shorten returns escaped text in at most limit runes: its start, the size of
// the gap, and its end. With too little room the gap is a bare ellipsis.
func shorten(s string, limit int) string {
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	const leastKept = 8
	room := limit - utf8.RuneCountInString(gapNote(charCount(s)))
	if room < leastKept {
		start, end := gapIn(s, limit-1)
		return s[:start] + "…" + s[end:]
	}
	start, end := gapIn(s, room)
	return s[:start] + gapNote(charCount(s[start:end])) + s[end:]
}

// gapIn returns what to take out of s so that at most room runes are left, half
// of them at each end. It splits no escape.
func gapIn(s string, room int) (start, end int) {
	headRoom := room - room/2
	for start < len(s) {
		size := firstChar(s[start:]).size
		headRoom -= utf8.RuneCountInString(s[start : start+size])
		if headRoom < 0 {
			break
		}
		start += size
	}
	tailStart := len(s)
	for range room / 2 {
		_, size := utf8.DecodeLastRuneInString(s[:tailStart])
		tailStart -= size
	}
	// An escape can be told only from its left, so walk to the tail from there.
	for end = start; end < tailStart; {
		plain := strings.IndexByte(s[end:tailStart], '\\')
		if plain < 0 {
			return start, tailStart
		}
		end += plain
		end += firstChar(s[end:]).size
	}
	return start, end
}

func gapNote(chars int) string { return "… [" + strconv.Itoa(chars) + " chars not shown] …" }

// earlierNote matches what gapNote and squeeze write.
var earlierNote = regexp.MustCompile(`… \[(\d{1,9}) chars not shown\] …| \[(\d{1,9}) (?:spaces|line breaks|blank[a-z ]{1,30})\] `)

// charCount returns how many characters of the original text s stands for. An
// escape is one. Text is often shortened twice, as a summary and then for a
// screen, so a note counts as what it replaced. A forged note cannot make the
// count smaller than the text.
func charCount(s string) int {
	chars := 0
	for rest := s; rest != ""; {
		plain, _, _ := strings.Cut(rest, `\`)
		chars += utf8.RuneCountInString(plain)
		rest = rest[len(plain):]
		if rest != "" {
			chars++
			rest = rest[firstChar(rest).size:]
		}
	}
	if !strings.Contains(s, "] ") {
		return chars
	}
	for _, note := range earlierNote.FindAllStringSubmatch(s, maxNotes) {
		replaced, _ := strconv.Atoi(note[1] + note[2]) // The pattern allows only digits.
		chars += max(0, replaced-utf8.RuneCountInString(note[0]))
	}
	return chars
}

// maxNotes bounds the work on a text that is nothing but notes.
const maxNotes = 10_000
