package budget

import (
	"context"
	"iter"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// An account's key does not say whose tenant it is in. So each tenant has a list
// of its principals' accounts, by which it reads those and no others. An entry is
// added by every charge, and removed once its account is empty. No limit rests on it.
//
// The empty tenant has no list, which spares a server with one tenant the entries.

// listInTenant returns the operation that lists an account, if it is one to list.
func listInTenant(keys kv.Keys, accountPrefix string, owner Owner) []store.Op {
	if owner.Tenant == "" || owner.Principal == "" {
		return nil
	}
	key := keys.TenantAccounts(owner.Tenant) + strings.TrimPrefix(accountPrefix, keys.Budgets())
	return []store.Op{store.Add(key, 1, nil)}
}

// accountListedAt returns the prefix of the account that an entry of a list names.
func accountListedAt(keys kv.Keys, key string) string {
	_, account, _ := strings.Cut(strings.TrimPrefix(key, keys.AccountLists()), "/")
	return keys.Budgets() + account
}

// UsesInTenant is [Uses] for the principals of one tenant, which must not be the
// empty one. What it costs does not depend on the other tenants.
func UsesInTenant(ctx context.Context, space *kv.Space, budgetID, tenant string) iter.Seq2[Use, error] {
	return usesIn(space.Now(), func(yield func(store.Entry, error) bool) {
		var accounts []string
		for e, err := range space.Scan(ctx, kv.Under(space.Keys.TenantAccounts(tenant)+budgetID+"/")) {
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			accounts = append(accounts, accountListedAt(space.Keys, e.Key))
		}
		entriesOf(ctx, space, accounts)(yield)
	})
}

// entriesOf yields the entries of accounts, whose prefixes are in order.
func entriesOf(ctx context.Context, space *kv.Space, accounts []string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		unread := "" // Every key before it has been read.
		for len(accounts) > 0 {
			// Of many accounts, several may be neighbours. Reading on past the
			// first spares a large tenant a trip to the store for each principal.
			last := accounts[0]
			if len(accounts) > kv.BatchSize {
				last = accounts[len(accounts)-1]
			}
			span := store.Range{From: max(accounts[0], unread), To: kv.Under(last).To, Limit: kv.BatchSize}
			entries, err := space.Store.Scan(ctx, span)
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			for _, e := range entries {
				accounts = withoutThoseBefore(accounts, e.Key)
				if strings.HasPrefix(e.Key, accounts[0]) && !yield(e, nil) {
					return
				}
			}
			unread = span.To
			if len(entries) == span.Limit {
				unread = kv.Successor(entries[len(entries)-1].Key)
			}
			accounts = withoutThoseBefore(accounts, unread)
		}
	}
}

// withoutThoseBefore drops the accounts whose entries all sort before key.
func withoutThoseBefore(accounts []string, key string) []string {
	for len(accounts) > 0 && kv.Under(accounts[0]).To <= key {
		accounts = accounts[1:]
	}
	return accounts
}

// ListAccounts lists the accounts that format 1 stored. It is safe to repeat.
func ListAccounts(ctx context.Context, space *kv.Space) error {
	for entries, err := range space.Batches(ctx, kv.Under(space.Keys.Budgets())) {
		if err != nil {
			return err
		}
		var ops []store.Op
		for _, e := range entries {
			var owner Owner
			// A total that cannot be read is left out of every view, listed or not.
			if e.Key == totalKeyOf(e.Key) && kv.Decode(e, &owner) == nil {
				ops = append(ops, listInTenant(space.Keys, strings.TrimSuffix(e.Key, totalSuffix), owner)...)
			}
		}
		if len(ops) == 0 {
			continue
		}
		if err := space.Store.Write(ctx, ops...); err != nil {
			return err
		}
	}
	return nil
}

// UnlistEmptyAccounts takes the accounts that hold nothing off their tenants' lists.
func UnlistEmptyAccounts(ctx context.Context, space *kv.Space) error {
	for listed, err := range space.Batches(ctx, kv.Under(space.Keys.AccountLists())) {
		if err != nil {
			return err
		}
		var totalKeys []string
		for _, e := range listed {
			totalKeys = append(totalKeys, accountListedAt(space.Keys, e.Key)+totalSuffix)
		}
		totals, err := space.Store.Get(ctx, totalKeys...)
		if err != nil {
			return err
		}
		var ops []store.Op
		for i, total := range totals {
			if total.N == 0 {
				ops = append(ops, store.Delete(listed[i].Key), store.Check(totalKeys[i]).If(0))
			}
		}
		if len(ops) == 0 {
			continue
		}
		if err := kv.IgnoreConflict(space.Store.Write(ctx, ops...)); err != nil {
			return err
		}
	}
	return nil
}
