package origins

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

const (
	pat     = "pat@other.example"
	patLine = pat + " came from the result of read_mail, "
)

var (
	ana = approval.Principal{ID: "ana"}
	kim = approval.Principal{ID: "kim", Roles: []string{"lead"}}
)

type mail struct {
	To    string `json:"to"`
	Body  string `json:"body,omitempty"`
	Token string `json:"token,omitempty" planapply:"secret"`
}

// A desk is one replica of a mail server. Its policy allows every mail, unless a test sets hook.
type desk struct {
	t       *testing.T
	clock   *approvaltest.Clock
	store   *flakyStore
	gate    *approval.Gate
	server  *mcp.Server
	adapter *mcpadapter.Adapter
	client  *mcptest.Client

	hook func(approval.Call) approval.Verdict
	sent atomic.Int32
}

// A setup changes a desk. Its zero value tracks read_* and mail://*, and trusts get_*.
type setup struct {
	gate      approval.Options
	adapter   mcpadapter.Options
	client    mcptest.Options
	untracked bool
	// beside shares its store and its clock.
	beside *desk
}

func newDesk(t *testing.T, s setup) *desk {
	d := &desk{t: t, clock: &approvaltest.Clock{}, store: &flakyStore{Store: store.NewMemory(nil)}}
	if s.beside != nil {
		d.clock = s.beside.clock
		d.store = s.beside.store
	}
	s.gate.Store = d.store
	s.gate.Now = d.clock.Now
	s.gate.Logger = slog.New(slog.DiscardHandler)
	var err error
	d.gate, err = approval.New(t.Context(), &s.gate)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.gate.Close()) })

	d.server = mcp.NewServer(&mcp.Implementation{Name: "desk"}, nil)
	d.adapter = mcpadapter.New(d.server, d.gate, &s.adapter)
	if !s.untracked {
		require.NoError(t, d.adapter.TrackOrigins(&mcpadapter.OriginOptions{
			From: []string{"read_*", "mail://*"}, Except: []string{"id"}, Trusted: []string{"get_*"},
		}))
	}
	mcpadapter.AddSingle(d.adapter, d.action("send"), nil)
	mcpadapter.AddPair(d.adapter, d.action("post"), nil)
	d.adapter.AddStatusTools(nil)
	d.client = mcptest.Connect(t, d.server, ana, &s.client)
	return d
}

func (d *desk) action(name string) approval.Action[mail, mail, string] {
	return approval.Action[mail, mail, string]{
		Name: name, RepeatWindow: -1,
		Plan: func(_ context.Context, _ approval.Call, m mail) (mail, error) { return m, nil },
		RequiresApproval: func(_ context.Context, c approval.Call, _ mail) (approval.Verdict, error) {
			if d.hook != nil {
				return d.hook(c), nil
			}
			return approval.Allow(), nil
		},
		Apply: func(context.Context, approval.Call, mail) (string, error) {
			d.sent.Add(1)
			return "sent", nil
		},
	}
}

// read has ana read a mail.
func (d *desk) read(text string) {
	d.server.AddTool(newTool("read_mail"), returning(text))
	require.Equal(d.t, text, mcptest.Connect(d.t, d.server, ana, nil).Call("read_mail", nil).Text)
}

// origins returns the values that a plan of m would show as untrusted.
func (d *desk) origins(m mail) (values []string) {
	for _, o := range d.request(d.client.Call("post_plan", m).RequestID).Origins {
		values = append(values, o.Value)
	}
	return values
}

func (d *desk) request(id string) approval.Request {
	r, err := d.gate.AsCaller(ana).Get(d.t.Context(), id)
	require.NoError(d.t, err)
	return r
}

func newTool(name string) *mcp.Tool {
	return &mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}
}

func returning(text string) mcp.ToolHandler {
	return func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	}
}

// A flakyStore counts the writes of what was read, and can refuse them.
type flakyStore struct {
	store.Store
	writes   atomic.Int32
	refusals atomic.Int32
}

func (s *flakyStore) Write(ctx context.Context, ops ...store.Op) error {
	if slices.ContainsFunc(ops, func(op store.Op) bool { return strings.Contains(op.Key, "/read/") }) {
		s.writes.Add(1)
		if s.refusals.Add(-1) >= 0 {
			return errors.New("the store is down")
		}
	}
	return s.Store.Write(ctx, ops...)
}
