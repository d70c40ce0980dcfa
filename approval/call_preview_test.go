package approval_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

type setting struct {
	Value    string `json:"value"`
	Password string `json:"password,omitempty"`
}

// A dial is one setting, whose action previews a change as a diff.
type dial struct {
	current  string
	previews int
	fault    error
	verdict  approval.Verdict
}

func (d *dial) action() approval.Action[setting, setting, string] {
	return approval.Action[setting, setting, string]{
		Name:             "set_dial",
		Plan:             func(_ context.Context, _ approval.Call, in setting) (setting, error) { return in, nil },
		RequiresApproval: func(context.Context, approval.Call, setting) (approval.Verdict, error) { return d.verdict, nil },
		Preview: func(_ context.Context, _ approval.Call, s setting) (string, error) {
			d.previews++
			return "-" + d.current + "\n+" + s.Value + s.Password, d.fault
		},
		Apply: func(_ context.Context, _ approval.Call, s setting) (string, error) {
			d.current = s.Value
			return "set", nil
		},
	}
}

// approveDial plans a change and has it approved.
func approveDial(s *shop, op *approval.Op[setting, setting, string], to setting) (ticket, id string) {
	plan, err := op.Plan(s.ctx, ana, to, nil)
	require.NoError(s.t, err)
	require.NoError(s.t, s.gate.Approve(s.ctx, plan.RequestID, approval.Review{By: sam}))
	return plan.Ticket, plan.RequestID
}

func TestAnApprovalCoversThePreview(t *testing.T) {
	s := newShop(t)
	d := &dial{current: "low"}
	op := approval.Bind(s.gate, d.action())
	ticket, id := approveDial(s, op, setting{Value: "high", Password: "hunter2\nand more"})
	request, err := s.open().AsOperator().Get(s.ctx, id)
	require.NoError(t, err)
	assert.Equal(t, "-low\n+high[secret]\n[secret]", request.Preview)

	d.fault = errBoom
	_, err = op.Apply(s.ctx, ana, ticket, nil)
	require.ErrorIs(t, err, approval.ErrPlanFailed, "the approval stays")
	d.fault = nil
	d.current = "middle"
	_, err = op.Apply(s.ctx, ana, ticket, nil)
	require.ErrorIs(t, err, approval.ErrStale)
	assert.Equal(t, "middle", d.current)

	ticket, _ = approveDial(s, op, setting{Value: "high"})
	_, err = op.Apply(s.ctx, ana, ticket, nil)
	require.NoError(t, err)
	assert.Equal(t, "high", d.current)
}

func TestARequestGoesStaleIfItsActionGainsOrLosesAPreview(t *testing.T) {
	s := newShop(t)
	d := &dial{}
	bare := d.action()
	bare.Preview = nil
	with := approval.Bind(s.gate, d.action())
	without := approval.Bind(s.gate, bare)
	for _, ops := range [][2]*approval.Op[setting, setting, string]{{with, without}, {without, with}} {
		ticket, _ := approveDial(s, ops[0], setting{Value: "high"})
		_, err := ops[1].Apply(s.ctx, ana, ticket, nil)
		assert.ErrorIs(t, err, approval.ErrStale)
	}
	assert.Empty(t, d.current)
}

func TestADeniedCallIsNotPreviewed(t *testing.T) {
	s := newShop(t)
	d := &dial{}
	op := approval.Bind(s.gate, d.action())
	_, err := op.Run(s.ctx, ana, setting{Value: "high"}, nil)
	require.ErrorIs(t, err, approval.ErrPending)
	d.verdict = approval.Deny("not today")
	for _, value := range []string{"high", "higher"} {
		_, err = op.Run(s.ctx, ana, setting{Value: value}, nil)
		assert.ErrorIs(t, err, approval.ErrDenied)
	}
	assert.Equal(t, 1, d.previews)
}

func TestAPromptStaysBoundedWithAnyPreview(t *testing.T) {
	s := newShop(t)
	op := approval.Bind(s.gate, (&dial{}).action())
	for _, value := range []string{strings.Repeat("a\n", 5000), strings.Repeat(strings.Repeat("b", 5000)+"\n", 100)} {
		var prompt approval.Prompt
		_, _ = op.Run(s.ctx, ana, setting{Value: value + "end"}, &approval.CallOptions{Confirm: func(_ context.Context, p approval.Prompt) (approval.Answer, error) {
			prompt = p
			return approval.Answer{}, nil
		}})
		assert.Less(t, len([]rune(prompt.Text)), 4000)
		assert.Less(t, strings.Count(prompt.Text, "\n"), 50)
		assert.Contains(t, prompt.Text, "\n  | end\nPart of the preview is left out")
		assert.Contains(t, prompt.Text, prompt.Request.ID)
	}
}
