package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/internal/policyfile"
)

// Options configure [Open].
type Options struct {
	// ManualReload keeps gates from watching the file, so that it changes only
	// when [File.Reload] is called.
	ManualReload bool
}

// A File is a policy file in use, for the Policy of a gate's options. It is
// safe for concurrent use, and gates can share it. It needs no closing.
type File struct {
	source

	name    string // As it was given, for messages.
	path    string // Absolute, since the working directory may change.
	manual  bool
	current atomic.Pointer[document]

	mu sync.Mutex
	// changed is the text on disk while it differs from the text in force.
	changed *change
}

// source has a name of its own so that File's field is unexported.
type source = policyfile.Handle

// A change is a new text that is not in force.
type change struct {
	text      string
	firstSeen time.Time
	refusal   error // Nil until it has been tried.
}

// settleTime is how long a new text must stay the same before it is taken for
// finished. Gates look once a second, so a change takes about two.
const settleTime = 750 * time.Millisecond

// Open reads a policy file. Its error has the line and column of each mistake,
// and should stop start-up. opts may be nil.
//
// A gate that has the file follows its changes within five seconds. A version
// that is broken or missing leaves the last good one in force, and the gate logs
// why.
//
// So does a version that is empty or looks cut short: it stops in the middle of a
// line of the last version, or is just its beginning with no rules left. If that
// is meant, end the file with a line that says "...". A writer that stalls
// between two whole lines cannot always be told from an edit, so rename a
// finished file into place.
func Open(path string, opts *Options) (*File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	doc, _, err := load(path)
	if err != nil {
		return nil, err
	}
	f := &File{name: path, path: absolute, manual: opts != nil && opts.ManualReload}
	f.current.Store(doc)
	f.source = policyfile.NewHandle(func() *policyfile.File { return f.current.Load().file }, f.poll)
	return f, nil
}

// load reads and parses a file. If it has problems, they are the error too.
func load(path string) (*document, []Problem, error) {
	text, err := readText(path)
	if err != nil {
		return nil, nil, fmt.Errorf("policy: %w", err)
	}
	doc, problems := parse(path, text)
	return doc, problems, joinProblems(problems)
}

// Digest identifies the version in force, as events do. It is the SHA-256, in
// hex, of the file as UTF-8 with line feeds.
func (f *File) Digest() string { return f.current.Load().file.Digest }

// Reload puts the file on disk in force at once, for a program that knows that
// it has been written. After an error the last good version stays in force.
func (f *File) Reload() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	text, err := readText(f.path)
	if err != nil {
		return fmt.Errorf("policy: %w", err)
	}
	return f.adopt(text)
}

// poll puts a new text in force once it has stopped changing.
func (f *File) poll() error {
	if f.manual {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	text, err := readText(f.path)
	if err != nil {
		f.changed = nil
		return fmt.Errorf("policy: %w", err)
	}
	if text == f.current.Load().text {
		f.changed = nil
		return nil
	}
	if f.changed == nil || f.changed.text != text {
		f.changed = &change{text: text, firstSeen: time.Now()}
	}
	if f.changed.refusal == nil && time.Since(f.changed.firstSeen) >= settleTime {
		f.changed.refusal = f.adopt(text)
	}
	return f.changed.refusal
}

func (f *File) adopt(text string) error {
	old := f.current.Load()
	if text == old.text {
		return nil
	}
	doc, problems := parse(f.name, text)
	if problems != nil {
		return joinProblems(problems)
	}
	if doc.looksCutFrom(old) {
		return fmt.Errorf("%s looks half written; if it is whole, end it with a line that says \"...\"", f.name)
	}
	f.current.Store(doc)
	return nil
}

// looksCutFrom reports whether d may be what an interrupted writer left. YAML
// that is cut short is often valid, and would drop the rules that were to follow.
func (d *document) looksCutFrom(old *document) bool {
	if strings.HasSuffix(strings.TrimSpace(d.text), "\n...") { // YAML's end marker.
		return false
	}
	if !d.saysSomething {
		return old.saysSomething
	}
	rest, isPrefix := strings.CutPrefix(old.text, d.text)
	if !isPrefix {
		return false
	}
	midLine := !strings.HasSuffix(d.text, "\n") && !strings.HasPrefix(rest, "\n")
	lostEntries := len(d.entries) == 0 && len(old.entries) > 0
	lostRules := !d.hasRules() && old.hasRules()
	return midLine || lostEntries || lostRules
}

func (d *document) hasRules() bool {
	return slices.ContainsFunc(d.entries, func(e *entry) bool { return len(e.rules) > 0 })
}
