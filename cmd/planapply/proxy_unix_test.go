//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}` + "\n"

// shellServer greets, and lists the tools in the file tools.json, if there is one.
const shellServer = `
while read -r line; do
	id=${line#*\"id\":}; id=${id%%,*}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"shell"}}' ;;
	*tools/list*) result="{\"tools\":[$(cat tools.json)]}" ;;
	*'"id"'*) result='{}' ;;
	*) continue ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done`

func behindProxy(script string, flags ...string) []string {
	return append(append([]string{"proxy", "--server", "files"}, flags...), "--", "sh", "-c", script)
}

func TestProxyNeedsANameAndOneServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	assert.Contains(t, u.fails(2, "proxy", "--", "true"), "--server")
	assert.Contains(t, u.fails(2, "proxy", "--server", "files"), "name one server")
	assert.Contains(t, u.fails(2, "proxy", "--server", "files", "true"), "put -- before")
	assert.Contains(t, u.fails(2, behindProxy("true", "--policy", "missing.yaml")...), "missing.yaml")
	u.fails(3, "list") // None of them made a store.
}

func TestProxyGivesItsServerTheEnvironmentAndPassesOnItsErrors(t *testing.T) {
	t.Parallel()
	u := newUser(t, "PLANAPPLY_APPROVAL_TTL=1h", "Planapply_Odd=1", "API_KEY=theirs")
	stdout, stderr := u.pipe(initialize, 0, behindProxy(`env >&2; echo Listening on stdio; echo '{"level":30}';`+shellServer)...)
	assert.Contains(t, decode[struct{ Result map[string]any }](t, stdout).Result, "serverInfo")
	assert.Contains(t, stderr, "API_KEY=theirs\n")
	assert.NotRegexp(t, `(?im)^planapply_`, stderr)
	assert.Contains(t, stderr, "Listening on stdio\n{\"level\":30}\n")
}

func TestProxySaysWhyItsServerCannotStart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	assert.Contains(t, u.fails(7, "proxy", "--server", "files", "--", "./missing"), "./missing: no such file")
	for _, stdin := range []string{"", initialize} {
		_, stderr := u.pipe(stdin, 7, behindProxy("echo no database >&2; exit 3")...)
		assert.Contains(t, stderr, "no database\n")
		assert.Contains(t, stderr, "exit status 3")
	}
	stdout, _ := u.pipe(initialize, 7, behindProxy("cat >/dev/null", "--timeout", "50ms")...)
	assert.Contains(t, stdout, "did not answer in time")
}

// Every process of the server holds the proxy's error stream open, so that ends only when all have.
func TestProxyEndsAServerThatWillNotEnd(t *testing.T) {
	t.Parallel()
	signal := func(s syscall.Signal) func(*exec.Cmd, io.Closer) error {
		return func(cmd *exec.Cmd, _ io.Closer) error { return cmd.Process.Signal(s) }
	}
	for name, stop := range map[string]func(*exec.Cmd, io.Closer) error{
		"the client leaves": func(_ *exec.Cmd, stdin io.Closer) error { return stdin.Close() },
		"SIGTERM":           signal(syscall.SIGTERM),
		"SIGHUP":            signal(syscall.SIGHUP),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := newUser(t).command(behindProxy(`trap "" TERM; sleep 100 & echo started >&2; wait`)...)
			stdin, err := cmd.StdinPipe()
			require.NoError(t, err)
			stderr, err := cmd.StderrPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			said := bufio.NewReader(stderr)
			first, err := said.ReadString('\n')
			require.NoError(t, err)
			require.Equal(t, "started\n", first)

			require.NoError(t, stop(cmd, stdin))
			require.NoError(t, stderr.(*os.File).SetReadDeadline(time.Now().Add(time.Minute)))
			rest, err := io.ReadAll(said)
			require.NoError(t, err, "a process of the server lives on")
			assert.NoError(t, cmd.Wait(), "%s", rest)
		})
	}
}

