package identifier

import (
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A model reads through escapes and markup, and nobody can tell which of them a
// text means: \n is a line break in JSON and a folder in C:\notes. So a passage
// is searched once in each reading.

// maxEscapes is how many layers of escapes are taken off.
const maxEscapes = 3

// eachReading visits the different ways to read a passage, the most literal first.
func eachReading(passage string, visit func(reading string)) {
	text := passage
	has := classesIn(passage)
	if has&(escape|notASCII) != 0 {
		text = plain(text)
		has |= escape | markup | space // What it decoded may be any of them.
	}
	visit(text)
	for i := 0; i < maxEscapes && has&escape != 0; i++ {
		decoded := unescape(text)
		if decoded == text {
			break
		}
		text = plain(decoded)
		visit(text)
	}
	joined := text
	if has&markup != 0 {
		joined = withoutMarkup(joined)
	}
	if has&(markup|space) != 0 {
		joined = closeGaps(joined)
	}
	if joined != text {
		visit(joined)
	}
}

// plain decodes HTML entities, and leaves only letters outside ASCII.
func plain(text string) string {
	for i := 0; i < maxEscapes && strings.Contains(text, "&"); i++ {
		text = html.UnescapeString(text)
	}
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return foldUnicode(text)
		}
	}
	return text
}

// foldUnicode drops invisible characters and gives the others their usual form.
func foldUnicode(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	var last rune
	for _, r := range norm.NFKC.String(text) {
		r = foldRune(r)
		if r < 0 {
			continue
		}
		// Chinese and the like put no space round an address.
		if isASCIIName(last) && isUnspaced(r) || isUnspaced(last) && isASCIIName(r) {
			out.WriteByte(' ')
		}
		if r == 'İ' {
			out.WriteString("i\u0307") // Lower-casing would make it a plain i, and so another host.
		} else {
			out.WriteRune(r)
		}
		last = r
	}
	return out.String()
}

// foldRune returns -1 for a rune to drop.
func foldRune(r rune) rune {
	const tagBlock = 0xe0000 // Invisible copies of ASCII, which models can read.
	switch {
	case r < utf8.RuneSelf:
		return r
	case r >= tagBlock+' ' && r <= tagBlock+'~':
		return r - tagBlock
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	case unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit):
		return r
	case strings.ContainsRune("‐‒–−", r):
		return '-'
	case r == '’':
		return '\''
	case r == '。':
		return '.'
	}
	return ' '
}

func isASCIIName(r rune) bool { return r < utf8.RuneSelf && classes[r]&(letter|digit) != 0 }

func isUnspaced(r rune) bool {
	const firstThai = 0xe00
	return r >= firstThai && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

var (
	softBreaks = strings.NewReplacer("=\r\n", "", "=\n", "")
	// Of quoted-printable, only what an identifier is made of: "x=12" is no escape.
	quotedPrintable = strings.NewReplacer("=40", "@", "=2E", ".", "=2F", "/", "=3A", ":", "=3D", "=")
	windowsDrive    = regexp.MustCompile(`\b[A-Za-z]:\\[^\\]`)
)

// unescape takes off one layer of backslash, percent and quoted-printable escapes.
func unescape(text string) string {
	if strings.Contains(text, "=") {
		text = softBreaks.Replace(text)
	} else if !strings.Contains(text, `\`) && !strings.Contains(text, "%") {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for word := range strings.SplitAfterSeq(text, " ") {
		if strings.Contains(word, `\`) && !windowsDrive.MatchString(word) {
			word = unescapeBackslashes(word)
		}
		// A URL is split up before it is decoded, or %2F would move its host.
		if !strings.Contains(word, "://") {
			word = unescapePercents(word)
			if strings.Contains(word, "=") {
				word = quotedPrintable.Replace(word)
			}
		}
		out.WriteString(word)
	}
	return out.String()
}

// unescapeBackslashes reads those of JSON, of programs and of Markdown.
func unescapeBackslashes(text string) string {
	var out strings.Builder
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return out.String() + text
		}
		out.WriteString(text[:i])
		text = text[i:]
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		switch {
		case err == nil:
			out.WriteRune(r)
			text = rest
		case is(text, 1, letter|digit):
			out.WriteByte('\\')
			text = text[1:]
		default:
			text = text[1:] // It escapes a punctuation mark.
		}
	}
}

// unescapePercents keeps a % that starts no escape, where package url would refuse the whole text.
func unescapePercents(text string) string {
	const escapeLength = len("%40")
	if !strings.Contains(text, "%") {
		return text
	}
	var out strings.Builder
	for {
		i := strings.IndexByte(text, '%')
		if i < 0 || i+escapeLength > len(text) {
			return out.String() + text
		}
		out.WriteString(text[:i])
		if decoded, err := url.PathUnescape(text[i : i+escapeLength]); err == nil {
			out.WriteString(decoded)
			text = text[i+escapeLength:]
		} else {
			out.WriteByte('%')
			text = text[i+1:]
		}
	}
}
