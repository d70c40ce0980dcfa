// Package budget keeps sums over rolling windows. [Account.Charge] returns the
// operations that spend from an account, on condition that its limit holds.
//
// An account is a row of buckets, each the sum of the charges of a slice of
// time, and a total that always equals their sum. A charge checks only the
// total. That can err only upward, by holding buckets that have left the window
// and that [RemoveOldBuckets] has yet to remove.
package budget

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// bucketsPerWindow bounds the entries of an account, whatever its charges.
const bucketsPerWindow = 60

// An Owner is whoever shares one account: a principal, a tenant, or with both
// fields empty the whole server.
type Owner struct {
	Tenant    string `json:"tenant,omitempty"`
	Principal string `json:"principal,omitempty"`
}

// An Account is one owner's use of one budget.
type Account struct {
	Owner  Owner
	Limit  int64
	Window time.Duration
	// Prefix is that of the account's entries. See [AccountPrefix].
	Prefix string
	// Keys are those of the account's server.
	Keys kv.Keys
}

// Prefix returns the prefix of all the accounts of a budget.
func Prefix(keys kv.Keys, budgetID string) string { return keys.Budgets() + budgetID + "/" }

// AccountPrefix returns the prefix of one owner's account of a budget.
func AccountPrefix(keys kv.Keys, budgetID string, owner Owner) string {
	return Prefix(keys, budgetID) + kv.Fingerprint(owner.Tenant, owner.Principal) + "/"
}

// totalSuffix sorts after the keys of the buckets.
const totalSuffix = "total"

// TotalKey is the key on which a charge that does not fit conflicts.
func (a Account) TotalKey() string { return a.Prefix + totalSuffix }

func totalKeyOf(bucketKey string) string {
	return bucketKey[:strings.LastIndexByte(bucketKey, '/')+1] + totalSuffix
}

// expiryOf returns when a bucket stops counting: a window after its last charge.
func expiryOf(bucket store.Entry) kv.Instant { return kv.InstantIn(string(bucket.Value)) }

// A Charge is what a request added to a bucket. It is kept for [Refund].
type Charge struct {
	Bucket string `json:"bucket"`
	Amount int64  `json:"amount"`
}

// Charge returns the operations that spend amount, which is at most the limit.
func (a Account) Charge(amount int64, now kv.Instant) (Charge, []store.Op) {
	sliceStart := now - now%kv.Instant(a.Window/bucketsPerWindow)
	bucket := a.Prefix + sliceStart.Key()
	owner, _ := json.Marshal(a.Owner) // Two strings always encode.
	ops := []store.Op{
		store.Add(a.TotalKey(), amount, owner).IfBetween(0, a.Limit-amount),
		store.Add(bucket, amount, []byte(now.Add(a.Window).Key())),
	}
	return Charge{Bucket: bucket, Amount: amount}, append(ops, listInTenant(a.Keys, a.Prefix, a.Owner)...)
}

// Refund returns the operations that undo charges. One whose bucket has been
// removed counts no more, and needs none.
func Refund(ctx context.Context, space *kv.Space, charges []Charge) ([]store.Op, error) {
	var ops []store.Op
	for _, c := range charges {
		bucket, err := space.Get(ctx, c.Bucket)
		if err != nil {
			return nil, err
		}
		if bucket.N >= c.Amount {
			ops = append(ops, store.Add(c.Bucket, -c.Amount, nil), store.Add(totalKeyOf(c.Bucket), -c.Amount, nil))
		}
	}
	return ops, nil
}

// A Balance is what counts against an account at one moment.
type Balance struct {
	Used    int64
	limit   int64
	buckets []store.Entry // Oldest first.
}

// Balance reads the account.
func (a Account) Balance(ctx context.Context, space *kv.Space) (Balance, error) {
	now := space.Now()
	balance := Balance{limit: a.Limit}
	for e, err := range space.Scan(ctx, kv.Under(a.Prefix)) {
		if err != nil {
			return Balance{}, err
		}
		if e.Key != a.TotalKey() && now < expiryOf(e) {
			balance.Used += e.N
			balance.buckets = append(balance.buckets, e)
		}
	}
	return balance, nil
}

// Fits reports whether there is room for amount.
func (b Balance) Fits(amount int64) bool { return b.Used+amount <= b.limit }

// RoomAt returns when an amount that does not fit will, if nothing more is
// spent. It returns 0 if it never will.
func (b Balance) RoomAt(amount int64) kv.Instant {
	used := b.Used
	for _, bucket := range b.buckets {
		used -= bucket.N
		if used+amount <= b.limit {
			return expiryOf(bucket)
		}
	}
	return 0
}

// A Use is how much of a budget one owner has used.
type Use struct {
	Owner Owner
	Used  int64
}

// Uses yields the accounts under prefix that have something used. It goes on
// after a [kv.UnreadableError], and ends at any other.
func Uses(ctx context.Context, space *kv.Space, prefix string) iter.Seq2[Use, error] {
	return usesIn(space.Now(), space.Scan(ctx, kv.Under(prefix)))
}

// usesIn sums the entries of whole accounts, which come in order.
func usesIn(now kv.Instant, entries iter.Seq2[store.Entry, error]) iter.Seq2[Use, error] {
	return func(yield func(Use, error) bool) {
		var use Use
		for e, err := range entries {
			if err != nil {
				yield(Use{}, err)
				return
			}
			if e.Key != totalKeyOf(e.Key) {
				if now < expiryOf(e) {
					use.Used += e.N
				}
				continue
			}
			// The total is an account's last entry, and names its owner.
			err := kv.Decode(e, &use.Owner)
			if use.Used > 0 && !yield(use, err) {
				return
			}
			use = Use{}
		}
	}
}

// RemoveOldBuckets takes the buckets under prefix that have left their windows
// out of their totals.
func RemoveOldBuckets(ctx context.Context, space *kv.Space, prefix string) error {
	now := space.Now()
	for entries, err := range space.Batches(ctx, kv.Under(prefix)) {
		if err != nil {
			return err
		}
		var ops []store.Op
		for _, e := range entries {
			total := totalKeyOf(e.Key)
			if e.Key != total && now >= expiryOf(e) {
				ops = append(ops, store.Delete(e.Key).If(e.N), store.Add(total, -e.N, nil))
			}
		}
		if len(ops) == 0 {
			continue
		}
		if err := kv.IgnoreConflict(space.Store.Write(ctx, kv.Merge(ops)...)); err != nil {
			return err
		}
	}
	return nil
}
