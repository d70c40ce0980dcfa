package approval

import (
	"context"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/glob"
)

// A bill is what one request would cost one account.
type bill struct {
	budget  Budget
	account budget.Account
	amount  int64
}

// billsOf returns what running r would cost. Its error is [ErrPlanFailed].
func billsOf(r *record, budgets []Budget, keys kv.Keys) ([]bill, error) {
	var bills []bill
	for _, b := range budgets {
		namesOtherTools := b.Tools != "" && !glob.Match(b.Tools, r.Tool)
		if namesOtherTools || r.Advisory && b.Unit != Calls {
			continue
		}
		amount, stated := r.Amounts[b.Unit]
		switch {
		case b.Unit == Calls:
			amount = int64(max(1, len(r.Items)))
		case !stated && b.Tools != "":
			return nil, newCallError(ErrPlanFailed, "the plan does not say how many %s it uses, which the budget of %s needs", b.Unit, b).
				withNext("Tell the user that the server is set up wrongly.")
		}
		if amount > 0 {
			bills = append(bills, bill{budget: b, account: b.account(keys, r.Caller), amount: amount})
		}
	}
	return bills, nil
}

// charge spends a bill in the change's write, which conflicts if it does not fit.
func (ch *change) charge(b bill) {
	charge, ops := b.account.Charge(b.amount, ch.now)
	ch.rec.Charges = append(ch.rec.Charges, charge)
	ch.ops = append(ch.ops, ops...)
}

// usageOf returns what each bill would do to its budget.
func usageOf(ctx context.Context, space *kv.Space, bills []bill) ([]Usage, error) {
	var usage []Usage
	for _, b := range bills {
		balance, err := b.account.Balance(ctx, space)
		if err != nil {
			return nil, err
		}
		owner := b.account.Owner
		usage = append(usage, Usage{Budget: b.budget, Tenant: owner.Tenant, Principal: owner.Principal, Used: balance.Used, Charge: b.amount})
	}
	return usage, nil
}
