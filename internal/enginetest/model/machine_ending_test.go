package model

import (
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/planapply/planapply/approval"
)

// requireEveryRequestEnds checks that, wherever a sequence has stopped, no
// request needs a restart or a person who does not exist. One party is drawn to
// end them all, and another steps in only where that one has no say.
func (m *machine) requireEveryRequestEnds(t *rapid.T) {
	party := oneOf(t, "ended by", "caller", "reviewer", "deadline")
	// A call that frees itself of an unknown request must not start another.
	m.world.planFails = true
	m.world.idempotent = false

	for i, k := range m.known {
		r := m.possible[0].requests[i]
		switch {
		case !r.waiting():
		case party == "caller":
			require.NoError(t, m.gates[0].Withdraw(ctx, k.id, callers[r.caller]))
		case party == "reviewer":
			require.NoError(t, m.gates[0].Reject(ctx, k.id, approval.Review{By: m.someReviewer(r), Overrule: true}))
		}
	}
	if party == "deadline" {
		m.minute.Add(approvalTTL)
	} else {
		m.minute.Add(pauseLease)
	}

	for i, k := range m.known {
		r := m.possible[0].requests[i]
		if !r.unfinished() {
			continue
		}
		if m.get(k.id).State == approval.StateUnknown {
			m.endUnknown(party, k, r)
		}
		state := m.get(k.id).State
		require.True(t, state.Final(), "the %s left request %d %s", party, r.number, state)
	}
}

func (m *machine) someReviewer(r request) approval.Principal {
	if m.world.barred == kim {
		return sam.of(r.caller)
	}
	return kim.of(r.caller)
}

func (m *machine) endUnknown(party string, k known, r request) {
	op := m.op(0, r.tool)
	userSaysYes := m.client("approve")
	userSaysYes.CallerResolves = true
	m.world.verdict = "ask"
	m.world.finding = approval.RanMaybe
	userMayResolve := party == "caller" && !r.needsQuorum && m.world.barred != itsCaller

	// The calls' errors say how the request ended, and its state is checked after them.
	switch {
	case userMayResolve && r.ticketless:
		_, _ = op.Run(ctx, callers[r.caller], r.order(), userSaysYes)
	case userMayResolve && k.ticket != "":
		_, _ = op.Apply(ctx, callers[r.caller], k.ticket, userSaysYes)
	case party == "deadline" && m.reconciles:
		m.world.finding = approval.RanNo
		workAWhile(op, nil)
	default:
		require.NoError(m.t, m.gates[0].Resolve(ctx, k.id, approval.StateFailed, by(m.someReviewer(r))))
	}
}
