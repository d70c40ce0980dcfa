package exactjson

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Canonical returns data compacted, with sorted keys and one spelling for each
// string. Numbers keep their literals. It refuses whatever two decoders could
// read differently: duplicate keys, keys that differ only by case, invalid
// UTF-8, lone surrogates and trailing data. It also refuses nesting deeper
// than maxDepth, if that is positive, and a long number with an exponent, which
// reads as another amount when a prompt cuts it. Errors never quote a value.
func Canonical(data []byte, maxDepth int) ([]byte, error) {
	if maxDepth > 0 && len(data) > maxDepth && Depth(data) > maxDepth {
		return nil, fmt.Errorf("the value is nested deeper than the limit of %d levels", maxDepth)
	}
	n, err := Parse(data)
	if err != nil {
		return nil, err
	}
	if at, problem := badText(data); at >= 0 {
		return nil, fmt.Errorf("%s has %s", locate(&n, at).String(), problem)
	}
	if err := tidy(&n, make(Path, 0, 8)); err != nil {
		return nil, err
	}
	return n.Append(make([]byte, 0, len(data))), nil
}

// Depth returns how deeply data nests arrays and objects: 0 for a scalar.
func Depth(data []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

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

// locate returns the path of the innermost value that spans an offset.
func locate(n *Node, offset int) Path {
	var path Path
	for i := 0; i < len(n.Kids); i++ {
		if kid := &n.Kids[i]; kid.start <= offset && offset < kid.end {
			path, n, i = path.Child(n, i), kid, -1
		}
	}
	return path
}

// maxScientific is the longest number with an exponent: more than any float64
// needs, and short enough that every surface shows it whole.
const maxScientific = 32

// tidy sorts the keys of n, and vets them and its numbers.
func tidy(n *Node, path Path) error {
	if n.Kind == Number && len(n.Text) > maxScientific && strings.ContainsAny(n.Text, "eE") {
		return fmt.Errorf("%s has an exponent and over %d characters; write it as a plain number", path.String(), maxScientific)
	}
	if n.Kind == Object {
		n.Sort()
		if a, b, ok := collision(n.Kids); ok {
			if a == b {
				return fmt.Errorf("duplicate key %s", path.Key(a).String())
			}
			return fmt.Errorf("the keys %s and %s differ only by case", path.Key(a).String(), path.Key(b).String())
		}
	}
	for i := range n.Kids {
		if kid := &n.Kids[i]; kid.Kind >= Array || kid.Kind == Number && len(kid.Text) > maxScientific {
			if err := tidy(kid, path.Child(n, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// collision finds two keys that encoding/json would take for the same field.
func collision(members []Node) (a, b string, ok bool) {
	if len(members) <= 16 { // comparing pairs allocates nothing
		for i := range members {
			for j := range i {
				if strings.EqualFold(members[j].Key, members[i].Key) {
					return members[j].Key, members[i].Key, true
				}
			}
		}
		return "", "", false
	}
	seen := make(map[string]string, len(members))
	for i := range members {
		key := members[i].Key
		folded := Fold(key)
		if first, ok := seen[folded]; ok {
			return first, key, true
		}
		seen[folded] = key
	}
	return "", "", false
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
