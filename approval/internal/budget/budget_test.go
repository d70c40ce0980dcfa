package budget_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// books are accounts of 100 an hour, on a clock that the test moves.
type books struct {
	t     *testing.T
	space *kv.Space
	now   time.Time
}

func newBooks(t *testing.T) *books {
	b := &books{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	clock, err := kv.NewClock(t.Context(), nil, func() time.Time { return b.now })
	require.NoError(t, err)
	b.space = &kv.Space{Store: store.NewMemory(nil), Keys: kv.NewKeys("shop"), Clock: clock}
	return b
}

func (b *books) account(principal string) budget.Account {
	owner := budget.Owner{Tenant: "acme", Principal: principal}
	return budget.Account{Owner: owner, Limit: 100, Window: time.Hour, Prefix: budget.AccountPrefix(b.space.Keys, "cents", owner), Keys: b.space.Keys}
}

func (b *books) spend(a budget.Account, amount int64) budget.Charge {
	charge, ops := a.Charge(amount, b.space.Now())
	require.NoError(b.t, b.space.Store.Write(b.t.Context(), ops...))
	return charge
}

func (b *books) requireNoRoom(a budget.Account, amount int64) {
	_, ops := a.Charge(amount, b.space.Now())
	key, _ := kv.ConflictKey(b.space.Store.Write(b.t.Context(), ops...))
	require.Equal(b.t, a.TotalKey(), key)
}

func (b *books) refund(charge budget.Charge) {
	ops, err := budget.Refund(b.t.Context(), b.space, []budget.Charge{charge})
	require.NoError(b.t, err)
	require.NoError(b.t, b.space.Store.Write(b.t.Context(), ops...))
}

func (b *books) balance(a budget.Account) budget.Balance {
	balance, err := a.Balance(b.t.Context(), b.space)
	require.NoError(b.t, err)
	return balance
}

func (b *books) removeOldBuckets() {
	require.NoError(b.t, budget.RemoveOldBuckets(b.t.Context(), b.space, b.space.Keys.Budgets()))
}

func TestAnAccountTakesExactlyItsLimit(t *testing.T) {
	b := newBooks(t)
	ana := b.account("ana")
	first := b.spend(ana, 60)
	assert.True(t, b.balance(ana).Fits(40))
	assert.False(t, b.balance(ana).Fits(41))
	b.requireNoRoom(ana, 41)
	b.spend(ana, 40)
	b.spend(b.account("bob"), 100)

	b.refund(first)
	assert.EqualValues(t, 40, b.balance(ana).Used)
	b.requireNoRoom(ana, 61)
	b.spend(ana, 60)
}

func TestAChargeCountsForOneWindow(t *testing.T) {
	b := newBooks(t)
	ana := b.account("ana")
	start := b.space.Now()
	old := b.spend(ana, 60)
	b.now = b.now.Add(30 * time.Minute)
	b.spend(ana, 40)
	assert.Equal(t, start.Add(time.Hour), b.balance(ana).RoomAt(60))
	assert.Equal(t, start.Add(90*time.Minute), b.balance(ana).RoomAt(61))
	assert.Zero(t, b.balance(ana).RoomAt(101))

	b.now = start.Add(time.Hour - 1).Time()
	b.removeOldBuckets()
	b.requireNoRoom(ana, 1)

	b.now = start.Add(time.Hour).Time()
	assert.EqualValues(t, 40, b.balance(ana).Used)
	b.removeOldBuckets()
	b.spend(ana, 60)
	b.refund(old) // It has left the window, and so frees nothing more.
	b.requireNoRoom(ana, 1)
}

func TestUsesNamesTheOwnersWhoHaveSomethingUsed(t *testing.T) {
	b := newBooks(t)
	b.spend(b.account("long ago"), 1)
	b.now = b.now.Add(time.Hour)
	b.refund(b.spend(b.account("refunded"), 2))
	b.spend(b.account("bob"), 3)
	b.spend(b.account("ana"), 4)
	b.now = b.now.Add(5 * time.Minute)
	b.spend(b.account("ana"), 5)

	used := map[string]int64{}
	for use, err := range budget.Uses(t.Context(), b.space, budget.Prefix(b.space.Keys, "cents")) {
		require.NoError(t, err)
		used[use.Owner.Principal] = use.Used
	}
	assert.Equal(t, map[string]int64{"ana": 9, "bob": 3}, used)
}
