// Package textsearch finds a person's name or address in stored JSON, however
// it came to be spelled there. Start at [New].
package textsearch

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Search looks for any of several texts. The zero value finds nothing.
type Search struct{ wanted []string }

// New returns a search for texts, none of which may be empty.
func New(texts []string) Search {
	var s Search
	for _, text := range texts {
		s.wanted = append(s.wanted, fold(text))
	}
	return s
}

// fold makes letter case, and the way that an accent is encoded, not matter.
func fold(text string) string {
	// Most entries are ASCII, for which this is the same and many times faster.
	if utf8.RuneCountInString(text) == len(text) && utf8.ValidString(text) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(cases.Fold().String(text))
}

// maxLayers bounds the work on a text that is all escapes. A result that quotes
// JSON inside JSON inside a record has three.
const maxLayers = 8

// In reports whether text holds one of the wanted texts: plainly, or under any
// layers of the escapes of JSON, of prompts and of URLs.
func (s Search) In(text string) bool {
	if len(s.wanted) == 0 {
		return false
	}
	for range maxLayers {
		folded := fold(text)
		if slices.ContainsFunc(s.wanted, func(wanted string) bool { return strings.Contains(folded, wanted) }) {
			return true
		}
		plainer := unescape(text)
		if plainer == text {
			break
		}
		text = plainer
	}
	return false
}

// CountValues returns how many of the strings in a JSON document hold one of
// the wanted texts. It passes over keys and numbers, so it suits a document
// whose keys are the engine's and whose numbers are times.
func (s Search) CountValues(document []byte) (int, error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var tree any
	err := decoder.Decode(&tree)
	return s.count(tree), err
}

func (s Search) count(tree any) int {
	found := 0
	switch tree := tree.(type) {
	case string:
		if s.In(tree) {
			found++
		}
	case []any:
		for _, item := range tree {
			found += s.count(item)
		}
	case map[string]any:
		for _, member := range tree {
			found += s.count(member)
		}
	}
	return found
}

var (
	// A run of \u escapes is taken whole, since two can spell one character. The
	// backslash stands first, so that the search can skip from one to the next.
	backslashEscape = regexp.MustCompile(`\\(?:["\\/bfnrt]|u[[:xdigit:]]{4}(?:\\u[[:xdigit:]]{4})*|U[[:xdigit:]]{8})`)
	percentEscape   = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// unescape removes the outermost layer of escapes.
func unescape(text string) string {
	if !strings.ContainsAny(text, `\%`) {
		return text
	}
	if plainer := backslashEscape.ReplaceAllStringFunc(text, readBackslashEscape); plainer != text {
		return plainer
	}
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		plain, _ := url.PathUnescape(escape) // The pattern admits only what it can read.
		return plain
	})
}

// readBackslashEscape returns "" for an escape that names no character.
func readBackslashEscape(escape string) string {
	quoted := `"` + escape + `"`
	var plain string
	if strings.HasPrefix(escape, `\U`) {
		plain, _ = strconv.Unquote(quoted)
	} else {
		_ = json.Unmarshal([]byte(quoted), &plain)
	}
	return plain
}
