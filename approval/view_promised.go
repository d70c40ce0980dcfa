package approval

import (
	"context"

	"github.com/planapply/planapply/approval/internal/kv"
)

// Promised returns how much more of u's budget will be used by the requests that
// are approved and have not started. A budget is charged only at the start, so
// none of that is in u.Used. It looks at 10,000 approved requests at most.
func (v View) Promised(ctx context.Context, u Usage) (int64, error) {
	if err := v.checkIdentity(); err != nil {
		return 0, err
	}
	scope := kv.Everyone
	switch u.Budget.Per {
	case PerPrincipal:
		scope = kv.CallerScope(u.Tenant, u.Principal)
	case PerTenant:
		scope = kv.TenantScope(u.Tenant)
	}
	otherTenant := u.Budget.Per != PerServer && u.Tenant != v.who.Tenant
	otherCaller := v.role == roleCaller && u.Budget.Per == PerPrincipal && u.Principal != v.who.ID
	if v.role != roleOperator && (otherTenant || otherCaller) {
		return 0, nil
	}
	sum, err := v.g.records.promisedIn(ctx, scope, u)
	return sum, v.g.report.toReaderError(ctx, err)
}

// promisedIn adds up what a scope's approved requests would charge to u's account.
func (s *records) promisedIn(ctx context.Context, scope string, u Usage) (int64, error) {
	keys := s.space.Keys
	account := u.Budget.account(keys, Principal{ID: u.Principal, Tenant: u.Tenant})
	var sum int64
	examined := 0
	for index, err := range s.space.Batches(ctx, kv.Under(keys.Listing(scope, string(StateApproved)))) {
		if err != nil {
			return 0, err
		}
		found, err := s.loadIndexed(ctx, index)
		if err != nil {
			return 0, err
		}
		for _, r := range found {
			if r == nil || r.State != StateApproved || r.overdue(s.space.Now()) {
				continue
			}
			if r.isBatch() {
				items, err := s.loadItemsWithoutBodies(ctx, r)
				if err != nil {
					return 0, err
				}
				examined += len(items)
				r = r.stillToRun(items)
			}
			// A request that lacks the budget's unit cannot run, so it costs nothing.
			bills, _ := billsOf(r, []Budget{u.Budget}, keys)
			if len(bills) > 0 && bills[0].account.Prefix == account.Prefix {
				sum = min(sum+bills[0].amount, maxAmount)
			}
		}
		examined += len(index)
		if examined >= maxExamined {
			break
		}
	}
	return sum, nil
}
