// Package policyfile holds a policy file as plain values, so that the engine,
// the adapter and the proxy can follow one without linking CEL. Package
// approval/policy makes the values, and [Current] returns those in force.
package policyfile

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/planapply/planapply/internal/glob"
)

// A File is one version of a policy file. It never changes, so take it once
// for each decision. Its methods treat nil as a file that says nothing.
type File struct {
	// Digest identifies the file's text.
	Digest string
	// Observe means that the file decides nothing. See [File.Enforced].
	Observe bool
	// Pass and Hide hold names and globs. See [File.Passes] and [File.Hides].
	Pass []string
	Hide []string
	// Pin makes the proxy hide tools that are new or changed.
	Pin     bool
	Entries []*Entry
	Budgets []Budget
	// Origins is nil unless the file asks for origins to be tracked.
	Origins *Origins

	indexOnce sync.Once
	index     index
}

// An Entry is one item of the file's tools.
type Entry struct {
	// Match holds names and globs.
	Match []string
	// Once is how long a repeat needs a person. Zero means that the entry does not say.
	Once time.Duration
	// Secrets are the names of fields to mask, at any depth.
	Secrets []string
	// Preview is nil unless the entry has one.
	Preview *Preview
	// HasRules reports whether the entry gives verdicts.
	HasRules bool
	// Describes reports whether it has a summary, amounts, a resource or a key.
	Describes bool

	Expressions
}

// A Preview says how the proxy learns a call's effect. It has Set or Tool, never both.
type Preview struct {
	// Set holds the arguments to force on the same tool.
	Set map[string]json.RawMessage
	// Tool is another tool to call, with [Expressions.PreviewArguments].
	Tool string
	// Position is where the preview is written, as file:line:column.
	Position string
}

// A Budget is a budget of package approval whose limit can differ by tenant. A
// server publishes it in its store, as JSON.
type Budget struct {
	Unit   string        `json:"unit"`
	Limit  int64         `json:"limit"`
	Window time.Duration `json:"window_ns"`
	// Per is "principal", "tenant" or "server".
	Per string `json:"per"`
	// Tools is one glob, or empty for all tools.
	Tools string `json:"tools,omitempty"`
	// Tenants holds the limits that replace Limit.
	Tenants map[string]int64 `json:"tenants,omitempty"`
}

// LimitFor returns the limit that b has for a tenant.
func (b Budget) LimitFor(tenant string) int64 {
	if own, ok := b.Tenants[tenant]; ok {
		return own
	}
	return b.Limit
}

// Origins says which content is untrusted.
type Origins struct {
	// From holds globs over tool names and resource URIs. It is never empty.
	From []string
	// Except holds names of fields.
	Except []string
	// Trusted holds globs over tool names.
	Trusted []string
	// Window is zero if the file does not say.
	Window time.Duration
}

// Enforced returns f, or nil if f only observes. Whatever changes the course
// of a call must be read from its result.
func (f *File) Enforced() *File {
	if f == nil || f.Observe {
		return nil
	}
	return f
}

// Hides reports whether the file hides and refuses a tool. That comes before
// any entry, and before [File.Passes].
func (f *File) Hides(tool string) bool {
	return f != nil && slices.ContainsFunc(f.Hide, func(pattern string) bool { return glob.Match(pattern, tool) })
}

// Passes reports whether the file exempts a tool from being gated by default.
// A tool that an entry matches never passes. A dangerous one, whose name is of
// high risk or which is marked destructive, passes only by its exact name.
func (f *File) Passes(tool string, dangerous bool) bool {
	if f == nil || f.Entry(tool) != nil {
		return false
	}
	return slices.ContainsFunc(f.Pass, func(pattern string) bool {
		if dangerous && IsGlob(pattern) {
			return false
		}
		return glob.Match(pattern, tool)
	})
}

// IsGlob reports whether pattern can match more than one name.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?") }
