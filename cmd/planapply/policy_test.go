package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/policy"
)

func (u *user) savePolicy(text string) string {
	path := filepath.Join(u.home, "policy.yaml")
	require.NoError(u.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestPolicyInitWritesAFileThatChecks(t *testing.T) {
	t.Parallel()
	u := newUser(t, faultyServerEnv+"=1")
	text := u.ok(withServer(t, "policy", "init")...)
	assert.Contains(t, text, "pass:\n  - get_user\n")
	assert.Contains(t, text, "  - match: [delete_user]\n    once: 10m\n")

	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(faultyServer, nil))
	t.Cleanup(web.Close)
	u.ok("policy", "init", "--url", web.URL, "--output", "policy.yaml")
	written, err := os.ReadFile(filepath.Join(u.home, "policy.yaml"))
	require.NoError(t, err)
	assert.Equal(t, text, string(written))
	assert.Contains(t, u.fails(2, "policy", "init", "--url", web.URL, "--output", "policy.yaml"), "exists already")
	assert.Contains(t, u.ok("policy", "check", "policy.yaml", "--url", web.URL), "No problems with 3 tools")

	u.savePolicy(strings.Replace(text, "[delete_user]", "[delete_usr]", 1))
	assert.Contains(t, u.ok("policy", "check", "policy.yaml"), "give a server")
	out, _ := u.pipe("", 1, withServer(t, "policy", "check", "policy.yaml", "--json")...)
	problems := decode[policy.CheckReport](t, out).Problems
	require.Len(t, problems, 1)
	assert.Equal(t, policy.Unmatched, problems[0].Kind)
	assert.Contains(t, problems[0].Message, `did you mean "delete_user"?`)
}

func TestPolicyCheckOfBadInput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.savePolicy("version: 1\n\"hdie\\e[2J\": [a]\nmode: x\n")
	out, errs := u.pipe("", 1, "policy", "check", "policy.yaml")
	assert.Regexp(t, `^policy.yaml:2:1: .*\npolicy.yaml:3:7: .*\n$`, out)
	assert.Contains(t, errs, "2 problems")
	assert.Contains(t, u.fails(2, "policy", "check", "missing.yaml"), "missing.yaml")
	assert.Contains(t, u.fails(2, "policy", "check", "policy.yaml", "server"), "put -- before")
	assert.Contains(t, u.fails(2, "policy", "check", "policy.yaml", "--url", "http://localhost", "--", "server"), "name one server")
	assert.JSONEq(t, string(policy.Schema()), u.ok("policy", "schema"))
}
