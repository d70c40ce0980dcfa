package repotest

import (
	"fmt"
	"go/build"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mayImport lists each public package, and the other public ones that it may
// import. Users see these edges, so they are held more tightly than by layers.
var mayImport = map[string][]string{
	".":                        {},
	"ticket":                   {},
	"risk":                     {},
	"toolcheck":                {"risk"},
	"elicit":                   {"ticket"},
	"approval":                 {"ticket", "risk", "approval/store"},
	"approval/store":           {},
	"approval/store/storetest": {"approval/store"},
	"approval/sqlitestore":     {"approval/store"},
	"approval/pgstore":         {"approval/store"},
	"approval/approvaltest":    {"approval"},
	"approval/approvalotel":    {"approval"},
	"approval/reviewui":        {"approval"},
	"approval/webhook":         {"approval", "risk"},
	"approval/policy":          {"approval", "risk"},
	"approval/slack":           {"approval", "approval/store", "approval/webhook", "risk"},
	"mcpadapter/proxy":         {"mcpadapter", "approval", "approval/store", "elicit", "ticket", "risk"},
	"mcpadapter":               {"approval", "elicit", "ticket", "risk"},
	"mcpadapter/mcptest":       {"mcpadapter", "approval", "elicit"},
}

func TestImportsPointOneWay(t *testing.T) {
	report(t, checkImports(goPackages(t)))
}

func checkImports(packages map[string]*build.Package) (problems []string) {
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		top, _, _ := strings.Cut(dir, "/")
		if packages[dir].Name == "main" || internal(dir) || slices.Contains([]string{"examples", "e2e", "bench"}, top) {
			continue
		}
		allowed, known := mayImport[dir]
		if !known {
			problems = append(problems, dir+" is a public package that mayImport does not list")
		}
		for _, path := range packages[dir].Imports {
			if ours, ok := strings.CutPrefix(path, module+"/"); ok && !internal(ours) && !slices.Contains(allowed, ours) {
				problems = append(problems, fmt.Sprintf("%s imports %s, but may import only %v", dir, ours, allowed))
			}
		}
	}
	return problems
}

func internal(dir string) bool { return slices.Contains(strings.Split(dir, "/"), "internal") }

func TestWrongImportsAreFound(t *testing.T) {
	require.Equal(t, []string{
		"extra is a public package that mayImport does not list",
		"ticket imports approval, but may import only []",
	}, checkImports(map[string]*build.Package{
		"extra":  {},
		"ticket": {Imports: []string{"fmt", module + "/internal/glob", module + "/approval"}},
	}))
}

// What a package must not bring into a program, however indirectly.
var (
	databases = []string{"github.com/jackc/", "modernc.org/", "github.com/mattn/go-sqlite3", "github.com/lib/pq"}
	commands  = []string{"github.com/spf13/", "golang.org/x/term"}
	telemetry = []string{"go.opentelemetry.io/"}
	testKits  = []string{"github.com/stretchr/", "pgregory.net/rapid"}
	mcp       = []string{"github.com/modelcontextprotocol/"}
	cel       = []string{"github.com/google/cel-go", "cel.dev/"}
	slack     = []string{"github.com/slack-go/"}
	extras    = slices.Concat(databases, commands, telemetry, testKits, cel, slack)
)

func TestProgramsLinkOnlyWhatTheyUse(t *testing.T) {
	for dir, banned := range map[string][]string{
		"mcpadapter":            extras,
		"elicit":                slices.Concat(extras, []string{module + "/approval"}),
		"approval":              slices.Concat(extras, mcp, []string{"net/http"}),
		"approval/approvaltest": slices.Concat(extras, mcp),
		"approval/approvalotel": slices.Concat(databases, commands, testKits, mcp, []string{"go.opentelemetry.io/otel/sdk"}),
		"approval/sqlitestore":  slices.Concat(commands, telemetry, testKits, mcp, []string{"github.com/jackc/"}),
		"approval/pgstore":      slices.Concat(commands, telemetry, testKits, mcp, []string{"modernc.org/"}),
	} {
		t.Run(dir, func(t *testing.T) { require.Empty(t, linked(t, dir, banned)) })
	}
	require.NotEmpty(t, linked(t, "approval/pgstore", databases), "the check sees a driver where there is one")
}

// linked returns the packages that dir depends on which start with one of prefixes.
func linked(t *testing.T, dir string, prefixes []string) []string {
	out, err := goTool(t, root, "list", "-deps", "./"+dir)
	require.NoError(t, err, out)
	return startingWith(strings.Split(out, "\n"), prefixes)
}

func TestLargeDependenciesHaveOneImporter(t *testing.T) {
	owners := map[string][]string{"approval/policy": cel, "approval/slack": slack}
	for dir, p := range goPackages(t) {
		for owner, prefixes := range owners {
			if !within(dir, owner) && !within(dir, "bench") {
				assert.Empty(t, startingWith(p.Imports, prefixes), "%s imports what only %s may", dir, owner)
			}
		}
	}
}

func startingWith(paths, prefixes []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	})
}
