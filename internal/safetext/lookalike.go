package safetext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file finds characters that pass for others. It reads text as tokens,
// which spaces and quotes separate, and a token as words, which are runs of
// letters and digits: "billing@example.com" is one token of three words.
//
// Any word is held to Unicode's mixed-script rule (UTS #39). The words of an
// address are held to more, since there one wrong letter is another recipient.

// maxMarks is how many accents real writing stacks on one letter. A taller
// stack covers the lines above and below.
const maxMarks = 4

// HasLookAlikes reports whether [Line] escapes a visible character of s because
// it passes for another.
func HasLookAlikes(s string) bool { return len(findLookAlikes(s)) > 0 }

// findLookAlikes returns the offsets of the characters to escape, in order.
func findLookAlikes(s string) []int {
	if isASCII(s) {
		return nil
	}
	var found []int
	for start, end := nextRun(s, 0, inToken); start < end; start, end = nextRun(s, end, inToken) {
		if token := s[start:end]; !isASCII(token) && !isForeignWord(token) {
			found = appendFromToken(found, token, start)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// isForeignWord reports whether token is one word in one script other than
// Latin. No rule applies to that, and most of a Russian or Greek text is such.
func isForeignWord(token string) bool {
	word := strings.TrimRight(token, ".,;:!?")
	first, _ := utf8.DecodeRuneInString(word)
	own := scriptOf(first)
	if own == noScript || own == latin {
		return false
	}
	return !strings.ContainsFunc(word, func(r rune) bool { return scriptOf(r) != own || !unicode.IsLetter(r) })
}

// nextRun finds the first run of characters in s[from:] that belong. Escapes
// never do, so the n of \n is not taken for a Latin letter. With no run left,
// start equals end.
func nextRun(s string, from int, belongs func(rune) bool) (start, end int) {
	start = from
	for end = from; end < len(s); {
		c := firstChar(s[end:])
		if !c.escaped && belongs(c.value) {
			end += c.size
			continue
		}
		if start < end {
			break
		}
		end += c.size
		start = end
	}
	return start, end
}

func inToken(r rune) bool {
	if r < utf8.RuneSelf {
		return r > ' ' && r != '"' && !hidden(r)
	}
	const firstEastAsian = 0x1100
	if r >= firstEastAsian && isEastAsian(r) {
		return strings.ContainsRune(likeAddressSigns, r)
	}
	return r != utf8.RuneError && !unicode.IsSpace(r) && !hidden(r)
}

func inWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl) && !strings.ContainsRune(likeAddressSigns, r)
}

// appendFromToken appends the look-alikes of a token that starts at offset.
func appendFromToken(found []int, token string, offset int) []int {
	address := isAddress(token)
	hasASCIILetter := strings.ContainsFunc(token, isASCIILetter)
	previousEnd := 0
	for start, end := nextRun(token, 0, inWord); start < end; start, end = nextRun(token, end, inWord) {
		if address && previousEnd > 0 {
			for i, r := range token[previousEnd:start] {
				if strings.ContainsRune(likeAddressSigns, r) {
					found = append(found, offset+previousEnd+i)
				}
			}
		}
		previousEnd = end

		word := token[start:end]
		if isASCII(word) {
			continue
		}
		// A whole word can pose as Latin only where Latin is expected: in an
		// address, or as part of a name such as "/srv/copy" or "prod_copy".
		latinExpected := address || hasASCIILetter && utf8.RuneCountInString(word) > 1
		posing := latinExpected && posesAsLatin(word) && !startsWithForeignDomain(token[end:])
		found = appendFromWord(found, word, offset+start, address, posing)
	}
	return found
}

// isAddress reports whether token has the shape of a mail address, a URL, a
// host or a file's name.
func isAddress(token string) bool {
	if strings.ContainsAny(token, "@＠﹫") || strings.Contains(token, "://") {
		return true
	}
	previousEnd := 0
	for start, end := nextRun(token, 0, inWord); start < end; start, end = nextRun(token, end, inWord) {
		between := token[previousEnd:start]
		word := token[start:end]
		afterDot := previousEnd > 0 && (between == "." || utf8.RuneCountInString(between) == 1 && strings.Contains(dotLikes, between))
		if afterDot && isEnding(word) {
			return true
		}
		previousEnd = end
	}
	return false
}

// isEnding reports whether word could be taken for "com" or "pdf".
func isEnding(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	if !unicode.IsLetter(first) || size == len(word) {
		return false
	}
	return strings.ContainsFunc(word, isASCIILetter) || allLookLatin(word)
}

func allLookLatin(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return !looksLatin(r) })
}

