package schema

import (
	"encoding/json"
	"strings"
	"testing"

	google "github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type order struct {
	Cents int64        `json:"cents" jsonschema:"minimum=1,maximum=9007199254740993"`
	Mode  string       `json:"mode,omitempty" jsonschema:"enum=fast,enum=slow,default=slow"`
	Pin   string       `json:"pin,omitempty" jsonschema:"pattern=^[0-9]{4\\,6}$"`
	Price float64      `json:"price,omitempty" jsonschema:"multipleOf=0.01"`
	To    []string     `json:"to,omitzero" jsonschema:"minItems=1,uniqueItems,format=email"`
	Small int8         `json:"small,omitempty"`
	ID    int          `json:"id,omitempty,string" jsonschema:"maximum=5"`
	By    map[int]bool `json:"by,omitempty"`
}

func accept(s *Schema, args string) string {
	out, err := s.Accept([]byte(args))
	if err != nil {
		return err.Error()
	}
	return string(out)
}

func TestAccept(t *testing.T) {
	s := must[order](t)
	for args, want := range map[string]string{
		`{"cents":9007199254740993,"price":0.07}`: `{"cents":9007199254740993,"mode":"slow","price":0.07}`,
		`{"cents":1.0e2,"mode":null,"to":null}`:   `{"cents":100,"mode":"slow"}`,
		`{"cents":9007199254740994}`:              "cents must be at most 9007199254740993",
		`{"cents":1e999}`:                         "cents must be at most 9007199254740993",
		`{"cents":1e999999999}`:                   "a number has more than 1000 digits",
		`{"cents":1.5}`:                           "cents must be an integer, not a fraction",
		`{"cents":null}`:                          "cents must be an integer, not null",
		``:                                        "cents is required",
		`[]`:                                      "the whole value must be an object, not an array",
		`{"Cents":1}`:                             "Cents differs only by case from the field cents; cents is required",
		`{"cents":1,"x\n":1}`:                     `"x\n" is not a known field (the fields are cents, mode, pin, price, to, small, id, by)`,
		`{"cents":1,"mode":"hunter2"}`:            `mode must be one of "fast", "slow"`,
		`{"cents":1,"pin":"hunter2"}`:             "pin must match the pattern ^[0-9]{4,6}$",
		`{"cents":1,"price":0.075}`:               "price must be a multiple of 0.01",
		`{"cents":1,"to":["A <a@b.c>"]}`:          "to[0] must be in the format email",
		`{"cents":1,"to":["a@b.c","a@b.c"]}`:      "to must have unique items, but 0 and 1 are equal",
		`{"cents":1,"small":128}`:                 "small must be at most 127",
		`{"cents":1,"id":"6"}`:                    "id must be at most 5",
		`{"by":{"x":true},"cents":1}`:             "by.x is not a valid key: want an integer within range",
	} {
		assert.Equal(t, want, accept(s, args), args)
	}
	flood := accept(s, `{"cents":1,"to":[`+strings.Repeat(`1,`, 5000)+`1],"`+strings.Repeat("k", 5000)+`":1}`)
	assert.Less(t, len(flood), 400)
	assert.True(t, strings.HasSuffix(flood, "and more"))
}

func TestNestedDefaults(t *testing.T) {
	type options struct {
		N []int `json:"n,omitempty" jsonschema:"default=1,default=2"`
	}
	s := must[struct {
		A options  `json:"a,omitzero"`
		B *options `json:"b,omitempty"`
	}](t)
	assert.Equal(t, `{"a":{"n":[1,2]}}`, accept(s, `{}`))
}

func TestCheck(t *testing.T) {
	s := must[order](t)
	assert.NoError(t, s.Check([]byte(`{"cents":1,"mode":null}`)))
	assert.EqualError(t, s.Check([]byte(`{"cents":0,"to":null}`)), "cents must be at least 1; to must have at least 1 item")
	assert.NoError(t, must[Extra](t).Check([]byte(`never read`)))
}

