package erasure

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/proxy"
)

const proxyPolicy = `
version: 1
pass: [get_*]
pin: true
origins: {from: [get_mail, "mail://*"]}
tools:
  - {match: edit, preview: {set: {dry_run: true}}}
  - {match: write, preview: {tool: get_page, args: {has: args.has}}}
  - {match: send}
`

// mailbox is the part of the address that origins can track.
const mailbox = trace + "@customer.example"

// upstreamArgs say in which part of its answer the proxied server is to put the address.
type upstreamArgs struct {
	Has    string `json:"has,omitempty"`
	To     string `json:"to,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
}

func answerUpstream(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var args upstreamArgs
	if err := json.Unmarshal(req.Params.Arguments, &args); err != nil {
		return nil, err
	}
	step := "result"
	if args.DryRun || req.Params.Name == "get_page" {
		step = "preview"
	}
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "nothing of note"}}}
	switch args.Has {
	case step + " text":
		result.Content = []mcp.Content{&mcp.TextContent{Text: address}}
	case step + " mail":
		result.Content = []mcp.Content{&mcp.TextContent{Text: "Write to " + mailbox + " or " + other}}
	case step + " structure":
		result.StructuredContent = map[string]string{address: "a key"}
	case step + " meta":
		result.Meta = mcp.Meta{"for": address}
	case step + " resource":
		result.Content = []mcp.Content{&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "mail://" + url.PathEscape(mailbox), Text: "a mail"}}}
	case step + " secret":
		result.Content = []mcp.Content{&mcp.TextContent{Text: "postgres://app:" + trace + "@db.example/prod"}}
	case step + " failure":
		result.Content = []mcp.Content{&mcp.TextContent{Text: address}}
		result.IsError = true
	case step + " error":
		return nil, errors.New(address)
	}
	return result, nil
}

// startProxy gives the shop a gate with a policy file, and returns ana's session with its proxy.
func (s *shop) startProxy(mode string) *mcp.ClientSession {
	path := filepath.Join(s.t.TempDir(), "policy.yaml")
	require.NoError(s.t, os.WriteFile(path, []byte(proxyPolicy+"mode: "+mode), 0o600))
	file, err := policy.Open(path, &policy.Options{ManualReload: true})
	require.NoError(s.t, err)
	s.gate = approvaltest.NewGate(s.t, &approval.Options{
		Name: "proxy", Store: s.store, Policy: file, Now: s.clock.Now, Logger: slog.New(slog.DiscardHandler),
	})
	s.subscribeAndLeave()

	server := mcp.NewServer(&mcp.Implementation{Name: "upstream"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"has":{"type":"string"},"to":{"type":"string"},"dry_run":{"type":"boolean"}}}`)
	for _, name := range []string{"edit", "write", "send", "get_page", "get_mail"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, answerUpstream)
	}
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "mail", URITemplate: "mail://inbox/{+from}"},
		func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, Text: "Write to " + other}}}, nil
		})
	upstream := proxy.Upstream{Connect: func() (mcp.Transport, error) {
		near, far := mcp.NewInMemoryTransports()
		_, err := server.Connect(s.ctx, far, nil)
		return near, err
	}}
	opts := &proxy.Options{Adapter: mcpadapter.Options{
		Principal: func(context.Context, *mcp.CallToolRequest) (approval.Principal, error) { return ana, nil },
	}}

	near, far := mcp.NewInMemoryTransports()
	served := make(chan error, 1)
	go func() { served <- proxy.Serve(context.WithoutCancel(s.ctx), far, s.gate, upstream, opts) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, nil).Connect(s.ctx, near, nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		assert.NoError(s.t, session.Close())
		assert.NoError(s.t, <-served)
	})
	return session
}

// callThrough calls a tool, and again with sam's approval if it waits for one.
// Many of the calls are meant to fail, so it does not look at how they end.
func (s *shop) callThrough(session *mcp.ClientSession, tool string, args upstreamArgs) {
	params := &mcp.CallToolParams{Name: tool, Arguments: args}
	_, _ = session.CallTool(s.ctx, params)
	pending, err := s.gate.AsOperator().List(s.ctx, &approval.Filter{State: approval.StatePending})
	require.NoError(s.t, err)
	for _, listed := range pending.Requests {
		r := s.get(listed.ID)
		require.NoError(s.t, s.gate.Approve(s.ctx, r.ID, approval.Review{By: sam, Digest: r.Digest, Repeats: r.Repeats()}))
		_, _ = session.CallTool(s.ctx, params)
	}
}

// requireErases checks that the store has the trace, and has it nowhere after an erasure.
func (s *shop) requireErases(what string) {
	s.t.Helper()
	require.NotEmpty(s.t, s.holders(trace), what)
	s.erase(approval.EraseOptions{Containing: []string{trace}})
	require.Empty(s.t, s.holders(trace), what)
}

func TestWhatAProxiedServerSaidIsErased(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *shop) {
		session := s.startProxy("enforce")
		for tool, parts := range map[string][]string{
			"edit":  {"preview text", "preview structure", "preview resource", "preview secret", "preview failure", "preview error"},
			"write": {"preview text", "preview failure", "preview error"},
			"send":  {"result text", "result structure", "result meta", "result resource", "result failure", "result error"},
		} {
			for _, has := range parts {
				s.callThrough(session, tool, upstreamArgs{Has: has})
				s.requireErases(tool + ": " + has)
			}
		}
		require.Empty(t, s.verify("").Problems)
	})
}

func TestWhatOriginsKeepIsErased(t *testing.T) {
	for _, mode := range []string{"enforce", "observe"} {
		t.Run(mode, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, s *shop) {
				session := s.startProxy(mode)
				_, err := session.ReadResource(s.ctx, &mcp.ReadResourceParams{URI: "mail://inbox/" + url.QueryEscape(mailbox)})
				require.NoError(t, err)
				s.callThrough(session, "send", upstreamArgs{To: other})
				s.requireErases("the source of another's address")

				s.callThrough(session, "get_mail", upstreamArgs{Has: "result mail"})
				if mode == "enforce" { // Otherwise nothing passes, and so the result is stored.
					require.Empty(t, s.holders(trace), "what was read is kept only as hashes")
				}
				s.callThrough(session, "send", upstreamArgs{To: mailbox})
				require.Equal(t, mode == "enforce", len(s.holders(`"value":"`+mailbox)) > 0)
				s.requireErases("an untrusted value")
				require.Empty(t, s.verify("").Problems)
			})
		})
	}
}