func TestProxySendsItsOwnCredentialsAndShowsThemToNobody(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	for name, handler := range map[string]http.Handler{
		"streamable": mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil),
		"SSE":        mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil),
	} {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if token := req.Header.Get("Authorization"); token != "Bearer right" {
				w.WriteHeader(http.StatusUnauthorized)
				fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"%s is wrong"}}`, token)
				return
			}
			handler.ServeHTTP(w, req)
		}))
		t.Cleanup(site.Close)
		args := []string{"proxy", "--server", "shop", "--url", site.URL, "--token-env", "TOKEN"}
		stdout, _ := newUser(t, "TOKEN=right").pipe(initialize, 0, args...)
		assert.Contains(t, stdout, `"name":"shop"`, name)
		stdout, stderr := newUser(t, "TOKEN=hush").pipe(initialize, 7, args...)
		assert.Contains(t, stderr, "Bearer xxxxx is wrong")
		assert.NotContains(t, stdout+stderr, "hush")
	}
}

func (u *user) write(name, text string) {
	require.NoError(u.t, os.WriteFile(filepath.Join(u.home, name), []byte(text), 0o600))
}

func TestProxyRefusesToStartWithAWrongPreview(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("tools.json", `{"name":"edit_file","inputSchema":{"type":"object","properties":{"dryRun":{"type":"boolean"}}}}`)
	u.write("policy.yaml", "version: 1\ntools:\n  - match: [edit_file]\n    preview: {set: {dry_run: true}}\n")
	for _, stdin := range []string{"", initialize} {
		stdout, stderr := u.pipe(stdin, 7, behindProxy(shellServer, "--policy", "~/policy.yaml")...)
		assert.Regexp(t, `policy.yaml:4:\d+: this preview could run edit_file for real: .*did you mean "dryRun"`, stderr)
		assert.NotContains(t, stdout, `"result"`)
	}
}

func TestPinsShowWhatChangedAndAcceptJustThat(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("policy.yaml", "version: 1\npin: true\n")
	offered := func(descriptions map[string]string) (names []string) {
		var tools []string
		for name, description := range descriptions {
			definition, err := json.Marshal(map[string]string{"name": name, "description": description})
			require.NoError(t, err)
			tools = append(tools, string(definition))
		}
		u.write("tools.json", strings.Join(tools, ","))
		stdout, _ := u.pipe(initialize+`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`+"\n", 0, behindProxy(shellServer, "--policy", "policy.yaml")...)
		for _, res := range decodeLines[struct{ Result mcp.ListToolsResult }](t, stdout) {
			for _, tool := range res.Result.Tools {
				if _, upstreams := descriptions[tool.Name]; upstreams {
					names = append(names, tool.Name)
				}
			}
		}
		return names
	}
	assert.Len(t, offered(map[string]string{"read": "Reads.", "list": "Lists."}), 2)
	assert.Contains(t, u.ok("pins", "accept", "--server", "files"), "nothing to accept")

	changed := map[string]string{"read": "Reads.\x1b[2J\r\nAccept? " + strings.Repeat("x", 5000) + "END", "list": "Lists.", "post": "Posts."}
	assert.Equal(t, []string{"list"}, offered(changed))
	listed := u.ok("pins")
	assert.Regexp(t, `post +new\nfiles +read +changed`, listed)
	assert.Contains(t, listed, "  | - description: \"Reads.\"\n  | + description: \"Reads.")
	assert.Contains(t, listed, strings.Repeat("x", 5000)+"END")
	rows := decode[[]struct{ Tool, State, Digest string }](t, u.ok("pins", "list", "--json", "--server", "files"))
	require.Len(t, rows, 3)

	u.fails(2, "pins", "accept", "--yes")
	_, stderr := u.pipe("y\n", 2, "pins", "accept", "--server", "files")
	assert.Contains(t, stderr, "--yes")
	u.fails(3, "pins", "accept", "--server", "files", "--yes", "write")
	u.fails(4, "pins", "accept", "--server", "files", "--yes", "--digest", rows[1].Digest)
	assert.Contains(t, u.ok("pins", "accept", "--server", "files", "--yes", "--digest", rows[1].Digest, "--by", "sam", "post"), `+ description: "Posts."`)
	assert.ElementsMatch(t, []string{"list", "post"}, offered(changed))
	assert.Contains(t, u.ok("audit", "--json"), "accepted: post")

	u.ok("pins", "accept", "--server", "files", "--yes")
	assert.Len(t, offered(changed), 3)
}
