package policy_test

import (
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/internal/policyfile"
)

func TestInitSuggestsOriginsInAComment(t *testing.T) {
	const object = `{"type": "object"}`
	others := []*mcp.Tool{
		newTool("get_customer", object, readOnly),
		newTool("send_mail", object, &mcp.ToolAnnotations{OpenWorldHint: new(true)}),
		newTool("delete_read_messages", object, nil),
	}
	assert.NotContains(t, string(policy.Init(others, nil)), "origins")

	tools := append([]*mcp.Tool{
		newTool("fetch", object, nil),
		newTool("listIssueComments", object, nil),
		newTool("read_mail", object, readOnly),
		newTool("weather", object, &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(true)}),
	}, others...)
	text := string(policy.Init(tools, nil))
	assert.Nil(t, policyfile.Current(open(t, save(t, text))).Origins)

	path := save(t, regexp.MustCompile(`(?m)^# (origins:|  from:|  except:|  trusted:)`).ReplaceAllString(text, "$1"))
	_, err := policy.Check(path, &policy.CheckOptions{Tools: tools})
	require.NoError(t, err)
	assert.Equal(t, []string{"fetch", "listIssueComments", "read_mail", "weather"}, policyfile.Current(open(t, path)).Origins.From)
}
