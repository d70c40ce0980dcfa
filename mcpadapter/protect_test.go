package mcpadapter_test

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

var (
	reads    = &mcp.ToolAnnotations{ReadOnlyHint: true}
	harmless = &mcp.ToolAnnotations{DestructiveHint: new(false)}

	existing = map[string]*mcp.ToolAnnotations{
		"add_note": harmless, "delete_notes": reads, "get_note": reads, "list_notes": nil, "send_mail": harmless,
	}
)

func (r *rig) addExisting() {
	for name, hints := range existing {
		r.server.AddTool(rawTool(name, hints), r.echo)
	}
}

// fates says, for each existing tool in order, whether it runs, asks or is hidden.
func fates(t *testing.T, r *rig) string {
	c := (&client{version: modern}).join(r)
	tools := c.tools()
	var out []string
	for _, name := range slices.Sorted(maps.Keys(existing)) {
		before := r.effects.Load()
		res, fate := c.call(name, nil), "runs"
		switch {
		case tools[name] == nil:
			res.refused(approval.ErrDenied)
			fate = "hidden"
		case tools[name].Meta["planapply/gate"] == "guarded":
			res.refused(approval.ErrCannotAsk)
			fate = "asks"
		}
		assert.Equal(t, fate == "runs", r.effects.Load() > before, name)
		out = append(out, fate)
	}
	return strings.Join(out, " ")
}

func TestProtectSelects(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tools.txt")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff# mail\r\n\"SEND_MAIL\",\r\n"), 0o600))
	for name, tc := range map[string]struct {
		opts *mcpadapter.ProtectOptions
		env  map[string]string
		want string
	}{
		"nil is automatic": {want: "runs asks runs asks asks"},
		"list":             {opts: &mcpadapter.ProtectOptions{Confirm: []string{"GET_*"}}, want: "runs runs asks runs runs"},
		"disabled wins":    {opts: &mcpadapter.ProtectOptions{Confirm: []string{"*_note"}, Disabled: []string{"add_note"}}, want: "hidden runs asks runs runs"},
		"read-only":        {opts: &mcpadapter.ProtectOptions{ReadOnly: true}, want: "hidden hidden runs hidden hidden"},
		"environment adds": {
			opts: &mcpadapter.ProtectOptions{Confirm: []string{"add_note"}},
			env:  map[string]string{"PLANAPPLY_CONFIRM_TOOLS": file, "PLANAPPLY_DISABLED_TOOLS": "list_notes, delete_notes", "PLANAPPLY_READ_ONLY": "false"},
			want: "asks hidden runs hidden asks",
		},
		"read-only by environment": {env: map[string]string{"PLANAPPLY_READ_ONLY": " Yes"}, want: "hidden hidden runs hidden hidden"},
	} {
		t.Run(name, func(t *testing.T) {
			for key, value := range tc.env {
				t.Setenv(key, value)
			}
			r := newRig(t, nil)
			require.NoError(t, r.Protect(tc.opts))
			r.addExisting()
			assert.Equal(t, tc.want, fates(t, r))
		})
	}
}

func TestProtectAsks(t *testing.T) {
	test := func(t *testing.T, c *client) {
		r := newRig(t, nil)
		r.addExisting()
		amount := func(args json.RawMessage) int {
			var in struct{ Amount int }
			assert.NoError(t, json.Unmarshal(args, &in))
			return in.Amount
		}
		require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{
			Auto: true,
			RequiresApproval: func(_ context.Context, _ approval.Call, args json.RawMessage) (approval.Verdict, error) {
				if amount(args) > 500 {
					return approval.Ask("above 500"), nil
				}
				return approval.Allow(), nil
			},
			Describe: func(tool string, _ json.RawMessage) approval.Impact { return approval.Impact{Summary: "Use " + tool} },
		}))
		c.with(always(yes)).join(r)
		assert.Equal(t, `{}`, c.call("send_mail", nil).text())
		c.call("send_mail", object{"amount": 501, "n": 10}).refused(approval.ErrInvalidArguments)
		assert.Equal(t, `{"amount":501}`, c.call("send_mail", object{"amount": 501}).text())
		require.Len(t, c.questions(), 1)
		assert.Contains(t, c.questions()[0].Message, "Use send_mail")
		r.ran(2)
	}
	everywhere(t, test)
	test(t, &client{version: modern, transport: "stateless", token: "ana"})
}

