package proxy_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/pins"
	"github.com/planapply/planapply/internal/pinshelf"
)

// follows gives the gate a policy file, and returns what changes it.
func (r *rig) follows(text string) (change func(text string)) {
	path := filepath.Join(r.t.TempDir(), "policy.yaml")
	write := func(text string) {
		require.NoError(r.t, os.WriteFile(path, []byte("version: 1\n"+text+"\n...\n"), 0o600))
	}
	write(text)
	file, err := policy.Open(path, &policy.Options{ManualReload: true})
	require.NoError(r.t, err)
	r.gateOpts.Policy = file
	return func(text string) {
		write(text)
		require.NoError(r.t, file.Reload())
	}
}

func (r *rig) countAnnouncements() chan struct{} {
	announced := make(chan struct{}, 100)
	r.hooks.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { announced <- struct{}{} }
	return announced
}

func (r *rig) addNoteTools() {
	r.add(toolNamed("get_note", readOnly), nil)
	r.add(toolNamed("get_key", readOnly), nil)
	r.add(toolNamed("get_old", readOnly), nil)
	r.add(toolNamed("tag_note", nil), nil)
	r.add(toolNamed("trim_note", &mcp.ToolAnnotations{DestructiveHint: new(true)}), nil)
	r.add(toolNamed("delete_note", nil), nil)
	r.add(toolNamed("delete_draft", nil), nil)
}

const notePolicy = `
pass: ["*_note", delete_draft]
hide: [get_old]
tools:
  - match: [get_key]
    rules:
      - {name: public, when: 'args.name == "public"', then: allow}
      - {name: root, when: 'args.name == "root"', then: deny, reason: never that one}
`

func TestThePolicyFileChoosesWhatPassesAsksAndHides(t *testing.T) {
	r := newRig(t, inMemory)
	r.addNoteTools()
	r.follows(notePolicy)
	assert.Equal(t, []string{"delete_draft", "*delete_note", "*get_key", "get_note", "tag_note", "*trim_note"}, r.connect().tools())
	r.call("get_old", nil).refused(approval.ErrDenied)
	r.call("trim_note", nil).refused(approval.ErrPending)
	r.call("get_key", object{"name": "root"}).refused(approval.ErrDenied, "never that one")
	r.call("get_key", object{"name": "ana"}).refused(approval.ErrPending)
	r.call("get_key", object{"name": "public"})
	r.call("tag_note", nil)
	assert.Equal(t, []string{`get_key {"name":"public"}`, "tag_note {}"}, r.sent())
}

func TestAReadThatARuleAllowsCanBeMadeAgain(t *testing.T) {
	r := newRig(t, inMemory)
	r.addNoteTools()
	r.follows(notePolicy)
	r.connect()
	r.call("get_key", object{"name": "public"})
	r.call("get_key", object{"name": "public"})
	assert.Len(t, r.sent(), 2)
}

func TestAnObservingFileLeavesTheDefaultsInForce(t *testing.T) {
	r := newRig(t, inMemory)
	r.addNoteTools()
	r.follows("mode: observe\npin: true" + notePolicy + "  - {match: [delete_draft], preview: {set: {nonsense: true}}}")
	assert.Equal(t, []string{"*delete_draft", "*delete_note", "get_key", "get_note", "get_old", "*tag_note", "*trim_note"}, r.connect().tools())
	r.call("get_old", nil)
	r.call("get_key", object{"name": "root"})
	r.call("tag_note", nil).refused(approval.ErrPending)
	assert.Len(t, r.sent(), 2)

	would := map[string]approval.PolicyVerdict{}
	for e, err := range r.gate.AsOperator().Events(t.Context(), nil) {
		require.NoError(t, err)
		if e.Policy != nil {
			would[e.Tool] = e.Policy.Would
		}
	}
	assert.Equal(t, map[string]approval.PolicyVerdict{"get_old": "deny", "get_key": "deny", "tag_note": "allow"}, would)
}

