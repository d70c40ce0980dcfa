package policy

import (
	"fmt"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/internal/policyfile"
)

// A history holds what has run so far in a replay, for the file's budgets and
// its once. It takes each request to have run at the moment that it was made.
type history struct {
	accounts map[accountName]*account
	lastRun  map[sameness]time.Time
}

func newHistory() history {
	return history{accounts: map[accountName]*account{}, lastRun: map[sameness]time.Time{}}
}

// A sameness is what makes one request a repeat of another: an intent, or else a
// key of one action and tenant.
type sameness struct {
	intent string
	tenant string
	tool   string
	key    string
}

func samenessesOf(past policyfile.Past) []sameness {
	var all []sameness
	if past.Intent != "" {
		all = append(all, sameness{intent: past.Intent})
	}
	if past.Key != "" {
		all = append(all, sameness{tenant: past.Caller.Tenant, tool: past.Tool, key: past.Key})
	}
	return all
}

// repeats reports whether the same as past ran less than once before it.
func (h history) repeats(past policyfile.Past, once time.Duration) bool {
	for _, s := range samenessesOf(past) {
		if ran, ok := h.lastRun[s]; ok && past.Created.Sub(ran) < once {
			return true
		}
	}
	return false
}

type accountName struct {
	budget    int // Its place in the file.
	tenant    string
	principal string
}

// An account holds the charges within a budget's window, oldest first.
type account struct {
	charges []charge
	used    int64
}

type charge struct {
	at     time.Time
	amount int64
}

// accountAt returns the account that past is charged to, as it stood then.
func (h history) accountAt(past policyfile.Past, place int, b policyfile.Budget) *account {
	name := accountName{budget: place}
	if b.Per != string(approval.PerServer) {
		name.tenant = past.Caller.Tenant
	}
	if b.Per == string(approval.PerPrincipal) {
		name.principal = past.Caller.ID
	}
	a := h.accounts[name]
	if a == nil {
		a = &account{}
		h.accounts[name] = a
	}
	for len(a.charges) > 0 && past.Created.Sub(a.charges[0].at) >= b.Window {
		a.used -= a.charges[0].amount
		a.charges = a.charges[1:]
	}
	return a
}

// amountFor returns what past costs a budget. lacking means that the budget
// names its tool, and so refuses it for not having the unit.
func amountFor(past policyfile.Past, b policyfile.Budget) (amount int64, lacking bool) {
	switch {
	case b.Tools != "" && !glob.Match(b.Tools, past.Tool):
		return 0, false
	case b.Unit == approval.Calls:
		return 1, false
	case past.Advisory:
		return 0, false
	}
	amount, stated := past.Amounts[b.Unit]
	return amount, !stated && b.Tools != ""
}

// overBudget says why one of budgets would have refused past, or returns "".
func (h history) overBudget(past policyfile.Past, budgets []policyfile.Budget) string {
	for place, b := range budgets {
		amount, lacking := amountFor(past, b)
		if lacking {
			return fmt.Sprintf("it has no amount in %s, which a budget needs", b.Unit)
		}
		limit := b.LimitFor(past.Caller.Tenant)
		if amount > 0 && h.accountAt(past, place, b).used+amount > limit {
			worded := approval.Budget{Unit: b.Unit, Limit: limit, Window: b.Window, Per: approval.Per(b.Per), Tools: b.Tools}
			return "over the budget of " + worded.String()
		}
	}
	return ""
}

// add notes that past ran.
func (h history) add(past policyfile.Past, budgets []policyfile.Budget) {
	for _, s := range samenessesOf(past) {
		h.lastRun[s] = past.Created
	}
	for place, b := range budgets {
		if amount, _ := amountFor(past, b); amount > 0 {
			a := h.accountAt(past, place, b)
			a.charges = append(a.charges, charge{at: past.Created, amount: amount})
			a.used += amount
		}
	}
}
