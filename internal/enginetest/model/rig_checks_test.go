package model

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// This file checks what must hold whatever has happened.

// requireAudited checks that the trail tells of a request's claim, on whose
// word it was made, and how it ended.
func (r *rig) requireAudited(req approval.Request) {
	var claim, last approval.Event
	for e, err := range r.gates[0].AsOperator().Events(ctx, &approval.EventFilter{RequestID: req.ID}) {
		require.NoError(r.t, err)
		if e.Kind == approval.EventRunning {
			claim = e
		}
		if !slices.Contains([]approval.EventKind{approval.EventRefused, approval.EventReplayed, approval.EventPrompted}, e.Kind) {
			last = e
		}
	}
	want := approval.EventKind(req.State)
	if req.State == approval.StateRunning {
		want = approval.EventPaused
	}
	require.Equal(r.t, want, last.Kind)
	require.NotEmpty(r.t, claim.Via, "an effect has no running event")
	require.Equal(r.t, claim.Via == approval.ViaHook, len(claim.By) == 0, "who allowed it, via %s", claim.Via)
}

func (r *rig) requireIntactTrail() {
	v, err := r.gates[1].Verify(ctx, nil)
	require.NoError(r.t, err)
	require.Empty(r.t, v.Problems)
}

// requireNoLeak ends every request and then takes all that each caller may have:
// each open request, each resource and the whole budget.
func (r *rig) requireNoLeak(callers ...approval.Principal) {
	const share = budgetLimit / openLimit
	r.world = world{prices: [2]int64{share, share}, verdict: "allow", ending: "ok"}
	r.once = false
	r.minute.Add(approvalTTL)
	for _, req := range r.requests() {
		if req.State == approval.StateUnknown {
			operator := approval.Principal{ID: "sam", Tenant: req.Principal.Tenant}
			require.NoError(r.t, r.gates[0].Resolve(ctx, req.ID, approval.StateFailed, by(operator)))
		}
	}
	op := r.op(0, pay)
	for _, who := range callers {
		var tickets []string
		for i := range openLimit {
			p, err := op.Plan(ctx, who, order{Item: i % 2}, nil)
			require.NoError(r.t, err, "an open request leaked")
			tickets = append(tickets, p.Ticket)
		}
		_, err := op.Plan(ctx, who, order{}, nil)
		require.ErrorIs(r.t, err, approval.ErrOverBudget, "the count of open requests is too low")
		for _, ticket := range tickets {
			_, err := op.Apply(ctx, who, ticket, nil)
			require.NoError(r.t, err, "a resource or a charge leaked")
		}
		p, err := op.Plan(ctx, who, order{}, nil)
		require.NoError(r.t, err)
		_, err = op.Apply(ctx, who, p.Ticket, nil)
		require.ErrorIs(r.t, err, approval.ErrOverBudget, "a charge was given back twice")
	}
}
