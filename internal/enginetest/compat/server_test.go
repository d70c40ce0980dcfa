package compat

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
)

// The fixtures were written by the server in this file. Its names and types
// are part of them: changing one makes their requests stale.

var (
	made = time.Date(2026, 1, 2, 15, 0, 0, 0, time.UTC)

	ana = approval.Principal{ID: "ana", Tenant: "acme", Scopes: []string{"refunds"}}
	sam = approval.Principal{ID: "sam", Tenant: "acme", Roles: []string{"finance"}}
	kim = approval.Principal{ID: "kim", Tenant: "acme", Roles: []string{"finance"}}

	budget = approval.Budget{Unit: "cents", Limit: 1000, Window: 24 * time.Hour, Per: approval.PerPrincipal}
)

const (
	subscriber = "pager"
	card       = "not-a-card-number"
	// quorumFrom is the amount from which a refund needs two reviewers.
	quorumFrom = 100
)

// A refund's Order is also the name of its request in a manifest.
type refund struct {
	Order string `json:"order"`
	Cents int64  `json:"cents"`
	Card  string `json:"card" planapply:"secret"`
}

type receipt struct {
	Number string `json:"number"`
}

// A manifest is what the clients of a fixture kept.
type manifest struct {
	Requests   map[string]kept `json:"requests"`
	FormToken  string          `json:"form_token"`
	Rule       string          `json:"rule"`
	Checkpoint string          `json:"checkpoint"`
	// Erased names the request, if any, that was erased after an upgrade.
	Erased string `json:"erased,omitempty"`
	// Scenes are the store's other servers.
	Scenes map[string]keepsakes `json:"scenes,omitempty"`
}

type kept struct {
	ID             string `json:"id"`
	Ticket         string `json:"ticket,omitempty"`
	Digest         string `json:"digest"`
	IdempotencyKey string `json:"idempotency_key"`
}

type server struct {
	gate         *approval.Gate
	refund, note *approval.Op[refund, refund, receipt]
	elapsed      atomic.Int64
	surcharge    int64
	midEffect    func() // Called in Apply for the order "running".

	mu   sync.Mutex
	paid []refund
}

func newServer(t *testing.T, s store.Store, elapsed time.Duration) *server {
	srv := &server{}
	srv.elapsed.Store(int64(elapsed))
	g, err := approval.New(t.Context(), &approval.Options{
		Name: "shop", Store: s, Budgets: []approval.Budget{budget}, Logger: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return made.Add(time.Duration(srv.elapsed.Load())) },
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, g.Close()) })
	a := approval.Action[refund, refund, receipt]{
		Name: "note", Version: "1", Scopes: []string{"refunds"}, Apply: srv.apply,
		Plan: func(_ context.Context, _ approval.Call, r refund) (refund, error) {
			r.Cents += srv.surcharge
			return r, nil
		},
		Describe: func(r refund) approval.Impact {
			return approval.Impact{
				Summary: summary(r.Order, r.Cents), Resource: "order:" + r.Order, Amounts: approval.Amounts{"cents": r.Cents},
				Risk: risk.Facts{Undo: risk.Reversible},
			}
		},
	}
	srv.gate, srv.note = g, approval.Bind(g, a)
	a.Name = "refund"
	a.RequiresApproval = func(_ context.Context, _ approval.Call, r refund) (approval.Verdict, error) {
		if r.Cents >= quorumFrom {
			return approval.Ask("a large refund").From("finance", 2), nil
		}
		return approval.Ask("a refund"), nil
	}
	srv.refund = approval.Bind(g, a)
	return srv
}

func summary(order string, cents int64) string {
	return fmt.Sprintf("Refund %d¢ on order %q", cents, order)
}

func (s *server) apply(_ context.Context, _ approval.Call, r refund) (receipt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paid = append(s.paid, r)
	switch r.Order {
	case "failed":
		return receipt{}, errors.New("the bank declined")
	case "unknown":
		return receipt{}, approval.Unknown(errors.New("the bank hung up"))
	case "running":
		s.midEffect()
	}
	return receipt{"R-" + r.Order}, nil
}
