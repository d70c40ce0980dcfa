// Package redact finds the secrets in a JSON value and hides them. [Find] is the
// main call.
//
// A secret is declared, by a struct tag or a list of names, or it is guessed,
// from its key or its shape. Both read as [Marker]. A guess can be wrong, and a
// model can provoke one, so what it hid is kept for a reviewer to reveal.
package redact

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// Marker stands where a secret was.
const Marker = "[secret]"

const masked = `"` + Marker + `"`

type typeSet map[reflect.Type]bool

// Found is a JSON value without its secrets.
type Found struct {
	// JSON is the very slice that was given, if that has no secret.
	JSON    []byte
	Guesses []Guess

	declared []secretValue
	guessed  []secretValue
}

// A Guess is a value that was hidden, or partly hidden, with nothing to declare it secret.
type Guess struct {
	Path string
	// Value is JSON. The declared secrets in it are masked.
	Value []byte
}

// A secretValue is JSON that was hidden, with its type if that is known.
type secretValue struct {
	json []byte
	typ  reflect.Type
}

// Find masks the secrets in data, which is a t. t may be nil.
//
// It takes as declared the fields that are tagged `planapply:"secret"`, and the
// keys among names, at any depth and in any letter case. It makes no guess about
// a field tagged `planapply:"show"`. Data that is not JSON is masked whole.
func Find(data []byte, t reflect.Type, names ...string) Found {
	return mask(data, t, settings{names: names, guess: true})
}

// Mask returns the JSON of [Find].
func Mask(data []byte, t reflect.Type, names ...string) []byte { return Find(data, t, names...).JSON }

// Diff is [exactjson.Diff], except that no path leads into a secret, since the
// keys of a secret map are secret too.
func Diff(a, b []byte, t reflect.Type, names ...string) []string {
	if len(exactjson.Diff(a, b)) == 0 {
		return nil
	}
	s := settings{names: names, guess: true, digests: true}
	return exactjson.Diff(mask(a, t, s).JSON, mask(b, t, s).JSON)
}

type settings struct {
	names []string
	guess bool
	// digests puts a hash in each secret's place. The result is only for comparing.
	digests bool
}

func mask(data []byte, t reflect.Type, s settings) Found {
	if len(data) == 0 {
		return Found{JSON: data}
	}
	if !json.Valid(data) {
		return Found{JSON: []byte(masked)}
	}
	m := masker{Scanner: exactjson.NewScanner(data), settings: s, src: data}
	var root field
	root.Type = t
	m.walk(root, make(exactjson.Path, 0, 8))
	if m.found.JSON == nil {
		return Found{JSON: data}
	}
	m.found.JSON = append(m.found.JSON, data[m.copied:]...)
	return m.found
}

// A masker scans without building a tree, as it sees every effect, however large.
type masker struct {
	exactjson.Scanner
	settings
	src    []byte
	found  Found
	copied int // how much of src is accounted for in found.JSON
}

// walk passes over one value that is not secret as a whole.
func (m *masker) walk(f field, path exactjson.Path) {
	if f.Type != nil {
		f.Type = subject(f.Type)
	}
	switch m.Peek() {
	case '{':
		m.object(f.Type, path)
	case '[':
		m.array(f, path)
	case '"':
		m.text(f, path)
	default:
		m.Literal()
	}
}

func (m *masker) object(t reflect.Type, path exactjson.Path) {
	pair := namedPair{object: m.Scanner}
	path = slices.Grow(path, 1) // Or each member would grow its own copy.
	for m.SkipBracket(); m.Peek() != '}'; {
		key := m.Text()
		child := member(t, key)
		switch {
		case child.secret || slices.ContainsFunc(m.names, func(name string) bool { return strings.EqualFold(name, key) }):
			value := m.Value()
			m.found.declared = append(m.found.declared, secretValue{value, child.Type})
			m.replace(value, []byte(masked))
		case m.mayGuess(child) && !child.keyIsData && (secretKey(key) || pair.hidesValueAt(key)):
			m.hideOnAGuess(child, path.Key(key))
		default:
			m.walk(child, path.Key(key))
		}
	}
	m.SkipBracket()
}

