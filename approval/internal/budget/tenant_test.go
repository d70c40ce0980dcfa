package budget_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/store"
)

type scanCounter struct {
	store.Store
	scans int
}

func (s *scanCounter) Scan(ctx context.Context, r store.Range) ([]store.Entry, error) {
	s.scans++
	return s.Store.Scan(ctx, r)
}

func TestALargeTenantIsReadWholeInFewScans(t *testing.T) {
	b := newBooks(t)
	want := map[string]int64{}
	for round := range 3 { // Several buckets each, so that scans end within accounts.
		for i := range 1000 {
			name := fmt.Sprint(i)
			a := b.account(name)
			if i%4 == 0 {
				a.Owner.Tenant = "other"
				a.Prefix = budget.AccountPrefix(b.space.Keys, "cents", a.Owner)
			}
			if round > i%3 {
				continue
			}
			amount := int64(1 + i%30)
			b.spend(a, amount)
			if a.Owner.Tenant == "acme" {
				want[name] += amount
			}
		}
		b.now = b.now.Add(2 * time.Minute)
	}

	counter := &scanCounter{Store: b.space.Store}
	b.space.Store = counter
	got := map[string]int64{}
	for use, err := range budget.UsesInTenant(t.Context(), b.space, "cents", "acme") {
		require.NoError(t, err)
		got[use.Owner.Principal] += use.Used
	}
	assert.Equal(t, want, got)
	assert.Less(t, counter.scans, len(want)/4)
}
