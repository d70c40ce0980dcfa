//go:build unix

package clients

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const previews = `version: 1
tools:
  - match: [edit_file]
    preview: {set: {dryRun: true}}
  - match: [write_file]
    preview: {tool: read_text_file, args: {path: args.path}}
`

// previewedFiles returns the proxy, with previews, in front of a folder that holds one note.
func previewedFiles(t *testing.T) (proxy *server, note string) {
	dir := t.TempDir()
	note = filepath.Join(dir, "note.txt")
	require.NoError(t, os.WriteFile(note, []byte("tea\nmilk\n"), 0o600))
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(policy, []byte(previews), 0o600))
	return proxied(t, append([]string{"--policy", policy, "--"}, npmServer("filesystem", dir)...)...), note
}

// addLemon would add a second lemon if it ran twice.
func addLemon(note string) object {
	return object{"path": note, "edits": []object{{"oldText": "tea", "newText": "tea\nlemon"}}}
}

func TestAnEditShowsItsDiffGoesStaleAndRunsOnce(t *testing.T) {
	eachProxyClient(t, func(t *testing.T, c client) {
		proxy, note := previewedFiles(t)
		s := c.connect(t, proxy, "ana", true)
		dryRun := addLemon(note)
		dryRun["dryRun"] = true
		assert.Contains(t, s.call(t, "edit_file", dryRun).text(), "+lemon")

		s.call(t, "edit_file", addLemon(note), func(q question) object {
			assert.Contains(t, q.Message, "\n  |  tea\n  | +lemon\n  |  milk\n")
			assertFile(t, note, "tea\nmilk\n")
			assert.NoError(t, os.WriteFile(note, []byte("tea\nhoney\n"), 0o600))
			return approves(q)
		}).refused(t, "stale")
		assertFile(t, note, "tea\nhoney\n")

		require.False(t, s.call(t, "edit_file", addLemon(note), approves).IsError)
		s.call(t, "edit_file", addLemon(note)).refused(t, "already_applied")
		assertFile(t, note, "tea\nlemon\nhoney\n")

		replaced := s.call(t, "write_file", object{"path": note, "content": "coffee"}, approves)
		assert.Contains(t, replaced.questions[0].Message, "read_text_file gives:\n  | tea\n  | lemon\n")
		created := s.call(t, "write_file", object{"path": note + ".new", "content": "cocoa"}, approves)
		assert.Contains(t, created.questions[0].Message, "ENOENT")
		assertFile(t, note+".new", "cocoa")
	})
}

func TestAnEditIsApprovedFromTheReviewPage(t *testing.T) {
	t.Parallel()
	require.NoError(t, buildCommand())
	proxy, note := previewedFiles(t)
	s := ts2Modern.connect(t, proxy, "ana", false)
	id := s.call(t, "edit_file", addLemon(note)).refused(t, "pending")

	shown, err := exec.Command(filepath.Join(bin, "planapply"), "show", id, "--store", proxy.store()).Output()
	require.NoError(t, err)
	assert.Contains(t, string(shown), "\n  |  tea\n  | +lemon\n")

	visit := reviewSite(t, proxy)
	assert.Regexp(t, `(\+|&#43;)lemon`, visit(http.MethodGet, "requests/"+id, ""))
	var request struct{ Digest string }
	require.NoError(t, json.Unmarshal([]byte(visit(http.MethodGet, "api/v1/requests/"+id, "")), &request))
	visit(http.MethodPost, "api/v1/requests/"+id+"/approve", `{"digest":"`+request.Digest+`"}`)
	assertFile(t, note, "tea\nmilk\n")

	require.False(t, s.call(t, "edit_file", addLemon(note)).IsError)
	assertFile(t, note, "tea\nlemon\nmilk\n")
}

// reviewSite signs in to "planapply review", and returns what visits a path of its one server.
func reviewSite(t *testing.T, s *server) func(method, path, body string) string {
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "planapply"), "review", "--json", "--store", s.store())
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // It ends by being killed.
	var started struct{ URL string }
	require.NoError(t, json.NewDecoder(bufio.NewReader(out)).Decode(&started))

	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	browser := &http.Client{Jar: jar}
	inbox, err := browser.Get(started.URL)
	require.NoError(t, err)
	defer inbox.Body.Close()
	address := inbox.Request.URL.String()
	return func(method, path, body string) string {
		req, err := http.NewRequestWithContext(t.Context(), method, address+path, strings.NewReader(body))
		require.NoError(t, err)
		req.Header.Set("Content-Type", "application/json")
		res, err := browser.Do(req)
		require.NoError(t, err)
		defer res.Body.Close()
		text, err := io.ReadAll(res.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, res.StatusCode, "%s", text)
		return string(text)
	}
}

// The server's form holds its call open, and the user kills it instead of answering.
func TestKillingTheUpstreamInACallLeavesItUnknown(t *testing.T) {
	t.Parallel()
	require.NoError(t, buildCommand())
	const tool = "trigger-elicitation-request"
	pidFile := filepath.Join(t.TempDir(), "pid")
	proxy := proxied(t, append([]string{"--", "sh", "-c", `echo $$ >"$0"; exec "$@"`, pidFile}, npmServer("everything")...)...)
	ts1 := throughProxy[0]

	ts1.connect(t, proxy, "ana", true).call(t, tool, object{}, approves, func(question) object {
		written, err := os.ReadFile(pidFile)
		assert.NoError(t, err)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(written))); assert.NoError(t, err) {
			assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		}
		return object{"action": "cancel"}
	}).refused(t, "unknown")

	// The one question is the gate's offer to run it again. A second send would bring the server's form too.
	again := ts1.connect(t, proxy, "ana", true).call(t, tool, object{}, action("cancel"))
	assert.Contains(t, again.questions[0].Message, "may already have run")
	again.refused(t, "unknown")
}