func (m *masker) array(f field, path exactjson.Path) {
	element := member(f.Type, "")
	element.shown = f.shown
	path = slices.Grow(path, 1)
	var previous []byte
	m.SkipBracket()
	for i := 0; m.Peek() != ']'; i++ {
		start := m.Offset()
		if m.mayGuess(element) && announcesSecret(previous, i-1, m.Scanner) {
			m.hideOnAGuess(element, path.Index(i))
		} else {
			m.walk(element, path.Index(i))
		}
		previous = m.src[start:m.Offset()]
	}
	m.SkipBracket()
}

// mayGuess reports whether the next value is open to a guess. True, false and
// null never are.
func (m *masker) mayGuess(f field) bool {
	first := m.Peek()
	return m.guess && !f.shown && first != 't' && first != 'f' && first != 'n'
}

// hideOnAGuess masks the next value.
func (m *masker) hideOnAGuess(f field, path exactjson.Path) {
	value := m.Value()
	if string(value) == masked {
		return
	}
	inner := mask(value, f.Type, settings{names: m.names})
	m.found.declared = append(m.found.declared, inner.declared...)
	m.found.guessed = append(m.found.guessed, secretValue{value, f.Type})
	m.found.Guesses = append(m.found.Guesses, Guess{Path: path.String(), Value: inner.JSON})
	m.replace(value, []byte(masked))
}

// text masks the secrets inside the next string.
func (m *masker) text(f field, path exactjson.Path) {
	const shortest = len(`"pw=x"`)
	atStart := m.Scanner
	value := m.Value()
	if len(value) < shortest {
		return
	}
	text := atStart.Text()
	guess := m.guess && !f.shown
	if holdsJSON(text) {
		m.embedded(value, mask([]byte(text), f.Type, settings{names: m.names, guess: guess}), f, path)
		return
	}
	if !guess {
		return
	}
	spans := shapesIn(text)
	if len(spans) == 0 {
		return
	}
	for _, s := range spans {
		m.found.guessed = append(m.found.guessed, secretValue{json: quote(text[s.start:s.end])})
	}
	m.found.Guesses = append(m.found.Guesses, Guess{Path: path.String(), Value: value})
	m.replace(value, quote(hide(text, spans)))
}

// holdsJSON finds an object or a list that was sent as text, as some clients do.
func holdsJSON(text string) bool {
	const maxDepth = 64 // A gate's limit of depth does not see inside a string.
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return false
	}
	data := []byte(text)
	return json.Valid(data) && exactjson.Depth(data) <= maxDepth
}

// embedded takes over what was found in the JSON that a string holds.
func (m *masker) embedded(value []byte, inner Found, f field, path exactjson.Path) {
	if !inner.HasSecrets() {
		return
	}
	m.found.declared = append(m.found.declared, inner.declared...)
	m.found.guessed = append(m.found.guessed, inner.guessed...)
	if len(inner.Guesses) > 0 {
		unguessed := mask(value, f.Type, settings{names: m.names})
		m.found.Guesses = append(m.found.Guesses, Guess{Path: path.String(), Value: unguessed.JSON})
	}
	m.replace(value, quote(string(inner.JSON)))
}

// replace writes shown in place of value, which the scanner has just passed.
func (m *masker) replace(value, shown []byte) {
	if m.digests {
		shown = fmt.Appendf(nil, `"%x"`, sha256.Sum256(value))
	}
	m.found.JSON = append(m.found.JSON, m.src[m.copied:m.Offset()-len(value)]...)
	m.found.JSON = append(m.found.JSON, shown...)
	m.copied = m.Offset()
}

func quote(text string) []byte {
	data, _ := exactjson.Marshal(text) // A string always encodes.
	return data
}

// HasSecrets reports whether anything was masked.
func (f Found) HasSecrets() bool { return len(f.declared)+len(f.guessed) > 0 }
