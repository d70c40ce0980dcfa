package approval

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/safetext"
)

// AddRule makes a standing rule on behalf of author, who must be a person.
// opts may be nil.
func (g *Gate) AddRule(ctx context.Context, author Principal, pattern string, opts *RuleOptions) (Rule, error) {
	if opts == nil {
		opts = &RuleOptions{}
	}
	switch {
	case !author.valid():
		return Rule{}, newReviewError(ErrUnauthenticated, "a rule needs an author")
	case pattern == "" || !safetext.IsLine(pattern, maxLabel) || strings.TrimSpace(pattern) != pattern:
		return Rule{}, newReviewError(ErrInvalidArguments, "a pattern is 1 to %d visible characters, with no space around them", maxLabel)
	case opts.TTL < 0:
		return Rule{}, newReviewError(ErrInvalidArguments, "a rule's TTL cannot be negative")
	case checkAmounts(opts.Max) != nil:
		return Rule{}, newReviewError(ErrInvalidArguments, "a rule's maximum needs named units and amounts from 0 to %d", int64(maxAmount))
	}
	rule := Rule{Pattern: pattern, Principal: opts.Principal, Max: maps.Clone(opts.Max), Author: author.clone()}
	put, err := g.rules.create(&rule, opts.TTL)
	if err == nil {
		err = g.trail.audit(ctx, rule.event(EventRuleAdded, rule.Author, ViaReviewer), put)
	}
	if err != nil {
		return Rule{}, g.report.toReaderError(ctx, err)
	}
	return rule, nil
}

// RevokeRule ends a rule of by's tenant at once: no claim relies on it
// afterwards. Anyone of the tenant may, since that only makes calls ask again.
func (g *Gate) RevokeRule(ctx context.Context, ruleID string, by Principal) error {
	if !by.valid() {
		return newReviewError(ErrUnauthenticated, "revoking a rule needs a reviewer")
	}
	rules, err := g.rules.load(ctx, g.space.Keys.TenantRules(by.Tenant))
	if err != nil {
		return g.report.toReaderError(ctx, err)
	}
	noSuchRule := newReviewError(ErrNotFound, "no such rule")
	i := slices.IndexFunc(rules, func(r Rule) bool { return r.ID == ruleID })
	if i < 0 {
		return noSuchRule
	}
	rule := rules[i]
	err = g.trail.audit(ctx, rule.event(EventRuleRevoked, by, ViaReviewer), store.Delete(rule.key).If(rule.version))
	if kv.IsConflict(err) {
		return noSuchRule
	}
	return g.report.toReaderError(ctx, err)
}
