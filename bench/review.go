package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/reviewui"
)

// A pair is something in the large case, and then in the small.
type pair[T any] struct{ large, small T }

// review measures what reviewers read, in a large store beside one of 1,000 requests.
func review(ctx context.Context, c config) error {
	return eachBackend(func(b *backend) error {
		large, err := filledGate(ctx, b, c.stored)
		if err != nil {
			return err
		}
		small, err := filledGate(ctx, b, 1000)
		if err != nil {
			return err
		}
		gates := pair[*approval.Gate]{large, small}
		where := fmt.Sprintf(" on %s with %d requests", b.name, c.stored)
		// The search comes last, since it adds requests.
		return errors.Join(largePlans(ctx, c, b), trailPages(ctx, c, gates, where), idleWatch(ctx, c, gates, where), inboxSearch(ctx, c, gates, where))
	})
}

func filledGate(ctx context.Context, b *backend, requests int) (*approval.Gate, error) {
	db, err := b.open(ctx)
	if err == nil {
		err = fill(ctx, db, requests)
	}
	if err != nil {
		return nil, err
	}
	gate, err := approval.New(ctx, &approval.Options{Store: db, Budgets: budgets})
	if err == nil {
		b.later(gate.Close)
	}
	return gate, err
}

// visit loads a page as a reviewer of tenant, and fails unless it says want.
func visit(ctx context.Context, gate *approval.Gate, tenant, path, want string) side {
	site := reviewui.New(gate, func(*http.Request) (approval.Principal, error) {
		return approval.Principal{ID: "sam", Tenant: tenant}, nil
	}, nil)
	return func(int) error {
		w := httptest.NewRecorder()
		site.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+path, nil))
		if w.Code != http.StatusOK || !strings.Contains(w.Body.String(), want) {
			return fmt.Errorf("%s has status %d, and should say %q", path, w.Code, want)
		}
		return nil
	}
}

// comparePages measures one page in both stores.
func (c config) comparePages(ctx context.Context, r row, gates pair[*approval.Gate], tenant, path, want string) error {
	r.beside = "1000"
	return c.compare(r, 1, visit(ctx, gates.large, tenant, path, want), visit(ctx, gates.small, tenant, path, want))
}

// queueOrders has a caller of tenant ask for n refunds that need a person.
func queueOrders(ctx context.Context, op *approval.Op[refundArgs, refund, receipt], tenant string, n int) error {
	for i := range n {
		_, err := op.Run(ctx, approval.Principal{ID: "ana", Tenant: tenant}, refundArgs{fmt.Sprintf("B-%04d", i), 250_00}, nil)
		if !errors.Is(err, approval.ErrPending) {
			return fmt.Errorf("a large refund was not queued: %w", err)
		}
	}
	return nil
}
