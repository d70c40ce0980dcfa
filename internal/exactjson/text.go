package exactjson

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// badText returns the offset in valid JSON of the first text that is not
// Unicode, or -1.
func badText(data []byte) (int, string) {
	if !utf8.Valid(data) {
		for i := 0; ; {
			r, size := utf8.DecodeRune(data[i:])
			if r == utf8.RuneError && size == 1 {
				return i, "invalid UTF-8"
			}
			i += size
		}
	}
	for i := 0; ; i += 2 {
		skip := bytes.IndexByte(data[i:], '\\')
		if skip < 0 {
			return -1, ""
		}
		i += skip
		if r := escapedRune(data[i:]); utf16.IsSurrogate(r) {
			if utf16.DecodeRune(r, escapedRune(data[i+6:])) == unicode.ReplacementChar {
				return i, "a lone surrogate"
			}
			i += 6
		}
	}
}

// escapedRune decodes a leading \uXXXX, or returns 0.
func escapedRune(b []byte) rune {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0
	}
	r, _ := strconv.ParseUint(string(b[2:6]), 16, 16) // the source is valid
	return rune(r)
}

// Fold returns a string that is the same for exactly those keys that
// [strings.EqualFold], and so encoding/json, takes to be equal.
func Fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			for next := unicode.SimpleFold(r); ; next = unicode.SimpleFold(r) {
				wrapped := next <= r // to the orbit's least rune
				if r = next; wrapped {
					break
				}
			}
		}
		if 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		return r
	}, key)
}

// CaseTwins finds two keys that encoding/json would take for the same field of
// a struct, though they are two keys of a map.
func CaseTwins(keys []string) (first, second string, found bool) {
	if len(keys) <= 16 { // Comparing pairs allocates nothing.
		for i, key := range keys {
			for _, earlier := range keys[:i] {
				if strings.EqualFold(earlier, key) {
					return earlier, key, true
				}
			}
		}
		return "", "", false
	}
	seen := make(map[string]string, len(keys))
	for _, key := range keys {
		folded := Fold(key)
		if earlier, ok := seen[folded]; ok {
			return earlier, key, true
		}
		seen[folded] = key
	}
	return "", "", false
}
