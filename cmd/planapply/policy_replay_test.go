package main

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/policy"
)

const refundPolicy = `version: 1
tools:
  - match: refund
    rules:
      - {name: small, when: args.cents <= 100, then: allow}
      - {name: huge, when: args.cents > 500, then: deny}
`

func TestPolicyReplay(t *testing.T) {
	u, store := newDesk(t)
	sh := newShop(t, store, "shop")
	sh.queue(ana, order{Note: "small", Cents: 100})
	huge := sh.queue(ana, order{Note: "huge\x1b[2J", Cents: 501})
	u.savePolicy(refundPolicy)

	out := u.ok("policy", "replay", "policy.yaml")
	assert.Contains(t, out, "1 verdict of 2 would change")
	assert.Contains(t, out, `refund: was ask, would be deny (rule "huge")`)
	assert.Contains(t, out, huge[:8])
	assert.Contains(t, out, "add --without-hooks")
	assert.NotContains(t, out, "\x1b")

	type reply struct{ Servers []policy.ReplayReport }
	assert.Equal(t, 2, decode[reply](t, u.ok("policy", "replay", "policy.yaml", "--without-hooks", "--json")).Servers[0].PromptsSaved)
	assert.Zero(t, decode[reply](t, u.ok("policy", "replay", "policy.yaml", "--tenant", "other", "--json")).Servers[0].Requests)

	u.savePolicy("version: 1\ntols: []\n")
	assert.Contains(t, u.fails(2, "policy", "replay", "policy.yaml"), "policy.yaml:2:1")
}

func TestStatsAndAuditShowAnObservingFile(t *testing.T) {
	u, store := newDesk(t)
	file, err := policy.Open(u.savePolicy("mode: observe\n"+refundPolicy), nil)
	require.NoError(t, err)
	gate := approvaltest.NewGate(t, &approval.Options{Store: store, Policy: file, Logger: slog.New(slog.DiscardHandler)})
	op := approval.Bind(gate, approval.Action[order, order, string]{
		Name:  "refund",
		Plan:  func(_ context.Context, _ approval.Call, o order) (order, error) { return o, nil },
		Apply: func(context.Context, approval.Call, order) (string, error) { return "done", nil },
	})
	approvaltest.NeedsPerson(t, op, ana, order{Cents: 100}, "")

	out := u.ok("stats")
	assert.Contains(t, out, "Of 1 call, it would have added 0 prompts, saved 1, and refused 0 more.")
	assert.Regexp(t, `refund +1 +ask +allow +rule "small"`, out)
	assert.Contains(t, u.ok("audit"), "[policy "+file.Digest()[:8]+`: would allow (rule "small")]`)
	assert.Contains(t, u.ok("audit", "--csv"), file.Digest()+",small,allow,allow")
}
