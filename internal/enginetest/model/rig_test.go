package model

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
)

// A rig is two gates on one faulty store. It must live in a synctest bubble.
type rig struct {
	t      require.TestingT
	store  *faultyStore
	gates  [2]*approval.Gate
	minute atomic.Int64
	ticks  atomic.Int64
	world  world
	setup

	mu      sync.Mutex
	entered map[string][]entry // Each entry into Apply, by request.
}

type entry struct {
	sale
	key string
}

func newRig(t require.TestingT) *rig {
	r := &rig{
		t:       t,
		store:   &faultyStore{Store: store.NewMemory(nil)},
		entered: map[string][]entry{},
		world:   world{prices: [2]int64{2, 3}, verdict: "ask", ending: "ok"},
		setup:   setup{locks: true},
	}
	for i := range r.gates {
		var err error
		r.gates[i], err = approval.New(ctx, &approval.Options{
			Store: r.store, Now: r.now, Logger: slog.New(slog.DiscardHandler), Patience: time.Second,
			TicketTTL: ticketTTL * time.Minute, ApprovalTTL: approvalTTL * time.Minute, Lease: lease * time.Minute,
			Budgets:   []approval.Budget{{Unit: "cents", Limit: budgetLimit, Window: budgetWindow * time.Minute}},
			Limits:    approval.Limits{OpenRequests: openLimit},
			CanReview: r.canReview,
		})
		require.NoError(t, err)
	}
	time.Sleep(15 * time.Second) // Past the gates' first upkeep, which prunes.
	return r
}

func (r *rig) close() {
	r.store.flush()
	for _, g := range r.gates {
		assert.NoError(r.t, g.Close())
	}
}

// now is a little later each time, as a real clock is, so that both gates agree
// on the order of things.
func (r *rig) now() time.Time {
	return epoch.Add(time.Duration(r.minute.Load())*time.Minute + time.Duration(r.ticks.Add(1))*time.Microsecond)
}

func (r *rig) canReview(_ context.Context, who approval.Principal, req approval.Request) (bool, error) {
	is := map[string]voter{req.Principal.ID: itsCaller, "sam": sam, "kim": kim}[who.ID]
	return is != r.world.barred, nil
}

// op binds a tool as it is deployed now.
func (r *rig) op(gate int, tool string) *op {
	a := approval.Action[order, sale, string]{
		Name:       tool,
		Idempotent: r.world.idempotent,
		Apply:      r.apply,
		Plan: func(_ context.Context, _ approval.Call, in order) (sale, error) {
			if r.world.planFails {
				return sale{}, errors.New("the shop is shut")
			}
			return sale{in.Item, r.world.prices[in.Item]}, nil
		},
		Describe: func(s sale) approval.Impact {
			impact := approval.Impact{Amounts: approval.Amounts{"cents": s.Cents}, Risk: risk.Facts{Undo: risk.Reversible}}
			if r.locks {
				impact.Resource = fmt.Sprint("item:", s.Item)
			}
			if r.once && r.keyed {
				impact.Key = fmt.Sprint("item:", s.Item)
			}
			return impact
		},
	}
	if r.once {
		a.Once = onceWindow * time.Minute
	}
	if r.reconciles {
		a.Reconcile = r.reconcile
	}
	if tool != label {
		a.RequiresApproval = func(context.Context, approval.Call, sale) (approval.Verdict, error) {
			return map[string]approval.Verdict{
				"allow": approval.Allow(), "ask": approval.Ask("why not"),
				"quorum": approval.Ask("large").From("", 2), "deny": approval.Deny("never"),
			}[r.world.verdict], nil
		}
	}
	return approval.Bind(r.gates[gate], a)
}

func (r *rig) apply(_ context.Context, c approval.Call, s sale) (string, error) {
	r.mu.Lock()
	r.entered[c.RequestID] = append(r.entered[c.RequestID], entry{s, c.IdempotencyKey})
	r.mu.Unlock()
	failure := errors.New("the bank said so")
	switch r.world.ending {
	case "error":
		return "", failure
	case "not applied":
		return "", approval.NotApplied(failure)
	case "partial":
		return "", approval.Partial(approval.NotApplied(failure))
	case "unknown":
		return "", approval.Unknown(failure)
	case "pause":
		return "", approval.Pause()
	case "panic":
		panic(failure)
	}
	return receipt(c.RequestID), nil
}

func (r *rig) reconcile(_ context.Context, c approval.Call, s sale) (string, approval.Ran, error) {
	if r.world.finding == "" || !slices.Contains(r.entries(c.RequestID), entry{s, c.IdempotencyKey}) {
		return "", approval.RanYes, errors.New("the bank cannot look it up")
	}
	return receipt(c.RequestID), r.world.finding, nil
}

// workAWhile runs a worker for a few rounds.
func workAWhile(op *op, opts *approval.WorkOptions) {
	working, stop := context.WithTimeout(ctx, 600*time.Millisecond)
	defer stop()
	op.Work(working, opts)
}

func receipt(id string) string { return "receipt for " + id }

func (r *rig) entries(id string) []entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.entered[id])
}

// rest lets the engine repeat a write that failed.
func (r *rig) rest() {
	time.Sleep(time.Second)
	synctest.Wait()
}

func (r *rig) list(v approval.View) []approval.Request {
	page, err := v.List(ctx, &approval.Filter{Limit: 100})
	require.NoError(r.t, err)
	return page.Requests
}

func (r *rig) requests() []approval.Request { return r.list(r.gates[0].AsOperator()) }

func (r *rig) get(id string) approval.Request {
	req, err := r.gates[0].AsOperator().Get(ctx, id)
	require.NoError(r.t, err)
	return req
}

// A spending is each caller's use of the budget.
type spending [len(callers)]int64

func (r *rig) used() (used spending) {
	usage, err := r.gates[1].AsOperator().Budgets(ctx)
	require.NoError(r.t, err)
	for _, u := range usage {
		for i, caller := range callers {
			if caller.ID == u.Principal && caller.Tenant == u.Tenant {
				used[i] = u.Used
			}
		}
	}
	return used
}

func by(who approval.Principal) approval.Review { return approval.Review{By: who} }

func (r *rig) code(err error) approval.Code {
	if err == nil {
		return done
	}
	var e *approval.Error
	require.ErrorAs(r.t, err, &e)
	return e.Code
}

func (r *rig) outcome(res result, err error) approval.Code {
	if err == nil {
		require.Equal(r.t, receipt(res.RequestID), res.Value)
		if res.Replayed {
			return replayed
		}
	}
	return r.code(err)
}
