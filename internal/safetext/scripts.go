package safetext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A script is a writing system, or a group of them that is treated alike.
type script int

const (
	noScript script = iota // digits, marks and signs that all scripts share
	// unlikeLatin stands for the scripts that Unicode's "moderately restrictive"
	// level (UTS #39, section 5.2) lets stand beside Latin in one word.
	unlikeLatin
	latin
	cyrillic
	greek
	armenian
	rare // Cherokee, Coptic, Lisu and all others, many of whose letters look Latin
	scriptCount
)

var unlikeLatinScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Bengali, unicode.Devanagari, unicode.Ethiopic, unicode.Georgian, unicode.Gujarati,
	unicode.Gurmukhi, unicode.Hebrew, unicode.Kannada, unicode.Khmer, unicode.Lao, unicode.Malayalam,
	unicode.Myanmar, unicode.Oriya, unicode.Sinhala, unicode.Tamil, unicode.Telugu, unicode.Thaana,
	unicode.Thai, unicode.Tibetan,
}

// Characters that pass for ASCII, beyond those that Unicode normalises to it.
const (
	cyrillicLikeLatin = "аеорсухіјѕԁһӏԛԝѵүԍѡьАВЕКМНОРСТУХІЈЅԚԜӀҮ"
	greekLikeLatin    = "αγικνορτυχϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧϹͿ"
	armenianLikeLatin = "ագզհոսցօքԼՍՏՕ"
	latinLikeASCII    = "ɑɡɩǀ"
	// These pass for the signs and letters of an address: . @ / - o l
	likeAddressSigns = dotLikes + "＠﹫／⁄∕ノ－‐‑‒–−ー一〇丨"
	dotLikes         = "．。｡․﹒۔"

	// Greek letters that are signs in any language, as in "5 μs" and "ΔT".
	greekSigns = "μΩΔπλΣ"
)

func scriptOf(r rune) script {
	switch {
	case r < utf8.RuneSelf && isASCIILetter(r):
		return latin
	case r < utf8.RuneSelf:
		return noScript
	case unicode.Is(unicode.Latin, r):
		return latin
	case unicode.Is(unicode.Cyrillic, r):
		return cyrillic
	case unicode.Is(unicode.Greek, r):
		return greek
	case unicode.Is(unicode.Armenian, r):
		return armenian
	case unicode.In(r, unicode.Common, unicode.Inherited):
		return noScript
	case unicode.In(r, unlikeLatinScripts...), isEastAsian(r):
		return unlikeLatin
	}
	return rare
}

// isEastAsian reports whether r is Chinese, Japanese or Korean. These put Latin
// words and addresses among their own characters with no space between.
func isEastAsian(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo)
}

// looksLatin reports whether a reader could take r for part of a Latin word.
func looksLatin(r rune) bool {
	switch scriptOf(r) {
	case unlikeLatin:
		return false
	case cyrillic:
		return strings.ContainsRune(cyrillicLikeLatin, r)
	case greek:
		return strings.ContainsRune(greekLikeLatin, r)
	case armenian:
		return strings.ContainsRune(armenianLikeLatin, r)
	default:
		return true
	}
}

// isStyled reports whether r is ASCII in another shape, such as a full-width
// letter or a ligature. The ordinal signs of Latin-1 do not count.
func isStyled(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return false
	}
	plain := norm.NFKC.PropertiesString(string(r)).Decomposition()
	return len(plain) > 0 && isASCII(string(plain))
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

func isASCIILetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isASCIIDigit(r rune) bool  { return '0' <= r && r <= '9' }
