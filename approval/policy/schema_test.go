package policy

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/policy/internal/yamldoc"
	"github.com/planapply/planapply/internal/schema"
)

func TestSchemaHasTheParsersKeys(t *testing.T) {
	type object struct {
		ID         string                     `json:"$id"`
		Required   []string                   `json:"required"`
		Properties map[string]json.RawMessage `json:"properties"`
		Defs       map[string]*object         `json:"$defs"`
	}
	var root object
	require.NoError(t, json.Unmarshal(Schema(), &root))
	assert.Equal(t, schemaURL, root.ID)
	root.Defs["file"] = &root
	for name, keys := range map[string]keySet{
		"file": fileKeys, "entry": entryKeys, "rule": ruleKeys, "preview": previewKeys,
		"budget": budgetKeys, "origins": originsKeys, "test": testKeys, "caller": callerKeys,
	} {
		assert.ElementsMatch(t, keys.required, root.Defs[name].Required, name)
		assert.ElementsMatch(t, slices.Concat(keys.required, keys.optional), slices.Collect(maps.Keys(root.Defs[name].Properties)), name)
	}
}

func TestSchemaJudgesFilesAsTheParserDoes(t *testing.T) {
	compiled, err := schema.From(Schema())
	require.NoError(t, err)
	validate := func(text string) error {
		_, root := yamldoc.Parse(text)
		_, err := compiled.Accept(root.JSON())
		return err
	}
	good, err := os.ReadFile("testdata/support.yaml")
	require.NoError(t, err)
	require.NoError(t, validate(string(good)))
	require.NoError(t, validate(string(Init(nil, nil))))
	for right, wrong := range map[string]string{"once: 1h": "once: 1d", "limit: 500000": "limit: '5'", "then: deny": "then: no", "secrets:": "secret:"} {
		assert.Error(t, validate(strings.Replace(string(good), right, wrong, 1)), wrong)
	}
}
