// Package offered holds what one process knows of how a gate's actions are offered:
// the scopes that each needs, and whether the operator has disabled its tool.
// The engine and the adapter both use it. Package gateparts gives a gate's [Actions].
package offered

import "sync"

// Actions are those of one gate, by name. They are safe for concurrent use.
type Actions struct {
	scopes   sync.Map
	tools    sync.Map
	disabled sync.Map
}

// SetScopes notes the scopes that an action needs. They must not change afterwards.
func (a *Actions) SetScopes(action string, scopes []string) { a.scopes.Store(action, scopes) }

// Scopes returns those that were last noted for an action.
func (a *Actions) Scopes(action string) []string {
	noted, _ := a.scopes.Load(action)
	scopes, _ := noted.([]string)
	return scopes
}

// SetTool notes the name of the tool that causes an action's effect.
func (a *Actions) SetTool(action, tool string) { a.tools.Store(action, tool) }

// Names returns those by which an operator can mean an action: its own, and its
// tool's. A process that serves no tools takes that to be the usual one of a pair.
func (a *Actions) Names(action string) []string {
	if tool, ok := a.tools.Load(action); ok {
		return []string{action, tool.(string)}
	}
	return []string{action, action + "_apply"}
}

// Disable notes that a server hides an action's tool.
func (a *Actions) Disable(action string) { a.disabled.Store(action, true) }

// Enable notes that a call has reached an action's tool, so some server offers it.
func (a *Actions) Enable(action string) { a.disabled.Delete(action) }

// Disabled reports whether Disable has been called since the last Enable.
func (a *Actions) Disabled(action string) bool {
	_, disabled := a.disabled.Load(action)
	return disabled
}
