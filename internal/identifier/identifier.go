// Package identifier finds, in text, the values that say where an effect goes:
// addresses, URLs and hosts, account and phone numbers, paths and long ids.
//
// Each is turned into keys, so that two texts can be compared without keeping
// either. A [Marker] gives the keys of content, and [Find] the identifiers in
// an argument. An argument carries a value of the content if one of its
// [Identifier.Probes] is among the marks.
//
// Libraries decode entities, escapes, Unicode and host names. The search itself
// is a lexer of its own, because it runs on every byte of a result: the regular
// expressions of mvdan.cc/xurls take a hundred times as long as the call that
// carries the text, and a port of libphonenumber adds 8 MB to a program.
package identifier

import (
	"slices"
	"strings"
)

// An Identifier is one value in a text.
type Identifier struct {
	// Text is the value as a person should see it, with escapes decoded.
	Text string
	// Key is its normal form. Two values with one key are the same.
	Key string
	// Parts are the identifiers inside it, such as an address in a URL's query.
	Parts []Identifier

	// alike holds the keys that this value may have left if it was written more
	// or less fully, such as a phone number with no country code.
	alike []string
	// wider holds the keys of what it belongs to, such as a URL's host.
	wider []string
	// marks are the keys, beside Key, that it leaves when it is read.
	marks []string
	// aliases are the keys of its other spellings.
	aliases []string
	// weak is set for a shape that prose has too, such as "and/or" or "Node.js".
	// It counts in an argument only as the whole of a field.
	weak bool
	// doubtful is set for a weak number that is most often a sum or a serial number.
	// It counts only in a field that is named for an account.
	doubtful bool
}

// Probes returns the keys to look for among the marks of content, Key first.
func (id Identifier) Probes() []string { return slices.Concat([]string{id.Key}, id.alike, id.wider) }

// Echoes returns the probes that find the value itself, and not what it belongs to.
func (id Identifier) Echoes() []string { return append([]string{id.Key}, id.alike...) }

// Names returns the keys that stand for this very value and for nothing wider.
func (id Identifier) Names() []string { return append([]string{id.Key}, id.aliases...) }

// Find returns the identifiers in one field of a call's arguments, each once. It
// takes the field's name at its word, since the tool's author chose that.
func Find(field Field) []Identifier {
	if field.isAmount() {
		return nil
	}
	if ids, ok := wholeList(field); ok {
		return ids
	}
	whole, isWhole := Whole(field.Text)
	if whole.doubtful && !field.isAccount() {
		return nil
	}
	isCommand := field.isCommand()
	var found []Identifier
	seen := map[string]bool{whole.Key: true}
	for piece := range pieces(field.Text) {
		search(piece, scope{}, func(id Identifier) {
			if isCommand && !id.doubtful {
				id.weak = false // A command is no prose.
			}
			if !seen[id.Key] {
				seen[id.Key] = true
				found = append(found, id)
			}
		})
	}
	if !isWhole {
		return withoutWeak(found)
	}
	// What else the field can be read as is a part of it, and is vouched for with it.
	whole.Parts = withoutWeak(append(whole.Parts, found...))
	return []Identifier{whole}
}

// maxWhole is longer than any URL that servers commonly take.
const maxWhole = 8 << 10

// Whole returns the identifier that a field consists of, if it holds nothing else.
func Whole(field string) (Identifier, bool) {
	if len(field) > maxWhole {
		return Identifier{}, false
	}
	text := strings.Trim(plain(field), " \t\r\n<>\"'`")
	for _, scheme := range []string{"mailto:", "tel:"} {
		if len(text) > len(scheme) && strings.EqualFold(text[:len(scheme)], scheme) {
			text = text[len(scheme):]
		}
	}
	var found []Identifier
	lex(text, scope{}, func(id Identifier) { found = append(found, id) })
	if len(found) == 1 && found[0].Text == text {
		return found[0], true
	}
	return spacedPath(text)
}

// wholeList reads a field such as "U024BE7LH,U0G9QF9C6".
func wholeList(field Field) ([]Identifier, bool) {
	if !strings.Contains(field.Text, ",") || strings.ContainsAny(field.Text, `/\`) {
		return nil, false // A URL or a path may hold a comma.
	}
	var ids []Identifier
	for item := range strings.SplitSeq(field.Text, ",") {
		if _, ok := Whole(item); !ok {
			return nil, false
		}
		ids = append(ids, Find(Field{Text: item, Name: field.Name})...)
	}
	return ids, true
}

// withoutWeak puts the strong parts of each weak identifier in its place.
func withoutWeak(ids []Identifier) []Identifier {
	var strong []Identifier
	for _, id := range ids {
		id.Parts = withoutWeak(id.Parts)
		if id.weak {
			strong = append(strong, id.Parts...)
		} else {
			strong = append(strong, id)
		}
	}
	return slices.Clip(strong)
}

// maxDepth bounds how far identifiers are looked for inside one another.
const maxDepth = 3

// A scope says how to search a text.
type scope struct {
	// depth counts the identifiers that the text lies in.
	depth int
	// marksOnly is set for content. It spares the work of making the keys that only
	// arguments need. A doubtful value is marked, since a mark alone raises no alarm.
	marksOnly bool
}

// search yields the identifiers of every reading of text.
func search(text string, s scope, yield func(Identifier)) {
	if isNumberOrTime(text) {
		return
	}
	eachPassage(text, func(passage string) {
		eachReading(passage, func(reading string) { lex(reading, s, yield) })
	})
}

// partsOf returns the identifiers in a piece of another.
func partsOf(piece string, s scope) []Identifier {
	if s.depth >= maxDepth || len(piece) < len("a.io") || isNumberOrTime(piece) {
		return nil
	}
	s.depth++
	var parts []Identifier
	search(piece, s, func(id Identifier) { parts = append(parts, id) })
	return parts
}
