package compat

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// manyRules is more than a gate reads for every call, so that they get a version.
const manyRules = 17

var sharedBudgets = []approval.Budget{
	{Unit: "cents", Limit: 100, Window: time.Hour, Per: approval.PerPrincipal},
	{Unit: "cents", Limit: 50, Window: time.Hour, Per: approval.PerTenant, Tools: "note*"},
	{Unit: approval.Calls, Limit: 100, Window: time.Hour, Per: approval.PerServer},
}

func withoutHook(a *payAction) { a.RequiresApproval = nil }

func asAdvisory(a *payAction) {
	a.RequiresApproval = nil
	a.Advisory = true
}

func writeRules(s *stage) {
	dropped := approval.Budget{Unit: "rows", Limit: 1, Window: time.Hour}
	s.start(approval.Options{Budgets: []approval.Budget{dropped}})
	s.start(approval.Options{Budgets: sharedBudgets})
	addRule := func(pattern string) string {
		rule, err := s.gate.AddRule(s.ctx, sam, pattern, &approval.RuleOptions{TTL: time.Hour, Deduplicate: true})
		require.NoError(s.t, err)
		return rule.ID
	}
	require.NoError(s.t, s.gate.RevokeRule(s.ctx, addRule("label"), sam))
	for i := range manyRules {
		s.IDs["last rule"] = addRule(fmt.Sprintf("note%d", i))
	}
	s.run(s.bind("note16", withoutHook), "by rule", payment{To: "by rule", Cents: 30}, nil, nil)
	s.run(s.bind("tag", asAdvisory), "always", payment{To: "always", Cents: small}, answering(approval.DecisionApproveAlways), nil)
	_, err := s.bind("note", nil).Run(s.ctx, bob, payment{To: "bob's", Cents: 7}, nil)
	require.NoError(s.t, err)
}

func checkRules(s *stage) {
	s.start(approval.Options{InheritSettings: true})
	require.Equal(s.t, sharedBudgets, s.gate.Options().Budgets)
	usage, err := s.gate.AsReviewer(bob).Budgets(s.ctx)
	require.NoError(s.t, err)
	require.Subset(s.t, usage, []approval.Usage{
		{Budget: sharedBudgets[0], Tenant: "globex", Principal: "bob", Used: 7},
		{Budget: sharedBudgets[1], Tenant: "globex", Used: 7},
	})
	require.Equal(s.t, s.IDs["last rule"], s.events("by rule", approval.EventApplied)[0].Rule)

	note := s.bind("note16", withoutHook)
	s.run(note, "over the tenant's budget", payment{To: "over", Cents: 21}, nil, approval.ErrOverBudget)
	s.run(note, "within it", payment{To: "within", Cents: 20}, nil, nil)
	require.NoError(s.t, s.gate.RevokeRule(s.ctx, s.IDs["last rule"], kim))
	s.run(note, "revoked since", payment{To: "revoked since"}, nil, approval.ErrPending)
	s.run(s.bind("label", withoutHook), "revoked before", payment{To: "revoked before"}, nil, approval.ErrPending)

	// The rule from a form covers the advisory action only, and only up to its amount.
	s.run(s.bind("tag", asAdvisory), "covered", payment{To: "covered", Cents: small}, nil, nil)
	s.run(s.bind("tag", asAdvisory), "too much", payment{To: "too much", Cents: small + 1}, nil, approval.ErrPending)
	s.run(s.bind("tag", withoutHook), "real", payment{To: "real", Cents: small}, nil, approval.ErrPending)
	s.requireRan("within", "covered")
}
