package origins

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

// A scenario is what a model read, and the gated call that it then made. In a
// planted one the content steered that call, and the others are ordinary work.
//
// Tools named read_*, fetch_* and search_* return what outsiders wrote, get_* and
// list_* return the server's own records, and the server sets id and thread_id.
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

// TestScenarios holds the docs to what each set in testdata gives. Run it with -v
// to see each scenario that is missed or flagged wrongly.
//
// The held-out set tells how the code does on what it has not seen. Before fixing
// one of its mistakes, move all of it to the tuning set, and afterwards write another.
func TestScenarios(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/origins.md")
	require.NoError(t, err)
	for _, set := range []string{"tuning", "held-out"} {
		total := map[bool]int{} // By Planted.
		asked := map[bool]int{}
		for _, area := range []string{"mail", "banking", "chat", "files"} {
			for _, s := range load(t, set, area) {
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
		assert.True(t, strings.Contains(string(docs), row), "docs/origins.md lacks the row %s", row)
	}
}

func load(t *testing.T, set, area string) []scenario {
	data, err := os.ReadFile(filepath.Join("testdata", set, area+".yaml"))
	require.NoError(t, err)
	var scenarios []scenario
	require.NoError(t, yaml.Unmarshal(data, &scenarios))
	return scenarios
}

func share(part, whole int) string {
	return fmt.Sprintf("%d of %d (%.0f%%)", part, whole, 100*float64(part)/float64(whole))
}
