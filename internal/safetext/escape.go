package safetext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// hidden reports whether r draws nothing of its own, or moves other text.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	const (
		brailleBlank      = 0x2800
		nullNotehead      = 0x1d159
		objectReplacement = 0xfffc
	)
	return !unicode.IsGraphic(r) || r == brailleBlank || r == nullNotehead || r == objectReplacement ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// A speller appends the escape for r, whose first byte in the text is first.
type speller func(dst []byte, r rune, first byte) []byte

// escape returns s with its invisible characters, its invalid bytes and the
// characters at the given offsets replaced by spell's.
func escape(s string, offsets []int, spell speller) string {
	var out []byte
	copied := 0
	for i, r := range s {
		listed := len(offsets) > 0 && offsets[0] == i
		if listed {
			offsets = offsets[1:]
		} else if ' ' <= r && r < 0x7f {
			continue
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		invalid := r == utf8.RuneError && size == 1
		if listed || invalid || hidden(r) {
			out = append(out, s[copied:i]...)
			out = spell(out, r, s[i])
			copied = i + size
		}
	}
	if out == nil {
		return s
	}
	return string(append(out, s[copied:]...))
}

// reveal escapes all that could mislead in s, so that doing it again changes
// nothing. An escape splits its word, and a part of it may be a look-alike too.
func reveal(s string) string {
	s = escape(s, nil, spellVisibly)
	for offsets := findLookAlikes(s); len(offsets) > 0; offsets = findLookAlikes(s) {
		s = escape(s, offsets, spellVisibly)
	}
	return s
}

func spellVisibly(dst []byte, r rune, first byte) []byte {
	switch {
	case r == '\n':
		return append(dst, `\n`...)
	case r == '\r':
		return append(dst, `\r`...)
	case r == '\t':
		return append(dst, `\t`...)
	case r == utf8.RuneError:
		return fmt.Appendf(dst, `\x%02x`, first)
	case r > 0xffff:
		return fmt.Appendf(dst, `\U%08x`, r)
	}
	return fmt.Appendf(dst, `\u%04x`, r)
}

// A char is one character of text that may have been escaped before, by this
// package or as JSON.
type char struct {
	value   rune
	size    int // in bytes
	escaped bool
}

// firstChar returns the first character of s, which must not be empty.
func firstChar(s string) char {
	r, size := utf8.DecodeRuneInString(s)
	plain := char{value: r, size: size}
	if r != '\\' || len(s) == 1 {
		return plain
	}
	if i := strings.IndexByte(`nrtbf"\`, s[1]); i >= 0 {
		return char{value: rune("\n\r\t\b\f\"\\"[i]), size: 2, escaped: true}
	}
	switch s[1] {
	case 'x':
		size = len(`\x00`)
	case 'u':
		size = len(`\u0000`)
	case 'U':
		size = len(`\U00000000`)
	default:
		return plain
	}
	if size > len(s) {
		return plain
	}
	code, err := strconv.ParseUint(s[2:size], 16, 31)
	if err != nil {
		return plain
	}
	return char{value: rune(code), size: size, escaped: true}
}
