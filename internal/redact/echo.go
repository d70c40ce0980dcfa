package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"index/suffixarray"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/planapply/planapply/internal/exactjson"
)

// shortestEcho is the length below which a secret would match by chance. A
// shorter one is masked only where it stands as a word.
const shortestEcho = 4

// An EchoSet holds the ways in which a text, such as an error, may quote some secrets.
//
// Only a whole secret or a whole line of one counts. If a part did, a caller who
// can have its own text quoted could learn a secret letter by letter.
type EchoSet map[string]bool

// EchoesOf returns the echoes of all that was masked.
func EchoesOf(found ...Found) EchoSet {
	echoes := DeclaredEchoesOf(found...)
	for _, f := range found {
		echoes.addValues(f.guessed)
	}
	return echoes
}

// DeclaredEchoesOf leaves out what was only guessed.
func DeclaredEchoesOf(found ...Found) EchoSet {
	echoes := EchoSet{}
	for _, f := range found {
		echoes.addValues(f.declared)
	}
	return echoes
}

func (e EchoSet) addValues(values []secretValue) {
	for _, v := range values {
		root, _ := exactjson.Parse(v.json) // It is part of valid JSON.
		e.addNode(&root, v.typ)
	}
}

func (e EchoSet) addNode(n *exactjson.Node, t reflect.Type) {
	if t != nil {
		t = subject(t)
	}
	switch n.Kind {
	case exactjson.Number:
		e[n.Text] = true
	case exactjson.String:
		e.addText(n.Text)
		if t != nil && t.Kind() == reflect.Slice { // Bytes, which the tool has decoded.
			decoded, _ := base64.StdEncoding.DecodeString(n.Text)
			e.addText(string(decoded))
			e.addText(fmt.Sprintf("%d", decoded)) // As %v prints a field of bytes.
		}
	}
	keysAreData := n.Kind == exactjson.Object && (t == nil || t.Kind() != reflect.Struct)
	for i := range n.Kids {
		kid := &n.Kids[i]
		if keysAreData {
			e.addText(kid.Key)
			e[exactjson.Path{}.Key(kid.Key).String()] = true
		}
		e.addNode(kid, member(t, kid.Key).Type)
	}
}

// addText adds text as it is, as Go, JSON and URLs escape it, and line by line,
// as a diff would quote it.
func (e EchoSet) addText(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	forHTML, _ := json.Marshal(text) // A string always encodes.
	for _, quoted := range []string{strconv.Quote(text), strconv.QuoteToASCII(text), string(quote(text)), string(forHTML)} {
		e[quoted[1:len(quoted)-1]] = true
	}
	e[text] = true
	e[url.QueryEscape(text)] = true
	e[url.PathEscape(text)] = true
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortestEcho {
			e[line] = true
		}
	}
}

// Except drops the echoes that shown, a JSON value, has in plain view. Otherwise a
// model could hide a recipient from a text by repeating it as a password.
func (e EchoSet) Except(shown []byte) EchoSet {
	if len(e) == 0 {
		return e
	}
	inView := EchoSet{}
	inView.addValues([]secretValue{{json: shown}})
	for echo := range inView {
		delete(e, echo)
	}
	return e
}

// Mask returns text without the echoes.
func (e EchoSet) Mask(text string) string {
	if len(e) == 0 {
		return text
	}
	// Every match is found, so that one secret cannot uncover another that it overlaps.
	index := suffixarray.New([]byte(text))
	var spans []span
	for echo := range e {
		for _, start := range index.Lookup([]byte(echo), -1) {
			s := span{start, start + len(echo)}
			if len(echo) >= shortestEcho || standsAlone(text, s) {
				spans = append(spans, linesOf(text, s)...)
			}
		}
		if len(spans) > len(text) {
			return Marker // Secrets that repeat inside each other would take quadratic time.
		}
	}
	return hide(text, spans)
}

// linesOf splits s at line breaks, so that a diff keeps its shape.
func linesOf(text string, s span) (lines []span) {
	start := s.start
	for line := range strings.SplitSeq(text[s.start:s.end], "\n") {
		if line != "" {
			lines = append(lines, span{start, start + len(line)})
		}
		start += len(line) + 1
	}
	return lines
}

func standsAlone(text string, s span) bool {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	before, _ := utf8.DecodeLastRuneInString(text[:s.start])
	after, _ := utf8.DecodeRuneInString(text[s.end:])
	return !inWord(before) && !inWord(after)
}

// MaskJSON masks the echoes in the keys, strings and numbers of valid JSON.
func (e EchoSet) MaskJSON(data []byte) []byte {
	if len(e) == 0 {
		return data
	}
	root, _ := exactjson.Parse(data)
	e.maskNode(&root)
	return root.Append(nil)
}

func (e EchoSet) maskNode(n *exactjson.Node) {
	n.Key = e.Mask(n.Key)
	if n.Kind == exactjson.String || n.Kind == exactjson.Number {
		if shown := e.Mask(n.Text); shown != n.Text {
			n.Kind = exactjson.String
			n.Text = shown
		}
	}
	for i := range n.Kids {
		e.maskNode(&n.Kids[i])
	}
}

// IsMaskOf reports whether shown is data with no more than some whole values masked.
func IsMaskOf(shown, data []byte) bool {
	if bytes.Equal(shown, data) {
		return true
	}
	shownRoot, shownErr := exactjson.Parse(shown)
	root, err := exactjson.Parse(data)
	return shownErr == nil && err == nil && isMaskOf(&shownRoot, &root)
}

func isMaskOf(shown, n *exactjson.Node) bool {
	if shown.Kind == exactjson.String && shown.Text == Marker {
		return true
	}
	if shown.Kind != n.Kind || shown.Text != n.Text || len(shown.Kids) != len(n.Kids) {
		return false
	}
	shown.Sort()
	n.Sort()
	for i := range n.Kids {
		if shown.Kids[i].Key != n.Kids[i].Key || !isMaskOf(&shown.Kids[i], &n.Kids[i]) {
			return false
		}
	}
	return true
}
