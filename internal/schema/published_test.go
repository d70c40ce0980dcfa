package schema

import (
	"encoding/json"
	"net/netip"
	"net/url"
	"os"
	"reflect"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type (
	aliased  struct{ hidden int } //nolint:unused // Its schema is that of another type.
	extended struct {
		N int `json:"n"`
	}
	inner struct {
		ID string `json:"id"`
	}
)

func (aliased) JSONSchemaAlias() any                   { return "" }
func (extended) JSONSchemaExtend(s *jsonschema.Schema) { s.Title = "Extended" }

// published are the types whose schemas testdata/published.json holds, as the
// first release published them. invopop says whether its reflector gives the same.
var published = map[string]struct {
	typ     reflect.Type
	invopop bool
}{
	"scalars": {reflect.TypeFor[struct {
		S string   `json:"s" jsonschema:"minLength=1,description=text"`
		N int      `json:"n,omitempty" jsonschema:"minimum=1,default=2"`
		L []string `json:"l" jsonschema:"minItems=1"`
	}](), true},
	"hooks": {reflect.TypeFor[struct {
		Own      colour   `json:"own"`
		Aliased  aliased  `json:"aliased"`
		Extended extended `json:"extended"`
	}](), true},
	"bare description": {reflect.TypeFor[Extra](), false},
	"shadowed field": {reflect.TypeFor[struct {
		ID int `json:"id"`
		inner
	}](), false},
	"text marshaler": {reflect.TypeFor[struct{ Addr netip.Addr }](), false},
	"url":            {reflect.TypeFor[struct{ U url.URL }](), false},
	"json number":    {reflect.TypeFor[struct{ N json.Number }](), false},
	"unsigned":       {reflect.TypeFor[struct{ N uint }](), false},
	"awkward":        {reflect.TypeFor[awkward](), false},
	"constraints":    {reflect.TypeFor[order](), false},
}

// Users test their tool lists, so a published schema must not change. The walk
// in generate.go can go once invopop's reflector matches on every type.
func TestPublishedSchemasStayEqual(t *testing.T) {
	data, err := os.ReadFile("testdata/published.json")
	require.NoError(t, err)
	var golden map[string]struct{ Input, Output any }
	require.NoError(t, json.Unmarshal(data, &golden))
	require.Len(t, golden, len(published))

	decoded := func(data []byte) (v any) {
		require.NoError(t, json.Unmarshal(data, &v))
		return v
	}
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true}
	for name, c := range published {
		s, err := For(c.typ)
		require.NoError(t, err, name)
		assert.Equal(t, golden[name].Input, decoded(s.Input()), name)
		assert.Equal(t, golden[name].Output, decoded(s.Output()), name)

		reflected := reflector.ReflectFromType(c.typ)
		reflected.Version = ""
		theirs, err := Normalize(reflected)
		require.NoError(t, err, name)
		assert.Equal(t, c.invopop, reflect.DeepEqual(golden[name].Input, decoded(theirs)), "%s: invopop gives %s", name, theirs)
	}
}
