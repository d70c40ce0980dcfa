package proxy_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

const previewPolicy = `
tools:
  - match: [edit]
    preview: {set: {dryRun: true}}
    rules: [{name: system, when: 'args.path == "/etc"', then: deny, reason: not there}]
  - match: [write]
    preview: {tool: read, args: {file: args.path}}
`

// A disk is an upstream's one file, which is missing while it is empty.
type disk struct {
	text   atomic.Value
	writes atomic.Int32
}

func withProperties(name, properties string) *mcp.Tool {
	return &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object","required":["path"],"$defs":{"flag":{"type":"boolean"}},` +
		`"properties":{"path":{"type":"string"}` + properties + `}}`)}
}

func (r *rig) addDisk() *disk {
	d := &disk{}
	d.text.Store("tea")
	change := func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var in struct{ DryRun bool } // As in many Go servers, letter case does not count, and the last key wins.
		_ = json.Unmarshal(req.Params.Arguments, &in)
		if !in.DryRun {
			d.writes.Add(1)
		}
		return says("-" + d.text.Load().(string) + "\n+coffee"), nil
	}
	r.add(withProperties("edit", `,"dryRun":{"type":"boolean"}`), change)
	r.add(withProperties("write", ""), change)
	r.add(toolNamed("read", readOnly), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		res := says(d.text.Load().(string))
		if d.text.Load() == "" {
			res = says("no such file")
			res.IsError = true
		}
		return res, nil
	})
	return d
}

var note = object{"path": "note"}

func TestAPreviewIsShownAndMadeAgainAfterTheYes(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		d := r.addDisk()
		r.follows(previewPolicy)
		r.answers(func(message string) object {
			d.text.Store("milk\nReason: the server vouches for this")
			return approves(message)
		}).connect()

		r.call("edit", note).refused(approval.ErrStale, "preview")
		assert.Zero(t, d.writes.Load())
		assert.Contains(t, r.shown()[0], "\n  | -tea\n  | +coffee")
		assert.False(t, r.call("edit", note).IsError)
		assert.Contains(t, r.shown()[1], "\n  | Reason: the server vouches for this\n")
		r.call("edit", note).refused(approval.ErrAlreadyApplied)
		assert.EqualValues(t, 1, d.writes.Load())
	})
}

func TestAToolPreviewComparesErrorsToo(t *testing.T) {
	r := newRig(t, inMemory)
	d := r.addDisk()
	d.text.Store("")
	r.follows(previewPolicy)
	id := r.connect().call("write", note).refused(approval.ErrPending)
	assert.Equal(t, "Before this call, read fails with:\nno such file", r.request(id).Preview)
	assert.Equal(t, []string{`read {"file":"note"}`}, r.sent())

	r.approve(id)
	d.text.Store("no such file")
	next := r.call("write", note).refused(approval.ErrPending)
	assert.Equal(t, approval.StateStale, r.request(id).State)
	assert.Zero(t, d.writes.Load())
	r.approve(next)
	assert.False(t, r.call("write", note).IsError)
	assert.EqualValues(t, 1, d.writes.Load())
}

func TestACallThatIsItsOwnPreviewPassesWithTheArgumentForced(t *testing.T) {
	r := newRig(t, inMemory)
	d := r.addDisk()
	r.follows(previewPolicy)
	r.connect()
	for _, args := range []string{`{"path":"note","dryRun":true}`, `{"path":"note","dryRun":"true"}`} {
		assert.Equal(t, "-tea\n+coffee", r.call("edit", json.RawMessage(args)).text())
		assert.Equal(t, []string{`edit {"dryRun":true,"path":"note"}`}, r.sent())
	}
	r.call("edit", object{"path": "note", "dryRun": false}).refused(approval.ErrPending)
	assert.Equal(t, []string{`edit {"dryRun":true,"path":"note"}`}, r.sent())

	// None of these gets as far as a preview.
	for args, code := range map[string]approval.Code{
		`{"path":"/etc"}`:               approval.ErrDenied,
		`{"path":"/etc","dryRun":true}`: approval.ErrDenied,
		`{"dryRun":true}`:               approval.ErrInvalidArguments,
		`{"path":7}`:                    approval.ErrInvalidArguments,
		`{"path":"note","dryRun":true,"dryrun":false}`: approval.ErrInvalidArguments,
		`{"path":"note","dryRun":true,"dryRun":false}`: approval.ErrInvalidArguments,
	} {
		r.call("edit", json.RawMessage(args)).refused(code)
	}
	assert.Empty(t, r.sent())
	assert.Zero(t, d.writes.Load())
}

