package approval_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

func TestRulesThatCoverNothingAreFound(t *testing.T) {
	s := newShop(t)
	caller := approval.Principal{ID: "ana", Tenant: "acme"}
	author := approval.Principal{ID: "sam", Tenant: "acme"}
	named := func(name string) *refundOp {
		return s.op(func(a *refundAction) {
			a.Name = name
			a.RequiresApproval = nil
		})
	}
	for _, op := range []*refundOp{s.op(), named("update_note"), named("delete_account")} {
		s.refused(approval.ErrPending)(op.Run(s.ctx, caller, large, nil))
	}
	for _, c := range []struct {
		author  approval.Principal
		pattern string
		opts    approval.RuleOptions
		want    string
	}{
		{author, "update_*", approval.RuleOptions{}, ""},
		{author, "*", approval.RuleOptions{Principal: "ana", Max: approval.Amounts{"cents": 1}}, ""},
		{author, "refund", approval.RuleOptions{}, "refund has its own approval policy"},
		{author, "delete_*", approval.RuleOptions{}, "delete_account is of high risk"},
		{author, "update_note", approval.RuleOptions{Max: approval.Amounts{"GBP": 50}}, "counted in cents"},
		{author, "update_note, refund", approval.RuleOptions{}, "a rule for each"},
		{author, "updte_note", approval.RuleOptions{}, "an action of that name"},
		{author, "update_note", approval.RuleOptions{Principal: "Ana"}, "from Ana of tenant acme"},
		{sam, "update_note", approval.RuleOptions{}, "the rule has no tenant"},
	} {
		rule, err := s.gate.AddRule(s.ctx, c.author, c.pattern, &c.opts)
		require.NoError(t, err)
		why, err := s.gate.AsOperator().CheckRules(s.ctx, []approval.Rule{rule})
		require.NoError(t, err)
		assert.Contains(t, why[0], c.want, c.pattern)
		assert.Equal(t, c.want == "", why[0] == "", "%s: %s", c.pattern, why[0])
	}
}

func TestARuleSentTwiceIsMadeOnce(t *testing.T) {
	s := newShop(t)
	add := func(ttl time.Duration) string {
		rule, err := s.gate.AddRule(s.ctx, sam, "update_*", &approval.RuleOptions{TTL: ttl, Deduplicate: true})
		assert.NoError(t, err)
		return rule.ID
	}
	s.advance(time.Minute - time.Millisecond)
	first := add(time.Hour)
	s.advance(time.Second)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { assert.Equal(t, first, add(time.Hour)) })
		wg.Go(func() { assert.NotEqual(t, first, add(2*time.Hour)) })
	}
	wg.Wait()
	assert.Len(t, s.events(nil), 2)
	s.advance(2 * time.Minute)
	assert.NotEqual(t, first, add(time.Hour), "later on it is a renewal")
}
