package repotest

import (
	"fmt"
	"go/build"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// layers orders every package of the product, lowest first. A package imports
// only from the layers before its own. To add a package, put it in any layer
// after the last one that it imports from, or give it a new line.
var layers = [][]string{
	// What the whole product shares. All of the root's internal folder is here.
	{"internal/identifier", "internal/originlog", "internal/ringsecrets", "internal/offered"},
	{".", "ticket", "risk", "internal/glob", "internal/jsontype", "internal/money", "internal/callstack"},
	{"internal/exactjson", "internal/identifier/suffixlist"},
	{"internal/redact", "internal/safetext"},
	{"internal/ask", "internal/itemlist", "internal/schema", "internal/toollist"},
	{"internal/pinshelf", "internal/policyfile"},
	{"internal/gateparts", "internal/pins"},

	// Storage.
	{"approval/store"},
	{"approval/internal/groupcommit", "approval/store/storetest"},
	{"approval/pgstore", "approval/sqlitestore"},

	// The engine, and what is built on it.
	{"approval/internal/kv"},
	{"approval/internal/auditlog", "approval/internal/budget", "approval/internal/origins", "approval/internal/outbox", "approval/internal/quorum", "approval/internal/textsearch"},
	{"approval", "approval/policy/internal/expr", "approval/policy/internal/yamldoc"},
	{"approval/approvalotel", "approval/approvaltest", "approval/policy", "approval/reviewui", "approval/webhook"},
	{"approval/slack"},

	// MCP.
	{"elicit", "toolcheck"},
	{"mcpadapter/internal/foreign"},
	{"mcpadapter"},
	{"mcpadapter/proxy/internal/wire"},
	{"mcpadapter/proxy/internal/link"},
	{"mcpadapter/proxy/internal/relay"},
	{"mcpadapter/mcptest", "mcpadapter/proxy"},

	// The command: its shared parts, and then its subcommands.
	{"cmd/planapply/internal/terminal"},
	{"cmd/planapply/internal/cli"},
	{"cmd/planapply/internal/desk", "cmd/planapply/internal/upstream"},
	{"cmd/planapply/internal/check", "cmd/planapply/internal/decide", "cmd/planapply/internal/history", "cmd/planapply/internal/operate", "cmd/planapply/internal/policycmd"},
	{"cmd/planapply/internal/proxycmd"},
	{"cmd/planapply"},
}

// aboveTheProduct are the folders of test support, examples and tools. They
// may import any layer, and no layer imports them.
var aboveTheProduct = []string{
	"approval/internal/proctest", "internal/enginetest", "internal/pgtest", "internal/repotest",
	"api", "bench", "e2e", "examples",
}

func TestEveryPackageKeepsToItsLayer(t *testing.T) {
	packages := goPackages(t)
	report(t, checkLayers(layers, packages))
	for _, dir := range slices.Concat(layers...) {
		require.Contains(t, slices.Collect(maps.Keys(packages)), dir, "layers lists a package that does not exist")
	}
}

func checkLayers(layers [][]string, packages map[string]*build.Package) (problems []string) {
	// layerOf returns -1 for a package with no place.
	layerOf := func(dir string) int {
		if slices.ContainsFunc(aboveTheProduct, func(top string) bool { return within(dir, top) }) {
			return len(layers)
		}
		return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, dir) })
	}
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		own := layerOf(dir)
		if own == len(layers) {
			continue
		}
		if own < 0 {
			problems = append(problems, dir+" has no place in layers")
			continue
		}
		if within(dir, "internal") && own >= layerOf("approval/store") {
			problems = append(problems, dir+" lies too high for the root's internal folder; move it under its user")
		}
		for _, imported := range packages[dir].Imports {
			if !within(imported, module) {
				continue
			}
			other := path.Join(".", strings.TrimPrefix(imported, module))
			if layerOf(other) >= own {
				problems = append(problems, fmt.Sprintf("%s imports %s, which is not in a lower layer", dir, other))
			}
		}
	}
	return problems
}

// within reports whether dir is the folder top, or lies below it.
func within(dir, top string) bool { return dir == top || strings.HasPrefix(dir, top+"/") }

func TestWrongLayersAreFound(t *testing.T) {
	order := [][]string{{"internal/a", "internal/b"}, {"approval/store"}, {"approval", "internal/high"}}
	require.Equal(t, []string{
		"approval imports internal/pgtest, which is not in a lower layer",
		"approval/internal/extra has no place in layers",
		"internal/a imports internal/b, which is not in a lower layer",
		"internal/b imports approval, which is not in a lower layer",
		"internal/high lies too high for the root's internal folder; move it under its user",
	}, checkLayers(order, map[string]*build.Package{
		"approval":                {Imports: []string{"fmt", module + "/internal/a", module + "/internal/pgtest"}},
		"approval/internal/extra": {},
		"examples/shop":           {Imports: []string{module + "/approval"}},
		"internal/a":              {Imports: []string{module + "/internal/b"}},
		"internal/b":              {Imports: []string{module + "/approval"}},
		"internal/high":           {},
	}))
}
