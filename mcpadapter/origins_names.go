package mcpadapter

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// checkOriginNames warns of a name in [OriginOptions] that matches no listed tool,
// since a slip there turns the protection off and nothing else would show it.
func (a *Adapter) checkOriginNames(ctx context.Context, next mcp.MethodHandler, req *mcp.ListToolsRequest) {
	a.origins.mu.RLock()
	settings := a.origins.settings
	a.origins.mu.RUnlock()
	if len(settings) == 0 || a.origins.checked.Swap(true) {
		return
	}
	var names []string
	tools := 0
	_, err := findTool(ctx, next, new(*req), func(t *mcp.Tool) bool {
		tools++
		names = append(names, t.Name)
		if action := markerOf(t).action; action != "" {
			names = append(names, action)
		}
		return false
	})
	// It is only advice, and a server of one tool may have been built for one request.
	if err != nil || tools <= 1 {
		return
	}

	for _, o := range settings {
		for _, entry := range slices.Concat(o.From, o.Trusted) {
			if strings.Contains(entry, ":") {
				continue // It names a resource.
			}
			if problem := whyUnmatched(entry, names); problem != "" {
				a.warn("the name %q given to TrackOrigins %s", entry, problem)
			}
		}
	}
}
