package policy_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
)

func (d *desk) replay(text string, opts *policy.ReplayOptions) (policy.ReplayReport, []string) {
	d.t.Helper()
	report, err := policy.Replay(d.t.Context(), save(d.t, text), d.gate.AsOperator(), opts)
	require.NoError(d.t, err)
	var changes []string
	for _, c := range report.Changes {
		changes = append(changes, fmt.Sprintf("%s to %s: %s", c.Did, c.Would, c.Reason))
	}
	return report, changes
}

func TestReplayOfAnotherFile(t *testing.T) {
	d := newDesk(t, limits)
	op := d.op()
	d.ends("", op, ana, cents(10))
	sixty := d.ends("", op, ana, cents(60))
	d.ends(approval.ErrPending, op, ana, cents(500))
	d.ends(approval.ErrPending, op, ana, cents(4000))
	_, err := op.Plan(t.Context(), ana, cents(61), nil)
	require.NoError(t, err)
	d.clock.Advance(time.Hour) // That plan expires unused.

	same, changes := d.replay(observing+limits, nil)
	assert.Equal(t, 4, same.Requests)
	assert.Empty(t, changes)

	tighter := strings.NewReplacer("<= 100", "<= 50", "> 1000", "> 400", "> 5000", "> 3000").Replace(limits)
	report, changes := d.replay(tighter, nil)
	assert.Equal(t, []string{"allow to ask: no rule holds", `ask to ask: rule "large", which needs 2 finance reviewers`, `ask to deny: rule "huge"`}, changes)
	assert.Equal(t, sixty, report.Changes[0].RequestID)
	assert.Equal(t, []int{1, 1, 1}, []int{report.PromptsAdded, report.PromptsSaved, report.Refused})

	// The amounts that the earlier file gave do not count as the code's.
	_, changes = d.replay(strings.Replace(limits, "plan.cents + plan.fee", "plan.cents / 10", 1), nil)
	assert.Equal(t, []string{`ask to allow: rule "small"`}, changes)

	report, _ = d.replay(tighter, &policy.ReplayOptions{Since: d.clock.Now()})
	assert.Zero(t, report.Requests)
	assert.EqualValues(t, 2, d.effects.Load())
}

func TestReplayKeepsToTheCode(t *testing.T) {
	d := newDesk(t, "")
	op := d.op(func(a *refundAction) {
		a.RequiresApproval = func(_ context.Context, _ approval.Call, r refund) (approval.Verdict, error) {
			if r.Cents <= 20 {
				return approval.Allow(), nil
			}
			return approval.Ask(""), nil
		}
	})
	d.ends("", op, ana, cents(20))
	d.ends(approval.ErrPending, op, ana, cents(21))
	d.ends(approval.ErrPending, d.op(), ana, cents(22))

	report, changes := d.replay(limits, nil)
	assert.Equal(t, []string{`ask to allow: rule "small"`}, changes)
	assert.Equal(t, 1, report.HeldByCode)
	report, _ = d.replay(limits, &policy.ReplayOptions{WithoutHooks: true})
	assert.Equal(t, 2, report.PromptsSaved)
	assert.Zero(t, report.HeldByCode)
}

func TestReplayOfBudgetsAndRepeats(t *testing.T) {
	d := newDesk(t, "")
	op := d.op(hook(approval.Allow()))
	d.ends("", op, ana, cents(60))
	d.ends("", op, bob, cents(50))
	d.ends("", op, approval.Principal{ID: "ana", Tenant: "acme"}, cents(60))
	d.clock.Advance(time.Hour)
	d.ends("", op, ana, cents(60))

	_, changes := d.replay(limits+budgetOf("100", "59"), nil)
	assert.Equal(t, []string{
		"allow to deny: over the budget of 100 cents in 1h per tenant",
		"allow to deny: over the budget of 59 cents in 1h per tenant",
	}, changes)
	_, changes = d.replay(limits+"    once: 2h\n", nil)
	assert.Equal(t, []string{"allow to ask: it is a repeat"}, changes)
	report, _ := d.replay(limits+"    once: 30m\n    key: args.order\n", nil)
	require.Len(t, report.Changes, 1)
	assert.Equal(t, "bob", d.request(report.Changes[0].RequestID).Principal.ID)
}

func TestReplayKeepsTheCodesOnce(t *testing.T) {
	for name, inForce := range map[string]string{"with no file": "", "with a file": limits, "with a longer once": limits + "    once: 9h\n"} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, inForce)
			op := d.op(hook(approval.Allow()), func(a *refundAction) { a.Once = time.Hour })
			d.ends("", op, ana, cents(60))
			d.clock.Advance(30 * time.Minute)
			d.ends(approval.ErrPending, op, ana, cents(60))

			report, changes := d.replay(limits, nil)
			assert.Equal(t, 2, report.Requests)
			assert.Empty(t, changes)
		})
	}
}
