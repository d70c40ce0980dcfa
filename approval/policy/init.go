package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval/policy/internal/expr"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// InitOptions configure [Init].
type InitOptions struct {
	// Risk should be that of the gate.
	Risk *risk.Options
}

// Init returns the text of a first policy file for a server's tools, as
// "planapply policy init" writes it. A tool passes if it is marked read-only and
// its name does not say otherwise. Every other asks a person, and asks again about
// a repeat within ten minutes. The text may change between releases. opts may be nil.
func Init(tools []*mcp.Tool, opts *InitOptions) []byte {
	if opts == nil {
		opts = &InitOptions{}
	}
	var reads, others []tool
	inspected := inspect(tools, opts.Risk)
	for _, t := range inspected {
		switch {
		case t.action == "":
		case t.surelyReads():
			reads = append(reads, t)
		default:
			others = append(others, t)
		}
	}

	var out strings.Builder
	out.WriteString(starterHead)
	out.WriteString("\n# These run with nobody asked. The server marks them as read-only: check that they are.\n")
	out.WriteString(listHeading("pass", len(reads)))
	for _, t := range reads {
		fmt.Fprintf(&out, "  - %s\n", yamlName(t.name))
	}
	out.WriteString("\n# These are left out of the tool list, and refused.\nhide: []\n")
	out.WriteString(starterTools)
	out.WriteString(listHeading("tools", len(others)))
	for i, t := range others {
		if i > 0 {
			out.WriteString("\n")
		}
		writeStarterEntry(&out, t)
	}
	writeStarterOrigins(&out, inspected)
	out.WriteString(starterTail)
	return []byte(out.String())
}

const (
	starterHead = `# yaml-language-server: $schema=` + schemaURL + `
# Who must approve what. After each change, run: planapply policy check FILE -- COMMAND
version: 1
mode: enforce # With "observe", the file only records what it would have done.
`
	starterTools = `
# A call comes under the first entry that matches, and the first rule that holds
# decides: allow, ask or deny. To let some calls through, add a rule above the last:
#   - {name: small, when: args.cents <= 10000, then: allow}
# For the time given by "once", a repeat of a call needs a person who is told that it is one.
`
	starterTail = `
# budgets:
#   - {unit: calls, limit: 100, window: 1h}

# tests:
#   - {tool: refund, args: {cents: 10001}, expect: ask}
`
)

func listHeading(key string, items int) string {
	if items == 0 {
		return key + ": []\n"
	}
	return key + ":\n"
}

// surelyReads reports whether the tool's marking and its name agree that it
// changes nothing, and whether pass can name it and nothing else.
func (t tool) surelyReads() bool {
	soundsHarmless := t.byName.Category == risk.Read || t.byName.Category == risk.Unknown
	return t.gate == "" && t.readOnly && !t.dangerous && soundsHarmless && toolName.MatchString(t.name) && !policyfile.IsGlob(t.name)
}

var dryRunName = regexp.MustCompile(`(?i)^(dry|dry[_-]?run|preview|validate[_-]?only)$`)

func writeStarterEntry(out *strings.Builder, t tool) {
	// The server's words go through safetext, so they cannot leave their comment.
	comment := func(indent, format string, args ...any) {
		fmt.Fprintf(out, "%s# %s\n", indent, safetext.Line(fmt.Sprintf(format, args...), 150))
	}
	if description, _, _ := strings.Cut(strings.TrimSpace(t.description), "\n"); description != "" {
		comment("  ", "%s", description)
	}
	switch {
	case t.gate == "" && t.readOnly:
		comment("  ", "It is marked read-only, but its name or its other hints suggest otherwise.")
	case t.gate == "" && t.byName.Category == risk.Read && !t.dangerous:
		comment("  ", "It is not marked read-only. If it only reads, move its name to pass.")
	}
	fmt.Fprintf(out, "  - match: [%s]\n", yamlName(t.action))
	if scope, err := expr.NewScope(t.argsSchema, nil, nil); err == nil {
		arguments := scope.FieldNames(expr.Args)
		if len(arguments) > 0 {
			comment("    ", "args: %s", strings.Join(arguments, ", "))
		}
		i := slices.IndexFunc(arguments, dryRunName.MatchString)
		if i >= 0 && t.gate == "" && scope.CheckArgument(arguments[i], []byte("true")) == nil {
			comment("    ", "If you are sure that it then changes nothing, the proxy can show its effect first:")
			comment("    ", "preview: {set: {%s: true}}", arguments[i])
		}
	}
	out.WriteString("    once: 10m\n    rules:\n      - {name: default, then: ask}\n")
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
	oddLetter = regexp.MustCompile(`[^\pL\pN_.:/-]`)
)

// yamlName returns a pattern for a name, as YAML. A character that patterns
// cannot have becomes a ?.
func yamlName(name string) string {
	if plainName.MatchString(name) && !strings.EqualFold(name, "null") {
		return name
	}
	return strconv.Quote(oddLetter.ReplaceAllString(name, "?"))
}
