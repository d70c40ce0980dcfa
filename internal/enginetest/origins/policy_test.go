package origins

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

const fileWithOrigins = `version: 1
origins: {from: [read_mail], trusted: [lookup], window: 10m}
tools:
  - match: [send]
    rules:
      - {name: leak, when: untrusted, then: deny, reason: it would leak}
      - {name: rest, then: allow}
  - match: [post]
    rules: [{name: all, then: allow}]
`

// deskWithFile returns a desk, and a function that replaces its policy file.
func deskWithFile(t *testing.T, s setup, text string) (*desk, func(string)) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	file, err := policy.Open(path, &policy.Options{ManualReload: true})
	require.NoError(t, err)
	s.gate.Policy = file
	return newDesk(t, s), func(text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		require.NoError(t, file.Reload())
	}
}

func TestTheFilesOrigins(t *testing.T) {
	d, replace := deskWithFile(t, setup{untracked: true}, "version: 1\n")
	d.read(pat)
	require.True(t, d.client.Call("send", mail{To: pat}).OK)

	replace(fileWithOrigins)
	d.read(pat)
	assert.Contains(t, d.client.Call("send", mail{To: pat}).Text, "it would leak")
	res := d.client.Call("post_apply", d.client.Call("post_plan", mail{To: pat}).ApplyArgs(), mcptest.Reject())
	assert.Contains(t, res.Prompts[0].Message, patLine)
	d.clock.Advance(10 * time.Minute)
	assert.True(t, d.client.Call("send", mail{To: pat}).OK)
}

func TestAReplayDoesNotBlameTheCodeForAnOrigin(t *testing.T) {
	d, _ := deskWithFile(t, setup{untracked: true}, fileWithOrigins)
	d.read(pat)
	d.client.Call("post_apply", d.client.Call("post_plan", mail{To: pat}).ApplyArgs(), mcptest.Reject())

	path := filepath.Join(t.TempDir(), "same.yaml")
	require.NoError(t, os.WriteFile(path, []byte(fileWithOrigins), 0o600))
	report, err := policy.Replay(t.Context(), path, d.gate.AsOperator(), nil)
	require.NoError(t, err)
	assert.Equal(t, 1, report.Requests)
	assert.Empty(t, report.Changes)
	assert.Zero(t, report.HeldByCode)
}

func TestTheFileVouchesOnlyWhereTheCodeTracksNothing(t *testing.T) {
	for _, untracked := range []bool{true, false} {
		d, _ := deskWithFile(t, setup{untracked: untracked}, fileWithOrigins)
		d.server.AddTool(newTool("lookup"), returning(pat))
		d.read(pat)
		d.client.Call("lookup", nil)
		assert.Equal(t, untracked, d.client.Call("send", mail{To: pat}).OK)
	}
}

func TestAFileThatObserves(t *testing.T) {
	d, _ := deskWithFile(t, setup{untracked: true}, fileWithOrigins+"mode: observe\n")
	d.read(pat)
	require.True(t, d.client.Call("send", mail{To: pat}).OK)
	require.True(t, d.client.Call("post_apply", d.client.Call("post_plan", mail{To: pat}).ApplyArgs()).OK)

	notes := map[string]approval.PolicyNote{}
	for e, err := range d.gate.AsCaller(ana).Events(t.Context(), nil) {
		require.NoError(t, err)
		assert.Empty(t, e.Origins)
		if e.Kind == approval.EventApplied {
			notes[e.Tool] = *e.Policy
		}
	}
	assert.Equal(t, approval.PolicyDeny, notes["send"].Would)
	assert.Equal(t, approval.PolicyAsk, notes["post"].Would)
	assert.True(t, notes["post"].Untrusted)
}
