package repotest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/policy"
)

func TestDocumentedPoliciesPassTheirCheck(t *testing.T) {
	var blocks []passage
	for _, p := range manual(t) {
		for _, block := range p.yaml {
			if strings.Contains(block.text, "version: 1") { // Slack's manifest is YAML too.
				blocks = append(blocks, block)
			}
		}
	}
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		path := filepath.Join(t.TempDir(), "policy.yaml")
		require.NoError(t, os.WriteFile(path, []byte(block.text), 0o600))
		_, err := policy.Check(path, nil)
		assert.NoError(t, err, block.at)
	}
}
