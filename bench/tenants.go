package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// tenantsAndRules measures what must not grow with other tenants, or with rules
// for other actions.
func tenantsAndRules(ctx context.Context, c config) error {
	many := min(10_000, c.stored)
	return eachBackend(func(b *backend) error {
		manyTenants, manyTenantsErr := budgetAmongTenants(ctx, b, many)
		fewTenants, fewTenantsErr := budgetAmongTenants(ctx, b, 100)
		manyRules, manyRulesErr := callAmongRules(ctx, b, many)
		fewRules, fewRulesErr := callAmongRules(ctx, b, 10)
		if err := errors.Join(manyTenantsErr, fewTenantsErr, manyRulesErr, fewRulesErr); err != nil {
			return err
		}
		budget := fmt.Sprintf("one tenant's use of a per-principal budget on %s with %d tenants", b.name, many)
		call := fmt.Sprintf("plan and apply on %s with %d standing rules", b.name, many)
		return errors.Join(
			c.compare(row{work: budget, beside: "100", target: 1.5}, 1, manyTenants, fewTenants),
			c.compare(row{work: call, beside: "10", target: 3}, 1, manyRules, fewRules))
	})
}

// budgetAmongTenants reads a budget as the reviewer of one of many tenants.
func budgetAmongTenants(ctx context.Context, b *backend, tenants int) (side, error) {
	gate, err := preparedGate(ctx, b, func(gate *approval.Gate) error {
		op := approval.Bind(gate, refundAction)
		for i := range tenants {
			who := approval.Principal{ID: "ana", Tenant: fmt.Sprint("tenant", i)}
			if _, err := op.Run(ctx, who, refundArgs{"A1", 25_00}, nil); err != nil {
				return err
			}
		}
		return nil
	})
	return func(int) error {
		usage, err := gate.AsReviewer(approval.Principal{ID: "sam", Tenant: "tenant7"}).Budgets(ctx)
		if err == nil && (len(usage) != 1 || usage[0].Used != 25_00) {
			err = fmt.Errorf("the tenant's use is %v", usage)
		}
		return err
	}, err
}

// callAmongRules makes a call that one of a tenant's rules covers. The others
// name other actions, with stars in every place.
func callAmongRules(ctx context.Context, b *backend, rules int) (side, error) {
	gate, err := preparedGate(ctx, b, func(gate *approval.Gate) error {
		shapes := []string{"tool_%d", "update_%d*", "*_%d", "*%d*"}
		for i := range rules {
			pattern := fmt.Sprintf(shapes[i%len(shapes)], i)
			if i == 0 {
				pattern = "*_order"
			}
			if _, err := gate.AddRule(ctx, approval.Principal{ID: "sam"}, pattern, nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	action := refundAction
	action.Name = "update_order"
	action.RequiresApproval = nil
	op := approval.Bind(gate, action)
	ana := approval.Principal{ID: "ana"}
	return func(int) error {
		p, err := op.Plan(ctx, ana, refundArgs{"A1", 25_00}, nil)
		if err == nil {
			_, err = op.Apply(ctx, ana, p.Ticket, nil)
		}
		return err
	}, nil
}

// preparedGate returns a gate on a database that holds what prepare has made.
// That runs on a memory store, since thousands of synced writes take long.
func preparedGate(ctx context.Context, b *backend, prepare func(*approval.Gate) error) (*approval.Gate, error) {
	memory := store.NewMemory(&store.MemoryOptions{MaxBytes: 1 << 30})
	maker, err := approval.New(ctx, &approval.Options{Store: memory, Budgets: budgets})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(prepare(maker), maker.Close()); err != nil {
		return nil, err
	}
	db, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := copyEntries(ctx, memory, db); err != nil {
		return nil, err
	}
	gate, err := approval.New(ctx, &approval.Options{Store: db, Budgets: budgets})
	if err == nil {
		b.later(gate.Close)
	}
	return gate, err
}

func copyEntries(ctx context.Context, from *store.Memory, to database) error {
	all, err := from.Scan(ctx, store.Range{From: " ", To: "~", Limit: math.MaxInt})
	if err != nil {
		return err
	}
	for entries := range slices.Chunk(all, 20_000) {
		var ops []store.Op
		for _, e := range entries {
			ops = append(ops, store.Put(e.Key, e.N, e.Value))
		}
		if err := to.Write(ctx, ops...); err != nil {
			return err
		}
	}
	return to.settle(ctx)
}
