package reviewui

import (
	"fmt"

	"github.com/planapply/planapply/approval"
)

// A promisedUsage is a budget of a request, with what other requests that are
// approved will take from it when they start.
type promisedUsage struct {
	approval.Usage
	Promised int64 `json:"promised,omitempty"`
}

func (v *visit) budgetsOf(req approval.Request) ([]promisedUsage, error) {
	var budgets []promisedUsage
	for _, u := range req.Budgets {
		promised, err := v.view.Promised(v.r.Context(), u)
		if err != nil {
			return nil, err
		}
		if req.State == approval.StateApproved {
			promised = max(0, promised-u.Charge)
		}
		budgets = append(budgets, promisedUsage{u, promised})
	}
	return budgets, nil
}

// A meter is a budget, drawn as a bar. Its lengths are percentages, each of
// which includes the one before.
type meter struct {
	Name, Text              string
	Used, Promised, Charged float64
	Over                    bool
}

func (v *visit) metersFor(req approval.Request) ([]meter, error) {
	budgets, err := v.budgetsOf(req)
	var meters []meter
	for _, b := range budgets {
		meters = append(meters, v.meter(b.Usage, b.Promised, req.ItemCount > 0))
	}
	return meters, err
}

func (v *visit) meter(u approval.Usage, promised int64, ofBatch bool) meter {
	amount := func(n int64) string { return v.words.amount(u.Budget.Unit, n) }
	limit := u.Budget.Limit
	left := u.Left() - promised
	m := meter{
		Name: v.budgetName(u), Over: left < 0,
		Used: percent(u.Used, limit), Promised: percent(u.Used+promised, limit), Charged: percent(u.Used+promised+u.Charge, limit),
	}
	taken := amount(u.Used) + " used"
	if promised > 0 {
		taken += ", and " + amount(promised) + " promised to requests that are already approved"
	}
	switch {
	case u.Charge == 0:
		m.Text = fmt.Sprintf("%s, %s left.", taken, amount(max(0, left)))
	case u.Left() < 0 && ofBatch:
		m.Text = fmt.Sprintf("%s. This is %s too much. If it is approved, the items that fit go ahead and the others wait.", taken, amount(-left))
	case u.Left() < 0:
		m.Text = fmt.Sprintf("%s. This is %s too much, so it cannot go ahead for now even if approved.", taken, amount(-left))
	case left < 0:
		m.Text = fmt.Sprintf("%s. With this that is %s too much, so not all of them can go ahead for now.", taken, amount(-left))
	default:
		m.Text = fmt.Sprintf("%s. After this, %s would be left.", taken, amount(left))
	}
	return m
}

func (v *visit) budgetName(u approval.Usage) string {
	b := u.Budget
	name := v.words.amount(b.Unit, b.Limit) + " in any " + span(b.Window)
	switch {
	case u.Principal != "":
		name += " for " + label(u.Principal)
	case b.Per == approval.PerTenant || b.Per == approval.PerServer:
		name += ", shared"
	default:
		name += " for each person"
	}
	if v.opts.AllTenants && u.Tenant != "" {
		name += " at " + label(u.Tenant)
	}
	if b.Tools != "" && b.Tools != "*" {
		name += " (" + label(b.Tools) + ")"
	}
	return name
}
