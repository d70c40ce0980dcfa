package policy_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/risk"
)

func TestTheFileDecidesWhereThereIsNoHook(t *testing.T) {
	d := newDesk(t, limits)
	op := d.op()
	small := d.request(d.ends("", op, ana, cents(100)))
	assert.Equal(t, "Refund 100 cents on A1", small.Summary)
	assert.Equal(t, "order:A1", small.Resource)
	assert.Equal(t, approval.Amounts{"cents": 100}, small.Amounts)

	assert.Empty(t, d.request(d.ends(approval.ErrPending, op, ana, cents(101))).Reviewers)
	large := approvaltest.NeedsPerson(t, op, ana, cents(1001), "a large sum")
	assert.Equal(t, []approval.Quorum{{Role: "finance", Count: 2}}, large.Reviewers)
	approvaltest.Approve(t, d.gate, large.RequestID, sam, kim)
	approvaltest.Applies(t, op, ana, large.Ticket)
	approvaltest.Denied(t, op, ana, cents(5001), "too much")
	assert.EqualValues(t, 2, d.effects.Load())

	rules := map[string]string{small.ID: "small", large.RequestID: "large", "": "huge"}
	for _, e := range d.events() {
		require.NotNil(t, e.Policy, e.Kind)
		assert.Equal(t, d.file.Digest(), e.Policy.Digest)
		assert.Equal(t, rules[e.RequestID], e.Policy.Rule, e.Kind)
	}
	assert.Contains(t, d.logged(), `allow (rule \"small\")`)
}

func TestTheFileLowersNothing(t *testing.T) {
	d := newDesk(t, limits)
	d.ends(approval.ErrPending, d.op(hook(approval.Ask("why"))), ana, cents(1))
	d.ends(approval.ErrDenied, d.op(hook(approval.Deny("no"))), ana, cents(2))
	d.ends(approval.ErrPending, d.op(hook(approval.Allow())), ana, cents(101))
	d.ends(approval.ErrDenied, d.op(hook(approval.Allow())), ana, cents(5001))
	both := d.request(d.ends(approval.ErrPending, d.op(hook(approval.Ask("why").From("legal", 1).From("finance", 1).Typing("yes"))), ana, cents(1001)))
	assert.ElementsMatch(t, []approval.Quorum{{Role: "legal", Count: 1}, {Role: "finance", Count: 2}}, both.Reviewers)
	assert.Equal(t, "yes", both.Phrase)
	assert.Equal(t, "why; a large sum", both.Reason)
	d.ends(approval.ErrPending, d.op(func(a *refundAction) { a.Advisory = true }), ana, cents(3))
	d.ends(approval.ErrPending, d.op(func(a *refundAction) {
		a.Describe = func(refund) approval.Impact { return approval.Impact{NeedsPerson: "doubt"} }
	}), ana, cents(4))
	assert.Zero(t, d.effects.Load())

	described := d.request(d.ends(approval.ErrPending, d.op(func(a *refundAction) {
		a.Describe = func(refund) approval.Impact {
			return approval.Impact{Summary: "Mine", Resource: "mine", Amounts: approval.Amounts{"cents": 500}}
		}
	}), ana, cents(5)))
	assert.Equal(t, []any{"Mine", "mine", approval.Amounts{"cents": 500}}, []any{described.Summary, described.Resource, described.Amounts})

	d = newDesk(t, limits, func(o *approval.Options) { o.Reviewers = map[risk.Level]approval.Quorum{risk.Low: {Count: 1}} })
	assert.Len(t, d.request(d.ends(approval.ErrPending, d.op(), ana, cents(1))).Reviewers, 1)

	d = newDesk(t, "version: 1\ntools: [{match: refund, resource: args.order}]\n")
	d.ends("", d.op(hook(approval.Allow())), ana, cents(1))
	d.ends(approval.ErrPending, d.op(), ana, cents(2))
}

func TestAStandingRuleDoesNotAnswerTheFile(t *testing.T) {
	const start = "version: 1\ntools:\n  - match: add_note\n"
	d := newDesk(t, start+"    resource: args.order\n")
	op := d.op(func(a *refundAction) { a.Name = "add_note" })
	_, err := d.gate.AddRule(t.Context(), sam, "add_note", &approval.RuleOptions{Principal: "ana"})
	require.NoError(t, err)
	d.ends("", op, ana, cents(1))
	d.change(start + "    rules: [{then: ask}]\n")
	d.ends(approval.ErrPending, op, ana, cents(2))
}

