package approval_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

func TestATenantsBudgetReadsNoOtherTenant(t *testing.T) {
	perPrincipal := budget(approval.Budget{Unit: "cents", Limit: 1000, Window: time.Hour})
	s := newShop(t, perPrincipal)
	op := s.op()
	s.ok(op.Run(s.ctx, approval.Principal{ID: "ana", Tenant: "acme"}, refundArgs{"A", 10}, nil))
	s.ok(op.Run(s.ctx, approval.Principal{ID: "bob", Tenant: "acme"}, refundArgs{"B", 20}, nil))
	gate, read := s.metered(perPrincipal)
	entriesRead := func() int64 {
		read.entries.Store(0)
		usage, err := gate.AsReviewer(approval.Principal{ID: "sam", Tenant: "acme"}).Budgets(s.ctx)
		require.NoError(t, err)
		used := map[string]int64{}
		for _, u := range usage {
			used[u.Principal] = u.Used
		}
		require.Equal(t, map[string]int64{"ana": 10, "bob": 20}, used)
		return read.entries.Load()
	}
	alone := entriesRead()
	for i := range 200 {
		s.ok(op.Run(s.ctx, approval.Principal{ID: "ana", Tenant: fmt.Sprint(i)}, small, nil))
	}
	assert.Equal(t, alone, entriesRead())

	s.advance(2 * time.Hour)
	_, err := s.gate.Prune(s.ctx, nil)
	require.NoError(t, err)
	left, err := s.store.Scan(s.ctx, store.Range{From: "s/default/u", To: "s/default/v", Limit: 1})
	require.NoError(t, err)
	assert.Empty(t, left)
}

// addIdleRules adds rules with stars in every place, none of which names update_order.
func (s *shop) addIdleRules(n int, opts *approval.RuleOptions) {
	shapes := []string{"tool_%d", "update_%d*", "*_%d", "*%d*"}
	for i := range n {
		s.addRule(sam, fmt.Sprintf(shapes[i%len(shapes)], i), opts)
	}
}

func TestACallReadsAsMuchHoweverManyRulesThereAre(t *testing.T) {
	s := newShop(t)
	s.addRule(sam, "*_order", nil)
	gate, read := s.metered()
	op := approval.Bind(gate, s.action(hookless("update_order")))
	entriesRead := func(order string) int64 {
		read.entries.Store(0)
		p := s.plan(op, refundArgs{order, 50})
		require.Equal(t, approval.ViaRule, s.ok(op.Apply(s.ctx, ana, p.Ticket, nil)).Via)
		return read.entries.Load()
	}
	s.addIdleRules(20, nil)
	entriesRead("A") // The first call after a change reads them all.
	few := entriesRead("B")
	s.addIdleRules(1000, nil)
	entriesRead("C")
	assert.Equal(t, few, entriesRead("D"))
}

func TestAReplicaSeesEveryChangeAmongManyRules(t *testing.T) {
	s := newShop(t)
	s.addIdleRules(20, nil)
	s.addIdleRules(20, &approval.RuleOptions{Principal: ana.ID})
	op := approval.Bind(s.open(), s.action(hookless("update_order")))
	covered := func() bool { return !s.plan(op, small).NeedsApproval }
	require.False(t, covered())

	for _, opts := range []*approval.RuleOptions{nil, {Deduplicate: true}, {Principal: ana.ID}} {
		rule := s.addRule(sam, "UPDATE_*", opts)
		require.True(t, covered())
		require.NoError(t, s.gate.RevokeRule(s.ctx, rule.ID, kim))
		require.False(t, covered())
	}

	var prompts []approval.Prompt
	always := answering(approval.Answer{Decision: approval.DecisionApproveAlways}, &prompts)
	s.ok(s.op(hookless("update_order")).Run(s.ctx, ana, refundArgs{"B", 50}, always))
	require.True(t, covered())
	advisory := s.action(hookless("update_order"), func(a *refundAction) { a.Advisory = true })
	s.refused(approval.ErrPending)(approval.Bind(s.gate, advisory).Run(s.ctx, ana, small, nil))
	s.advance(30 * 24 * time.Hour)
	require.False(t, covered())
}
