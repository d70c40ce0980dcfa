package policyfile

import (
	"strings"

	"github.com/planapply/planapply/internal/glob"
)

// An index finds a tool's entry without trying every name in the file.
type index struct {
	// byName holds the position of the first entry with each name, in lower case.
	byName map[string]int
	// globs are in the order of the file.
	globs []indexedGlob
}

type indexedGlob struct {
	pattern string
	entry   int
}

// Entry returns the first entry that matches a tool, or nil.
func (f *File) Entry(tool string) *Entry {
	if f == nil {
		return nil
	}
	f.indexOnce.Do(f.buildIndex)
	named, hasName := f.index.byName[lowerASCII(tool)]
	for _, g := range f.index.globs {
		if hasName && g.entry >= named {
			break
		}
		if glob.Match(g.pattern, tool) {
			return f.Entries[g.entry]
		}
	}
	if hasName {
		return f.Entries[named]
	}
	return nil
}

func (f *File) buildIndex() {
	f.index.byName = map[string]int{}
	for i, entry := range f.Entries {
		for _, pattern := range entry.Match {
			// Letter case outside ASCII is left to package glob.
			if IsGlob(pattern) || strings.ContainsFunc(pattern, func(r rune) bool { return r > '~' }) {
				f.index.globs = append(f.index.globs, indexedGlob{pattern: pattern, entry: i})
				continue
			}
			name := lowerASCII(pattern)
			if _, taken := f.index.byName[name]; !taken {
				f.index.byName[name] = i
			}
		}
	}
}

// lowerASCII differs from [strings.ToLower] in leaving the Kelvin sign alone,
// which package glob does not take for a k.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}
