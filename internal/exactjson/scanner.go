package exactjson

import "encoding/json"

// A Scanner steps through text that is known to be valid JSON, and builds
// nothing. It is for walks over values that may be too large to parse.
type Scanner struct {
	src []byte
	pos int
}

// NewScanner returns a scanner at the start of valid, which has passed [json.Valid].
func NewScanner(valid []byte) Scanner { return Scanner{src: valid} }

// Offset returns the number of bytes behind the scanner.
func (s *Scanner) Offset() int { return s.pos }

// Peek skips white space and separators, and returns the byte it stops at.
func (s *Scanner) Peek() byte {
	for {
		if c := s.src[s.pos]; c > ' ' && c != ',' && c != ':' {
			return c
		}
		s.pos++
	}
}

// SkipBracket passes over the bracket that Peek returned.
func (s *Scanner) SkipBracket() { s.pos++ }

// Literal reads a number, a boolean or null. It returns a part of the source.
func (s *Scanner) Literal() []byte {
	start := s.pos
	for ; s.pos < len(s.src); s.pos++ {
		if c := s.src[s.pos]; c <= ' ' || c == ',' || c == ']' || c == '}' {
			break
		}
	}
	return s.src[start:s.pos]
}

// SkipText passes over a string, and reports whether it has an escape.
func (s *Scanner) SkipText() (escaped bool) {
	for s.pos++; s.src[s.pos] != '"'; s.pos++ {
		if s.src[s.pos] == '\\' {
			escaped = true
			s.pos++
		}
	}
	s.pos++
	return escaped
}

// Text reads a string and returns its decoded value.
func (s *Scanner) Text() string {
	start := s.pos
	if !s.SkipText() {
		return string(s.src[start+1 : s.pos-1])
	}
	var text string
	_ = json.Unmarshal(s.src[start:s.pos], &text) // the source is valid
	return text
}

// Value passes over a value of any kind. It returns a part of the source.
func (s *Scanner) Value() []byte {
	s.Peek()
	start := s.pos
	s.skipValue()
	return s.src[start:s.pos]
}

// ValueText passes over a value, and returns that part of the source.
func (s *Scanner) ValueText() []byte {
	s.Peek()
	start := s.pos
	s.skipValue()
	return s.src[start:s.pos]
}

// skipValue passes over a value, and counts its scalars and empty containers.
func (s *Scanner) skipValue() (values int) {
	opener := s.Peek()
	switch opener {
	case '{', '[':
		for s.SkipBracket(); s.Peek() != '}' && s.Peek() != ']'; {
			if opener == '{' {
				s.SkipText()
			}
			values += s.skipValue()
		}
		s.SkipBracket()
	case '"':
		s.SkipText()
	default:
		s.Literal()
	}
	return max(values, 1)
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
