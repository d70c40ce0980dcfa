package approval

import (
	"context"
	"encoding/json"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/ticket"
)

// A ruleBook keeps one server's standing rules.
type ruleBook struct {
	server    string
	space     *kv.Space
	reviewers *reviewers
	report    *reporter
	memory    ruleMemory
}

// create completes rule, and returns the operation that stores it, which must
// be written with [ruleBook.markChanged]. A ttl of 0 means until it is revoked.
func (b *ruleBook) create(rule *Rule, ttl time.Duration) (store.Op, error) {
	now := b.space.Now()
	if rule.ID == "" {
		rule.ID = ticket.NewID().String()
	}
	rule.Server = b.server
	rule.CreatedAt = now.Time()
	if ttl > 0 {
		rule.ExpiresAt = now.Add(ttl).Time()
	}
	value, err := json.Marshal(rule)
	return store.Put(b.space.Keys.CallerRules(rule.Author.Tenant, rule.Principal)+rule.ID, 1, value), err
}

// load returns the rules under a prefix, expired ones included.
func (b *ruleBook) load(ctx context.Context, prefix string) ([]Rule, error) {
	var rules []Rule
	for entries, err := range b.space.Batches(ctx, kv.Under(prefix)) {
		if err != nil {
			return nil, err
		}
		rules = append(rules, b.decode(ctx, entries)...)
	}
	return rules, nil
}

// decode leaves out a rule that cannot be read, which so approves nothing.
func (b *ruleBook) decode(ctx context.Context, entries []store.Entry) []Rule {
	var rules []Rule
	for _, e := range entries {
		rule := Rule{key: e.Key, version: e.N}
		if !b.report.skips(ctx, kv.Decode(e, &rule)) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// covering returns a rule in force that covers r, or nil.
func (b *ruleBook) covering(ctx context.Context, r *record) (*Rule, error) {
	const wholeTenant = ""
	for _, caller := range []string{r.Caller.ID, wholeTenant} {
		rules, err := b.naming(ctx, caller, r)
		if err != nil {
			return nil, err
		}
		now := b.space.Now()
		for i := range rules {
			rule := &rules[i]
			if rule.expired(now) || !rule.covers(r) {
				continue
			}
			if rule.Exact {
				return rule, nil // It came from the caller's own form.
			}
			// A rule gives no more than its author could have approved by hand.
			allowed, err := b.reviewers.allow(ctx, rule.Author, r)
			if err != nil {
				return nil, err
			}
			if allowed {
				return rule, nil
			}
		}
	}
	return nil, nil
}

func (b *ruleBook) removeExpired(ctx context.Context) error {
	rules, err := b.load(ctx, b.space.Keys.Rules())
	if err != nil {
		return err
	}
	for _, rule := range rules {
		if !rule.expired(b.space.Now()) {
			continue
		}
		if err := b.space.Store.Write(ctx, store.Delete(rule.key), b.markChanged(&rule)); err != nil {
			return err
		}
	}
	return nil
}
