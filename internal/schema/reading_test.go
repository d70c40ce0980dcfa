package schema

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func from(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := From([]byte(text))
	require.NoError(t, err)
	return s
}

func TestNearMisses(t *testing.T) {
	s := from(t, `{"type":"object","required":["n"],"properties":{
		"n":{"type":"integer","maximum":9},"on":{"type":"boolean","default":true},"text":{"type":"string"},
		"maybe":{"anyOf":[{"type":"number"},{"type":"null"}]},"either":{"type":["string","integer"]},"size":{"enum":[1,2]},
		"ids":{"type":"array","items":{"type":"integer"}},"env":{"type":"object","additionalProperties":{"type":"string"}}}}`)
	for sent, meant := range map[string]string{
		`{"n":"2"}`:                                      `{"n":2,"on":true}`,
		`{"n":"2.0","on":"False"}`:                       `{"n":2,"on":false}`,
		`{"n":1,"on":null,"text":null}`:                  `{"n":1,"on":true}`,
		`{"ids":"[1, \"2\"]","n":1}`:                     `{"ids":[1,2],"n":1,"on":true}`,
		`{"env":"{\"A\":\"1\"}","n":1}`:                  `{"env":{"A":"1"},"n":1,"on":true}`,
		`{"maybe":"0.5","n":1}`:                          `{"maybe":0.5,"n":1,"on":true}`,
		`{"n":1,"size":"2"}`:                             `{"n":1,"on":true,"size":2}`,
		`{"either":"3","maybe":null,"n":"1","text":"4"}`: `{"either":"3","maybe":null,"n":1,"on":true,"text":"4"}`,
	} {
		reading, err := s.Read([]byte(sent))
		require.NoError(t, err, sent)
		assert.Equal(t, meant, string(reading.JSON))
		require.Error(t, reading.Doubt, sent)
		assert.Equal(t, reading.Doubt.Error(), accept(s, sent), "the doubt is why Accept refuses it")
		coerced, err := s.Coerce([]byte(sent))
		require.NoError(t, err)
		assert.Equal(t, meant, string(coerced))
	}
	for sent, want := range map[string]string{
		`{"n":"10"}`:               "n must be at most 9",
		`{"n":"1.5"}`:              "n must be an integer, not a fraction",
		`{"n":"0x2"}`:              "n must be an integer, not a string",
		`{"n":"1,000"}`:            "n must be an integer, not a string",
		`{"n":"true"}`:             "n must be an integer, not a string",
		`{"n":"1e99999"}`:          "a number has more than 1000 digits",
		`{"n":null}`:               "n must be an integer, not null",
		`{"n":1,"on":1}`:           "on must be a boolean, not a number",
		`{"n":1,"text":5}`:         "text must be a string, not a number",
		`{"env":{"A":null},"n":1}`: "env.A must be a string, not null",
		`{"env":"{\"A\":\"1\",\"A\":\"2\"}","n":1}`: "env must be an object, not a string",
	} {
		_, err := s.Read([]byte(sent))
		assert.EqualError(t, err, want, sent)
	}
}

func TestOnlyValidDefaultsAreFilledIn(t *testing.T) {
	for text, want := range map[string]string{
		`"properties":{"a":{"type":"string","default":null}}`:                                                                                  `{}`,
		`"properties":{"a":{"type":["string","null"],"default":null}}`:                                                                         `{"a":null}`,
		`"properties":{"a":{"enum":["x"],"default":""},"b":{"default":1}}`:                                                                     `{"b":1}`,
		`"properties":{"a":{"$ref":"#/$defs/n","maximum":1}},"$defs":{"n":{"default":3}}`:                                                      `{}`,
		`"$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"$ref":"#/definitions/n","default":2}},"definitions":{"n":{}}`: `{"a":2}`,
		`"anyOf":[{"properties":{"a":{"default":1}}}]`:                                                                                         `{}`,
		`"properties":{"a":{"default":1}},"dependentRequired":{"a":["b"]}`:                                                                     `{}`,
		`"properties":{"a":{"default":1}},"minProperties":1`:                                                                                   `{"a":1}`,
	} {
		assert.Equal(t, want, accept(from(t, `{"type":"object",`+text+`}`), `{}`), text)
	}
}

func TestAReadingListsItsDefaults(t *testing.T) {
	s := from(t, `{"type":"object","dependentRequired":{"public":["owner"]},"properties":{"public":{"default":true},
		"options":{"properties":{"force":{"default":false}}},"lines":{"items":{"properties":{"count":{"default":1}}}}}}`)
	reading, err := s.Read([]byte(`{"lines":[{"count":5},{},{}]}`))
	require.NoError(t, err)
	assert.NoError(t, reading.Doubt)
	assert.Equal(t, `{"lines":[{"count":5},{"count":1},{"count":1}],"options":{"force":false},"public":true}`, string(reading.JSON),
		"a hook learns every default, even where they break a rule of the whole")
	assert.Equal(t, []Default{
		{Path: "lines[1].count", Value: json.RawMessage(`1`), Others: 1},
		{Path: "options", Value: json.RawMessage(`{"force":false}`)},
		{Path: "public", Value: json.RawMessage(`true`)},
	}, reading.Defaults)
}

func TestKeysThatDifferOnlyByCase(t *testing.T) {
	const twins = `{"env":{"NO_PROXY":"a","no_proxy":"a"}}`
	const doubt = "the keys env.NO_PROXY and env.no_proxy differ only by case"
	for env, want := range map[string]string{
		`{"type":"object","additionalProperties":{"type":"string"}}`:              twins,
		`{"type":"object","additionalProperties":true}`:                           twins,
		`{"type":"object","patternProperties":{".":{}}}`:                          twins,
		`{"anyOf":[{"type":"null"},{"type":"object","additionalProperties":{}}]}`: twins,
		`{}`: twins,
		`{"properties":{"NO_PROXY":{},"no_proxy":{}}}`:               twins,
		`{"type":"object"}`:                                          doubt,
		`{"properties":{"no_proxy":{}},"additionalProperties":true}`: "env.NO_PROXY differs only by case from the field no_proxy",
		`{"required":["no_proxy"],"additionalProperties":true}`:      "env.NO_PROXY differs only by case from the field no_proxy",
	} {
		assert.Equal(t, want, accept(from(t, fmt.Sprintf(`{"type":"object","properties":{"env":%s}}`, env)), twins), env)
	}
	assert.Equal(t, twins, accept(must[struct {
		Env map[string]string `json:"env"`
	}](t), twins))

	silent := from(t, `{"type":"object"}`)
	assert.Equal(t, doubt, accept(silent, twins))
	reading, err := silent.Read([]byte(twins))
	require.NoError(t, err)
	assert.EqualError(t, reading.Doubt, doubt)
}

func TestOpenLetsUnknownFieldsThrough(t *testing.T) {
	s := must[order](t)
	assert.Equal(t, s.Input(), s.Open().Input())
	assert.Equal(t, `{"cents":1,"mode":"slow","x":1}`, accept(s.Open(), `{"cents":1,"x":1}`))
	assert.Equal(t, "Mode differs only by case from the field mode", accept(s.Open(), `{"Mode":"x","cents":1}`))
	assert.Contains(t, accept(s, `{"cents":1,"x":1}`), "x is not a known field")
}
