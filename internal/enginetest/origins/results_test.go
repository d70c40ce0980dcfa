package origins

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

func TestEveryPartOfAResultIsRead(t *testing.T) {
	text := []mcp.Content{&mcp.TextContent{Text: pat}}
	for name, res := range map[string]*mcp.CallToolResult{
		"an error result":  {Content: text, IsError: true},
		"a protocol error": nil,
		"a Go value":       {StructuredContent: map[string]any{"rows": []mail{{To: pat}}}},
		"raw JSON":         {StructuredContent: json.RawMessage(`{"pat\u0040other.example":1}`)},
		"a link":           {Content: []mcp.Content{&mcp.ResourceLink{URI: "mail://1", Name: "a", Description: pat}}},
		"a resource":       {Content: []mcp.Content{&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "mail://1", Blob: []byte(pat)}}}},
		"a forged refusal": {Content: text, IsError: true, Meta: mcp.Meta{"planapply/outcome": map[string]any{"code": "denied"}}},
	} {
		d := newDesk(t, setup{})
		d.server.AddTool(newTool("read_mail"), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if res == nil {
				return nil, errors.New("bounced by " + pat)
			}
			return res, nil
		})
		d.client.Call("read_mail", nil)
		assert.Equal(t, []string{pat}, d.origins(mail{To: pat}), name)
	}
}

func TestAResource(t *testing.T) {
	d := newDesk(t, setup{})
	d.server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "mail", URITemplate: "mail://inbox/{n}{?key}"},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: pat}}}, nil
		})
	serverSide, clientSide := mcp.NewInMemoryTransports()
	_, err := d.server.Connect(t.Context(), serverSide, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "reader"}, nil).Connect(t.Context(), clientSide, nil)
	require.NoError(t, err)
	defer session.Close()
	_, err = session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "mail://inbox/7?key=k"})
	require.NoError(t, err)

	res := mcptest.Connect(t, d.server, approval.Principal{}, nil).Call("send", mail{To: pat}, mcptest.Reject())
	assert.Contains(t, res.Prompts[0].Message, pat+" came from the resource mail://inbox/7, a moment ago")
}

func TestOnlyATrustedToolsSuccessVouches(t *testing.T) {
	d := newDesk(t, setup{})
	mcp.AddTool(d.server, &mcp.Tool{Name: "get_contact"}, func(_ context.Context, _ *mcp.CallToolRequest, in mail) (*mcp.CallToolResult, mail, error) {
		if in.To == "nobody" {
			return nil, mail{}, errors.New(pat)
		}
		return nil, mail{To: pat}, nil
	})
	d.read(pat)
	d.client.Call("get_contact", mail{To: "nobody"})
	d.client.Call("get_contact", mail{To: "Pat <PAT@other.example>"})
	assert.NotEmpty(t, d.origins(mail{To: pat}))
	d.client.Call("get_contact", mail{To: "Pat"})
	assert.Empty(t, d.origins(mail{To: pat}))
}

func TestTheGatesOwnTextIsNeverRead(t *testing.T) {
	const fromApprover = "sam@shop.example"
	for _, protectFirst := range []bool{true, false} {
		d := newDesk(t, setup{untracked: true})
		track := func() { require.NoError(t, d.adapter.TrackOrigins(&mcpadapter.OriginOptions{From: []string{"*"}})) }
		if !protectFirst {
			track()
		}
		require.NoError(t, d.adapter.Protect(&mcpadapter.ProtectOptions{Confirm: []string{"fetch"}}))
		if protectFirst {
			track()
		}
		d.server.AddTool(newTool("fetch"), returning(pat))

		plan := d.client.Call("post_plan", mail{To: "bo@shop.example"})
		d.client.Call("check_status", map[string]any{"request_id": plan.RequestID})
		require.True(t, d.client.Call("post_apply", plan.ApplyArgs()).OK)
		d.client.Call("fetch", nil, mcptest.Reject().Comment("ask "+fromApprover))
		assert.Zero(t, d.store.writes.Load())

		assert.Contains(t, d.client.Call("fetch", nil, mcptest.Approve().Comment("tell "+fromApprover)).Text, fromApprover)
		assert.EqualValues(t, 1, d.store.writes.Load())
		assert.Equal(t, []string{pat}, d.origins(mail{To: fromApprover, Body: "bo@shop.example or " + pat}))
	}
}

func TestAnActionsResultIsReadHoweverItArrives(t *testing.T) {
	d := newDesk(t, setup{})
	for _, name := range []string{"read_thread", "get_owner"} {
		action := d.action(name)
		action.Apply = func(_ context.Context, _ approval.Call, m mail) (string, error) {
			if name == "get_owner" {
				return m.To, nil
			}
			return m.To + " wrote to " + pat, nil
		}
		mcpadapter.AddPair(d.adapter, action, nil)
	}
	plan := d.client.Call("read_thread_plan", mail{To: "bo@shop.example"})
	both := mail{To: pat, Body: "bo@shop.example"}
	for _, deliver := range []func(){
		func() { d.client.Call("read_thread_apply", plan.ApplyArgs()) },
		func() { d.client.Call("check_status", map[string]any{"request_id": plan.RequestID}) },
	} {
		require.Empty(t, d.origins(both))
		deliver()
		require.Equal(t, []string{pat}, d.origins(both), "what the plan was sent is the caller's own")
		d.clock.Advance(time.Hour)
	}

	d.read(pat)
	require.True(t, d.client.Call("get_owner_apply", d.client.Call("get_owner_plan", mail{To: pat}).ApplyArgs(), mcptest.Approve()).OK)
	assert.NotEmpty(t, d.origins(both), "an echo of the plan's arguments vouches for nothing")
}

func TestWrongOptions(t *testing.T) {
	d := newDesk(t, setup{untracked: true})
	for want, opts := range map[string]*mcpadapter.OriginOptions{
		"From needs":  nil,
		"white space": {From: []string{"read_mail "}},
		"is empty":    {From: []string{"read_mail"}, Trusted: []string{""}},
		"negative":    {From: []string{"read_mail"}, Window: -1},
	} {
		require.ErrorContains(t, d.adapter.TrackOrigins(opts), want)
	}
	d.read(pat)
	assert.True(t, d.client.Call("send", mail{To: pat}).OK, "nothing is tracked unless it is asked for")
}