// posesAsLatin reports whether word has letters of another script, and none
// that would give that away.
func posesAsLatin(word string) bool {
	return allLookLatin(word) && strings.ContainsFunc(word, func(r rune) bool { return scriptOf(r) > latin })
}

// startsWithForeignDomain reports whether rest is a last label such as ".рф",
// before which no reader expects Latin.
func startsWithForeignDomain(rest string) bool {
	start, end := nextRun(rest, 0, inWord)
	if start != 1 || rest[0] != '.' || strings.HasPrefix(rest[end:], ".") && end+1 < len(rest) {
		return false
	}
	label := rest[start:end]
	return !allLookLatin(label) && !strings.ContainsFunc(label, isASCIILetter)
}

// appendFromWord appends the look-alikes of a word that starts at offset.
func appendFromWord(found []int, word string, offset int, address, posing bool) []int {
	hasASCIILetter := strings.ContainsFunc(word, isASCIILetter)
	hasASCIIDigit := strings.ContainsFunc(word, isASCIIDigit)
	own := mainScript(word)
	if posing {
		own = latin
	}
	marks := 0
	for i, r := range word {
		if unicode.In(r, unicode.Mn, unicode.Me) {
			marks++
		} else {
			marks = 0
		}
		script := scriptOf(r)
		var suspect bool
		switch {
		case address && own == latin:
			suspect = !isPlainLatin(r)
		case marks > maxMarks, isOverlay(r), strings.ContainsRune(latinLikeASCII, r):
			suspect = true
		case r >= utf8.RuneSelf && unicode.IsDigit(r):
			suspect = hasASCIIDigit || address && isStyled(r)
		case isStyled(r):
			// East Asian text is often full-width throughout.
			suspect = address || hasASCIILetter || unicode.Is(mathematicalLetters, r)
		default:
			suspect = script >= latin && script != own && !strings.ContainsRune(greekSigns, r)
		}
		if suspect {
			found = append(found, offset+i)
		}
	}
	return found
}

// mainScript returns the script of most of word's letters, among the scripts
// that can be confused. A tie goes to Latin.
func mainScript(word string) script {
	var letters [scriptCount]int
	for _, r := range word {
		if !strings.ContainsRune(greekSigns, r) {
			letters[scriptOf(r)]++
		}
	}
	most := slices.Max(letters[latin:])
	if most == 0 {
		return noScript
	}
	return latin + script(slices.Index(letters[latin:], most))
}

// isPlainLatin reports whether r is ASCII, or a European letter whose accent is
// easy to see, as in "münchen.de".
func isPlainLatin(r rune) bool {
	const lastOfLatinExtendedA = 0x17f
	return r <= lastOfLatinExtendedA && !strings.ContainsRune("ıĸªºµ", r) && !isStyled(r)
}

// isOverlay reports whether r is a mark that strikes its letter through.
func isOverlay(r rune) bool { return 0x334 <= r && r <= 0x338 }

// mathematicalLetters are alphabets in bold, sans-serif and other type styles.
var mathematicalLetters = &unicode.RangeTable{R32: []unicode.Range32{{Lo: 0x1d400, Hi: 0x1d7ff, Stride: 1}}}
