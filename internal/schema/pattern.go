package schema

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// maxMatching is the time that one value may spend in patterns that backtrack.
	maxMatching = 2 * time.Second
	// maxBacktracking, in words, lets a repeated group cover a megabyte of text.
	maxBacktracking = 8 << 20
)

// compilePattern prefers Go's engine, which takes linear time and is the one by
// which go-sdk judges a typed tool. JSON Schema's patterns are ECMAScript's, so
// lookaround, backreferences and \uXXXX go to an engine that backtracks.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	linear, err := regexp.Compile(pattern)
	if err == nil {
		return linear, nil
	}
	// The Unicode flag gives \p{...} its meaning, but forbids escapes such as \_.
	for _, flags := range []regexp2.RegexOptions{regexp2.ECMAScript | regexp2.Unicode, regexp2.ECMAScript} {
		if re, ecmaErr := regexp2.Compile(pattern, flags, regexp2.OptionMaxBacktrackingStackSize(maxBacktracking)); ecmaErr == nil {
			re.MatchTimeout = maxMatching
			return backtracking{re}, nil
		}
	}
	return nil, err
}

type backtracking struct{ re *regexp2.Regexp }

func (b backtracking) String() string { return b.re.String() }

// MatchString panics with a [slowMatchError] when it gives up. The library leaves
// it no other way out: under "not", to answer false would let the value through.
func (b backtracking) MatchString(s string) bool {
	matched, err := b.re.MatchString(s)
	if err != nil { // It quotes s.
		panic(slowMatchError{})
	}
	return matched
}

type slowMatchError struct{}

func (slowMatchError) Error() string {
	return "the value takes too long to match against the schema's patterns; make it shorter"
}
