package approval

import (
	"context"
	"errors"
	"strings"

	"github.com/planapply/planapply/approval/store"
)

// bucketsPerWindow bounds the entries of an account, whatever its charges.
const bucketsPerWindow = 60

// An account is one subject's use of one budget. It is a row of buckets, each
// the sum of the charges of a slice of time, and a total that always equals
// their sum. A claim checks only the total, which can err only upward, by
// holding buckets that have left the window and are not yet swept.
type account struct {
	Budget
	subject
	prefix string
}

// totalSuffix sorts after the keys of the buckets.
const totalSuffix = "total"

func (a account) totalKey() string { return a.prefix + totalSuffix }

// A charge is what a request added to a bucket.
type charge struct {
	Bucket string `json:"bucket"`
	Amount int64  `json:"amount"`
}

func totalOf(bucket string) string {
	return bucket[:strings.LastIndexByte(bucket, '/')+1] + totalSuffix
}

// leaves returns when a bucket stops counting: a window after its last charge.
func leaves(bucket store.Entry) instant { return instantIn(string(bucket.Value)) }

func (ch *change) charge(b bill) {
	bucket := b.prefix + (ch.now - ch.now%instant(b.Window/bucketsPerWindow)).key()
	ch.ops = append(ch.ops,
		store.Add(b.totalKey(), b.amount, b.json()).IfBetween(0, b.Limit-b.amount),
		store.Add(bucket, b.amount, []byte(ch.now.add(b.Window).key())))
	ch.rec.Charges = append(ch.rec.Charges, charge{bucket, b.amount})
}

// giveBack undoes the request's charges, except those already swept.
func (ch *change) giveBack(ctx context.Context) error {
	for _, c := range ch.rec.Charges {
		bucket, err := ch.g.get(ctx, c.Bucket)
		if err != nil {
			return err
		}
		if bucket.N >= c.Amount {
			ch.ops = append(ch.ops, store.Add(c.Bucket, -c.Amount, nil), store.Add(totalOf(c.Bucket), -c.Amount, nil))
		}
	}
	ch.rec.Charges = nil
	return nil
}

// live returns the buckets of an account that still count, oldest first, and their sum.
func (g *Gate) live(ctx context.Context, a account) (buckets []store.Entry, used int64, err error) {
	now := g.clock.now()
	for e, err := range scan(ctx, g.store, under(a.prefix)) {
		if err != nil {
			return nil, 0, err
		}
		if e.Key != a.totalKey() && now < leaves(e) {
			buckets, used = append(buckets, e), used+e.N
		}
	}
	return buckets, used, nil
}

// sweep removes the buckets under prefix that have left their windows.
func (g *Gate) sweep(ctx context.Context, prefix string) error {
	now := g.clock.now()
	for entries, err := range batches(ctx, g.store, under(prefix)) {
		if err != nil {
			return err
		}
		var ops []store.Op
		freed := map[string]int64{}
		for _, e := range entries {
			if total := totalOf(e.Key); e.Key != total && now >= leaves(e) {
				ops = append(ops, store.Delete(e.Key).If(e.N))
				freed[total] += e.N
			}
		}
		for total, n := range freed {
			ops = append(ops, store.Add(total, -n, nil))
		}
		if len(ops) > 0 {
			if err := unlessConflict(g.store.Write(ctx, ops...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeRoom follows a claim that found an account's total too high. It returns
// errAgain if the bill fits once what has left the window is swept.
func (g *Gate) makeRoom(ctx context.Context, b bill) error {
	if err := g.sweep(ctx, b.prefix); err != nil {
		return err
	}
	return g.overBudget(ctx, b)
}

// overBudget words the refusal of a bill, or returns errAgain if it fits.
func (g *Gate) overBudget(ctx context.Context, b bill) error {
	buckets, used, err := g.live(ctx, b.account)
	if err != nil {
		return err
	}
	if used+b.amount <= b.Limit {
		return errAgain
	}
	e := refusal(ErrOverBudget, "this needs %d %s, the limit is %s, and %d is used", b.amount, b.Unit, b.Budget, used)
	if b.amount > b.Limit {
		e.Message += ". It exceeds the whole limit, so there will never be room"
		return e
	}
	for _, bucket := range buckets {
		if used -= bucket.N; used+b.amount <= b.Limit {
			// Rounded up, since it is printed to the second.
			e.Message += ". There will be room at " + leaves(bucket).add(999_999_999).String()
			break
		}
	}
	return e
}

// usage returns what r would do to each of its budgets.
func (g *Gate) usage(ctx context.Context, r *record) ([]bill, []Usage, error) {
	bills, err := g.bills(r)
	if err != nil {
		return nil, nil, err
	}
	var usage []Usage
	for _, b := range bills {
		_, used, err := g.live(ctx, b.account)
		if err != nil {
			return nil, nil, err
		}
		usage = append(usage, Usage{Budget: b.Budget, Tenant: b.Tenant, Principal: b.Principal, Used: used, Charge: b.amount})
	}
	return bills, usage, nil
}

// afford refuses r if a budget would, so that nobody is asked about it.
func (g *Gate) afford(ctx context.Context, r *record) ([]Usage, error) {
	bills, usage, err := g.usage(ctx, r)
	for i, u := range usage {
		if u.Left() < 0 {
			return nil, g.overBudget(ctx, bills[i])
		}
	}
	return usage, err
}

// Budgets returns the use of each budget by each principal or tenant in view.
// A budget that none of them has used appears once, with nothing used.
func (v View) Budgets(ctx context.Context) ([]Usage, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	var all []Usage
	for _, b := range v.g.opts.Budgets {
		usage, err := v.usageOf(ctx, b)
		if err != nil {
			return nil, v.g.forReader(ctx, err)
		}
		if len(usage) == 0 {
			usage = []Usage{{Budget: b}}
		}
		all = append(all, usage...)
	}
	return all, nil
}

func (v View) usageOf(ctx context.Context, b Budget) ([]Usage, error) {
	prefix := v.g.key.budgets() + b.id() + "/"
	if v.role == caller || v.role == reviewer && b.Per != PerPrincipal {
		prefix = v.g.account(b, v.who).prefix
	}
	var usage []Usage
	now, used := v.g.clock.now(), int64(0)
	for e, err := range scan(ctx, v.g.store, under(prefix)) {
		if err != nil {
			return nil, err
		}
		if e.Key != totalOf(e.Key) {
			if now < leaves(e) {
				used += e.N
			}
			continue
		}
		var s subject
		if err := decode(e, &s); err != nil {
			return nil, errors.Join(errors.New("reading a budget"), err)
		}
		if used > 0 && (v.role == operator || b.Per == PerServer || s.Tenant == v.who.Tenant) {
			usage = append(usage, Usage{Budget: b, Tenant: s.Tenant, Principal: s.Principal, Used: used})
		}
		used = 0
	}
	return usage, nil
}
