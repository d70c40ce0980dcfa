package conformance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const suite = "../node_modules/@modelcontextprotocol/conformance/dist/index.js"

// unaskedAnswers is the one check that the gate turns from a success into a
// warning. It answers a handler's question on a first call, before it is asked.
// A gated handler gets only the answers that it asked for, so it asks.
const unaskedAnswers = "sep-2322-ignore-unexpected-params"

func TestGateFailsNoCheckThatPassesBare(t *testing.T) {
	requireSuite(t)
	server := buildServer(t)
	for _, era := range []struct{ version, bareFlag, mustPass string }{
		{"2025-11-25", "-stateless=false", "tools-call-with-progress"},
		{"2026-07-28", "-stateless=true", "input-required-result-tampered-state"},
	} {
		t.Run(era.version, func(t *testing.T) {
			bare, _ := runSuite(t, era.version, server, era.bareFlag)
			gated, askedAbout := runSuite(t, era.version, server, "-gated")
			require.Contains(t, askedAbout, "test_simple_text", "the calls went through the gate")
			require.NotEmpty(t, bare[era.mustPass].with(success), "the suite reached the bare server")

			compared := 0
			for scenario, checks := range bare {
				passed := slices.DeleteFunc(checks.with(success), func(id string) bool { return id == unaskedAnswers })
				compared += len(passed)
				assert.Subset(t, gated[scenario].with(success), passed, "%s, with the gate: %+v", scenario, gated[scenario])
				assert.Subset(t, checks.with(failure), gated[scenario].with(failure), "%s, with the gate: %+v", scenario, gated[scenario])
			}
			t.Logf("compared %d checks that pass bare, in %d scenarios", compared, len(bare))
		})
	}
}

func requireSuite(t *testing.T) {
	require.FileExists(t, suite, "run npm ci in e2e/clients first")
	out, err := exec.CommandContext(t.Context(), "node", "--version").Output()
	require.NoError(t, err)
	var major, minor int
	_, err = fmt.Sscanf(string(out), "v%d.%d", &major, &minor)
	require.NoError(t, err)
	if major > 22 || major == 22 && minor >= 19 {
		return
	}
	reason := fmt.Sprintf("the conformance suite needs Node.js 22.19 or later, and this is %d.%d", major, minor)
	require.Empty(t, os.Getenv("PLANAPPLY_REQUIRE_CONFORMANCE"), reason)
	t.Skip(reason)
}

// buildServer builds testdata/server together with go-sdk's conformance server,
// which is a main package and so cannot be imported. It returns the program's path.
func buildServer(t *testing.T) string {
	sdk := goTool(t, "list", "-m", "-f", "{{.Dir}}", "github.com/modelcontextprotocol/go-sdk")
	data, err := os.ReadFile(filepath.Join(sdk, "conformance", "everything-server", "main.go"))
	require.NoError(t, err)
	source := string(data)
	for theirs, ours := range map[string]string{"mcp.NewStreamableHTTPHandler(": "newHandler(", "http.ListenAndServe(": "listenAndServe("} {
		require.Equal(t, 1, strings.Count(source, theirs), "calls of %s in go-sdk's server", theirs)
		source = strings.Replace(source, theirs, ours, 1)
	}

	dir := t.TempDir()
	edited := filepath.Join(dir, "main.go")
	require.NoError(t, os.WriteFile(edited, []byte(source), 0o600))
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {"testdata/server/main.go": edited}})
	require.NoError(t, err)
	overlay := filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(overlay, replacements, 0o600))
	program := filepath.Join(dir, "server")
	goTool(t, "build", "-buildvcs=false", "-overlay", overlay, "-o", program, "./testdata/server")
	return program
}

func goTool(t *testing.T, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(out))
}

// The suite's statuses that are compared. The rest are warnings and notes.
const (
	success = "SUCCESS"
	failure = "FAILURE"
)

// A report holds one scenario's checks.
type report []struct{ ID, Status, ErrorMessage string }

// with returns the ids of the checks that have a status.
func (r report) with(status string) []string {
	ids := []string{}
	for _, check := range r {
		if check.Status == status {
			ids = append(ids, check.ID)
		}
	}
	return ids
}

// reportFolder matches the name under which the suite saves a scenario's report.
var reportFolder = regexp.MustCompile(`^server-(.+)-\d{4}-\d\d-\d\dT`)

// runSuite starts a server and runs all the scenarios of a protocol version
// against it. It returns their reports by name, and what the server printed.
func runSuite(t *testing.T, version, program, flag string) (map[string]report, string) {
	url, stop := startServer(t, program, flag)
	dir := t.TempDir()
	// The exit status says only whether all passed, which the reports say better.
	out, _ := exec.CommandContext(t.Context(), "node", suite, "server", "--url", url, "--requirements", version, "--output-dir", dir).CombinedOutput()
	printed := stop()

	folders, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.NotEmpty(t, folders, "the suite wrote no report:\n%s", out)
	reports := map[string]report{}
	for _, folder := range folders {
		name := reportFolder.FindStringSubmatch(folder.Name())
		require.NotNil(t, name, folder.Name())
		data, err := os.ReadFile(filepath.Join(dir, folder.Name(), "checks.json"))
		require.NoError(t, err)
		var checks report
		require.NoError(t, json.Unmarshal(data, &checks))
		reports[name[1]] = checks
	}
	return reports, printed
}

// startServer returns a new server's URL, and a function that ends the server
// and returns what else it printed.
func startServer(t *testing.T, program, flag string) (url string, stop func() string) {
	cmd := exec.CommandContext(t.Context(), program, "-http", "127.0.0.1:0", flag)
	var logged strings.Builder
	cmd.Stderr = &logged
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // It ends by being killed.
		if t.Failed() {
			t.Logf("the server with %s logged:\n%s", flag, &logged)
		}
	})
	lines := bufio.NewReader(stdout)
	url, err = lines.ReadString('\n')
	require.NoError(t, err, "the server did not start")
	return strings.TrimSpace(url), func() string {
		require.NoError(t, cmd.Process.Kill())
		rest, err := io.ReadAll(lines)
		require.NoError(t, err)
		return string(rest)
	}
}