func TestAnExpressionThatFailsRunsNothing(t *testing.T) {
	for name, when := range map[string]string{
		"a missing field": `args.memo != "x"`,
		"an overflow":     "args.cents * 4611686018427387904 < 100",
		"a wrong field":   "args.cent < 100",
		"a wrong type":    `args.cents != "500"`,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "version: 1\ntools: [{match: refund, rules: [{when: '"+when+"', then: deny}, {then: allow}]}]\n")
			d.ends(approval.ErrUnavailable, d.op(hook(approval.Allow())), ana, cents(4))
			assert.Zero(t, d.effects.Load())
			assert.Contains(t, d.logged(), "policy.yaml:2:")
			assert.Equal(t, approval.PolicyError, d.events()[0].Policy.Verdict)
		})
	}
}

func TestAChangeReachesWaitingRequests(t *testing.T) {
	for name, c := range map[string]struct {
		old, replacement string
		want             approval.Code
	}{
		"amounts":       {"plan.fee", "1", approval.ErrStale},
		"summary":       {`"Refund "`, `"Pay "`, approval.ErrStale},
		"resource":      {`"order:"`, `"o:"`, approval.ErrStale},
		"key":           {"    rules:", "    key: args.order\n    rules:", approval.ErrStale},
		"reviewers":     {"> 1000", "> 200", approval.ErrPending},
		"a denial":      {"> 5000", "> 200", approval.ErrDenied},
		"hidden":        {"tools:", "hide: [ref*]\ntools:", approval.ErrDenied},
		"another limit": {"<= 100", "<= 50", ""},
		"no entry":      {"[refund]", "[other]", ""},
		"observed":      {"tools:", observing + "tools:", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, limits)
			plan := approvaltest.NeedsPerson(t, d.op(), ana, cents(500), "")
			approvaltest.Approve(t, d.gate, plan.RequestID, bob)
			d.change(strings.Replace(limits, c.old, c.replacement, 1))
			_, err := d.op().Apply(t.Context(), ana, plan.Ticket, nil)
			if c.want == "" {
				require.NoError(t, err)
				return
			}
			require.ErrorIs(t, err, c.want)
			assert.Zero(t, d.effects.Load())
		})
	}
}

func TestAWaitingRequestKeepsItsNeed(t *testing.T) {
	d := newDesk(t, limits)
	plan := approvaltest.NeedsPerson(t, d.op(), ana, cents(500), "")
	d.change(strings.Replace(limits, "<= 100", "<= 900", 1))
	_, err := d.op().Apply(t.Context(), ana, plan.Ticket, nil)
	require.ErrorIs(t, err, approval.ErrPending)
	d.ends("", d.op(), ana, cents(501))
}

func TestOnceAndKey(t *testing.T) {
	d := newDesk(t, limits+"    once: 1h\n    key: args.order\n")
	op := d.op(func(a *refundAction) { a.Once = time.Minute })
	first := d.ends("", op, ana, cents(1))
	d.clock.Advance(30 * time.Minute)
	assert.Contains(t, d.request(d.ends(approval.ErrPending, op, bob, cents(2))).Reason, "repeats request "+first)
	d.ends("", op, bob, refundArgs{Order: "A2", Cents: 2})
	d.clock.Advance(31 * time.Minute)
	d.ends("", op, ana, cents(3))

	op = d.op(func(a *refundAction) { a.Once = 3 * time.Hour })
	d.clock.Advance(2 * time.Hour)
	d.ends(approval.ErrPending, op, ana, cents(4))
}

func TestNamedSecretsAreMasked(t *testing.T) {
	for _, mode := range []string{"", observing} {
		d := newDesk(t, mode+limits+"    secrets: [memo]\n")
		request := d.request(d.ends(approval.ErrPending, d.op(), ana, refundArgs{Order: "A1", Cents: 500, Memo: "swordfish"}))
		assert.NotContains(t, string(request.Arguments)+string(request.Plan)+request.Summary+d.logged(), "swordfish")
	}
}

func budgetOf(limit, acme string) string {
	return "budgets:\n  - {unit: cents, limit: " + limit + ", window: 1h, per: tenant, tenants: {acme: " + acme + "}}\n"
}

func limitsOf(t *testing.T, view approval.View) map[string][2]int64 {
	usage, err := view.Budgets(t.Context())
	require.NoError(t, err)
	byTenant := map[string][2]int64{}
	for _, u := range usage {
		require.NotContains(t, byTenant, u.Tenant)
		byTenant[u.Tenant] = [2]int64{u.Used, u.Budget.Limit}
	}
	return byTenant
}

