package policy_test

import (
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/internal/policyfile"
)

func TestInitPassesReadsAndAsksAboutTheRest(t *testing.T) {
	const object = `{"type": "object", "properties": {"a\nhide: [x]": {}}}`
	wordy := newTool("null", object, nil)
	wordy.Description = "Fine.\rpass: ['*']\u2028pin: true\u0085\x1b\ufffd\uffff\xff"
	tools := append(supportTools(),
		wordy, newTool("delete_all", object, readOnly), newTool("update_user", object, readOnly),
		newTool("get_*", object, readOnly), newTool("odd name]\n", object, nil), newTool("2fa.reset", object, nil))
	text := string(policy.Init(tools, nil))
	path := save(t, text)
	_, err := policy.Check(path, &policy.CheckOptions{Tools: tools})
	require.NoError(t, err, text)

	f := policyfile.Current(open(t, path))
	assert.Equal(t, []string{"get_file", "get_mail"}, f.Pass)
	assert.Empty(t, f.Hide)
	assert.False(t, f.Pin)
	for _, tool := range tools {
		if f.Passes(tool.Name, false) {
			continue
		}
		entry := f.Entry(tool.Name)
		require.NotNil(t, entry, tool.Name)
		assert.Equal(t, 10*time.Minute, entry.Once)
		assert.Nil(t, entry.Preview)
		verdict, err := entry.Judge(policyfile.Call{})
		require.NoError(t, err)
		assert.Equal(t, policyfile.Ask, verdict.Decision)
	}
	assert.Contains(t, text, "# preview: {set: {dryRun: true}}")
}

func TestInitForNoTools(t *testing.T) {
	_, err := policy.Check(save(t, string(policy.Init(nil, nil))), &policy.CheckOptions{Tools: []*mcp.Tool{}})
	require.NoError(t, err)
}
