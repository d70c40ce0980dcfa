package toolcheck

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/internal/toollist"
	"github.com/planapply/planapply/risk"
)

// Rules are Claude Code's permission rules for one server, each of the form
// mcp__server__tool. In JSON they are the value of a settings file's
// "permissions" key.
type Rules struct {
	Allow []string `json:"allow"`
	Ask   []string `json:"ask"`
	Deny  []string `json:"deny"`
	// Notes explain what might surprise. Each is one line, safe to print.
	Notes []string `json:"-"`
}

// PermissionsOptions adjust [Permissions]. Nil is the same as the zero value.
type PermissionsOptions struct {
	// Deny lists the tools to deny, as names or as globs with * and ?, in any
	// letter case. A pattern that matches no tool gets a note.
	Deny []string
	// Risk holds words of your own for judging names.
	Risk *risk.Options
}

// The lists of rules, from the loosest to the strictest.
const (
	allow = iota
	ask
	deny
)

var listNames = [...]string{allow: "allow", ask: "ask", deny: "deny"}

func (r *Rules) lists() [3]*[]string { return [...]*[]string{&r.Allow, &r.Ask, &r.Deny} }

// Permissions gives each tool one exact rule. The server is named as in Claude
// Code's configuration.
//
// A tool is allowed if it is marked read-only and neither its name nor its
// schema says otherwise, or if it is the plan tool of a planapply pair or
// planapply's check_status. Every other tool asks, unless the options deny it.
// Each list is sorted and not nil.
func Permissions(server string, tools []*mcp.Tool, opts *PermissionsOptions) (*Rules, error) {
	if strings.TrimSpace(server) == "" {
		return nil, errors.New("the server's name is empty: use the name that it has in Claude Code's configuration")
	}
	if opts == nil {
		opts = &PermissionsOptions{}
	}
	r := &Rules{Allow: []string{}, Ask: []string{}, Deny: []string{}}
	chosen := map[string]int{}
	matched := map[string]bool{}
	var names []string
	for _, t := range inspect(tools, opts.Risk) {
		if t.Name == "" {
			r.Notes = append(r.Notes, "a tool has no name, and so no rule")
			continue
		}
		names = append(names, t.Name)
		rule := ruleName(server, t.Name)
		list, note := t.permission()
		for _, pattern := range opts.Deny {
			if p := strings.TrimSpace(pattern); glob.Match(p, t.Name) || glob.Match(p, clientName(t.Name)) ||
				strings.HasPrefix(p, "mcp__") && glob.Match(p, rule) {
				list, note, matched[pattern] = deny, "", true
			}
		}
		if earlier, shared := chosen[rule]; shared {
			list, note = max(list, earlier), "shares its rule with another tool, so the stricter holds for both"
		}
		chosen[rule] = list
		if note != "" {
			r.Notes = append(r.Notes, display(t.Name)+" "+note)
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(chosen)) {
		list := r.lists()[chosen[rule]]
		*list = append(*list, rule)
	}
	for _, pattern := range opts.Deny {
		if !matched[pattern] {
			r.Notes = append(r.Notes, unmatchedNote(pattern, names))
		}
	}
	return r, nil
}

func unmatchedNote(pattern string, names []string) string {
	note := "the deny pattern " + quote(pattern) + " matches no tool, so it denies nothing"
	if nearest := toollist.Nearest(pattern, names); nearest != "" {
		note += "; the nearest is " + quote(nearest)
	}
	return note
}

func (t tool) permission() (list int, note string) {
	switch {
	case t.forcesPrompt():
		return ask, ""
	case t.reads():
		return allow, ""
	case t.Name == "check_status" && t.marker() == "advisory" && t.saysHarmless():
		return allow, "" // It hands over a go-ahead that a person has given, and runs nothing.
	case t.hints.ReadOnlyHint:
		return ask, "is under ask: it is marked read-only, but " + t.doubt()
	case t.marker() == "plan":
		return ask, "is under ask: it is marked as a plan, but not as read-only"
	case t.byName.Category == risk.Read && t.hints.DestructiveHint == nil:
		return ask, "is under ask: its name suggests a read, but the server does not mark it read-only"
	}
	return ask, ""
}
