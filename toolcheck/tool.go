package toolcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// Keys of a tool's _meta.
const (
	gateKey   = "planapply/gate"
	promptKey = "anthropic/requiresUserInteraction"
)

// A tool is what [Lint] and [Permissions] both know of one tool.
type tool struct {
	*mcp.Tool
	hints mcp.ToolAnnotations
	input schema
	// byName is what the name alone suggests.
	byName risk.Assessment
	words  *risk.Options
}

func inspect(listed []*mcp.Tool, words *risk.Options) []tool {
	tools := make([]tool, 0, len(listed))
	for _, l := range listed {
		if l == nil {
			continue
		}
		t := tool{Tool: l, input: decodeSchema(l.InputSchema), byName: risk.Assess(l.Name, risk.Facts{}, words), words: words}
		if l.Annotations != nil {
			t.hints = *l.Annotations
		}
		tools = append(tools, t)
	}
	return tools
}

func (t tool) marker() string {
	marker, _ := t.Meta[gateKey].(string)
	return marker
}

func (t tool) forcesPrompt() bool {
	forces, _ := t.Meta[promptKey].(bool)
	return forces
}

func (t tool) gated() bool {
	return slices.Contains([]string{"plan", "apply", "single", "guarded", "advisory"}, t.marker()) || t.forcesPrompt()
}

// plans reports whether t is the first half of a pair, whose name is that of
// the effect which it does not cause.
func (t tool) plans() bool {
	return t.marker() == "plan" && t.hints.ReadOnlyHint && strings.HasSuffix(strings.TrimSuffix(t.Name, "_batch"), "_plan")
}

func (t tool) saysDestructive() bool {
	return t.hints.DestructiveHint != nil && *t.hints.DestructiveHint
}

func (t tool) saysHarmless() bool {
	return t.hints.DestructiveHint != nil && !*t.hints.DestructiveHint
}

// reads reports whether t claims to be read-only and nothing says otherwise.
func (t tool) reads() bool { return t.hints.ReadOnlyHint && t.doubt() == "" }

// doubt returns what speaks against a claim to be read-only, or "".
func (t tool) doubt() string {
	switch {
	case t.saysDestructive():
		return "it is also marked destructive"
	case t.plans():
		return ""
	case writes(t.byName):
		return t.byName.Reasons[0]
	}
	if param, _, write := t.actions(); write != "" {
		return fmt.Sprintf("its parameter %s offers %s", quote(param), quote(write))
	}
	return ""
}

// writes reports whether a name speaks of a change. One that merely does not
// say what it does is no evidence.
func writes(a risk.Assessment) bool {
	return a.Level >= risk.High || a.Category != risk.Read && a.Category != risk.Unknown
}

// actions finds a parameter that chooses what the tool does and offers a
// write. It returns that choice, and one that reads if there is one.
func (t tool) actions() (param, read, write string) {
	if t.byName.Category == risk.Read {
		return "", "", "" // in list_events, "action" is a filter
	}
	open := t.byName.Category == risk.Unknown || t.byName.Category == risk.Execute
	for _, p := range t.input.params() {
		switch squash(p.name) {
		case "action", "actions", "actiontype", "operation", "operations", "operationtype", "op", "command", "subcommand", "cmd", "verb":
		case "method", "httpmethod", "mode":
			if !open {
				continue // in create_webhook, "method" is data
			}
		default:
			continue
		}
		read, write = "", ""
		for _, choice := range p.choices {
			switch a := risk.Assess(choice, risk.Facts{}, t.words); {
			case a.Category == risk.Read && read == "":
				read = choice
			case writes(a) && write == "":
				write = choice
			}
		}
		if write != "" {
			return p.name, read, write
		}
	}
	return "", "", ""
}

// squash makes dry_run, dry-run and dryRun one name.
func squash(name string) string { return strings.ToLower(separators.Replace(name)) }

var separators = strings.NewReplacer("_", "", "-", "")

// display makes a server's text fit for one line of a terminal.
func display(s string) string { return safetext.Line(s, 160) }

func quote(s string) string { return `"` + safetext.Line(s, 60) + `"` }

// clientName is a name as Claude Code writes it in a rule.
func clientName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

func ruleName(server, tool string) string {
	return "mcp__" + clientName(server) + "__" + clientName(tool)
}
