package approval

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
)

// A View reads what one party may see of a gate: requests, rules, budgets and
// events. What is out of view reads as absent. Get one from [Gate.AsOperator],
// [Gate.AsReviewer] or [Gate.AsCaller].
type View struct {
	g    *Gate
	role viewerRole
	who  Principal
}

type viewerRole int

const (
	roleCaller viewerRole = iota
	roleReviewer
	roleOperator
)

// AsOperator returns the view of everything, in every tenant.
func (g *Gate) AsOperator() View { return View{g: g, role: roleOperator} }

// AsReviewer returns the view of who's tenant, less the requests and events
// that [Options.CanReview] keeps from who.
func (g *Gate) AsReviewer(who Principal) View {
	return View{g: g, role: roleReviewer, who: who.clone()}
}

// AsCaller returns the view of who's own requests, which includes their results.
func (g *Gate) AsCaller(who Principal) View { return View{g: g, role: roleCaller, who: who.clone()} }

func (v View) checkIdentity() error {
	if v.role != roleOperator && !v.who.valid() {
		return newReviewError(ErrUnauthenticated, "the reader has no usable identity")
	}
	return nil
}

func (v View) sees(ctx context.Context, r *record) (bool, error) {
	switch v.role {
	case roleOperator:
		return true, nil
	case roleReviewer:
		return v.g.reviewers.allow(ctx, v.who, r)
	default:
		return v.who.is(r.Caller), nil
	}
}

// Get returns a request, whole.
func (v View) Get(ctx context.Context, requestID string) (Request, error) {
	r, err := v.load(ctx, requestID)
	if err != nil {
		return Request{}, v.g.report.toReaderError(ctx, err)
	}
	request, err := v.whole(ctx, r)
	return request, v.g.report.toReaderError(ctx, err)
}

// load returns the current record of a request in view.
func (v View) load(ctx context.Context, id string) (*record, error) {
	if err := v.checkIdentity(); err != nil {
		return nil, err
	}
	r, err := v.g.records.load(ctx, id)
	if err != nil {
		return nil, err
	}
	visible, err := v.sees(ctx, r)
	if err != nil {
		return nil, err
	}
	if !visible {
		return nil, errNoRequest()
	}
	return v.g.records.catchUp(ctx, r)
}

// whole returns r with all that this view may see of it.
func (v View) whole(ctx context.Context, r *record) (Request, error) {
	r, err := v.g.records.withTwins(ctx, r)
	if err != nil {
		return Request{}, err
	}
	var items []*record
	if r.isBatch() {
		r = new(*r)
		if items, err = v.g.records.refreshItems(ctx, r, nil); err != nil {
			return Request{}, err
		}
		r.Message = r.currentMessage(items)
	}
	request := r.request(v.g.opts.Name)
	if r.isBatch() {
		request.setItems(items, v.g.opts.Name)
	}
	if v.role == roleCaller {
		request.Result = r.Result
		for i, item := range items {
			request.Items[i].Result = item.Result
		}
	}
	if !r.State.Waiting() {
		return request, nil
	}
	// A plan that lacks a new budget's unit cannot run, but can be read.
	bills, err := billsOf(r.stillToRun(items), v.g.budgetsFor(r.Caller.Tenant), v.g.space.Keys)
	if errors.Is(err, ErrPlanFailed) {
		return request, nil
	}
	if request.Budgets, err = usageOf(ctx, v.g.space, bills); err != nil {
		return Request{}, err
	}
	return request, nil
}

// Find returns the ids, ten at most, of the requests in view whose ids start with prefix.
func (v View) Find(ctx context.Context, prefix string) ([]string, error) {
	const maxFound = 10
	if err := v.checkIdentity(); err != nil || !kv.LooksLikeID(prefix) {
		return nil, err
	}
	var ids []string
	recordsPrefix := v.g.space.Keys.Record("")
	for e, err := range v.g.space.Scan(ctx, kv.Under(recordsPrefix+prefix)) {
		if err != nil {
			return nil, v.g.report.toReaderError(ctx, err)
		}
		id := e.Key[len(recordsPrefix):]
		if !kv.LooksLikeID(id) {
			continue // It is a request's body, or one of its events.
		}
		_, err := v.load(ctx, id)
		if v.g.records.goneOrUnreadable(ctx, err) {
			continue
		}
		if err != nil {
			return nil, v.g.report.toReaderError(ctx, err)
		}
		ids = append(ids, id)
		if len(ids) == maxFound {
			break
		}
	}
	return ids, nil
}

// Rules returns the rules in force, oldest first. A caller sees those that cover it.
func (v View) Rules(ctx context.Context) ([]Rule, error) {
	if err := v.checkIdentity(); err != nil {
		return nil, err
	}
	prefix := v.g.space.Keys.TenantRules(v.who.Tenant)
	if v.role == roleOperator {
		prefix = v.g.space.Keys.Rules()
	}
	rules, err := v.g.rules.load(ctx, prefix)
	if err != nil {
		return nil, v.g.report.toReaderError(ctx, err)
	}
	now := v.g.space.Now()
	rules = slices.DeleteFunc(rules, func(r Rule) bool {
		coversAnother := r.Principal != "" && r.Principal != v.who.ID
		return r.expired(now) || v.role == roleCaller && coversAnother
	})
	slices.SortStableFunc(rules, func(a, b Rule) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return rules, nil
}

// Budgets returns the use of each budget by each principal or tenant in view.
// A budget that none of them has used appears once, with nothing used.
func (v View) Budgets(ctx context.Context) ([]Usage, error) {
	if err := v.checkIdentity(); err != nil {
		return nil, err
	}
	var all []Usage
	for _, b := range v.g.budgetsFor(v.who.Tenant) {
		usage, err := v.usesOf(ctx, b)
		if err != nil {
			return nil, v.g.report.toReaderError(ctx, err)
		}
		if len(usage) == 0 {
			usage = []Usage{{Budget: b}}
		}
		all = append(all, usage...)
	}
	return all, nil
}

func (v View) usesOf(ctx context.Context, b Budget) ([]Usage, error) {
	var usage []Usage
	for use, err := range v.readAccounts(ctx, b) {
		if v.g.report.skips(ctx, err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if v.role == roleOperator || b.Per == PerServer || use.Owner.Tenant == v.who.Tenant {
			usage = append(usage, Usage{Budget: v.g.forTenant(b, use.Owner.Tenant), Tenant: use.Owner.Tenant, Principal: use.Owner.Principal, Used: use.Used})
		}
	}
	return usage, nil
}

// readAccounts yields the accounts of b that are in view, and as few others as it can.
func (v View) readAccounts(ctx context.Context, b Budget) iter.Seq2[budget.Use, error] {
	space := v.g.space
	hasTenantLists := v.g.trail.format.Load() >= storeFormat
	switch {
	case v.role == roleCaller, v.role == roleReviewer && b.Per != PerPrincipal:
		return budget.Uses(ctx, space, b.account(space.Keys, v.who).Prefix)
	case v.role == roleReviewer && v.who.Tenant != "" && hasTenantLists:
		return budget.UsesInTenant(ctx, space, b.id(), v.who.Tenant)
	default:
		return budget.Uses(ctx, space, budget.Prefix(space.Keys, b.id()))
	}
}