func TestHandWritten(t *testing.T) {
	s, err := From(json.RawMessage(`{"type":"object","$defs":{"n":{"type":"integer","default":3}},"properties":{
		"amount":{"maximum":9007199254740993},"n":{"$ref":"#/$defs/n"},"mail":{"format":"email"},
		"pin":{"anyOf":[{"type":"null"},{"maxLength":4,"properties":{"deep":{"maximum":1}}}]}},
		"dependentRequired":{"from":["to"]}}`))
	require.NoError(t, err)
	for args, want := range map[string]string{
		`{"amount":9007199254740993,"mail":"x","open":1}`: `{"amount":9007199254740993,"mail":"x","n":3,"open":1}`,
		`{"AMOUNT":1e30}`:    "AMOUNT differs only by case from the field amount",
		`{"pin":{"Deep":9}}`: "pin.Deep differs only by case from the field deep",
		`{"n":"3"}`:          "n must be an integer, not a string",
		`{"pin":"hunter2"}`:  "pin does not satisfy the schema's anyOf",
		`{"x":1e999999}`:     "a number has more than 1000 digits",
		`{"from":"hunter2"}`: "to is required when from is given",
	} {
		assert.Equal(t, want, accept(s, args), args)
	}

	endless, err := From([]byte(`{"properties":{"a":{"$ref":"#","default":{}}}}`))
	require.NoError(t, err)
	assert.Equal(t, `{"a":{}}`, accept(endless, `{}`), "a default is not filled in inside itself")

	for _, bad := range []any{
		nil, (*google.Schema)(nil), "text", []byte(`{`), []byte(`{"type":"strnig"}`), []byte(`{"minimum":"1"}`),
		[]byte(`{"$ref":"#"}`), []byte(`{"$ref":"#/$defs/gone"}`), []byte(`{"$ref":"other.json"}`), []byte(`{"pattern":"("}`),
	} {
		_, err := From(bad)
		assert.ErrorContains(t, err, "invalid schema", "%s", bad)
	}
}

// A schema must decide as go-sdk's validator does, wherever that one is exact.
func TestAgreesWithTheValidatorOfGoSDK(t *testing.T) {
	keywords := []string{
		`"type":"integer"`, `"type":["string","null","array"]`, `"enum":[1,"a",[1],null]`, `"const":{"a":1}`, `"minimum":1`,
		`"exclusiveMaximum":2`, `"multipleOf":0.5`, `"minLength":2`, `"maxLength":1`, `"pattern":"^a"`, `"minItems":2`,
		`"uniqueItems":true`, `"required":["a"]`, `"maxProperties":1`, `"additionalProperties":@`, `"items":@`,
		`"prefixItems":[@]`, `"properties":{"a":@}`, `"patternProperties":{"^b":@}`, `"allOf":[@,@]`, `"oneOf":[@,@]`, `"not":@`,
		`"anyOf":[@,@]`, `"contains":@`, `"propertyNames":@`, `"unevaluatedItems":@`, `"unevaluatedProperties":@`,
		`"if":@,"then":@`, `"dependentSchemas":{"a":@}`,
	}
	var draw func(t *rapid.T, depth int) string
	draw = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return rapid.SampledFrom([]string{"true", "false", `{"type":"integer"}`}).Draw(t, "leaf")
		}
		name := func(s string) string { return strings.Split(s, ":")[0] }
		text := strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(keywords), 0, 3, name).Draw(t, "keywords"), ",")
		for strings.Contains(text, "@") {
			text = strings.Replace(text, "@", draw(t, depth-1), 1)
		}
		return "{" + text + "}"
	}
	schemas := rapid.Custom(func(t *rapid.T) string { return draw(t, 2) })
	for seed := range 400 {
		text := schemas.Example(seed)
		ours, err := From([]byte(text))
		require.NoError(t, err, text)
		var theirs google.Schema
		require.NoError(t, json.Unmarshal([]byte(text), &theirs))
		resolved, err := theirs.Resolve(nil)
		require.NoError(t, err)
		for value := range strings.FieldsSeq(`null true 0 1 1.0 1.25 2 "a" "éb" [] [1] [1,1.0] ["a",2] {} {"a":1} {"a":"a","b":2} {"c":[1]}`) {
			var instance any
			require.NoError(t, json.Unmarshal([]byte(value), &instance))
			_, err := ours.Accept([]byte(value))
			require.Equal(t, resolved.Validate(instance) == nil, err == nil, "%s against %s: %v", value, text, err)
		}
	}
}

func BenchmarkAccept(b *testing.B) {
	s, args := must[order](b), []byte(`{"cents":2500,"mode":"fast","small":3}`)
	for b.Loop() {
		_, _ = s.Accept(args)
	}
}
