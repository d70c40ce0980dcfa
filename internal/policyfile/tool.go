package policyfile

import "context"

// A Selection says why middleware gates a tool. The zero value is for a tool
// that has a gate of its own, which no file lifts.
type Selection string

// The selections, from the one that a file can lift most easily.
const (
	// ByEntry means that only an entry of the file selects the tool.
	ByEntry Selection = "entry"
	// ByDefault means that Auto or the proxy's default does, which pass lifts.
	ByDefault Selection = "default"
	// ByDanger is ByDefault for a tool that passes only by its exact name.
	ByDanger Selection = "danger"
	// ByList means that a Confirm list names it, which no rule's allow overrides.
	ByList Selection = "list"
)

// Exempts reports whether, under f, a tool with that selection runs without the gate.
func (f *File) Exempts(tool string, s Selection) bool {
	switch s {
	case ByEntry:
		return f.Entry(tool) == nil
	case ByDefault, ByDanger:
		return f.Passes(tool, s == ByDanger)
	}
	return false
}

// A Tool is what an adapter knows of a call, and the engine needs in order to
// apply a file to it. It travels in the call's context.
type Tool struct {
	// Action is the action that the rest is about. An effect that calls another
	// action passes its context on, and this keeps the two apart.
	Action    string
	Selection Selection

	// Read is set for a tool whose effect is its arguments. It returns stored
	// arguments as Schema reads them, and may panic. Schema may be nil.
	Read   func(stored []byte) []byte
	Schema []byte
}

type toolKey struct{}

// WithTool returns a context that carries t.
func WithTool(ctx context.Context, t Tool) context.Context {
	return context.WithValue(ctx, toolKey{}, t)
}

// ToolOf returns what ctx says of an action, which may be nothing but its name.
func ToolOf(ctx context.Context, action string) Tool {
	if t, ok := ctx.Value(toolKey{}).(Tool); ok && t.Action == action {
		return t
	}
	return Tool{Action: action}
}
