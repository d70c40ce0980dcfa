package mcpadapter

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/glob"
)

// Keys of a tool's _meta.
const (
	gateKey   = "planapply/gate"
	promptKey = "anthropic/requiresUserInteraction"
)

// The ways in which a tool is gated.
const (
	kindPlan     = "plan"
	kindApply    = "apply"
	kindSingle   = "single"
	kindGuarded  = "guarded"
	kindAdvisory = "advisory"
)

// A marker says that a tool is gated. Clients see only its kind. It is not a
// plain string, so that neither a definition read from another server nor a
// copy under another name can talk its way past [Adapter.Protect].
type marker struct {
	kind, tool string
	action     string       // Set for the tools of an action, whose name may differ.
	protectors []*protector // Those that gate it, if it is gated by middleware.
}

func (m marker) MarshalText() ([]byte, error) { return []byte(m.kind), nil }

// mark gives t a _meta of its own, with a marker.
func mark(t *mcp.Tool, kind string, protectors ...*protector) {
	meta := make(mcp.Meta, len(t.Meta)+1)
	maps.Copy(meta, t.Meta)
	meta[gateKey] = marker{kind: kind, tool: t.Name, protectors: protectors}
	t.Meta = meta
}

// markAction adds to t's marker the name of its action.
func markAction(t *mcp.Tool, action string) {
	m := markerOf(t)
	m.action = action
	t.Meta[gateKey] = m
}

// markerOf returns the marker that this process gave t, or the zero one.
func markerOf(t *mcp.Tool) marker {
	if m, ok := t.Meta[gateKey].(marker); ok && m.tool == t.Name {
		return m
	}
	return marker{}
}

// kindOf returns how t is gated in this process, or "".
func kindOf(t *mcp.Tool) string { return markerOf(t).kind }

// maxName leaves room for the prefix that clients put before a tool's name.
const maxName = 54

func checkName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > maxName || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("the tool name %q must be 1 to %d letters, digits, _ or -, or some clients hide the tool", name, maxName)
	}
	return nil
}

// newTool returns one of an action's tools, starting from the author's. It
// keeps only the hints that are the author's to give.
func newTool(base *mcp.Tool, kind, name, description, lesson string) (*mcp.Tool, error) {
	t := valueOf(base)
	t.Name = cmp.Or(t.Name, name)
	t.Description = strings.TrimSpace(cmp.Or(t.Description, description) + "\n\n" + lesson)
	hints := valueOf(t.Annotations)
	hints.ReadOnlyHint, hints.IdempotentHint = kind == kindPlan, kind == kindApply
	if kind == kindPlan || hints.DestructiveHint == nil {
		hints.DestructiveHint = new(kind != kindPlan)
	}
	t.Annotations = &hints
	mark(&t, kind)
	switch {
	case t.OutputSchema != nil:
		return nil, fmt.Errorf("field OutputSchema of the %s tool must be nil: the adapter sets it", kind)
	case t.InputSchema != nil && kind == kindApply:
		return nil, errors.New("field InputSchema of the apply tool must be nil: the adapter sets it")
	}
	return &t, checkName(t.Name)
}

// checkBudgets finds a budget that names an action's tool and not the action,
// and so would limit nothing.
func (a *Adapter) checkBudgets(action string, tools ...string) error {
	for i, b := range a.engine.Budgets {
		for _, tool := range tools {
			if glob.Match(b.Tools, tool) && !glob.Match(b.Tools, action) {
				return fmt.Errorf("the gate's Budgets[%d].Tools, %q, matches the tool %s but would not limit it: it must match the action's name", i, b.Tools, tool)
			}
		}
	}
	return nil
}

// mustRegister panics on a wrong registration, as go-sdk does.
func mustRegister(function, name string, err error) {
	if err != nil {
		panic(fmt.Sprintf("mcpadapter: %s %q: %v", function, name, err))
	}
}

// inWords writes a lifetime for a tool's description.
func inWords(d time.Duration) string {
	n, unit := d.Seconds(), "second"
	switch {
	case d%time.Hour == 0:
		n, unit = d.Hours(), "hour"
	case d%time.Minute == 0:
		n, unit = d.Minutes(), "minute"
	}
	if n != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%g %s", n, unit)
}
