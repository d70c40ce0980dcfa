package identifier

import (
	"iter"
	"strings"
	"time"
)

// Most of a result is words that cannot be part of an identifier. This file
// skips them, at the cost of one look-up in a table for each byte.

// A class holds what the lexer needs to know of a byte.
type class uint16

const (
	digit class = 1 << iota
	letter
	space
	joiner  // It may lie inside a name.
	telling // No identifier, however it is escaped, is without one.
	endsURL
	slash
	startsQuery   // Or a fragment.
	betweenGroups // Of a number.
	notASCII
	escape
	markup
)

var classes = func() (table [256]class) {
	add := func(c class, members string) {
		for i := range len(members) {
			table[members[i]] |= c
		}
	}
	add(digit|telling, "0123456789")
	add(letter, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	for b := 0x80; b <= 0xff; b++ {
		table[b] = letter | notASCII // [plain] leaves nothing else outside ASCII.
	}
	add(space|endsURL, " \t\r\n\f\v")
	add(joiner, "._-+")
	add(telling, `.@/\&_[(`)
	// The first bytes of full-width forms, mathematical digits and tag characters.
	add(telling, "\xef\xf0\xf3")
	add(endsURL, "<>\"`|{}[]^\x00")
	add(slash, `/\`)
	add(startsQuery, "?#")
	add(betweenGroups, "()-/")
	add(escape, `&\%=`)
	add(markup, "<*`~_[(")
	return table
}()

// is reports whether text has a byte of class c at i, which may be out of range.
func is(text string, i int, c class) bool {
	return uint(i) < uint(len(text)) && classes[text[i]]&c != 0
}

// classesIn returns every class that a byte of text has.
func classesIn(text string) class {
	var all class
	for i := range len(text) {
		all |= classes[text[i]]
	}
	return all
}

// at returns the byte at i, or 0 if that is out of range.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// skip returns the end of the run of class c that starts at i.
func skip(text string, i int, c class) int {
	for i < len(text) && classes[text[i]]&c != 0 {
		i++
	}
	return i
}

// skipTo returns the place of the first byte of class c from i on, or the end.
func skipTo(text string, i int, c class) int {
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8] // Eight at a time is three times as fast.
		seen := classes[b[0]] | classes[b[1]] | classes[b[2]] | classes[b[3]] |
			classes[b[4]] | classes[b[5]] | classes[b[6]] | classes[b[7]]
		if seen&c != 0 {
			break
		}
	}
	for i < len(text) && classes[text[i]]&c == 0 {
		i++
	}
	return i
}

// pieces cuts a long text, so that no one identifier, such as a row of a million
// digits, takes much memory. The pieces overlap by more than a usual identifier.
func pieces(text string) iter.Seq[string] {
	const size, overlap = 64 << 10, 2 << 10
	return func(yield func(string) bool) {
		for len(text) > size+overlap {
			if !yield(text[:skipTo(text[:size+overlap], size, space)]) {
				return
			}
			text = text[skipTo(text[:size-overlap], size-2*overlap, space):]
		}
		yield(text)
	}
}

// eachPassage visits the stretches of text that may hold an identifier: each
// word with a telling byte, with its neighbours, joined where they touch.
func eachPassage(text string, visit func(passage string)) {
	start := 0
	end := 0
	for next := nextTelling(text, 0); next < len(text); {
		wordEnd := skipTo(text, next, space)
		if from := reachBack(text, next, end); from > end {
			if end > start {
				visit(text[start:end])
			}
			start = from
		}
		end = max(end, reachForward(text, next, wordEnd))
		next = nextTelling(text, wordEnd)
	}
	if end > start {
		visit(text[start:end])
	}
}

// nextTelling passes over the full stops that only end a sentence.
func nextTelling(text string, i int) int {
	for {
		i = skipTo(text, i, telling)
		if at(text, i) != '.' || !is(text, i-1, letter) || !is(text, i+1, space) {
			return i
		}
		i++
	}
}

// maxTag is the longest HTML tag or comment that is seen through when it lies
// inside an identifier.
const maxTag = 1024

// reachBack returns the start of the word before the one that holds i, or of
// the word in which a tag that ends there began. It stops at limit.
func reachBack(text string, i, limit int) int {
	wordStart := func(j int) int {
		for j > limit && !is(text, j-1, space) {
			j--
		}
		return j
	}
	from := wordStart(i)
	for from > limit && is(text, from-1, space) {
		from--
	}
	from = wordStart(from)
	if strings.IndexByte(text[from:i], '>') < 0 {
		return from
	}
	earliest := min(from, max(limit, from-maxTag))
	if open := strings.LastIndexByte(text[earliest:from], '<'); open >= 0 {
		return wordStart(earliest + open)
	}
	return from
}

// reachForward returns the end of the word after text[i:wordEnd], or of the word
// in which a tag that begins there ends.
func reachForward(text string, i, wordEnd int) int {
	end := skipTo(text, skip(text, wordEnd, space), space)
	stretch := text[i:end]
	if strings.IndexByte(stretch, '<') < 0 || strings.LastIndexByte(stretch, '<') < strings.LastIndexByte(stretch, '>') {
		return end
	}
	closing := strings.IndexByte(text[end:min(len(text), end+maxTag)], '>')
	if closing < 0 {
		return end
	}
	// Many words can lead to one tag, so what follows it must not be read to its end each time.
	return skipTo(text[:min(len(text), end+closing+maxTag)], end+closing, space)
}

// isNumberOrTime reports whether all of text is a small number or a timestamp.
// The lexer would find nothing in those either, but records are full of them.
func isNumberOrTime(text string) bool {
	digits := skip(text, 0, digit)
	if digits == len(text) {
		return digits < minDigits
	}
	if digits != len("2026") || at(text, len("2026-03-14")) != 'T' || len(text) > len("2026-03-14T09:30:00.123456+01:00") {
		return false
	}
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}
