package policy

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/risk"
)

// The values of a tool's _meta["planapply/gate"], by which a server that uses
// package mcpadapter says how the tool is gated.
const (
	gateKey = "planapply/gate"

	gatePlan     = "plan"
	gateApply    = "apply"
	gateSingle   = "single"
	gateAdvisory = "advisory"
)

// A tool is what a policy file can know of one of a server's tools.
type tool struct {
	name        string
	description string
	// action is the name that entries and budgets match. It is empty if none can.
	action string
	// gate is empty for a tool that its server does not gate.
	gate       string
	argsSchema json.RawMessage
	// planSchema is nil for an action, whose effect's type is not published.
	planSchema json.RawMessage
	readOnly   bool
	// openWorld means that it says so itself. The default of MCP is that every tool is.
	openWorld bool
	// dangerous means that a glob in pass skips it.
	dangerous bool
	byName    risk.Assessment
}

func inspect(listed []*mcp.Tool, words *risk.Options) []tool {
	var tools []tool
	for _, l := range listed {
		if l == nil {
			continue
		}
		t := tool{name: l.Name, description: l.Description, action: l.Name, byName: risk.Assess(l.Name, risk.Facts{}, words)}
		t.gate, _ = l.Meta[gateKey].(string)
		t.argsSchema, _ = exactjson.Marshal(l.InputSchema) // Without a schema, nothing is typed.
		switch t.gate {
		case gatePlan:
			action, usual := strings.CutSuffix(l.Name, "_plan")
			t.action = ""
			if usual {
				t.action = action
			}
		case gateApply, gateAdvisory:
			t.action = ""
		case gateSingle:
		default:
			t.planSchema = t.argsSchema
		}
		t.dangerous = t.byName.Level >= risk.High
		if hints := l.Annotations; hints != nil {
			t.readOnly = hints.ReadOnlyHint
			t.openWorld = hints.OpenWorldHint != nil && *hints.OpenWorldHint
			t.dangerous = t.dangerous || hints.DestructiveHint != nil && *hints.DestructiveHint
		}
		tools = append(tools, t)
	}
	slices.SortStableFunc(tools, func(a, b tool) int { return strings.Compare(a.name, b.name) })
	return tools
}

// renamedPair reports whether t is half of a pair whose action's name cannot be told from its own.
func (t tool) renamedPair() bool { return t.gate == gatePlan && t.action == "" }

func findTool(tools []tool, want func(tool) bool) (tool, bool) {
	if i := slices.IndexFunc(tools, want); i >= 0 {
		return tools[i], true
	}
	return tool{}, false
}
