package approval

import (
	"fmt"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/safetext"
)

// Calls is the built-in unit of which every call has one. A budget of it is a rate limit.
const Calls = "calls"

// A Budget caps the sum of one unit of [Amounts] over a rolling window. It is
// charged in the write that starts a request, so no approval and no mix of
// callers and replicas exceeds it. A replay or an idempotent retry is free. A
// prompt shows what would be left.
//
// Charges are summed in 60 slices of the window, so a check costs the same however
// many there are. A charge counts for its window, and for at most a sixtieth longer.
//
// What is used belongs to Unit, Window, Per and Tools together: a new Limit
// keeps it, and a change to one of those starts from zero, as a new budget does.
// Give every replica the same budgets.
type Budget struct {
	Unit   string        `json:"unit"`
	Limit  int64         `json:"limit"`
	Window time.Duration `json:"window_ns"`
	// Per says who shares the limit. The default is [PerPrincipal].
	Per Per `json:"per,omitempty"`
	// Tools is one glob over [Action.Name]: "refund", where a client sees
	// refund_apply. A glob that matches no action limits nothing. A plan of an
	// action that it matches is refused unless it has the unit. Empty or "*"
	// means all actions, and lets plans without the unit pass.
	Tools string `json:"tools,omitempty"`
}

// Per says who shares a budget.
type Per string

// Who can share a budget.
const (
	PerPrincipal Per = "principal"
	PerTenant    Per = "tenant"
	PerServer    Per = "server"
)

// String words the budget, as in "500 cents in 24h per principal".
func (b Budget) String() string {
	window := b.Window.String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(window, zero) {
			window = window[:len(window)-2]
		}
	}
	s := fmt.Sprintf("%d %s in %s per %s", b.Limit, b.Unit, window, b.Per)
	if b.Tools != "" {
		s += " for " + b.Tools
	}
	return s
}

// Usage is how much of a budget one principal, one tenant or the server has used.
type Usage struct {
	Budget    Budget `json:"budget"`
	Tenant    string `json:"tenant,omitempty"`
	Principal string `json:"principal,omitempty"`
	Used      int64  `json:"used"`
	// Charge is what a request would add, in [Request.Budgets].
	Charge int64 `json:"charge,omitempty"`
}

// Left returns the limit less Used and Charge. It is negative if Charge does not fit.
func (u Usage) Left() int64 { return u.Budget.Limit - u.Used - u.Charge }

const (
	// maxAmount is the largest integer that every JSON reader keeps exact. Sums
	// of such amounts under such limits cannot overflow.
	maxAmount = 1<<53 - 1
	maxUnits  = 32
)

func validUnit(unit string) bool { return unit != "" && safetext.IsLine(unit, maxName) }

// checkBudgets fills in the defaults of budgets, and checks them.
func checkBudgets(budgets []Budget) error {
	seen := map[string]int{}
	for i := range budgets {
		b := &budgets[i]
		if b.Per == "" {
			b.Per = PerPrincipal
		}
		if b.Tools == "*" {
			b.Tools = ""
		}
		first, repeated := seen[b.id()]
		switch {
		case !validUnit(b.Unit):
			return fmt.Errorf("Options.Budgets[%d].Unit must be 1 to %d visible characters", i, maxName)
		case b.Limit < 0 || b.Limit > maxAmount:
			return fmt.Errorf("Options.Budgets[%d].Limit must be from 0 to %d", i, int64(maxAmount))
		case b.Window < time.Millisecond:
			return fmt.Errorf("Options.Budgets[%d].Window must be at least a millisecond", i)
		case b.Per != PerPrincipal && b.Per != PerTenant && b.Per != PerServer:
			return fmt.Errorf("Options.Budgets[%d].Per is %q, not principal, tenant or server", i, b.Per)
		case strings.ContainsAny(b.Tools, ",|[{") || strings.TrimSpace(b.Tools) != b.Tools:
			return fmt.Errorf("Options.Budgets[%d].Tools is %q, and must be one glob, with * and ? only", i, b.Tools)
		case repeated:
			return fmt.Errorf("Options.Budgets[%d] counts the same thing as Budgets[%d]", i, first)
		}
		seen[b.id()] = i
	}
	return nil
}

func checkAmounts(amounts Amounts) error {
	if len(amounts) > maxUnits {
		return newCallError(ErrPlanFailed, "the plan has more than %d units of amounts", maxUnits)
	}
	for unit, n := range amounts {
		switch {
		case !validUnit(unit) || unit == Calls:
			return newCallError(ErrPlanFailed, "the plan has an amount in %q, which cannot be a unit", safetext.Line(unit, maxName))
		case n < 0 || n > maxAmount:
			return newCallError(ErrPlanFailed, "the plan's amount of %s is %d, and must be from 0 to %d", unit, n, int64(maxAmount))
		}
	}
	return nil
}

// id names what b counts. It leaves out the limit, so a new one keeps what is used.
func (b Budget) id() string {
	return kv.Fingerprint(b.Unit, b.Window.String(), string(b.Per), strings.ToLower(b.Tools))
}

// account returns the account of b that p's calls are charged to.
func (b Budget) account(keys kv.Keys, p Principal) budget.Account {
	var owner budget.Owner
	switch b.Per {
	case PerPrincipal:
		owner = budget.Owner{Tenant: p.Tenant, Principal: p.ID}
	case PerTenant:
		owner = budget.Owner{Tenant: p.Tenant}
	}
	return budget.Account{Owner: owner, Limit: b.Limit, Window: b.Window, Prefix: budget.AccountPrefix(keys, b.id(), owner), Keys: keys}
}
