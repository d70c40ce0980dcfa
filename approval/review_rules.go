package approval

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/ticket"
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
	if opts.Deduplicate {
		rule, err := g.addRuleOnce(ctx, rule, opts.TTL)
		return rule, g.report.toReaderError(ctx, err)
	}
	put, err := g.rules.create(&rule, opts.TTL)
	if err == nil {
		err = g.trail.audit(ctx, rule.event(EventRuleAdded, rule.Author, ViaReviewer), put, g.rules.markChanged(&rule))
	}
	if err != nil {
		return Rule{}, g.report.toReaderError(ctx, err)
	}
	return rule, nil
}

// addRuleOnce takes a rule's id from what it says and the minute that it is, so
// that the store itself refuses a second, even one that another replica is sent.
func (g *Gate) addRuleOnce(ctx context.Context, rule Rule, ttl time.Duration) (Rule, error) {
	said, err := json.Marshal(rule)
	if err != nil {
		return Rule{}, err
	}
	now := g.space.Now().Time()
	idAt := func(t time.Time) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", said, ttl, t.Truncate(time.Minute).Unix()))
		return ticket.ID(sum[:len(ticket.ID{})]).String()
	}
	rule.ID = idAt(now)
	put, err := g.rules.create(&rule, ttl)
	if err != nil {
		return Rule{}, err
	}
	// The two may fall on either side of a minute's end.
	prefix := g.space.Keys.CallerRules(rule.Author.Tenant, rule.Principal)
	notBefore := store.Check(prefix + idAt(now.Add(-time.Minute))).If(0)
	notAfter := store.Check(prefix + idAt(now.Add(time.Minute))).If(0)
	err = g.trail.audit(ctx, rule.event(EventRuleAdded, rule.Author, ViaReviewer), put.If(0), notBefore, notAfter, g.rules.markChanged(&rule))
	key, repeated := kv.ConflictKey(err)
	if err == nil {
		return rule, nil
	}
	if !repeated {
		return Rule{}, err
	}
	first, err := g.rules.load(ctx, key)
	if err != nil {
		return Rule{}, err
	}
	if len(first) == 0 {
		return Rule{}, newReviewError(ErrDecided, "the same rule has just been made and revoked")
	}
	return first[0], nil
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
	remove := store.Delete(rule.key).If(rule.version)
	err = g.trail.audit(ctx, rule.event(EventRuleRevoked, by, ViaReviewer), remove, g.rules.markChanged(&rule))
	if kv.IsConflict(err) {
		return noSuchRule
	}
	return g.report.toReaderError(ctx, err)
}
