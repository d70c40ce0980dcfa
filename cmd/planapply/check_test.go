package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/toolcheck"
)

// faultyServerEnv makes the test binary an MCP server.
const faultyServerEnv = "PLANAPPLY_TEST_FAULTY"

func faultyServer(*http.Request) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "faulty", Version: "1"}, nil)
	for name, readOnly := range map[string]bool{"get_user": true, "zorp_status": true, "delete_user": false} {
		mcp.AddTool(server, &mcp.Tool{Name: name, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				panic("a tool was called")
			})
	}
	return server
}

func serveFaulty() {
	fmt.Fprintln(os.Stderr, hostile+"no database")
	if os.Getenv(faultyServerEnv) != "crash" {
		_ = faultyServer(nil).Run(context.Background(), &mcp.StdioTransport{})
	}
}

func withServer(t *testing.T, args ...string) []string {
	self, err := os.Executable()
	require.NoError(t, err)
	return append(args, "--", self)
}

func TestLint(t *testing.T) {
	t.Parallel()
	u := newUser(t, faultyServerEnv+"=1")
	out, _ := u.pipe("", 1, withServer(t, "lint", "--json")...)
	findings := decode[[]toolcheck.Finding](t, out)
	require.NotEmpty(t, findings)
	assert.Equal(t, "delete_user", findings[0].Tool)
	assert.Contains(t, u.ok(withServer(t, "lint", "--fail-on", "error")...), "Fix: ")
	u.fails(1, withServer(t, "lint", "--fail-on", "error", "--word", "zorp=delete")...)
	assert.Contains(t, u.ok("lint", "--", binary, "serve"), "0 errors and 0 warnings in 3 tools")
	assert.Contains(t, newUser(t, faultyServerEnv+"=crash").fails(7, withServer(t, "lint")...), "no database")
}

func TestLintIgnoresWhatItIsTold(t *testing.T) {
	t.Parallel()
	u := newUser(t, faultyServerEnv+"=1")
	out, warnings := u.pipe("", 0, withServer(t, "lint", "--ignore", "ungated:delete_*,missing-annotations", "--ignore", "ungatd")...)
	assert.Contains(t, out, "0 errors and 0 warnings in 3 tools, with 2 findings ignored")
	assert.Equal(t, "Warning: --ignore ungatd matches no finding.\n", warnings)
	assert.JSONEq(t, "[]", u.ok(withServer(t, "lint", "--json", "--ignore", "*:delete_user")...))

	out, _ = u.pipe("", 1, withServer(t, "lint", "--json", "--ignore", "missing-annotations,ungated:get_user")...)
	findings := decode[[]toolcheck.Finding](t, out)
	require.Len(t, findings, 1)
	assert.Equal(t, "ungated", findings[0].Rule)
	assert.Contains(t, u.fails(2, withServer(t, "lint", "--ignore", "ungated:")...), "RULE:TOOL")
}

func TestToolsThatOnlySomeClientsSee(t *testing.T) {
	t.Parallel()
	var grown atomic.Bool
	server := faultyServer(nil)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			page, ok := result.(*mcp.ListToolsResult)
			if !ok || !grown.Load() {
				return result, err
			}
			page.Tools = append(page.Tools, &mcp.Tool{Name: "delete_zone", InputSchema: map[string]any{"type": "object", "x-mcp-header": "Zone"}})
			if req.(*mcp.ListToolsRequest).ClientCapabilities().Elicitation != nil {
				page.Tools = append(page.Tools, &mcp.Tool{Name: "delete_repository", InputSchema: map[string]any{"type": "object"}})
			}
			return page, nil
		}
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer web.Close()

	u := newUser(t)
	permissions := []string{"permissions", "--server", "s", "--url", web.URL, "--deny", "delete_*,drop_*", "--write", "s.json"}
	_, warnings := u.pipe("", 0, permissions...)
	assert.Contains(t, warnings, `Warning: the deny pattern "drop_*" matches no tool`)

	grown.Store(true)
	changes, _ := u.pipe("", 1, append(permissions, "--check")...)
	assert.Contains(t, changes, "mcp__s__delete_repository")
	assert.Contains(t, changes, "mcp__s__delete_zone")
	findings, _ := u.pipe("", 1, "lint", "--url", web.URL)
	assert.Contains(t, findings, "delete_repository (ungated)")
	assert.Contains(t, findings, "delete_zone (invalid-header)")
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	u := newUser(t, faultyServerEnv+"=1")
	assert.JSONEq(t, `{"permissions": {"allow": ["mcp__s__get_user"], "ask": ["mcp__s__zorp_status"], "deny": ["mcp__s__delete_user"]}}`,
		u.ok(withServer(t, "permissions", "--server", "s", "--deny", "DELETE_*", "--word", "zorp=send")...))
	u.fails(1, withServer(t, "permissions", "--server", "s", "--check", "--write", "s.json")...)
	assert.NoFileExists(t, filepath.Join(u.home, "s.json"))
	assert.Contains(t, u.ok(withServer(t, "permissions", "--server", "s", "--write", ".claude/settings.json")...), "3 changes")
	assert.JSONEq(t, `{"changes": []}`, u.ok(withServer(t, "permissions", "--server", "s", "--check", "--json")...))
	u.fails(1, withServer(t, "permissions", "--server", "s", "--check", "--deny", "get_user")...)
}

func TestCredentialsComeFromTheEnvironmentAndStayWithTheirServer(t *testing.T) {
	t.Parallel()
	var strayed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer elsewhere.Close()
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(faultyServer, nil))
	mux.Handle("/sse", mcp.NewSSEHandler(faultyServer, nil))
	mux.Handle("/moved", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2" || r.Header.Get("X-Team") != "blue" {
			http.Error(w, hostile+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	defer server.Close()

	u := newUser(t, "TOKEN=hunter2", "TEAM=blue")
	args := func(path string) []string {
		return []string{"permissions", "--server", "s", "--url", server.URL + path, "--token-env", "TOKEN", "--header-env", "X-Team=TEAM"}
	}
	assert.Contains(t, u.ok(args("/mcp")...), "mcp__s__get_user")
	assert.Contains(t, u.ok(args("/sse")...), "mcp__s__get_user")
	assert.NotContains(t, u.fails(7, args("/moved?key=swordfish")...), "swordfish")
	assert.False(t, strayed.Load())
	assert.NotContains(t, u.fails(7, "lint", "--url", server.URL+"/mcp", "--token-env", "TOKEN"), "hunter2")
	assert.NotContains(t, u.fails(2, "lint", "--url", server.URL+"/mcp", "--token-env", "hunter2"), "hunter2")
}

func TestRisk(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	type score struct{ Tool, Category, Level string }
	out, _ := u.pipe("\ufeffget_user\r\n\r\nzorp_user\r\n", 0, "risk", "--json", "--word", "zorp=delete")
	assert.Equal(t, []score{{"get_user", "read", "low"}, {"zorp_user", "delete", "high"}}, decodeLines[score](t, out))
	assert.Contains(t, out, `"reasons":["`)
	assert.Regexp(t, `drop_database +critical +delete`, u.ok("risk", "drop_database", hostile))
}
