package clients

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// throughProxy are the clients that go through the proxy: each language in each era.
var throughProxy = []client{{"ts1", legacyVersion, dialNode("sdk")}, ts2Modern, {"go-sdk", legacyVersion, dialGoSDK}, {"go-sdk", modernVersion, dialGoSDK}}

func eachProxyClient(t *testing.T, test func(*testing.T, client)) {
	t.Parallel()
	require.NoError(t, buildCommand())
	for _, c := range throughProxy {
		t.Run(c.name+"/"+c.version, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// npmServer returns the command of one of MCP's reference servers.
func npmServer(name string, args ...string) []string {
	return append([]string{"node", "node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js"}, args...)
}

// proxied returns the proxy, with a new store, in front of what its last arguments name.
func proxied(t *testing.T, args ...string) *server {
	s := &server{dir: t.TempDir()}
	s.command = append([]string{filepath.Join(bin, "planapply"), "proxy", "--server", "default", "--store", s.store()}, args...)
	return s
}

func (s *server) store() string { return filepath.Join(s.dir, "approvals.db") }

// A request is a command of driver.mjs.
type request struct {
	command string
	params  object
}

func toolCall(name string, args object) request {
	return request{"call", object{"name": name, "arguments": args}}
}

// requireSame demands that the tools, and the answer to each request, are the same in two sessions.
func requireSame(t *testing.T, direct, through *session, requests ...request) {
	t.Helper()
	for _, r := range requests {
		var answers []object
		for _, s := range []*session{direct, through} {
			res, err := s.conn.(interface {
				do(context.Context, string, object) (any, error)
			}).do(t.Context(), r.command, r.params)
			require.NoError(t, err, r)
			answers = append(answers, withoutEra(convert[object](res)))
		}
		require.Equal(t, answers[0], answers[1], r)
	}
	require.Equal(t, toolsOf(t, direct), toolsOf(t, through))
}

// withoutEra removes what a result has only for being of the modern era.
func withoutEra(res object) object {
	for _, key := range []string{"resultType", "ttlMs", "cacheScope"} {
		delete(res, key)
	}
	removeMeta(res, mcp.MetaKeyServerInfo)
	return res
}

func removeMeta(holder object, key string) {
	meta, _ := holder["_meta"].(object)
	delete(meta, key)
	if len(meta) == 0 {
		delete(holder, "_meta")
	}
}

// toolsOf returns a session's tools, less the proxy's own and its mark.
func toolsOf(t *testing.T, s *session) []object {
	list, err := s.conn.list(t.Context())
	require.NoError(t, err)
	tools := slices.DeleteFunc(convert[struct{ Tools []object }](list).Tools, func(tool object) bool {
		return tool["name"] == "check_status" || tool["name"] == "withdraw_request"
	})
	for _, tool := range tools {
		removeMeta(tool, "planapply/gate")
		// It belongs to the legacy era's tasks, so the TypeScript client drops it in the modern one.
		delete(tool, "execution")
	}
	require.NotEmpty(t, tools)
	return tools
}

// beside connects to a legacy server directly, and through the proxy.
func (c client) beside(t *testing.T, root string, command []string) (direct, through *session) {
	asLegacy := c
	asLegacy.version = legacyVersion
	direct = (&session{client: asLegacy, server: &server{command: command}, forms: true, root: root}).open(t)
	through = (&session{client: c, server: proxied(t, append([]string{"--"}, command...)...), forms: true, root: root}).open(t)
	return direct, through
}

func TestProxyToFilesystem(t *testing.T) {
	eachProxyClient(t, func(t *testing.T, c client) {
		dir := t.TempDir()
		note := filepath.Join(dir, "note.txt")
		require.NoError(t, os.WriteFile(note, []byte("é <b>\n"), 0o600))
		direct, through := c.beside(t, "", npmServer("filesystem", dir))
		requireSame(t, direct, through,
			toolCall("read_text_file", object{"path": note}),
			toolCall("read_text_file", object{"path": filepath.Join(dir, "missing")}),
			toolCall("read_media_file", object{"path": note}),
			toolCall("directory_tree", object{"path": dir}),
			toolCall("list_allowed_directories", object{}))

		write := object{"path": note, "content": "new"}
		through.call(t, "write_file", write, fill(object{"decision": "reject"})).refused(t, "rejected")
		assertFile(t, note, "é <b>\n")
		write["content"] = "newer"
		written := through.call(t, "write_file", write, approves)
		assertFile(t, note, "newer")
		assert.Equal(t, direct.call(t, "write_file", write).Structured, written.Structured)
	})
}

func assertFile(t *testing.T, path, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(data))
}

func TestProxyToMemory(t *testing.T) {
	eachProxyClient(t, func(t *testing.T, c client) {
		graph := "MEMORY_FILE_PATH=" + filepath.Join(t.TempDir(), "memory.jsonl")
		direct, through := c.beside(t, "", append([]string{"env", graph}, npmServer("memory")...))
		entities := []object{{"name": "Ana", "entityType": "person", "observations": []string{"likes tea"}}}
		require.False(t, through.call(t, "create_entities", object{"entities": entities}, approves).IsError)
		through.call(t, "delete_entities", object{"entityNames": []string{"Ana"}}, action("decline")).refused(t, "rejected")
		assert.Contains(t, direct.call(t, "read_graph", object{}).text(), "likes tea")
		requireSame(t, direct, through, toolCall("read_graph", object{}), toolCall("search_nodes", object{"query": "tea"}))
	})
}

func TestProxyToEverything(t *testing.T) {
	eachProxyClient(t, func(t *testing.T, c client) {
		direct, through := c.beside(t, "file:///work", npmServer("everything"))
		requireSame(t, direct, through,
			toolCall("echo", object{"message": "é <b>"}),
			toolCall("get-sum", object{"a": 0.1, "b": "two"}),
			toolCall("get-tiny-image", object{}),
			toolCall("get-annotated-message", object{"messageType": "error", "includeImage": true}),
			toolCall("get-structured-content", object{"location": "Chicago"}),
			toolCall("get-resource-links", object{"count": 2}),
			toolCall("get-roots-list", object{}),
			request{"resources/list", nil},
			request{"resources/templates/list", nil},
			request{"read", object{"uri": "demo://resource/static/document/features.md"}},
			request{"prompts/list", nil},
			request{"prompts/get", object{"name": "args-prompt", "arguments": object{"city": "Oslo"}}},
			request{"completion/complete", object{
				"ref": object{"type": "ref/prompt", "name": "completable-prompt"}, "argument": object{"name": "department", "value": "E"},
			}})

		assert.Contains(t, through.call(t, "get-roots-list", object{}).text(), "file:///work")
		assert.Contains(t, through.call(t, "trigger-sampling-request", object{"prompt": "Hi"}, approves).text(), "A sample.")
		asked := through.call(t, "trigger-elicitation-request", object{}, approves, fill(object{"name": "Ana"}))
		assert.Contains(t, asked.text(), "Name: Ana")
	})
}

type order struct {
	ID string `json:"id"`
}

// modernSite serves a go-sdk server that speaks only the modern era, to callers
// that have its token. It counts the effects of its one gated tool.
func modernSite(t *testing.T, effects *atomic.Int32) string {
	s := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, &mcp.ServerOptions{SupportedProtocolVersions: []string{modernVersion}})
	mcp.AddTool(s, &mcp.Tool{Name: "get_order", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *mcp.CallToolRequest, in order) (*mcp.CallToolResult, order, error) {
			return nil, in, nil
		})
	mcp.AddTool(s, &mcp.Tool{Name: "cancel_order"}, func(_ context.Context, req *mcp.CallToolRequest, in order) (*mcp.CallToolResult, any, error) {
		answer, answered := req.Params.InputResponses["why"].(*mcp.ElicitResult)
		if !answered {
			form := object{"type": "object", "properties": object{"why": object{"type": "string"}}}
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"why": &mcp.ElicitParams{Message: "Why?", RequestedSchema: form}}}, nil, nil
		}
		effects.Add(1)
		return nil, object{"id": in.ID, "why": answer.Content["why"]}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: true})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !strings.HasSuffix(req.Header.Get("Authorization"), "token-of-shop") {
			http.Error(w, "Who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, req)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

func TestProxyToAModernServerOverHTTP(t *testing.T) {
	eachProxyClient(t, func(t *testing.T, c client) {
		var effects atomic.Int32
		url := modernSite(t, &effects)
		asModern := client{"go-sdk", modernVersion, dialGoSDK}
		if c.name != "go-sdk" {
			asModern = ts2Modern
		}
		direct := asModern.connect(t, &server{url: url, command: []string{"unused"}}, "shop", true)
		behind := proxied(t, "--url", url, "--token-env", "SHOP_TOKEN")
		behind.command = append([]string{"env", "SHOP_TOKEN=token-of-shop"}, behind.command...)
		through := c.connect(t, behind, "ana", true)

		requireSame(t, direct, through, toolCall("get_order", object{"id": "A-1"}), toolCall("get_order", object{"id": 1}))
		cancelled := through.call(t, "cancel_order", object{"id": "A-1"}, approves, fill(object{"why": "late"}))
		assert.Equal(t, object{"id": "A-1", "why": "late"}, cancelled.ok(t))
		through.call(t, "cancel_order", object{"id": "A-1"}).refused(t, "already_applied")
		assert.EqualValues(t, 1, effects.Load())
	})
}
