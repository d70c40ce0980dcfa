package proxy_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/internal/exactjson"
)

// These tests write both ends by hand, since go-sdk would drop or round what they look for.

const (
	oddTool = `{"name":"get_odd","execution":{"taskSupport":"optional"},"annotations":{"readOnlyHint":true,"x-own":[1.10]},` +
		`"inputSchema":{"type":"object","properties":{"n":{"type":"integer","maximum":18446744073709551615}}}}`
	oddGated  = `{"name":"put_odd","future":1e400,"_meta":{"n":9007199254740993},"inputSchema":{"type":"object"}}`
	oddResult = `{"content":[{"type":"text","text":"<ok>","x":1},{"type":"hologram","size":9007199254740993}],"isError":false,` +
		`"structuredContent":{"n":9007199254740993},"_meta":{"n":9007199254740993},"future":true}`
)

// scripted makes the upstream a legacy server whose answers are these members of
// a response, by method. An empty one is silence, and "exit" ends the connection.
func (r *rig) scripted(script map[string]string) *rig {
	answers := map[string]string{
		"initialize": `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"x-own":{"n":9007199254740993}},"serverInfo":{"name":"odd"}}`,
		"tools/list": `"result":{"tools":[` + oddTool + `,` + oddGated + `],"future":true}`,
		"tools/call": `"result":` + oddResult,
	}
	for method, answer := range script {
		answers[method] = answer
	}
	r.upstream.Connect = func() (mcp.Transport, error) {
		near, far := net.Pipe()
		go r.followScript(far, answers)
		return &mcp.IOTransport{Reader: near, Writer: near}, nil
	}
	return r
}

func (r *rig) followScript(conn net.Conn, answers map[string]string) {
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		var req struct {
			ID, Params json.RawMessage
			Method     string
		}
		require.NoError(r.t, json.Unmarshal(lines.Bytes(), &req))
		if strings.Contains(strings.ToLower(req.Method), "call") {
			r.mu.Lock()
			r.calls = append(r.calls, string(req.Params))
			r.mu.Unlock()
		}
		answer, known := answers[req.Method]
		if !known {
			answer = `"error":{"code":-32601,"message":"Method not found"}`
		}
		if answer == "exit" {
			return
		}
		if req.ID != nil && answer != "" {
			fmt.Fprintf(conn, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", req.ID, answer)
		}
	}
}

// A rawClient is a legacy client that sends its parameters as they are written.
type rawClient struct {
	t    *testing.T
	conn mcp.Connection
}

func (r *rig) connectRaw() (c rawClient, greeting string) {
	conn, err := r.serve().Connect(r.t.Context())
	require.NoError(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	c = rawClient{r.t, conn}
	greeting = c.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"raw"}}`)
	c.notify("notifications/initialized", `{}`)
	return c, greeting
}

func (c rawClient) notify(method, params string) {
	require.NoError(c.t, c.conn.Write(c.t.Context(), &jsonrpc.Request{Method: method, Params: json.RawMessage(params)}))
}

// ask returns a request's result, or its error, as JSON.
func (c rawClient) ask(method, params string) string {
	id, err := jsonrpc.MakeID("mine")
	require.NoError(c.t, err)
	require.NoError(c.t, c.conn.Write(c.t.Context(), &jsonrpc.Request{ID: id, Method: method, Params: json.RawMessage(params)}))
	message, err := c.conn.Read(c.t.Context())
	require.NoError(c.t, err)
	res := message.(*jsonrpc.Response)
	require.Equal(c.t, id, res.ID)
	if res.Error != nil {
		data, err := json.Marshal(res.Error)
		require.NoError(c.t, err)
		return string(data)
	}
	return string(res.Result)
}

func assertExact(t *testing.T, want, got string) {
	t.Helper()
	assert.Empty(t, exactjson.Diff([]byte(want), []byte(got)), got)
}

func (r *rig) approveTheOneWaiting() {
	page, err := r.gate.AsOperator().List(r.t.Context(), nil)
	require.NoError(r.t, err)
	r.approve(page.Requests[0].ID)
}

func TestUnknownFieldsAndBigNumbersSurvive(t *testing.T) {
	const ownError = `{"code":-1,"message":"No.","data":{"n":9007199254740993}}`
	r := newRig(t, inMemory).scripted(map[string]string{"own/method": `"result":{"n":1.10}`, "own/fault": `"error":` + ownError})
	c, greeting := r.connectRaw()
	assertExact(t, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true},"x-own":{"n":9007199254740993}},"serverInfo":{"name":"odd"}}`, greeting)

	list := c.ask("tools/list", `{}`)
	assert.Contains(t, list, `{"future":true,"tools":[`+oddTool+`,`+
		`{"_meta":{"n":9007199254740993,"planapply/gate":"guarded"},"future":1e400,"inputSchema":{"type":"object"},"name":"put_odd"},`)
	assert.Equal(t, `{"n":1.10}`, c.ask("own/method", `{}`))
	assertExact(t, ownError, c.ask("own/fault", `{}`))

	const passes = `{"_meta":{"n":9007199254740993},"arguments":{"n":18446744073709551615,"a":1.10},"future":1,"name":"get_odd"}`
	assert.Equal(t, oddResult, c.ask("tools/call", passes))
	assert.Equal(t, []string{passes}, r.sent())

	const gated = `{"_meta":{"n":9007199254740993},"arguments":{"n":18446744073709551615},"name":"put_odd"`
	assert.Contains(t, c.ask("tools/call", gated+`}`), `"pending"`)
	r.approveTheOneWaiting()
	assertExact(t, oddResult, c.ask("tools/call", gated+`,"unseen":1}`))
	assert.Equal(t, []string{gated + `}`}, r.sent(), "nothing goes that nobody was shown")
}

