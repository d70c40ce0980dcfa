package toolcheck

import (
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/risk"
)

// A Severity says how much a [Finding] matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // a client will refuse the tool, or be misled into running it unasked
	Warning Severity = "warning" // the tool works, but is riskier or less portable than it need be
)

// A Finding is one fault of one tool. Every field is safe to print.
type Finding struct {
	// Rule is one of "mixed-read-write", "free-form-write",
	// "missing-annotations", "contradictory-annotations", "ungated",
	// "invalid-name", "unportable-schema", "invalid-header" and
	// "long-description". Later releases may add more.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Tool     string   `json:"tool"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

// String returns the finding and its fix on one line.
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s: %s (%s). Fix: %s.", f.Severity, f.Tool, f.Message, f.Rule, f.Fix)
}

// LintOptions adjust [Lint]. Nil is the same as the zero value.
type LintOptions struct {
	// Server is the server's name in a client's configuration. Clients put it
	// before each tool's name, so it counts toward their limit on length.
	Server string
	// Risk holds words of your own for judging names.
	Risk *risk.Options
}

// Lint returns the faults of a server's tools, in the tools' order. With none,
// it returns an empty slice that is not nil.
func Lint(tools []*mcp.Tool, opts *LintOptions) []Finding {
	if opts == nil {
		opts = &LintOptions{}
	}
	findings := []Finding{}
	seen := map[string]bool{}
	for _, t := range inspect(tools, opts.Risk) {
		report := func(rule string, severity Severity, message, fix string) {
			findings = append(findings, Finding{rule, severity, display(t.Name), message, fix})
		}
		lintName(t, opts.Server, seen[t.Name], report)
		lintDescription(t, report)
		lintSchemas(t, report)
		lintHeaders(t, report)
		lintAnnotations(t, report)
		if !t.reads() {
			lintMixed(t, report)
			lintFreeForm(t, report)
			lintGate(t, report)
		}
		seen[t.Name] = true
	}
	return findings
}

type reporter func(rule string, severity Severity, message, fix string)

func lintAnnotations(t tool, report reporter) {
	switch {
	case t.hints.ReadOnlyHint:
		if doubt := t.doubt(); doubt != "" {
			fix := "if it changes anything, set readOnlyHint to false; if not, name it for what it reads"
			if t.saysDestructive() {
				fix = "set either readOnlyHint or destructiveHint to false"
			}
			report("contradictory-annotations", Error, "it is marked read-only, but "+doubt, fix)
		}
	case t.hints.DestructiveHint == nil:
		fix := "set readOnlyHint to true if it changes nothing; otherwise set destructiveHint, to false if it only adds"
		switch t.byName.Category {
		case risk.Read:
			fix = "set readOnlyHint to true if, as its name suggests, it changes nothing"
		case risk.Delete:
			fix = "set destructiveHint to true"
		}
		report("missing-annotations", Warning, "it does not say whether it reads, adds or destroys, so clients must assume that it destroys", fix)
	case t.saysHarmless() && t.byName.Category == risk.Delete && t.marker() != "advisory":
		report("contradictory-annotations", Error, "it is marked as not destructive, but "+t.byName.Reasons[0],
			"set destructiveHint to true; false is for tools that only add")
	}
}

func lintMixed(t tool, report reporter) {
	const why = ", and a client can only allow or ask about a whole tool"
	if param, read, write := t.actions(); read != "" {
		report("mixed-read-write", Warning,
			fmt.Sprintf("its parameter %s both reads (%s) and writes (%s)%s", quote(param), quote(read), quote(write), why),
			"move the choices that read to a read-only tool of their own")
	}
	for _, p := range t.input.params() {
		switch squash(p.name) {
		case "dryrun", "isdryrun", "dry", "preview", "previewonly", "simulate", "whatif", "validateonly", "checkonly", "planonly":
			if p.boolean || strings.Contains(squash(p.name), "dry") {
				report("mixed-read-write", Warning, "its parameter "+quote(p.name)+" switches between a preview and a write"+why,
					"offer the preview as a read-only tool of its own, so that it can be allowed while the write asks")
			}
		}
	}
}

func lintFreeForm(t tool, report reporter) {
	// A filter does no harm in a tool that only reads or only adds.
	overwrites := t.saysDestructive() || t.byName.Level >= risk.High || !t.saysHarmless() && t.byName.Category != risk.Read
	for _, p := range t.input.params() {
		name := squash(p.name)
		endsIn := func(suffixes ...string) bool {
			for _, suffix := range suffixes {
				if strings.HasSuffix(name, suffix) {
					return true
				}
			}
			return false
		}
		message := "its parameter " + quote(p.name) + " is free-form, so nobody can tell from a call how far it reaches"
		switch {
		case !p.freeForm:
		case endsIn("sql", "command", "commands", "cypher") || name == "cmd" || name == "script" ||
			t.byName.Category == risk.Execute && (name == "code" || name == "expression" || endsIn("statement", "statements")):
			report("free-form-write", Warning, message, "offer a narrow tool for each job, with typed parameters")
		case overwrites && (endsIn("filter", "filters", "query", "whereclause", "glob", "jql") ||
			name == "where" || name == "criteria" || name == "pattern" && t.byName.Category == risk.Delete):
			report("free-form-write", Warning, message,
				"take explicit ids, or split it into a plan that lists what matches and an apply that changes only that")
		}
	}
}

func lintGate(t tool, report reporter) {
	var why string
	switch {
	case t.gated():
		return
	case t.byName.Level >= risk.High:
		why = t.byName.Reasons[0]
	case t.saysDestructive():
		why = "it is marked destructive"
	default:
		return
	}
	report("ungated", Warning, why+", and the server shows no sign of asking first",
		"ask before it runs (an elicitation; in Go, mcpadapter.AddGuarded), or have users keep it under ask with `planapply permissions`")
}
