package schema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An outline may give only the verdict that the whole value would. Each list is
// many usual elements, with an odd one somewhere among them.
func TestAnOutlineHidesNothing(t *testing.T) {
	lists := []string{
		`{}`, `{"items":false}`, `{"maxItems":9}`, `{"oneOf":[{"minItems":5},{}]}`, `{"uniqueItems":true}`, `{"enum":[[0],[""]]}`, `{"not":{"contains":{"const":7}}}`,
		`{"items":[{},{"type":"null"}]}`, `{"prefixItems":[{},{"type":"null"}]}`,
		`{"oneOf":[{"items":{"type":"integer"}},{"items":{"type":"number"}}]}`,
	}
	for _, item := range []string{
		`{"type":"integer"}`, `{"type":"number"}`, `{"type":["string","boolean"]}`, `{"maximum":5}`, `{"maxLength":1}`,
		`{"$ref":"#/definitions/small"}`, `{"allOf":[{"$ref":"#/definitions/small"}]}`, `{"anyOf":[{"type":"integer"},{"pattern":"^a?$"}]}`,
		`{"required":["x"]}`, `{"properties":{"x":{"type":"integer"}},"additionalProperties":false}`,
		`{"properties":{"x":{"default":1}}}`, `{"properties":{"x":{"maximum":5}}}`, `{"type":"object"}`,
		`{"minimum":1,"exclusiveMaximum":7}`, `{"minimum":0,"exclusiveMinimum":true}`, `{"maximum":1.2}`, `{"minLength":1,"maxLength":3}`,
		`{"oneOf":[{"maximum":2},{"minimum":2}]}`, `{"multipleOf":2}`,
		`{"additionalProperties":{"maximum":5}}`, `{"items":{"type":"integer"}}`,
	} {
		lists = append(lists, `{"items":`+item+`}`)
	}
	usual := []string{`1`, `"a"`, `{"x":1}`, `[1]`}
	odd := []string{`2`, `7`, `-0`, `1.0`, `1.5`, `1e2`, `1e9999`, `"bb"`, `"2"`, `true`, `null`,
		`{}`, `{"x":7}`, `{"x":null}`, `{"x":"1"}`, `{"X":1}`, `{"A":1,"a":1}`, `[]`, `[1,"a"]`,
		`0`, `-3`, `7.5`, `99999999999999999999`, `""`, `"é"`, `"\n"`, `"long"`}
	dialects := []string{"", `"$schema":"http://json-schema.org/draft-04/schema#",`, `"$schema":"http://json-schema.org/draft-07/schema#",`,
		`"$schema":"https://json-schema.org/draft/2019-09/schema",`, `"$schema":"https://json-schema.org/draft/2020-12/schema",`}

	random := rand.New(rand.NewPCG(1, 2))
	passed := map[bool]int{}
	for _, list := range lists {
		var schemas []*Schema
		for _, dialect := range dialects {
			beside := []string{"", `"mode":{"default":"a"},`}[random.IntN(2)]
			s, err := Served([]byte(`{` + dialect + `"definitions":{"small":{"maximum":5}},"properties":{` + beside + `"list":` + list + `}}`))
			require.NoError(t, err)
			schemas = append(schemas, s)
		}
		for _, filler := range usual {
			for _, element := range odd {
				s := schemas[random.IntN(len(schemas))]
				before := random.IntN(50)
				data := []byte(`{"list":[` + strings.Repeat(filler+",", before) + element + strings.Repeat(","+filler, 50-before) + `]}`)
				allowed := changes{defaults: true, integers: true, nulls: random.IntN(2) == 0, nearMisses: random.IntN(2) == 0}
				got, ok := s.runOnOutline(data, allowed)
				passed[ok]++
				if ok {
					require.Equal(t, s.runOnTree(data, allowed), got, "%s against %s", data, s.input)
				}
			}
		}
	}
	assert.Greater(t, passed[true], 300)
	assert.Greater(t, passed[false], 300)
}

func TestALongListOfOneShapeBuildsNoTree(t *testing.T) {
	s, err := From([]byte(`{"properties":{"mode":{"default":"a"},"rows":{"items":{"properties":{"x":{"type":"integer"}}}}}}`))
	require.NoError(t, err)
	var rows strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&rows, `{"x":%d},`, i)
	}
	valid := []byte(`{"rows":[` + rows.String() + `{}]}`)
	assert.Less(t, testing.AllocsPerRun(1, func() { _, err = s.Accept(valid) }), 500.0)
	require.NoError(t, err)

	_, err = s.Accept([]byte(`{"rows":[` + rows.String() + `{"x":"a"}]}`))
	assert.EqualError(t, err, "rows[5000].x must be an integer, not a string")
}
