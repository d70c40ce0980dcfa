package schema

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDialectsAndPatterns(t *testing.T) {
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`
	for _, c := range []struct{ root, a, good, bad, want string }{
		{"", `{"pattern":"^(?!\\.).+$"}`, `"a.b"`, `".b"`, `a must match the pattern ^(?!\.).+$`},
		{"", `{"pattern":"^(?=\\p{L})\\u00e9"}`, `"é"`, `"e"`, "a must match the pattern"},
		{"", `{"pattern":"^(.)\\1\\_$"}`, `"aa_"`, `"ab_"`, "a must match the pattern"},
		{"", `{"pattern":"(?i)^[[:alpha:]]\\z"}`, `"Q"`, `"1"`, "a must match the pattern"},
		{"", `{"patternProperties":{"^(?!x-)":{"type":"null"}}}`, `{"x-a":1}`, `{"b":1}`, "a.b must be null, not a number"},
		{"", `{"items":[{"type":"string"}],"additionalItems":{"type":"null"}}`, `["x",null]`, `["x",1]`, "a[1] must be null"},
		{"", `{"minimum":0,"exclusiveMinimum":true}`, `1`, `0`, "a must be greater than 0"},
		{"", `{"required":["x","x"],"enum":null,"anyOf":[]}`, `{"x":1}`, `{}`, "a.x is required"},
		{"", `{"propertyNames":{"maxLength":1}}`, `{"x":1}`, `{"xy":1}`, "a.xy is not a valid key"},
		{"", `{"uniqueItems":true}`, `[[1],[-1],"1",{"a":1}]`, `[{"a":[1]},{"a":[1.0]}]`, "0 and 1 are equal"},
		{"", `{"$dynamicAnchor":"n","type":"array","items":{"$dynamicRef":"#n"}}`, `[[]]`, `[[1]]`, "a[0][0] must be an array"},
		{"", `{"$ref":"https://json-schema.org/draft/2020-12/schema"}`, `{"items":{"items":{"items":{}}}}`, `{"title":1}`, "a.title must be a string"},
		{draft7, `{"type":"string","format":"email"}`, `"no address"`, `1`, "a must be a string"},
		{`"$schema":"http://json-schema.org/draft-04/schema#",`, `{"maximum":1}`, `1`, `2`, "a must be at most 1"},
		{`"$schema":"https://json-schema.org/draft/2019-09/schema",`, `{"contains":{"const":1}}`, `[0,1]`, `[0]`, "the schema's contains"},
	} {
		s := from(t, `{`+c.root+`"type":"object","properties":{"a":`+c.a+`}}`)
		assert.Equal(t, `{"a":`+c.good+`}`, accept(s, `{"a":`+c.good+`}`), c.a)
		assert.Contains(t, accept(s, `{"a":`+c.bad+`}`), c.want, c.a)
	}
}

func TestServedChecksWhatItCan(t *testing.T) {
	for a, want := range map[string]string{
		`{"type":"strnig"}`:                     "#/properties/a/type",
		`{"type":"object","required":true}`:     "#/properties/a/required",
		`{"minimum":"1"}`:                       "#/properties/a/minimum",
		`"string"`:                              "#/properties/a",
		`{"pattern":"("}`:                       "#/properties/a/pattern",
		`{"items":{"type":"str"}}`:              "#/properties/a/items/type",
		`{"$ref":"#/$defs/gone"}`:               "#/properties/a/$ref",
		`{"anyOf":[{"$ref":"other.json"}]}`:     "#/properties/a/anyOf/0/$ref",
		`{"oneOf":[{"type":"x"},{"type":"y"}]}`: "#/properties/a/oneOf",
		`{"not":{"type":"x"}}`:                  "#/properties/a/not",
		`{"patternProperties":{"(":{}},"additionalProperties":false}`: "#/properties/a/patternProperties",
	} {
		text := `{"type":"object","properties":{"a":` + a + `,"n":{"maximum":1}}}`
		s, err := Served([]byte(text))
		require.NoError(t, err, a)
		assert.Equal(t, []string{want}, s.Ignored(), a)
		assert.Equal(t, text, string(s.Input()))
		assert.Equal(t, `{"a":{"x":1}}`, accept(s, `{"a":{"x":1}}`), a)
		assert.Equal(t, "n must be at most 1", accept(s, `{"n":2}`), a)
	}
	for text, want := range map[string]string{
		`{"type":"object","$schema":"urn:own:dialect"}`: "#/$schema",
		`{"type":"object","$ref":"#"}`:                  "#",
		`{"type":"object","multipleOf":1e99999999999}`:  "#",
	} {
		s, err := Served([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, []string{want}, s.Ignored())
		assert.True(t, s.IsObject())
		assert.Equal(t, `{"a":1}`, accept(s, `{"a":1}`))
	}
}

func TestNothingIsLoaded(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer web.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte(`{}`), 0o600))
	for _, target := range []string{web.URL, "file://" + filepath.ToSlash(file)} {
		for _, keyword := range []string{"$ref", "$schema"} {
			_, err := From(map[string]string{keyword: target})
			assert.ErrorContains(t, err, "invalid schema", target)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	nested := func(open, closer string) string { return strings.Repeat(open, 60) + "1" + strings.Repeat(closer, 60) }
	for text, value := range map[string]string{
		`{"allOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`:                                        nested("[", "]"),
		`{"items":{"$ref":"#"},"contains":{"$ref":"#"}}`:                                                   nested("[", "]"),
		`{"not":{"items":{"$ref":"#"}},"unevaluatedItems":{"$ref":"#"}}`:                                   nested("[", "]"),
		`{"$dynamicAnchor":"n","items":{"$dynamicRef":"#n"},"if":{"items":{"$dynamicRef":"#n"}}}`:          nested("[", "]"),
		`{"properties":{"a":{"$ref":"#"}},"patternProperties":{"a":{"$ref":"#"}}}`:                         nested(`{"a":`, "}"),
		`{"properties":{"a":{"$ref":"#"}},"dependentSchemas":{"a":{"additionalProperties":{"$ref":"#"}}}}`: nested(`{"a":`, "}"),
	} {
		assert.Contains(t, accept(from(t, text), value), "make it flatter", text)
	}

	number := from(t, `{"type":"integer"}`)
	key := strings.Repeat("7", 2500)
	assert.Equal(t, key, accept(number, key), "a long number is not a costly one")
	for _, costly := range []string{strings.Repeat("7", 1_000_000), "0e99999999999999999999", "1e-1001"} {
		assert.Equal(t, "a number has more than 1000 digits", accept(number, costly))
	}

	lookahead := from(t, `{"pattern":"^(?!\\.)(?:a|b)+$"}`)
	long := `"` + strings.Repeat("ab", 25_000) + `"`
	assert.Equal(t, long, accept(lookahead, long))
}

// Under "not", a match that was given up must not count as no match.
func TestASlowPatternRefuses(t *testing.T) {
	t.Parallel()
	s := from(t, `{"not":{"pattern":"^(?=a)(a|aa|a?)+\\1$"}}`)
	assert.Contains(t, accept(s, `"`+strings.Repeat("a", 80)+`!"`), "takes too long")
}
