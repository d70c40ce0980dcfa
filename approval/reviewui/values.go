package reviewui

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

// This file finds one page of a request's values. It scans and builds no tree,
// since a plan can be megabytes of small values.

// partBytes is about the most of one text that a row holds.
const partBytes = 2000

// A valueRow is a value that has none inside it, or a part of a long text.
type valueRow struct {
	Path string `json:"path"`
	// Value is the text of a string, and otherwise JSON.
	Value    string `json:"value"`
	IsString bool   `json:"is_string"`
	// Part counts from 1, in a text that takes several rows.
	Part int `json:"part,omitempty"`
}

// A valueSearch keeps some of the rows whose path or value has a text, in any letter case.
type valueSearch struct {
	text  string // In lower case. Empty matches every row.
	skip  int
	limit int

	rows    []valueRow
	matches int
	total   int
}

func searchValues(r approval.Request, text string, skip, limit int) *valueSearch {
	s := &valueSearch{text: strings.ToLower(text), skip: skip, limit: limit, rows: []valueRow{}}
	s.scan("plan", r.Plan)
	if r.Preview != "" {
		s.addText([]pathStep{{key: "preview"}}, r.Preview, s.has("preview"))
	}
	if string(r.Arguments) != string(r.Plan) {
		s.scan("arguments", r.Arguments)
	}
	return s
}

func (s *valueSearch) has(text string) bool {
	return s.text == "" || strings.Contains(strings.ToLower(text), s.text)
}

func (s *valueSearch) scan(name string, data []byte) {
	if len(data) > 0 {
		scanner := exactjson.NewScanner(data)
		s.walk(&scanner, []pathStep{{key: name}}, s.has(name))
	}
}

// A pathStep is a member's key, or an element's index.
type pathStep struct {
	key     string
	index   int
	inArray bool
}

// walk passes over one value. keyMatches says that a key on its path has the text.
func (s *valueSearch) walk(scanner *exactjson.Scanner, path []pathStep, keyMatches bool) {
	opener := scanner.Peek()
	if opener == '"' {
		s.addText(path, scanner.Text(), keyMatches)
		return
	}
	if opener != '{' && opener != '[' {
		literal := string(scanner.Literal())
		s.add(path, valueRow{Value: literal}, keyMatches || s.has(literal))
		return
	}
	path = slices.Grow(path, 1)
	children := 0
	for scanner.SkipBracket(); scanner.Peek() != '}' && scanner.Peek() != ']'; children++ {
		if opener == '[' {
			s.walk(scanner, append(path, pathStep{index: children, inArray: true}), keyMatches)
		} else {
			key := scanner.Text()
			s.walk(scanner, append(path, pathStep{key: key}), keyMatches || s.has(key))
		}
	}
	if children == 0 {
		s.add(path, valueRow{Value: string([]byte{opener, scanner.Peek()})}, keyMatches)
	}
	scanner.SkipBracket()
}

func (s *valueSearch) addText(path []pathStep, text string, keyMatches bool) {
	if len(text) <= partBytes {
		s.add(path, valueRow{Value: text, IsString: true}, keyMatches || s.has(text))
		return
	}
	for part := 1; text != ""; part++ {
		end := partEnd(text)
		// What is sought may start in this part and end in the next.
		reach := min(len(text), end+max(len(s.text)-1, 0))
		s.add(path, valueRow{Value: text[:end], IsString: true, Part: part}, keyMatches || s.has(text[:reach]))
		text = text[end:]
	}
}

// partEnd ends a part after a word if it can, so that an address stays in one piece.
func partEnd(text string) int {
	if len(text) <= partBytes {
		return len(text)
	}
	if blank := strings.LastIndexAny(text[:partBytes], " \n"); blank >= partBytes/2 {
		return blank + 1
	}
	end := partBytes
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

func (s *valueSearch) add(path []pathStep, row valueRow, matches bool) {
	s.total++
	if !matches {
		return
	}
	s.matches++
	if s.matches > s.skip && len(s.rows) < s.limit {
		row.Path = pathText(path)
		s.rows = append(s.rows, row)
	}
}

// pathText is bounded, since every row repeats its path.
func pathText(path []pathStep) string {
	const maxKey, maxPath = 200, 400
	var text strings.Builder
	for i, step := range path {
		if step.inArray {
			text.WriteString("[" + strconv.Itoa(step.index) + "]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		key := step.key
		if !exactjson.PlainKey(key) {
			key = strconv.Quote(key)
		}
		text.WriteString(safetext.Line(key, maxKey))
	}
	return safetext.Line(text.String(), maxPath)
}
