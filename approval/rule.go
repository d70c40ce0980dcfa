package approval

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
	"github.com/planapply/planapply/ticket"
)

// A Rule is a person's standing approval of calls in that person's tenant. It
// covers only calls of low or medium risk, to actions with no
// RequiresApproval hook, that need no quorum.
type Rule struct {
	ID     string `json:"id"`
	Server string `json:"server"`
	// Pattern is a glob over [Action.Name], with * and ?, that ignores case.
	Pattern string `json:"pattern"`
	// Exact marks a rule made from a form. Its Pattern is a name and no glob,
	// and it covers only advisory actions, or only others, as Advisory says.
	Exact    bool `json:"exact,omitempty"`
	Advisory bool `json:"advisory,omitempty"`
	// Principal is the id of the one caller covered. Empty means the whole tenant.
	Principal string `json:"principal,omitempty"`
	// Max, if it has entries or the rule is exact, caps each call's amounts. A
	// unit that it lacks is capped at 0, and with entries it covers no call
	// that has no amounts.
	Max       Amounts   `json:"max,omitempty"`
	Author    Principal `json:"author"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`

	key     string
	version int64
}

// RuleOptions narrow a rule made by [Gate.AddRule]. See [Rule] for the fields.
type RuleOptions struct {
	Principal string
	Max       Amounts
	// TTL is how long the rule lasts. Zero means until it is revoked.
	TTL time.Duration
}

// AddRule makes a standing rule on behalf of author, who must be a person.
// opts may be nil.
func (g *Gate) AddRule(ctx context.Context, author Principal, pattern string, opts *RuleOptions) (Rule, error) {
	if opts == nil {
		opts = &RuleOptions{}
	}
	switch {
	case !author.valid():
		return Rule{}, objection(ErrUnauthenticated, "a rule needs an author")
	case pattern == "" || strings.TrimSpace(safetext.Line(pattern, maxLabel)) != pattern:
		return Rule{}, objection(ErrInvalidArguments, "a pattern is 1 to %d visible characters, with no space around them", maxLabel)
	case opts.TTL < 0:
		return Rule{}, objection(ErrInvalidArguments, "a rule's TTL cannot be negative")
	case checkAmounts(opts.Max) != nil:
		return Rule{}, objection(ErrInvalidArguments, "a rule's maximum needs named units and amounts from 0 to %d", int64(maxAmount))
	}
	rule := Rule{Pattern: pattern, Principal: opts.Principal, Max: maps.Clone(opts.Max), Author: author.clone()}
	put, event, err := g.newRule(&rule, opts.TTL, ViaReviewer)
	if err == nil {
		err = g.audit(ctx, event, put)
	}
	if err != nil {
		return Rule{}, g.forReader(ctx, err)
	}
	return rule, nil
}

// RevokeRule ends a rule of by's tenant at once: no claim relies on it
// afterwards. Anyone of the tenant may, since that only makes calls ask again.
func (g *Gate) RevokeRule(ctx context.Context, ruleID string, by Principal) error {
	if !by.valid() {
		return objection(ErrUnauthenticated, "revoking a rule needs a reviewer")
	}
	rules, err := g.loadRules(ctx, g.key.rules()+fingerprint(by.Tenant)+"/")
	if err != nil {
		return g.forReader(ctx, err)
	}
	if i := slices.IndexFunc(rules, func(r Rule) bool { return r.ID == ruleID }); i >= 0 {
		rule := rules[i]
		err := g.audit(ctx, rule.event(EventRuleRevoked, by, ViaReviewer), store.Delete(rule.key).If(rule.version))
		if !isConflict(err) {
			return g.forReader(ctx, err)
		}
	}
	return objection(ErrNotFound, "no such rule")
}

