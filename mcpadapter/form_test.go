package mcpadapter_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/mcpadapter"
)

func TestAnswersThatRunNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		reply *mcp.ElicitResult
		code  approval.Code
		words string
	}{
		"reject":        {accept(object{"decision": "reject", "comment": "wrong order"}), approval.ErrRejected, "wrong order"},
		"decline":       {&mcp.ElicitResult{Action: "decline"}, approval.ErrRejected, "the client declined"},
		"cancel":        {&mcp.ElicitResult{Action: "cancel"}, approval.ErrPending, "Nobody has said no"},
		"bare accept":   {accept(nil), approval.ErrPending, "Nobody has said no"},
		"empty accept":  {accept(object{}), approval.ErrPending, "Nobody has said no"},
		"wrong type":    {accept(object{"decision": true}), approval.ErrPending, "Nobody has said no"},
		"never offered": {accept(object{"decision": "approve_always"}), approval.ErrPending, "Nobody has said no"},
	} {
		t.Run(name, func(t *testing.T) {
			eras(t, func(t *testing.T, version string) {
				r := newRig(t, nil)
				mcpadapter.AddPair(r.Adapter, r.refund(), nil)
				c := (&client{version: version}).with(always(tc.reply)).join(r)
				args := c.plan(large)
				id := c.call("refund_apply", args).refused(tc.code, tc.words, "Nothing ran.")
				assert.Len(t, c.questions(), 1)
				r.ran(0)
				if tc.code == approval.ErrPending {
					r.approve(id, "")
					c.call("refund_apply", args).ok()
				}
			})
		})
	}
}

func TestLegacyErrorAndSilence(t *testing.T) {
	for name, p := range map[string]person{
		"error": func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			return nil, errors.New("unsupported")
		},
		"late yes": func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			time.Sleep(55 * time.Second)
			return yes, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, &mcpadapter.Options{WithoutForm: approval.RunUnconfirmed})
				mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
				start := time.Now()
				(&client{version: legacy}).with(p).join(r).call("refund", large).refused(approval.ErrPending)
				assert.LessOrEqual(t, time.Since(start), 50*time.Second)
				time.Sleep(time.Minute)
				r.ran(0)
			})
		})
	}
}

func TestAnswerThatNobodyAskedFor(t *testing.T) {
	everywhere(t, func(t *testing.T, c *client) {
		r := newRig(t, queued)
		mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
		c.join(r)
		params := mcp.CallToolParams{Name: "refund", Arguments: large, InputResponses: mcp.InputResponseMap{"planapply": yes}}
		c.send(params).refused(approval.ErrPending)
		params.RequestState = "invented"
		c.sendBadState(params)
		r.ran(0)
	})
}

func TestReplayedOrSwappedState(t *testing.T) {
	r := newRig(t, nil)
	other := r.refund()
	other.Name = "credit"
	mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
	mcpadapter.AddSingle(r.Adapter, other, nil)
	ana := (&client{version: modern, transport: "http", token: "ana", manual: true}).join(r)
	bob := (&client{version: modern, transport: "http", token: "bob", manual: true}).join(r)
	retry := ana.answered("refund", large)

	otherArgs, otherTool := retry, retry
	otherArgs.Arguments, otherTool.Name = object{"order": "A1", "cents": 999}, "credit"
	ana.sendBadState(otherArgs)
	ana.sendBadState(otherTool)
	bob.sendBadState(retry)
	r.ran(0)
	ana.send(retry).ok()
	r.skew.Store(int64(2 * time.Minute))
	ana.send(retry).refused(approval.ErrAlreadyApplied)

	// Nor does the spent answer serve the next identical request, or an expired one its own.
	second := ana.answered("refund", large)
	assert.True(t, ana.send(retry).NeedsInput())
	r.skew.Store(int64(20 * time.Minute))
	assert.True(t, ana.send(second).NeedsInput())
	r.ran(1)
}

func TestTypedPhrase(t *testing.T) {
	eras(t, func(t *testing.T, version string) {
		r := newRig(t, nil)
		action := r.refund()
		action.RequiresApproval = verdict[refundArgs](approval.Ask("grave").Typing("A1"))
		mcpadapter.AddSingle(r.Adapter, action, nil)
		call := func(decision, phrase string) reply {
			return (&client{version: version}).with(always(accept(object{"decision": decision, "confirm": phrase}))).join(r).call("refund", large)
		}
		call("approve", "B2").refused(approval.ErrPending, "not typed exactly")
		call("reject", "").refused(approval.ErrRejected)
		r.ran(0)
		call("approve", "A1").ok()
	})
}

