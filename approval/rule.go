package approval

import (
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/glob"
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
	// Deduplicate is for a form that may be sent twice. If the author made the same
	// rule with it in the last minute, that rule is returned and no other is made.
	Deduplicate bool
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

func (r *Rule) expired(now kv.Instant) bool {
	return !r.ExpiresAt.IsZero() && now >= kv.InstantOf(r.ExpiresAt)
}

// covers reports whether the request's action and amounts are within the rule.
func (r *Rule) covers(req *record) bool {
	if !r.namesAction(req) {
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

func (r *Rule) namesAction(req *record) bool {
	if r.Exact {
		return r.Pattern == req.Tool && r.Advisory == req.Advisory
	}
	return glob.Match(r.Pattern, req.Tool)
}