func TestBudgetsDifferByTenantAndMergeWithTheCode(t *testing.T) {
	code := approval.Budget{Unit: "cents", Limit: 250, Window: time.Hour, Per: approval.PerTenant}
	d := newDesk(t, limits+budgetOf("100", "9000"), func(o *approval.Options) { o.Budgets = []approval.Budget{code} })
	op := d.op()
	acme := approval.Principal{ID: "ana", Tenant: "acme"}
	other := approval.Principal{ID: "ana", Tenant: "other"}
	d.ends("", op, other, cents(100))
	d.ends(approval.ErrOverBudget, op, other, cents(1))
	d.ends("", op, acme, cents(100))
	d.ends("", op, acme, cents(99))
	d.ends(approval.ErrOverBudget, op, acme, cents(52))
	assert.Equal(t, map[string][2]int64{"other": {100, 100}, "acme": {199, 250}}, limitsOf(t, d.gate.AsOperator()))
	assert.Equal(t, map[string][2]int64{"acme": {199, 250}}, limitsOf(t, d.gate.AsCaller(acme)))

	d.change(limits + budgetOf("150", "9000"))
	d.ends("", op, other, cents(50))
	d.ends(approval.ErrOverBudget, op, other, cents(2))
}

func TestAGateFollowsItsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, limits+budgetOf("1000", "1"))
		reviewers := d.newGate(func(o *approval.Options) { o.Attach = true })
		worker := d.newGate(func(o *approval.Options) { o.InheritSettings = true })
		assert.Contains(t, d.logged(), "give it Options.Policy too")
		op := d.op()

		overwrite(t, d.path, strings.Replace(limits, "<= 100", "<= 200", 1)+budgetOf("700", "1"))
		time.Sleep(5 * time.Second)
		d.ends("", op, ana, cents(200))
		assert.Equal(t, map[string][2]int64{"": {200, 700}}, limitsOf(t, reviewers.AsOperator()))
		assert.Equal(t, map[string][2]int64{"": {200, 700}}, limitsOf(t, worker.AsOperator()))

		for i, broken := range []string{"", "version: 1\n", "version: 1\ntools: [", limits[:70]} {
			overwrite(t, d.path, broken)
			time.Sleep(5 * time.Second)
			d.ends(approval.ErrDenied, op, ana, cents(5001))
			assert.Contains(t, d.logged(), "level=ERROR msg=\"planapply: the policy file cannot be used", i)
		}

		d.newGate()
		assert.Contains(t, d.logged(), "the policy file was dropped")
	})
}

func TestAFileThatDidNotOpenStopsStartUp(t *testing.T) {
	file, _ := policy.Open("missing.yaml", nil)
	_, err := approval.New(t.Context(), &approval.Options{Policy: file})
	require.ErrorContains(t, err, "Options.Policy")
}

func TestObserveChangesNothingAndRecordsIt(t *testing.T) {
	d := newDesk(t, observing+limits+"    once: 1h\nhide: [drop]\n"+budgetOf("600", "1"))
	allowed := d.op(hook(approval.Allow()))
	assert.Empty(t, d.request(d.ends("", allowed, ana, cents(100))).Amounts)
	d.ends("", allowed, ana, cents(100))
	d.ends("", allowed, ana, cents(300))
	d.ends("", allowed, ana, cents(301))
	d.ends("", allowed, ana, cents(5001))
	d.ends(approval.ErrPending, d.op(), ana, cents(7))
	d.ends(approval.ErrPending, d.op(hook(approval.Ask(""))), ana, cents(8))
	d.ends("", d.op(hook(approval.Allow()), func(a *refundAction) { a.Name = "drop" }), ana, cents(9))
	d.ends("", allowed, ana, cents(-1))
	assert.Empty(t, limitsOf(t, d.gate.AsOperator()))

	assert.Equal(t, approval.Observation{
		Digest: d.file.Digest(), Calls: 9, PromptsAdded: 2, PromptsSaved: 1, Refused: 4,
		Rows: []approval.ObservedCalls{
			{Tool: "drop", Did: "allow", Would: "deny", Reason: "the tool is hidden", Calls: 1},
			{Tool: "refund", Did: "allow", Would: "allow", Reason: `rule "small"`, Calls: 1},
			{Tool: "refund", Did: "ask", Would: "allow", Reason: `rule "small"`, Calls: 1},
			{Tool: "refund", Did: "allow", Would: "ask", Reason: "it is a repeat", Calls: 1},
			{Tool: "refund", Did: "allow", Would: "ask", Reason: "no rule holds", Calls: 1},
			{Tool: "refund", Did: "ask", Would: "ask", Reason: "the code is stricter", Calls: 1},
			{Tool: "refund", Did: "allow", Would: "deny", Reason: "an expression fails", Calls: 1},
			{Tool: "refund", Did: "allow", Would: "deny", Reason: "over the budget of 600 cents in 1h per tenant", Calls: 1},
			{Tool: "refund", Did: "allow", Would: "deny", Reason: `rule "huge"`, Calls: 1},
		},
	}, d.observed())
}