func TestNoSpellingGetsRoundTheGate(t *testing.T) {
	r := newRig(t, inMemory).scripted(nil)
	c, _ := r.connectRaw()
	c.notify("tools/call", `{"name":"put_odd"}`)
	assert.Contains(t, c.ask("tools/call", `{"name":"get_odd","Name":"put_odd"}`), `must be spelled`)
	assert.Contains(t, c.ask("tools/call", `{"name":"put_odd","arguments":{},"argumentſ":{"all":true}}`), `must be spelled`)
	assert.Contains(t, c.ask("tools/call", `{"name":"get_odd","name":"put_odd"}`), `"pending"`)
	assert.Contains(t, c.ask("Tools/Call", `{"name":"put_odd"}`), `-32601`)
	for _, params := range []string{`{"name":"PUT_ODD"}`, `{"name":"unlisted"}`, `{"name":["put_odd"]}`, `["put_odd"]`} {
		assert.Contains(t, c.ask("tools/call", params), `unknown tool`)
	}
	assert.Empty(t, r.sent())

	c.ask("tools/call", `{"name":"put_odd","name":"get_odd"}`)
	assert.Equal(t, []string{`{"name":"get_odd"}`}, r.sent(), "only the name that was judged is sent")
}

func TestAListThatCannotBeTrustedRunsNothing(t *testing.T) {
	for answer, want := range map[string]string{
		`"result":{"tools":[` + oddTool + `,{"name":"get_odd"}]}`:                             `"denied"`,
		`"result":{"tools":[{"name":"get_odd","annotations":{"readOnlyHint":"true"}}]}`:       `"pending"`,
		`"result":{"tools":[{"name":"get_odd","annotations":{"ReadOnlyHint":true}},null,42]}`: `"pending"`,
		`"result":{"tools":[` + oddTool + `],"nextCursor":"again"}`:                           `"unavailable"`,
		`"error":{"code":-32603,"message":"Busy"}`:                                            `"unavailable"`,
	} {
		r := newRig(t, inMemory).scripted(map[string]string{"tools/list": answer})
		c, _ := r.connectRaw()
		assert.Contains(t, c.ask("tools/call", `{"name":"get_odd"}`), want, answer)
		assert.Contains(t, c.ask("tools/call", `{"name":"check_status","arguments":{"request_id":"x"}}`), `"not_found"`)
		assert.Empty(t, r.sent())
	}
}

func TestAModernClientReachesALegacyServerThatMindsDiscovery(t *testing.T) {
	for _, reaction := range []string{"", "exit"} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, inMemory).scripted(map[string]string{"server/discover": reaction, "tools/call": `"result":{"content":[{"type":"text","text":"ok"}]}`,
				"tools/list": `"result":{"tools":[` + oddTool + `]}`}).connect()
			assert.Equal(t, "ok", r.call("get_odd", nil).text())
			assert.Equal(t, []string{`{"arguments":{},"name":"get_odd"}`}, r.sent(), "it gets none of the modern era's _meta")
		})
	}
}

func TestAServerThatCannotBeGreetedIsReported(t *testing.T) {
	for answer, want := range map[string]string{
		`"error":{"code":-1,"message":"No licence."}`: "No licence.",
		`"result":{}`: "protocol version",
		"":            "did not answer in time",
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, route{client: legacy, upstream: legacy}).scripted(map[string]string{"initialize": answer})
			assert.ErrorContains(t, r.tryToConnect(), want)
			assert.ErrorContains(t, <-r.returned, want)
		})
	}
}

func TestAServerThatDiesInACallLeavesItUnknown(t *testing.T) {
	for _, client := range []string{legacy, modern} {
		r := newRig(t, route{client: client, upstream: legacy}).scripted(map[string]string{"tools/call": "exit"}).answers(approves).connect()
		id := r.call("put_odd", nil).refused("unknown", "was sent to the server")
		assert.Error(t, await(t, r.returned))
		assert.EqualValues(t, "unknown", r.request(id).State)
		assert.Len(t, r.sent(), 1)

		// A proxy that is started again sends nothing until someone knows.
		r.hooks = mcp.ClientOptions{}
		r.scripted(nil).connect()
		assert.Equal(t, id, r.call("put_odd", nil).refused("unknown"))
		assert.Empty(t, r.sent())
	}
}

func TestAServerThatDiesInACallThatPassesIsAnsweredFor(t *testing.T) {
	r := newRig(t, inMemory).scripted(map[string]string{"tools/call": "exit"}).connect()
	_, err := r.session.CallTool(context.Background(), &mcp.CallToolParams{Name: "get_odd"})
	assert.ErrorContains(t, err, "the server behind planapply proxy did not answer")
	assert.ErrorContains(t, await(t, r.returned), "closed the connection")
}
