package schema

import (
	"encoding/json"
	"math/big"
	"net/netip"
	"reflect"
	"testing"
	"time"

	google "github.com/google/jsonschema-go/jsonschema"
	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
)

type (
	tree   struct{ Kids []*tree }
	colour string
	Extra  struct {
		Note string `json:"note" jsonschema:"Why, in a few words"`
	}
	awkward struct {
		*Extra
		Any   any                `json:"any"`
		Bytes []byte             `json:"bytes"`
		Raw   json.RawMessage    `json:"raw,omitempty"`
		Tree  jsontype.Raw[tree] `json:"tree,omitzero"`
		At    *time.Time         `json:"at"`
		ID    *int64             `json:"id,string"`
		Big   *big.Int           `json:"big"`
		Addr  netip.Addr         `json:"addr"`
		Map   map[int]any        `json:"map"`
		List  []*uint8           `json:"list"`
		Mail  string             `json:"mail" jsonschema:"format=email,description=To\\, only"`
		Hue   colour             `json:"hue"`
	}
)

func (colour) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Enum: []any{"red"}}
}

func must[T any](t testing.TB) *Schema {
	t.Helper()
	s, err := For(reflect.TypeFor[T]())
	require.NoError(t, err)
	return s
}

func TestInputIsPortable(t *testing.T) {
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"properties":{
		"note":{"type":"string","description":"Why, in a few words"},
		"any":{},"raw":{},"tree":{},
		"bytes":{"type":"string","description":"Format: base64"},
		"at":{"type":"string","format":"date-time"},
		"id":{"type":"string","pattern":"^-?[0-9]+$"},
		"big":{"type":"integer"},"addr":{"type":"string"},
		"map":{"type":"object","additionalProperties":true},
		"list":{"type":"array","items":{"type":"integer","minimum":0}},
		"mail":{"type":"string","description":"To, only (format: email)"},
		"hue":{"type":"string","enum":["red"]}},
		"required":["note","any","bytes","at","id","big","addr","map","list","mail","hue"]}`, string(must[awkward](t).Input()))
	assert.JSONEq(t, `{"type":"object","properties":{},"additionalProperties":false}`, string(must[*struct{}](t).Input()))
	assert.True(t, must[map[string]any](t).IsObject())
	assert.False(t, must[string](t).IsObject())
	assert.JSONEq(t, `{}`, string(must[any](t).Input()))
}

func TestOutputFitsEveryValue(t *testing.T) {
	output := must[awkward](t).Output()
	assert.NotContains(t, string(output), "true")
	var s google.Schema
	require.NoError(t, json.Unmarshal(output, &s))
	resolved, err := s.Resolve(nil)
	require.NoError(t, err)
	for _, v := range []awkward{{}, {
		Extra: &Extra{}, Any: 1, Bytes: []byte{1}, Raw: []byte(`[]`), At: &time.Time{}, ID: new(int64(1)),
		Big: big.NewInt(1), Map: map[int]any{1: nil}, List: []*uint8{nil, new(uint8(1))},
	}} {
		data, err := exactjson.Marshal(v)
		require.NoError(t, err)
		var instance any
		require.NoError(t, json.Unmarshal(data, &instance))
		assert.NoError(t, resolved.Validate(instance))
	}
	assert.Error(t, resolved.Validate(map[string]any{}))
}

func TestWrongTypesAndTagsNameTheField(t *testing.T) {
	for _, c := range []struct {
		value     any
		tag, want string
	}{
		{0, `jsonschema:"minimun=1"`, `unknown key "minimun"`},
		{"", `jsonschema:"minlength=1"`, "did you mean minLength"},
		{"", `jsonschema:"description=a, b"`, "a comma inside a value"},
		{"", `jsonschema:"pattern=\d"`, "backslash doubled"},
		{0, `jsonschema:"minimum=one"`, "want a number"},
		{0, `jsonschema:"minimum=1,minimum=2"`, "twice"},
		{0, `jsonschema:"minimum=2,maximum=1"`, "no value"},
		{0, `jsonschema:"multipleOf=0"`, "greater than 0"},
		{0, `jsonschema:"enum=a"`, "want an integer"},
		{0, `jsonschema:"default=0,minimum=1"`, "must be at least 1"},
		{int8(0), `jsonschema:"enum=300"`, "at most 127"},
		{"", `jsonschema:"minimum=1"`, "the field is string"},
		{[]int{}, `jsonschema:"maxLength=1"`, "the field is integer"},
		{"", `jsonschema:"maxLength=-1"`, "whole number"},
		{"", `jsonschema:"pattern=("`, "missing closing"},
		{"", `jsonschema:"format=emial"`, "unknown format"},
		{"", `jsonschema:"type=integer"`, "does not fit"},
		{tree{}, ``, "recursive type tree"},
		{func() {}, ``, "JSON cannot hold"},
	} {
		_, err := For(reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeOf(c.value), Tag: reflect.StructTag(c.tag)}}))
		assert.ErrorContains(t, err, "struct.F", c.tag)
		assert.ErrorContains(t, err, c.want, c.tag)
	}
}

func TestNormalize(t *testing.T) {
	got, err := Normalize(json.RawMessage(`{"properties":{"a":true,"b":false,"items":{"items":true,"default":{"not":true}}},
		"additionalProperties":false,"anyOf":[true],"uniqueItems":true,"maximum":9007199254740993}`))
	require.NoError(t, err)
	assert.Equal(t, `{"properties":{"a":{},"b":{"not":{}},"items":{"items":{},"default":{"not":true}}},`+
		`"additionalProperties":false,"anyOf":[{}],"uniqueItems":true,"maximum":9007199254740993}`, string(got))

	inferred, err := google.For[struct{ V any }](nil)
	require.NoError(t, err)
	got, err = Normalize(inferred)
	require.NoError(t, err)
	assert.Contains(t, string(got), `"V":{}`)
}
