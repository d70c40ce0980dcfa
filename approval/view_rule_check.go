package approval

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// ruleEvidence is how many of the latest requests a rule is tried on.
const ruleEvidence = 200

// CheckRules tries each rule on the latest 200 requests of those whom it is
// for. It returns, in the same order, why the rule could cover none of them, or
// "" if it could. A request is not held against a rule for being above its maximum.
//
// A gate does not know its server's actions, so this is evidence and no proof:
// a rule for an action that is seldom called can be right all the same.
func (v View) CheckRules(ctx context.Context, rules []Rule) ([]string, error) {
	if err := v.checkIdentity(); err != nil {
		return nil, err
	}
	reasons := make([]string, len(rules))
	evidence := map[string][]*record{} // By scope.
	for i, rule := range rules {
		if rule.Exact {
			continue // It was made from a request that it covers.
		}
		scope := kv.TenantScope(rule.Author.Tenant)
		if rule.Principal != "" {
			scope = kv.CallerScope(rule.Author.Tenant, rule.Principal)
		}
		latest, known := evidence[scope]
		if !known {
			var err error
			if latest, err = v.latest(ctx, v.g.space.Keys.Listing(scope, ""), &Filter{}, ruleEvidence); err != nil {
				return nil, v.g.report.toReaderError(ctx, err)
			}
			evidence[scope] = latest
		}
		reasons[i] = safetext.Line(rule.whyIdle(latest), maxSummary)
	}
	return reasons, nil
}

// whyIdle says why the rule could cover none of latest, or returns "".
func (r *Rule) whyIdle(latest []*record) string {
	ofTenant := slices.DeleteFunc(slices.Clone(latest), func(req *record) bool { return req.Caller.Tenant != r.Author.Tenant })
	switch {
	case len(ofTenant) > 0:
	case len(latest) > 0:
		return "the rule has no tenant, and every recent request has one"
	case r.Principal != "":
		return fmt.Sprintf("no request has come from %s%s", r.Principal, r.inTenant())
	default:
		return "no request has come from anyone" + r.inTenant()
	}

	why := ""
	for _, req := range ofTenant {
		if !r.namesAction(req) {
			continue
		}
		obstacle := r.obstacleIn(req)
		if obstacle == "" {
			return ""
		}
		if why == "" {
			why = obstacle
		}
	}
	switch {
	case why != "":
		return why
	case strings.ContainsAny(r.Pattern, ",|;[{ "):
		return "no recent request has an action of that name; a pattern is one name with * and ?, so a list needs a rule for each"
	}
	return "no recent request has an action of that name"
}

func (r *Rule) inTenant() string {
	if r.Author.Tenant == "" {
		return " with no tenant"
	}
	return " of tenant " + r.Author.Tenant
}

// obstacleIn says what keeps the rule from covering requests like req, whose
// action it names, however small their amounts. It follows [call.ruleCouldCover].
func (r *Rule) obstacleIn(req *record) string {
	switch {
	case req.Need.AskedByHook || !req.Need.Person:
		return req.Tool + " has its own approval policy"
	case req.Risk.Level > risk.Medium:
		return fmt.Sprintf("%s is of %s risk", req.Tool, req.Risk.Level)
	case !req.Need.allowsStandIn():
		return req.Tool + " needs a person's own vote"
	case len(r.Max) == 0:
		return ""
	case len(req.Amounts) == 0:
		return req.Tool + " states no amounts, so it cannot be shown to be under a limit"
	}
	for _, unit := range slices.Sorted(maps.Keys(req.Amounts)) {
		if _, limited := r.Max[unit]; !limited && req.Amounts[unit] > 0 {
			return fmt.Sprintf("%s is counted in %s, and the rule's limit is not", req.Tool, unit)
		}
	}
	return ""
}
