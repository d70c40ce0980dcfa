package approval

import (
	"slices"

	"github.com/planapply/planapply/internal/policyfile"
)

// budgetsFor returns the budgets in force, with the limits that they have for a tenant.
func (g *Gate) budgetsFor(tenant string) []Budget {
	return mergeBudgets(g.opts.Budgets, g.fileBudgets(), tenant)
}

// fileBudgets returns those of the gate's own policy file or, if it has none,
// those that it adopted from its server.
func (g *Gate) fileBudgets() []policyfile.Budget {
	if file := policyfile.Current(g.opts.Policy).Enforced(); file != nil {
		return file.Budgets
	}
	if adopted := g.adoptedPolicy.Load(); adopted != nil && g.opts.Policy == nil {
		return adopted.Budgets
	}
	return nil
}

// mergeBudgets makes one budget, with the lower limit, of two that count the same thing.
func mergeBudgets(code []Budget, file []policyfile.Budget, tenant string) []Budget {
	if len(file) == 0 {
		return code
	}
	merged := slices.Clone(code)
	for _, given := range file {
		b := Budget{Unit: given.Unit, Limit: given.LimitFor(tenant), Window: given.Window, Per: Per(given.Per), Tools: given.Tools}
		if i := slices.IndexFunc(code, b.countsTheSameAs); i >= 0 {
			merged[i].Limit = min(merged[i].Limit, b.Limit)
		} else {
			merged = append(merged, b)
		}
	}
	return merged
}

func (b Budget) countsTheSameAs(other Budget) bool {
	return b.Unit == other.Unit && b.id() == other.id()
}

// forTenant returns b with the limit that it has for a tenant.
func (g *Gate) forTenant(b Budget, tenant string) Budget {
	budgets := g.budgetsFor(tenant)
	if i := slices.IndexFunc(budgets, b.countsTheSameAs); i >= 0 {
		return budgets[i]
	}
	return b
}
