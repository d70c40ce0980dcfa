package mcpadapter

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/internal/toollist"
)

// envConfirm adds to [ProtectOptions.Confirm].
const envConfirm = "PLANAPPLY_CONFIRM_TOOLS"

// A ToolList holds tool names, and globs with * and ?, that match in any letter
// case. A *ToolList is a [flag.Value]:
//
//	flag.Var(&opts.Confirm, "confirm-tools", "tools that need approval")
type ToolList []string

// Set adds the entries of value, which is names with commas between them, or the
// path of a file with a name a line and # comments. A byte-order mark, UTF-16,
// CRLF, blank lines, quotes and trailing commas make no difference.
//
// A path that cannot be read is an error, and so is text that cannot be a name.
// So is a lone name that is also a file in the working directory: write "name,"
// or "./name".
func (l *ToolList) Set(value string) error {
	names, err := toollist.Parse(value)
	*l = append(slices.Clip(*l), names...)
	return err
}

// String returns the entries with commas between them.
func (l *ToolList) String() string { return strings.Join(valueOf(l), ",") }

// Type names the kind of value, for flag packages that show it.
func (*ToolList) Type() string { return "tools" }

// resolve checks a list from Go, and adds the environment's.
func (l ToolList) resolve(field, env string) (ToolList, error) {
	var all ToolList
	// The comma makes it a list, in which nothing is taken for a file.
	if err := all.Set(l.String() + ","); err != nil {
		return nil, fmt.Errorf("option %s: %w", field, err)
	}
	if err := all.Set(os.Getenv(env)); err != nil {
		return nil, fmt.Errorf("%s: %w", env, err)
	}
	return all, nil
}

// checkLists warns, once, of entries that match no tool. req lists or calls tools.
//
// A server that is built for one request may hold only the tools which that
// request needs. Where that looks possible the check waits for a second request,
// which such a server never gets.
func (p *protector) checkLists(ctx context.Context, next mcp.MethodHandler, req mcp.Request) {
	if p.checked.Load() || len(p.opts.Confirm)+len(p.opts.Disabled) == 0 {
		return
	}
	first := !p.used.Swap(true)
	var listing *mcp.ListToolsRequest
	switch req := req.(type) {
	case *mcp.ListToolsRequest:
		listing = new(*req)
	case *mcp.CallToolRequest:
		if sessionless := req.Extra != nil && req.Session != nil && req.Session.ID() == ""; first && sessionless {
			return
		}
		listing = listingFor(req)
	}
	var names []string
	_, err := findTool(ctx, next, listing, func(t *mcp.Tool) bool {
		names = append(names, t.Name)
		return false
	})
	if first && len(names) <= 1 {
		return
	}
	p.checked.Store(true)
	if err == nil { // It is only advice.
		p.warnOfUnmatched(names)
	}
}

func (p *protector) warnOfUnmatched(names []string) {
	for _, entry := range slices.Concat(p.opts.Confirm, p.opts.Disabled) {
		if problem := whyUnmatched(entry, names); problem != "" {
			p.adapter.warn("the listed name %q %s", entry, problem)
		}
	}
}

// whyUnmatched returns the end of a sentence about an entry that matches none of
// the tools' names, or "" if it matches one.
func whyUnmatched(entry string, names []string) string {
	if slices.ContainsFunc(names, func(name string) bool { return glob.Match(entry, name) }) {
		return ""
	}
	problem := "matches no tool of this server"
	if nearest := toollist.Nearest(entry, names); nearest != "" {
		problem += fmt.Sprintf("; did you mean %q?", nearest)
	}
	return problem
}