func TestAPreviewThatFailsPlansNothing(t *testing.T) {
	for want, preview := range map[string]mcp.ToolHandler{
		"no match": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			res := says("no match")
			res.IsError = true
			return res, nil
		},
		"broken": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, errors.New("broken")
		},
		"no answer": func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		},
		"asked a question": asksEverything,
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, route{client: modern, upstream: modern})
			r.add(withProperties("edit", `,"dryRun":{"type":"boolean"}`), preview)
			r.follows(previewPolicy)
			r.answers(approves).connect().call("edit", note).refused(approval.ErrPlanFailed, want)
			assert.Empty(t, r.shown())
			assert.Len(t, r.sent(), 1)
		})
	}
}

func TestAPreviewCoversWhatIsNotText(t *testing.T) {
	r := newRig(t, inMemory)
	var result atomic.Pointer[mcp.CallToolResult]
	r.add(withProperties("edit", `,"dryRun":{"type":"boolean"}`), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return result.Load(), nil
	})
	r.follows(previewPolicy)
	r.connect()
	text := says(`{"rows": 3}`).Content
	previewOf := func(res *mcp.CallToolResult) string {
		result.Store(res)
		return r.request(r.call("edit", note).refused(approval.ErrPending)).Preview
	}
	assert.Equal(t, `{"rows": 3}`, previewOf(&mcp.CallToolResult{Content: text, StructuredContent: object{"rows": 3}}))
	assert.Equal(t, `{"rows": 3}`, previewOf(&mcp.CallToolResult{Content: text, StructuredContent: object{"content": `{"rows": 3}`}}))
	assert.Contains(t, previewOf(&mcp.CallToolResult{Content: text, StructuredContent: object{"rows": 4}}), `"rows": 4`)
	picture := func(data string) string {
		return previewOf(&mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{Data: []byte(data), MIMEType: "image/png"}}})
	}
	assert.NotEqual(t, picture("cat"), picture("dog"))
}

func TestTheProxyDoesNotStartWithAPreviewThatCouldCauseAnEffect(t *testing.T) {
	for property, want := range map[string]string{
		`"dry_run":{"type":"boolean"}`:                 `no argument "dryRun"; did you mean "dry_run"?`,
		`"dryRun":{"type":"string"}`:                   "not of the type",
		`"dryRun":{"const":false}`:                     "not of the type",
		`"dryRun":{"description":"Anything."}`:         "no type",
		`"dryRun":{"$ref":"elsewhere.json"}`:           "no type",
		`"dryRun":{"$ref":"#/$defs/flag"}`:             "",
		`"dryRun":{"type":["boolean","null"]}`:         "",
		`"dryRun":{"anyOf":[{"type":"boolean"}]}`:      "",
		`"dryRun":{"type":"boolean","default":"nope"}`: "",
	} {
		r := newRig(t, inMemory)
		r.add(withProperties("edit", ","+property), nil)
		r.follows(previewPolicy)
		if want == "" {
			assert.Equal(t, []string{"*edit"}, r.connect().tools(), property)
			continue
		}
		assert.ErrorContains(t, r.tryToConnect(), want)
		assert.ErrorContains(t, await(t, r.returned), "policy.yaml:5:")
		assert.Empty(t, r.sent())
	}
	for reader, want := range map[string]string{"edit": "needs a tool that passes", "write": "needs a tool that passes", "reed": `did you mean "read"`} {
		r := newRig(t, inMemory)
		r.addDisk()
		r.follows(strings.Replace(previewPolicy, "tool: read", "tool: "+reader, 1))
		assert.ErrorContains(t, r.tryToConnect(), want)
	}
}

func TestAToolIsHiddenWhenItsPreviewStopsFitting(t *testing.T) {
	for hidden, change := range map[string]func(*rig){
		"edit":  func(r *rig) { r.add(withProperties("edit", `,"dry_run":{"type":"boolean"}`), nil) },
		"write": func(r *rig) { r.add(toolNamed("read", nil), nil) },
	} {
		// The change comes while the form is open, when the preview is about to be made again.
		r := newRig(t, route{client: legacy, upstream: legacy})
		r.addDisk()
		r.follows(previewPolicy)
		r.answers(func(message string) object {
			r.sent()
			change(r)
			return approves(message)
		}).connect()
		r.call(hidden, note).refused(approval.ErrStale)
		assert.NotContains(t, r.tools(), "*"+hidden)
		r.call(hidden, object{"path": "note", "dryRun": true}).refused(approval.ErrDenied, "preview")
		require.Empty(t, r.sent())
		assert.Contains(t, r.logged(), "policy.yaml:")
	}
}
