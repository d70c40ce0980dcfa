package reviewui

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planapply/planapply/approval"
)

type rulesData struct {
	pager
	Rules        []checkedRule
	Tools, Units []string // Suggestions.
	Problem      string
	Done         string // What the form that led here did.
	Typed        url.Values
}

// A checkedRule is a rule with what [approval.View.CheckRules] says of it.
type checkedRule struct {
	approval.Rule
	CoversNothing string `json:"covers_nothing,omitempty"`
}

func (v *visit) checkRules(rules ...approval.Rule) ([]checkedRule, error) {
	reasons, err := v.view.CheckRules(v.r.Context(), rules)
	if err != nil {
		return nil, err
	}
	checked := make([]checkedRule, len(rules))
	for i, rule := range rules {
		checked[i] = checkedRule{rule, reasons[i]}
	}
	return checked, nil
}

func (v *visit) rulesPage() error { return v.showRules(problem{status: http.StatusOK}) }

func (v *visit) showRules(p problem) error {
	q := v.query("page", "added", "revoked")
	page := q.number("page", 1, 1<<20)
	if q.err != nil {
		return q.err
	}
	rules, err := v.view.Rules(v.r.Context())
	if err != nil {
		return err
	}
	d := rulesData{Problem: p.Message, Typed: v.r.PostForm}
	inForce := func(id string) bool {
		return slices.ContainsFunc(rules, func(r approval.Rule) bool { return r.ID == id })
	}
	switch {
	case inForce(q.Get("added")):
		d.Done = "The rule was added."
	case q.Has("revoked") && !inForce(q.Get("revoked")):
		d.Done = "The rule was revoked."
	}

	slices.Reverse(rules)
	rules = rules[min(len(rules), (page-1)*pageSize):]
	if len(rules) > pageSize {
		rules = rules[:pageSize]
		d.Next = "?page=" + strconv.Itoa(page+1)
	}
	if page > 1 {
		d.Previous = "?page=" + strconv.Itoa(page-1)
	}
	if d.Rules, err = v.checkRules(rules...); err != nil {
		return err
	}
	var units []string
	if d.Tools, units, err = v.recentNames(); err != nil {
		return err
	}
	for _, unit := range units {
		d.Units = append(d.Units, cmp.Or(currencies[unit], unit))
	}
	return v.render(p.status, "rules", "Standing rules", d)
}

// recentNames returns the actions and the units of the latest requests, sorted.
func (v *visit) recentNames() (tools, units []string, err error) {
	recent, err := v.view.List(v.r.Context(), &approval.Filter{Limit: 200})
	for _, r := range recent.Requests {
		tools = append(tools, r.Tool)
		units = slices.AppendSeq(units, maps.Keys(r.Amounts))
	}
	slices.Sort(tools)
	slices.Sort(units)
	return slices.Compact(tools), slices.Compact(units), err
}

func (v *visit) postRule() error {
	if err := v.r.ParseForm(); err != nil {
		return unreadable(err)
	}
	form := v.r.PostForm
	if !form.Has("revoke") {
		rule, err := v.addRuleFrom(form)
		if err != nil {
			return v.showRules(v.problem(err))
		}
		return v.redirect("./rules?added=" + rule.ID)
	}
	id := form.Get("revoke")
	if err := v.revokeRule(id); err != nil && !v.justRevoked(id) {
		return v.showRules(v.problem(err))
	}
	return v.redirect("./rules?revoked=" + url.QueryEscape(id))
}

// justRevoked reports whether a rule in view was revoked a moment ago, as by the
// first tap of two.
func (v *visit) justRevoked(id string) bool {
	lately := approval.EventFilter{Since: v.now().Add(-time.Minute), NewestFirst: true}
	// The operator's view, since CanReview is not about rules and may hide their events.
	for e, err := range v.gate.AsOperator().Events(v.r.Context(), &lately) {
		if err == nil && e.Kind == approval.EventRuleRevoked && e.Rule == id {
			return v.actingIn(e.Tenant).Tenant == e.Tenant
		}
	}
	return false
}

func (v *visit) addRuleFrom(form url.Values) (approval.Rule, error) {
	field := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	days, err := strconv.Atoi(field("days"))
	if err != nil || days < 0 || days > 3650 {
		return approval.Rule{}, invalid("choose how long the rule lasts")
	}
	opts := approval.RuleOptions{Principal: field("principal"), TTL: time.Duration(days) * day, Deduplicate: true}
	if field("unit") != "" || field("max") != "" {
		_, inUse, err := v.recentNames()
		if err != nil {
			return approval.Rule{}, err
		}
		if opts.Max, err = parseLimit(field("max"), field("unit"), inUse); err != nil {
			return approval.Rule{}, err
		}
	}
	var tenant *string
	if form.Has("tenant") {
		tenant = new(field("tenant"))
	}
	return v.addRule(tenant, field("pattern"), &opts)
}

var price = regexp.MustCompile(`^(\d+)(?:\.(\d\d))?$`)

// parseLimit reads a whole number of a unit, or a price if the unit is a
// currency's sign. Of the units with that sign it takes one that is in use.
func parseLimit(number, unit string, inUse []string) (approval.Amounts, error) {
	candidates := slices.Concat(inUse, slices.Sorted(maps.Keys(currencies)))
	if i := slices.IndexFunc(candidates, func(name string) bool { return currencies[name] == unit }); i >= 0 && unit != "" {
		m := price.FindStringSubmatch(number)
		if m == nil {
			return nil, invalid("write the limit like 50 or 49.99")
		}
		number = m[1] + cmp.Or(m[2], "00")
		unit = candidates[i]
	}
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil || unit == "" {
		return nil, invalid("a limit needs both a whole number and its unit")
	}
	return approval.Amounts{unit: n}, nil
}