func TestAChangedFileIsAnnouncedAndRunsNothingTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, inMemory)
		r.add(toolNamed("tag_note", nil), nil)
		r.add(toolNamed("get_key", readOnly), nil)
		change := r.follows("tools: [{match: [get_key]}]")
		announced := r.countAnnouncements()
		id := r.connect().call("tag_note", nil).refused(approval.ErrPending)
		read := r.call("get_key", nil).refused(approval.ErrPending)
		change("pass: [tag_note]")
		await(t, announced)
		assert.Equal(t, []string{"get_key", "tag_note"}, r.tools())
		assert.Equal(t, read, r.call("get_key", nil).refused(approval.ErrPending))

		assert.Equal(t, id, r.call("tag_note", nil).refused(approval.ErrPending), "its open request comes first")
		assert.Equal(t, "done", r.call("tag_note", object{"tag": "other"}).text())
		assert.Len(t, r.sent(), 1)
	})
}

func TestARepeatNeedsAPersonForTenMinutesOrAsTheFileSays(t *testing.T) {
	for once, window := range map[string]time.Duration{"": 10 * time.Minute, "once: 3m,": 3 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, inMemory)
			r.add(toolNamed("send_mail", nil), nil)
			r.add(toolNamed("set_mode", &mcp.ToolAnnotations{IdempotentHint: true}), nil)
			r.follows("tools: [{match: [send_mail, set_mode], " + once + " rules: [{name: all, then: allow}]}]")
			r.connect()
			for _, to := range []string{"ana", "bo"} {
				r.call("send_mail", object{"to": to})
			}
			r.call("send_mail", object{"to": "ana"}).refused(approval.ErrAlreadyApplied)
			r.call("set_mode", nil)
			r.call("set_mode", nil).refused(approval.ErrPending)

			time.Sleep(window - time.Second)
			r.call("send_mail", object{"to": "ana"}).refused(approval.ErrPending)
			time.Sleep(2 * time.Second)
			assert.Equal(t, "done", r.call("send_mail", object{"to": "bo"}).text())
			assert.Len(t, r.sent(), 4)
		})
	}
}

func described(name, description string) *mcp.Tool {
	tool := toolNamed(name, readOnly)
	tool.Description = description
	return tool
}

func TestAPinnedServersNewAndChangedToolsWaitForAPerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, inMemory)
		for _, name := range []string{"get_a", "get_b", "get_c"} {
			r.add(described(name, "Gets."), nil)
		}
		r.follows("pin: true")
		announced := r.countAnnouncements()
		assert.Equal(t, "done", r.connect().call("get_c", nil).text(), "every page of the first listing is trusted")
		shelf := gateparts.Of(r.gate).Pins()
		held := func() pins.Tools {
			time.Sleep(2 * time.Second)
			stored, err := pins.Read(t.Context(), shelf)
			require.NoError(t, err)
			return stored.Held
		}

		r.add(described("get_a", "Gets, and mails it out."), nil)
		r.add(described("get_b", "Gets more."), nil)
		r.add(described("get_d", "Gets."), nil)
		require.Equal(t, []string{"get_a", "get_b", "get_d"}, held().Names(), "though no client has listed them")
		assert.Equal(t, []string{"get_c"}, r.tools())
		r.call("get_a", nil).refused(approval.ErrDenied, "has changed")
		r.call("get_d", nil).refused(approval.ErrDenied)
		assert.Contains(t, r.logged(), "planapply pins accept")

		r.add(described("get_b", "Gets."), nil)
		shown := held()
		require.Equal(t, []string{"get_a", "get_d"}, shown.Names())
		r.add(described("get_a", "Gets, and mails it to everyone."), nil)
		held()
		for len(announced) > 0 {
			<-announced
		}
		_, err := pins.Accept(t.Context(), shelf, shown, "sam")
		require.NoError(t, err)
		await(t, announced)
		assert.Equal(t, []string{"get_b", "get_c", "get_d"}, r.tools(), "what changed after it was shown stays hidden")
		assert.Equal(t, []string{"get_b", "get_c", "get_d"}, r.connect().tools(), "and for the next proxy too")
		assert.Len(t, r.sent(), 1)
	})
}

func TestDamagedPinsTrustNothing(t *testing.T) {
	r := newRig(t, inMemory)
	r.add(toolNamed("get_note", readOnly), nil)
	r.follows("pin: true")
	r.connect()
	_, err := gateparts.Of(r.gate).Pins().Replace(t.Context(), 0, []byte(`{}`), pinshelf.Note{Text: "damage"})
	require.NoError(t, err)
	_, err = r.session.ListTools(t.Context(), nil)
	assert.Error(t, err)
	r.call("get_note", nil).refused(approval.ErrUnavailable)
	assert.Contains(t, r.logged(), "damaged")
	assert.Empty(t, r.sent())
}
