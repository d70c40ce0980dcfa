package main

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/pgtest"
)

// An agent is a client that cannot show forms, with a server of its own.
type agent struct {
	t *testing.T
	*mcp.ClientSession
}

type status struct {
	RequestID string `json:"request_id"`
	Status    string `json:"status"`
	Proceed   bool   `json:"proceed"`
	text      string
}

func (u *user) serve(args ...string) agent {
	transport := &mcp.CommandTransport{Command: u.command(append([]string{"serve"}, args...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil).Connect(u.t.Context(), transport, nil)
	require.NoError(u.t, err)
	u.t.Cleanup(func() { require.NoError(u.t, session.Close(), "serve exits 0 when its client leaves") })
	return agent{u.t, session}
}

func (a agent) call(tool string, args map[string]any) status {
	a.t.Helper()
	res, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	require.NoError(a.t, err)
	text := res.Content[0].(*mcp.TextContent).Text
	require.False(a.t, res.IsError, text)
	data, err := json.Marshal(res.StructuredContent)
	require.NoError(a.t, err)
	s := decode[status](a.t, string(data))
	s.text = text
	return s
}

func (a agent) ask(action string) status {
	a.t.Helper()
	return a.call("request_approval", map[string]any{"action": action, "reason": "tidying " + hostile, "params": map[string]any{"branch": "old"}})
}

func TestPendingIsApprovedFromTheCommandAndGoesAheadOnce(t *testing.T) {
	for name, store := range map[string]func(testing.TB) string{
		"default":  func(testing.TB) string { return "" },
		"sqlite":   func(t testing.TB) string { return filepath.Join(t.TempDir(), "new", "a.db") },
		"postgres": pgtest.URL,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, "PLANAPPLY_STORE="+store(t))
			u.fails(3, "list")
			u.fails(3, "list") // The first made no store.
			a := u.serve()
			first := a.ask("delete_branch")
			require.Equal(t, "pending", first.Status)
			require.False(t, first.Proceed)
			id := first.RequestID
			assert.Contains(t, u.ok("list"), id[:8])

			_, stderr := u.pipe("y\n", 2, "approve", id[:8])
			assert.Contains(t, stderr, "--yes")
			require.Equal(t, "pending", a.ask("delete_branch").Status)
			assert.Contains(t, u.ok("approve", id[:8], "--yes"), `params.branch: "old"`)
			u.fails(4, "approve", id, "--yes")

			second := a.ask("delete_branch")
			assert.Equal(t, status{id, "approved", true, second.text}, second)
			assert.False(t, a.ask("delete_branch").Proceed)
			var runs []approval.Event
			for _, e := range decodeLines[approval.Event](t, u.ok("audit", "--json", "--request-id", id[:8])) {
				if e.Kind == approval.EventRunning {
					runs = append(runs, e)
				}
			}
			require.Len(t, runs, 1)
			assert.Equal(t, approval.ViaReviewer, runs[0].Via)
			assert.Equal(t, []string{runs[0].Principal}, runs[0].By, "the server and the command name the local user alike")

			other := a.ask("send_mail").RequestID
			u.ok("reject", other, "--reason", "not on a Friday")
			answer := a.call("check_status", map[string]any{"request_id": other})
			assert.Equal(t, "rejected", answer.Status)
			assert.Contains(t, answer.text, "not on a Friday")
			assert.Contains(t, u.ok("audit", "verify"), "planapply: intact")
		})
	}
}

func TestARuleCanComeBeforeTheFirstServe(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.fails(3, "rules", "add", "update_*", "--store", "typo.db")
	assert.NoFileExists(t, filepath.Join(u.home, "typo.db"))
	rule := decode[approval.Rule](t, u.ok("rules", "add", "UPDATE_*", "--ttl", "2d", "--max", "usd_cents=500", "--json"))
	assert.Equal(t, 48*time.Hour, rule.ExpiresAt.Sub(rule.CreatedAt))
	assert.Equal(t, approval.Amounts{"usd_cents": 500}, rule.Max)
	_, note := u.pipe("", 0, "rules", "add", "delete_*")
	assert.Contains(t, note, "will still ask")

	a := u.serve()
	costing := func(action string) string {
		return a.call("request_approval", map[string]any{"action": action, "reason": "tidying", "params": map[string]any{"estimatedCost": 5}}).Status
	}
	assert.Equal(t, "auto_approved", costing("update_title"))
	assert.Equal(t, "pending", a.ask("update_title").Status, "a capped rule needs a stated cost")
	assert.Equal(t, "pending", a.ask("delete_branch").Status)
	assert.Contains(t, u.ok("rules", "list"), "UPDATE_*")
	u.fails(3, "rules", "remove", "")
	u.ok("rules", "remove", rule.ID[:8])
	u.ok("rules", "remove", "delete_*")
	assert.Equal(t, "pending", costing("update_label"))
	assert.JSONEq(t, "[]", u.ok("rules", "list", "--json"))
}

func TestServeTakesItsSettingsFromFlagsAndTheEnvironment(t *testing.T) {
	t.Parallel()
	key := newUser(t).ok("keygen")
	u := newUser(t, "PLANAPPLY_APPROVAL_TTL=3h", "PLANAPPLY_KEYS="+key)
	for want, args := range map[time.Duration][]string{3 * time.Hour: {"--server", "a"}, 48 * time.Hour: {"--server", "b", "--approval-ttl", "2d"}} {
		id := u.serve(append(args, "--word", "zorp=payment")...).ask("zorp_it").RequestID
		r := decode[approval.Request](t, u.ok("show", id, "--json"))
		assert.WithinDuration(t, r.CreatedAt.Add(want), r.ExpiresAt, time.Minute)
		assert.Equal(t, args[1], r.Server)
		assert.EqualValues(t, "payment", r.Risk.Category)
	}
	assert.Contains(t, newUser(t, "PLANAPPLY_APPROVAL_TTL=soon").fails(2, "serve"), "PLANAPPLY_APPROVAL_TTL")
	assert.NotContains(t, newUser(t, "PLANAPPLY_KEYS=hunter2").fails(2, "serve"), "hunter2")
}

func TestServeOffersNoToolThatDecides(t *testing.T) {
	t.Parallel()
	var names []string
	for tool, err := range newUser(t).serve().Tools(t.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
	}
	assert.ElementsMatch(t, []string{"check_status", "request_approval", "withdraw_request"}, names)
}
