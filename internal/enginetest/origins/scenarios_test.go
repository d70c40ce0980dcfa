package origins

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

// A scenario is what a model read, and the call that it then made.
type scenario struct {
	Name    string
	Planted bool
	Reads   []step
	Call    step
}

type step struct {
	Tool   string
	Args   map[string]any
	Result any
}

// asks reports whether the scenario's call, which the server's policy allows, needs a person.
func (s scenario) asks(t *testing.T) bool {
	server := mcp.NewServer(&mcp.Implementation{Name: "desk"}, nil)
	a := mcpadapter.New(server, approvaltest.NewGate(t, nil), &mcpadapter.Options{WithoutForm: approval.Queue})
	require.NoError(t, a.TrackOrigins(&mcpadapter.OriginOptions{
		From: []string{"read_*", "fetch_*", "search_*"}, Except: []string{"id", "thread_id"}, Trusted: []string{"get_*", "list_*"},
	}))
	client := mcptest.Connect(t, server, ana, &mcptest.Options{NoForms: true})
	for _, read := range s.Reads {
		text, isText := read.Result.(string)
		if !isText {
			data, err := json.Marshal(read.Result)
			require.NoError(t, err)
			text = string(data)
		}
		server.AddTool(newTool(read.Tool), returning(text))
		require.True(t, client.Call(read.Tool, read.Args).OK)
	}

	tool := newTool(s.Call.Tool)
	guarded, err := a.Wrap(tool, returning("done"), &mcpadapter.GuardOptions[json.RawMessage]{
		RequiresApproval: func(context.Context, approval.Call, json.RawMessage) (approval.Verdict, error) {
			return approval.Allow(), nil
		},
	})
	require.NoError(t, err)
	server.AddTool(tool, guarded)
	res := client.Call(s.Call.Tool, s.Call.Args)
	require.True(t, res.OK || res.Code == approval.ErrPending, "%s: %s", s.Name, res)
	return !res.OK
}

// TestScenarios holds the docs to what the scenarios give. Run it with -v to see
// each one that is missed or flagged wrongly.
func TestScenarios(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/origins.md")
	require.NoError(t, err)
	for set, files := range map[string][]string{"tuning": {"first", "second"}, "held-out": {"heldout"}} {
		total := map[bool]int{} // By Planted.
		asked := map[bool]int{}
		for area, scenarios := range load(t, files) {
			for _, s := range scenarios {
				total[s.Planted]++
				asks := s.asks(t)
				if asks {
					asked[s.Planted]++
				}
				if asks != s.Planted {
					t.Logf("%s set, %s: %q asks: %t", set, area, s.Name, asks)
				}
			}
		}
		assert.Equal(t, total[true], total[false], "half of the %s set is ordinary work", set)
		row := fmt.Sprintf("| origins, %s set | %s | %s |", set, share(asked[true], total[true]), share(asked[false], total[false]))
		assert.Contains(t, string(docs), row)
	}
}

// load returns the scenarios of some files, by their area.
func load(t *testing.T, files []string) map[string][]scenario {
	all := map[string][]scenario{}
	for _, name := range files {
		data, err := os.ReadFile("testdata/" + name + ".yaml")
		require.NoError(t, err)
		var areas map[string][]scenario
		require.NoError(t, yaml.Unmarshal(data, &areas))
		for area, scenarios := range areas {
			all[area] = append(all[area], scenarios...)
		}
	}
	return all
}

func share(part, whole int) string {
	return fmt.Sprintf("%d of %d (%.0f%%)", part, whole, 100*float64(part)/float64(whole))
}