func TestWithoutForm(t *testing.T) {
	for name, tc := range map[string]struct {
		opts      mcpadapter.Options
		transport string
		person    person
		want      approval.Code
	}{
		"default":       {want: approval.ErrCannotAsk},
		"review page":   {opts: mcpadapter.Options{ReviewURL: "https://example.com/review"}, want: approval.ErrPending},
		"forms off":     {opts: mcpadapter.Options{DisableForms: true}, person: always(yes), want: approval.ErrCannotAsk},
		"off by name":   {opts: mcpadapter.Options{DisableFormsFor: []string{"test *"}}, person: always(yes), want: approval.ErrCannotAsk},
		"another's off": {opts: mcpadapter.Options{DisableFormsFor: []string{"other"}}, person: always(yes)},
		"stateless":     {transport: "stateless", person: always(yes), want: approval.ErrCannotAsk},
		"unconfirmed":   {opts: mcpadapter.Options{WithoutForm: approval.RunUnconfirmed}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, &tc.opts)
			mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
			res := (&client{version: legacy, transport: tc.transport, token: "ana", person: tc.person}).join(r).call("refund", large)
			if tc.want == "" {
				res.ok()
				return
			}
			res.refused(tc.want)
			r.ran(0)
		})
	}

	t.Run("store", func(t *testing.T) {
		r := newRig(t, nil)
		gate, err := approval.New(t.Context(), &approval.Options{Store: store.NewMemory(nil)})
		require.NoError(t, err)
		defer gate.Close()
		mcpadapter.AddSingle(mcpadapter.New(r.server, gate, nil), r.refund(), nil)
		(&client{version: modern}).join(r).call("refund", large).refused(approval.ErrPending)
	})
}

func TestReviewLink(t *testing.T) {
	const base = "https://example.com/review"
	setUp := func(t *testing.T, version string, p person) (*rig, *client) {
		r := newRig(t, &mcpadapter.Options{ReviewURL: base + "/"})
		action := r.refund()
		action.RequiresApproval = verdict[refundArgs](approval.Ask("large").From("", 1))
		mcpadapter.AddSingle(r.Adapter, action, nil)
		caps := &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}}
		return r, (&client{version: version, caps: caps, person: p}).join(r)
	}
	eras(t, func(t *testing.T, version string) {
		for action, wait := range map[string]time.Duration{"accept": 50 * time.Second, "decline": 0} {
			synctest.Test(t, func(t *testing.T) {
				r, c := setUp(t, version, always(&mcp.ElicitResult{Action: action, Content: yes.Content}))
				start := time.Now()
				id := c.call("refund", large).refused(approval.ErrPending)
				assert.Equal(t, wait, time.Since(start))
				c.call("refund", large).refused(approval.ErrPending, base+"/requests/"+id)
				require.Len(t, c.questions(), 1, "the link is offered once")
				assert.Equal(t, base+"/requests/"+id, c.questions()[0].URL)
				r.ran(0)
			})
		}
		synctest.Test(t, func(t *testing.T) {
			var r *rig
			r, c := setUp(t, version, func(_ context.Context, p *mcp.ElicitParams) (*mcp.ElicitResult, error) {
				time.AfterFunc(10*time.Second, func() { r.approve(p.URL[len(base+"/requests/"):], "checked the order") })
				return accept(nil), nil
			})
			assert.Contains(t, encode(t, c.call("refund", large).ok()["comments"]), "checked the order")
			r.ran(1)
		})
	})
}

func TestALateNoStopsWhatAReviewerApproved(t *testing.T) {
	for _, no := range []*mcp.ElicitResult{{Action: "decline"}, accept(object{"decision": "reject"})} {
		r := newRig(t, queued)
		mcpadapter.AddSingle(r.Adapter, r.refund(), nil)
		c := (&client{version: modern, manual: true}).join(r)
		retry := c.answered("refund", large)
		for key := range retry.InputResponses {
			retry.InputResponses[key] = no
		}
		r.approve(r.events(approval.EventPrompted)[0].RequestID, "")
		r.skew.Store(int64(time.Hour))
		c.send(retry).refused(approval.ErrRejected)
		r.ran(0)
	}
}
