package exactjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Canonical returns data compacted, with sorted keys and one spelling for each
// string. Numbers keep their literals. It refuses whatever two decoders could
// read differently: duplicate keys, invalid UTF-8, lone surrogates and trailing
// data. It also refuses nesting deeper than maxDepth, if that is positive, and a
// long number with an exponent, which reads as another amount when a prompt cuts
// it. Errors never quote a value.
//
// Keys that differ only by case pass, since only a schema or a type can say
// whether they are those of a map.
func Canonical(data []byte, maxDepth int) ([]byte, error) {
	return new(rewriter).rewrite(data, maxDepth)
}

// CheckForStruct refuses what [Canonical] does, and keys that differ only by
// case, of which encoding/json would give a struct just one.
func CheckForStruct(data []byte, maxDepth int) error {
	_, err := (&rewriter{refuseTwins: true}).rewrite(data, maxDepth)
	return err
}

// maxScientific is the longest number with an exponent: more than any float64
// needs, and short enough that every surface shows it whole.
const maxScientific = 32

// A rewriter copies JSON into its canonical form. It builds no tree, which for
// a list of small values would be many times the size of the text.
type rewriter struct {
	Scanner
	refuseTwins bool

	out     []byte
	path    Path
	members []member // of the objects that are open, outermost first
	scratch []byte
}

// A member is a key and its value, which are already at out[start:end].
type member struct {
	key        string
	start, end int
}

func (r *rewriter) rewrite(data []byte, maxDepth int) ([]byte, error) {
	if maxDepth > 0 && len(data) > maxDepth && Depth(data) > maxDepth {
		return nil, fmt.Errorf("the value is nested deeper than the limit of %d levels", maxDepth)
	}
	if !json.Valid(data) {
		return nil, syntaxError(data)
	}
	r.Scanner = NewScanner(data)
	r.out = make([]byte, 0, len(data))
	if err := r.value(); err != nil {
		return nil, err
	}
	return r.out, nil
}

func (r *rewriter) value() error {
	switch r.Peek() {
	case '{':
		return r.object()
	case '[':
		return r.array()
	case '"':
		return r.text()
	}
	literal := r.Literal()
	if len(literal) > maxScientific && bytes.ContainsAny(literal, "eE") {
		return fmt.Errorf("%s has an exponent and over %d characters; write it as a plain number", r.path, maxScientific)
	}
	r.out = append(r.out, literal...)
	return nil
}

// child copies the value at path, which is one step below the current one.
func (r *rewriter) child(path Path) error {
	r.path = path
	err := r.value()
	r.path = r.path[:len(path)-1]
	return err
}

func (r *rewriter) text() error {
	before := r.Scanner
	escaped := r.SkipText()
	quoted := r.src[before.pos:r.pos]
	if at, problem := badText(quoted); at >= 0 {
		return fmt.Errorf("%s has %s", r.path, problem)
	}
	if escaped || bytes.ContainsFunc(quoted, isLineSeparator) {
		r.out = appendString(r.out, before.Text())
	} else {
		r.out = append(r.out, quoted...)
	}
	return nil
}

// isLineSeparator finds what JSON may hold unescaped, but [Marshal] escapes.
func isLineSeparator(r rune) bool { return r == '\u2028' || r == '\u2029' }

func (r *rewriter) array() error {
	r.SkipBracket()
	r.out = append(r.out, '[')
	for i := 0; r.Peek() != ']'; i++ {
		if i > 0 {
			r.out = append(r.out, ',')
		}
		if err := r.child(r.path.Index(i)); err != nil {
			return err
		}
	}
	r.SkipBracket()
	r.out = append(r.out, ']')
	return nil
}

func (r *rewriter) object() error {
	r.SkipBracket()
	r.out = append(r.out, '{')
	base := len(r.members)
	for r.Peek() != '}' {
		if len(r.members) > base {
			r.out = append(r.out, ',')
		}
		start := len(r.out)
		atKey := r.Scanner
		if err := r.text(); err != nil {
			return err
		}
		key := atKey.Text()
		r.out = append(r.out, ':')
		if err := r.child(r.path.Key(key)); err != nil {
			return err
		}
		r.members = append(r.members, member{key, start, len(r.out)})
	}
	r.SkipBracket()
	members := r.members[base:]
	r.members = r.members[:base]
	r.sort(members)
	r.out = append(r.out, '}')
	return r.checkKeys(members)
}

// sort orders the members at the end of out by key.
func (r *rewriter) sort(members []member) {
	byKey := func(a, b member) int { return strings.Compare(a.key, b.key) }
	if slices.IsSortedFunc(members, byKey) {
		return
	}
	offset := members[0].start
	r.scratch = append(r.scratch[:0], r.out[offset:]...)
	r.out = r.out[:offset]
	slices.SortFunc(members, byKey)
	for i, m := range members {
		if i > 0 {
			r.out = append(r.out, ',')
		}
		r.out = append(r.out, r.scratch[m.start-offset:m.end-offset]...)
	}
}

func (r *rewriter) checkKeys(sorted []member) error {
	for i := 1; i < len(sorted); i++ {
		if sorted[i].key == sorted[i-1].key {
			return fmt.Errorf("duplicate key %s", r.path.Key(sorted[i].key))
		}
	}
	if !r.refuseTwins {
		return nil
	}
	keys := make([]string, len(sorted))
	for i, m := range sorted {
		keys[i] = m.key
	}
	if first, second, found := CaseTwins(keys); found {
		return fmt.Errorf("the keys %s and %s differ only by case", r.path.Key(first).String(), r.path.Key(second).String())
	}
	return nil
}