// Rules returns the rules in force, oldest first. A caller sees those that cover it.
func (v View) Rules(ctx context.Context) ([]Rule, error) {
	prefix := v.g.key.rules()
	if v.role != operator {
		prefix += fingerprint(v.who.Tenant) + "/"
	}
	if err := v.check(); err != nil {
		return nil, err
	}
	rules, err := v.g.loadRules(ctx, prefix)
	now := v.g.clock.now()
	rules = slices.DeleteFunc(rules, func(r Rule) bool {
		return r.expired(now) || v.role == caller && r.Principal != "" && r.Principal != v.who.ID
	})
	slices.SortStableFunc(rules, func(a, b Rule) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return rules, v.g.forReader(ctx, err)
}

// newRule completes rule, and returns the write and the event that make it.
func (g *Gate) newRule(rule *Rule, ttl time.Duration, via Via) (store.Op, *Event, error) {
	now := g.clock.now()
	rule.ID, rule.Server, rule.CreatedAt = ticket.NewID().String(), g.opts.Name, now.time()
	if ttl > 0 {
		rule.ExpiresAt = now.add(ttl).time()
	}
	value, err := json.Marshal(rule)
	put := store.Put(g.rulesOf(rule.Author.Tenant, rule.Principal)+rule.ID, 1, value)
	return put, rule.event(EventRuleAdded, rule.Author, via), err
}

// alwaysAllow adds the rule that a form offered.
func (ch *change) alwaysAllow() error {
	r := ch.rec
	put, event, err := ch.g.newRule(&Rule{
		Pattern: r.Tool, Exact: true, Advisory: r.Advisory, Principal: r.Caller.ID, Max: r.Amounts,
		Author: Principal{ID: r.Caller.ID, Tenant: r.Caller.Tenant},
	}, alwaysDuration, ViaForm)
	event.RequestID = r.ID
	ch.ops, ch.events = append(ch.ops, put), append(ch.events, event)
	return err
}

func (r *Rule) event(kind EventKind, by Principal, via Via) *Event {
	e := &Event{
		Kind: kind, Tenant: r.Author.Tenant, Principal: r.Principal, Tool: r.Pattern, Amounts: r.Max,
		Via: via, By: []string{by.ID}, Rule: r.ID,
	}
	if kind == EventRuleAdded && !r.ExpiresAt.IsZero() {
		e.Reason = "until " + r.ExpiresAt.Format(time.RFC3339)
	}
	return e
}

func (g *Gate) rulesOf(tenant, callerID string) string {
	return g.key.rules() + fingerprint(tenant) + "/" + fingerprint(callerID) + "/"
}

func (g *Gate) loadRules(ctx context.Context, prefix string) ([]Rule, error) {
	var rules []Rule
	for e, err := range scan(ctx, g.store, under(prefix)) {
		rule := Rule{key: e.Key, version: e.N}
		if err == nil {
			err = decode(e, &rule)
		}
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (r *Rule) expired(now instant) bool {
	return !r.ExpiresAt.IsZero() && now >= instantOf(r.ExpiresAt)
}

func (r *Rule) covers(req *record) bool {
	if r.Exact && (r.Pattern != req.Tool || r.Advisory != req.Advisory) || !r.Exact && !glob.Match(r.Pattern, req.Tool) {
		return false
	}
	if !r.Exact && len(r.Max) == 0 {
		return true
	}
	for unit, amount := range req.Amounts {
		if amount > r.Max[unit] {
			return false
		}
	}
	// A call that states no amount cannot be shown to be under a cap.
	return len(r.Max) == 0 || len(req.Amounts) > 0
}

// ruleable reports whether a standing rule could stand in for a person on r.
func (c *call) ruleable(r *record) bool {
	return c.act.policy == nil && r.Need.Person && !r.Need.Firm && r.Need.light() &&
		(r.Risk.Level == risk.Low || r.Risk.Level == risk.Medium)
}

// coveringRule returns a rule in force that covers r, or nil.
func (c *call) coveringRule(ctx context.Context, r *record) (*Rule, error) {
	if !c.ruleable(r) {
		return nil, nil
	}
	for _, callerID := range []string{r.Caller.ID, ""} {
		rules, err := c.g.loadRules(ctx, c.g.rulesOf(r.Caller.Tenant, callerID))
		if err != nil {
			return nil, err
		}
		for _, rule := range rules {
			if rule.expired(c.g.clock.now()) || !rule.covers(r) {
				continue
			}
			// A rule gives no more than its author could have approved by hand.
			ok := rule.Exact
			if !ok {
				if ok, err = c.g.mayReview(ctx, rule.Author, r); err != nil {
					return nil, err
				}
			}
			if ok {
				return &rule, nil
			}
		}
	}
	return nil, nil
}
