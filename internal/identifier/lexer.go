package identifier

import "strings"

// A lexer finds the identifiers in one reading of a passage.
//
// Each of its methods that is named for a kind tries to read one at start. It
// yields what it finds and returns where that ends, or returns 0.
type lexer struct {
	text  string
	scope scope
	yield func(Identifier)
}

func lex(text string, s scope, yield func(Identifier)) {
	l := lexer{text: text, scope: s, yield: yield}
	for i := 0; i < len(text); {
		i = l.step(i)
	}
}

// step reads whatever starts at i, and returns a later place. Whatever it has
// looked at and found nothing in, it passes, so that the work stays linear.
func (l *lexer) step(i int) int {
	text := l.text
	if !is(text, i, letter|digit) {
		return l.stepFromMark(i)
	}
	if end := skip(text, i, letter); end == len(text) || is(text, end, space) {
		return end // An ordinary word.
	}

	if end := skip(text, i, digit); end > i && end-i < minDigits && at(text, end) == ',' {
		return end // A small number.
	}

	nameEnd := l.nameEnd(i)
	if strings.HasPrefix(text[nameEnd:], "://") {
		return l.schemeURL(i, nameEnd)
	}
	if end := l.address(i, nameEnd); end > 0 {
		return end
	}
	if end := l.bareHost(i, nameEnd); end > 0 {
		return end
	}
	if end := l.ipv6(i, nameEnd); end > 0 {
		return end
	}
	if end := l.relativePath(i, nameEnd); end > 0 {
		return end
	}
	if end := l.fileName(i, nameEnd); end > 0 {
		return end
	}
	for i < nameEnd {
		i = l.stepInName(i)
	}
	return i
}

// stepFromMark reads what starts with a punctuation mark.
func (l *lexer) stepFromMark(i int) int {
	end := 0
	switch l.text[i] {
	case '/', '\\', '~', '.':
		end = l.anchoredPath(i)
	case '+', '(':
		end = l.number(i)
	case '@':
		end = l.handle(i)
	}
	return max(end, i+1)
}

// stepInName reads a piece of a name that is no address, host or path.
func (l *lexer) stepInName(i int) int {
	if !is(l.text, i, letter|digit) {
		return max(l.number(i), i+1)
	}
	if end := l.iban(i); end > 0 {
		return end
	}
	if end := l.number(i); end > 0 {
		return end
	}
	return l.longID(i)
}

// nameEnd returns the end of the letters, digits and joiners from i on. Two
// dots in a row end them, as in "so...pat@other.example".
func (l *lexer) nameEnd(i int) int {
	for is(l.text, i, letter|digit|joiner) && (l.text[i] != '.' || at(l.text, i+1) != '.') {
		i++
	}
	return i
}

// trimJoiners returns end less the punctuation that closes a sentence or emphasis.
func (l *lexer) trimJoiners(start, end int) int {
	for end > start && is(l.text, end-1, joiner) {
		end--
	}
	return end
}

// count returns how many bytes of text are of class c.
func count(text string, c class) int {
	n := 0
	for i := range len(text) {
		if classes[text[i]]&c != 0 {
			n++
		}
	}
	return n
}

// only returns the bytes of text that are of class c, in lower case.
func only(text string, c class) string {
	kept := make([]byte, 0, 64)
	for i := range len(text) {
		if classes[text[i]]&c != 0 {
			kept = append(kept, text[i])
		}
	}
	return strings.ToLower(string(kept))
}
