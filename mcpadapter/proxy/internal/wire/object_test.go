package wire_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// The gate judges what Parse reads, and the upstream reads what JSON writes.
func FuzzAnObjectReadsAndWritesAsEncodingJSONDoes(f *testing.F) {
	for _, seed := range []string{
		``, `null`, `[{}]`, `"{"`, `{}`, `{"a":`, ` { "a" : [1, {"}": "\""}] , "b":null } `,
		`{"name":"a","n\u0061me":"b"}`, `{"":1e400,"<\n>":-0.10,"\ud800":true}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := wire.Parse(data)
		require.True(t, json.Valid(got.JSON()))
		if !utf8.Valid(data) {
			return // encoding/json replaces the bytes of such a key as it reads, and JSON as it writes.
		}
		var want map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil || want == nil {
			want = map[string]json.RawMessage{}
		}
		require.Equal(t, wire.Object(want), got)
		require.Equal(t, got, wire.Parse(got.JSON()))
	})
}