func TestProtectSeesLaterAndReplacedTools(t *testing.T) {
	r := newRig(t, nil)
	require.NoError(t, r.Protect(nil))
	c := (&client{version: legacy}).join(r)
	_, err := c.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "sync"})
	require.ErrorContains(t, err, "unknown tool")
	r.server.AddTool(rawTool("sync", reads), r.echo)
	assert.False(t, c.call("sync", nil).IsError)
	r.server.AddTool(rawTool("sync", nil), r.echo)
	c.call("sync", nil).refused(approval.ErrCannotAsk)
	r.ran(1)
}

func TestProtectDoesNotAskTwice(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		mcpadapter.AddPair(r.Adapter, r.refund(), nil)
		wrapped := rawTool("wrapped", nil)
		h, err := r.Wrap(wrapped, r.echo, nil)
		require.NoError(t, err)
		r.server.AddTool(wrapped, h)
		// A marker that was copied, or that came from another server, gates nothing.
		copied, foreign := *wrapped, rawTool("foreign", nil)
		copied.Name, foreign.Meta = "copied", mcp.Meta{"planapply/gate": "guarded"}
		r.server.AddTool(&copied, r.echo)
		r.server.AddTool(foreign, r.echo)
		for range 2 {
			require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{Confirm: []string{"*"}}))
		}
		c := (&client{version: version}).with(always(yes)).join(r)
		c.call("refund_apply", c.plan(large)).ok()
		for i, name := range []string{"wrapped", "copied", "foreign"} {
			assert.False(t, c.call(name, nil).IsError)
			assert.Len(t, c.questions(), i+2)
		}
		r.ran(4)
	})
}

func TestProtectWarnsOnceOfUnmatchedNames(t *testing.T) {
	r := newRig(t, nil)
	for range 2 {
		require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{Confirm: []string{"send_mial", "list_notes"}}))
	}
	r.addExisting()
	assert.Equal(t, "runs runs runs asks runs", fates(t, r))
	assert.Equal(t, 1, strings.Count(r.logged(), "matches no tool"))
	assert.Contains(t, r.logged(), `did you mean \"send_mail\"`)
}

func TestUnreadableListStopsTheServer(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing.txt")
	for key, value := range map[string]string{"PLANAPPLY_CONFIRM_TOOLS": missing, "PLANAPPLY_DISABLED_TOOLS": missing, "PLANAPPLY_READ_ONLY": "ture"} {
		t.Run(key, func(t *testing.T) {
			t.Setenv(key, value)
			r := newRig(t, nil)
			r.addExisting()
			require.ErrorContains(t, r.Protect(nil), key)
			(&client{version: modern}).join(r).call("get_note", nil).refused(approval.ErrUnavailable)
			r.ran(0)
		})
	}
	assert.ErrorContains(t, newRig(t, nil).Protect(&mcpadapter.ProtectOptions{Confirm: []string{missing}}), "path")
}

func TestToolListFlag(t *testing.T) {
	var list mcpadapter.ToolList
	flags := flag.NewFlagSet("server", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Var(&list, "confirm", "")
	require.NoError(t, flags.Parse([]string{"-confirm", "a, b*", "-confirm", "c"}))
	assert.Equal(t, "a,b*,c", list.String())
	assert.ErrorContains(t, flags.Parse([]string{"-confirm", "./missing"}), "cannot read")
}

func TestAServerBuiltForOneRequestGivesNoFalseWarning(t *testing.T) {
	r := newRig(t, nil)
	build := func(tools ...string) *mcp.Server {
		server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
		for _, name := range tools {
			server.AddTool(rawTool(name, nil), r.echo)
		}
		opts := &mcpadapter.ProtectOptions{Confirm: []string{"set_user", "drop_*"}}
		require.NoError(t, mcpadapter.New(server, r.gate, nil).Protect(opts))
		return server
	}
	(&client{version: modern}).connect(t, build("get_user")).call("get_user", nil)
	(&client{version: modern}).connect(t, build("get_user")).tools()
	(&client{version: modern, transport: "stateless", token: "ana"}).connect(t, build("get_user", "help")).call("get_user", nil)
	assert.Empty(t, r.logged())

	lasting := (&client{version: modern}).connect(t, build("set_user"))
	lasting.tools()
	lasting.tools()
	assert.Contains(t, r.logged(), `\"drop_*\" matches no tool`)
}
