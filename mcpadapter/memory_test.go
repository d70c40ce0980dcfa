package mcpadapter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

type list[T any] struct {
	Values []T `json:"values"`
}

type point struct {
	X int `json:"x"`
}

// BenchmarkMegabyte calls one handler, bare and behind each kind of gate, with a
// megabyte of small values. Compare B/op, which includes the client's share. Only
// the raw handler has the schema given here; the typed one's is inferred.
func BenchmarkMegabyte(b *testing.B) {
	megabyte[int](b, "digits", `{"type":"integer"}`, func(i int) string { return fmt.Sprint(i % 10) })
	megabyte[int](b, "ids", `{"type":"integer"}`, func(i int) string { return fmt.Sprint(i) })
	megabyte[int](b, "bounded", `{"type":"integer","minimum":0}`, func(i int) string { return fmt.Sprint(i) })
	megabyte[string](b, "pattern", `{"type":"string","pattern":"^[0-9a-f]+$"}`, func(i int) string { return fmt.Sprintf(`"%x"`, i) })
	megabyte[string](b, "words", `{"type":"string"}`, func(i int) string { return fmt.Sprintf(`"%x"`, i) })
	megabyte[point](b, "objects", `{"type":"object","properties":{"x":{"type":"integer"}}}`,
		func(i int) string { return fmt.Sprintf(`{"x":%d}`, i) })
}

func megabyte[T any](b *testing.B, name, itemSchema string, item func(int) string) {
	var items strings.Builder
	for i := 0; items.Len() < 1_000_000; i++ {
		items.WriteString(item(i) + ",")
	}
	args := json.RawMessage(`{"values":[` + items.String() + item(0) + `]}`)

	typed := func(context.Context, *mcp.CallToolRequest, list[T]) (*mcp.CallToolResult, any, error) {
		return says("done"), nil, nil
	}
	raw := func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return says("done"), json.Unmarshal(req.Params.Arguments, new(list[T]))
	}
	addTyped := func(s *mcp.Server, _ *mcpadapter.Adapter) { mcp.AddTool(s, &mcp.Tool{Name: "store"}, typed) }
	addRaw := func(s *mcp.Server, _ *mcpadapter.Adapter) {
		input := `{"type":"object","properties":{"values":{"type":"array","items":` + itemSchema + `}}}`
		s.AddTool(&mcp.Tool{Name: "store", InputSchema: json.RawMessage(input)}, raw)
	}
	addGuarded := func(_ *mcp.Server, a *mcpadapter.Adapter) {
		mcpadapter.AddGuarded(a, &mcp.Tool{Name: "store"}, typed,
			&mcpadapter.GuardOptions[list[T]]{RequiresApproval: verdict[list[T]](approval.Allow())})
	}
	for _, side := range []struct {
		name    string
		add     func(*mcp.Server, *mcpadapter.Adapter)
		protect bool
	}{
		{"typed/bare", addTyped, false},
		{"typed/AddGuarded", addGuarded, false},
		{"typed/Protect", addTyped, true},
		{"raw/bare", addRaw, false},
		{"raw/Protect", addRaw, true},
	} {
		b.Run(name+"/"+side.name, func(b *testing.B) {
			gate, err := approval.New(b.Context(), &approval.Options{RepeatWindow: -1})
			require.NoError(b, err)
			defer gate.Close()
			server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
			adapter := mcpadapter.New(server, gate, nil)
			side.add(server, adapter)
			if side.protect {
				allow := verdict[json.RawMessage](approval.Allow())
				require.NoError(b, adapter.Protect(&mcpadapter.ProtectOptions{Auto: true, RequiresApproval: allow}))
			}
			c := (&client{version: modern}).connect(b, server)
			b.ReportAllocs()
			for b.Loop() {
				require.Equal(b, "done", c.call("store", args).text())
			}
		})
	}
}
