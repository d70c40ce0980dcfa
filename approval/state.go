package approval

import (
	"fmt"
	"slices"
)

// A State is a step in the life of a request:
//
//	planned ─► pending ─► approved ─► running ─► applied | failed | stale | unknown
//
// A planned request goes straight to running when no person is needed. Until
// it runs, a request can also be rejected, expire or go stale.
type State string

// The states of a request.
const (
	StatePlanned  State = "planned"  // Its ticket is out.
	StatePending  State = "pending"  // It waits for a person.
	StateApproved State = "approved" // It waits for its caller, or a worker.
	StateRunning  State = "running"  // One attempt has claimed it.
	StateUnknown  State = "unknown"  // It started, and nobody knows how it ended.
	StateApplied  State = "applied"  // The effect happened.
	StateFailed   State = "failed"   // Apply returned an error.
	StateStale    State = "stale"    // The effect changed before it ran.
	StateRejected State = "rejected" // A person or the policy said no.
	StateExpired  State = "expired"  // Its deadline passed before it ran.
)

// moves is every change of state that can be written. A state with none is final.
var moves = map[State][]State{
	StatePlanned: {StatePending, StateApproved, StateRunning, StateRejected, StateExpired, StateStale},
	// Straight to running, when a rule comes to cover it.
	StatePending: {StateApproved, StateRunning, StateRejected, StateExpired, StateStale},
	// Back to pending, when the requirement rises.
	StateApproved: {StatePending, StateRunning, StateRejected, StateExpired, StateStale},
	// Back to where it came from, when the claim is handed back.
	StateRunning: {StateApplied, StateFailed, StateStale, StateUnknown, StatePlanned, StatePending, StateApproved},
	// An idempotent retry, an operator's resolution, or the late word of the
	// attempt itself, which may be that it never began.
	StateUnknown: {StateRunning, StateApplied, StateFailed, StateStale, StatePlanned, StatePending, StateApproved},

	StateApplied:  nil,
	StateFailed:   nil,
	StateStale:    nil,
	StateRejected: nil,
	StateExpired:  nil,
}

// Waiting reports whether a request in state s has yet to run, and still may.
func (s State) Waiting() bool { return s == StatePlanned || s == StatePending || s == StateApproved }

// Final reports whether s is a state that a request never leaves.
func (s State) Final() bool {
	next, known := moves[s]
	return known && next == nil
}

func (s State) known() bool {
	_, known := moves[s]
	return known
}

// open reports whether s counts against [Limits.OpenRequests].
func (s State) open() bool { return s.Waiting() || s == StateRunning }

// claimed reports whether a request in state s holds its resource.
func (s State) claimed() bool { return s == StateRunning || s == StateUnknown }

// listedApart reports whether s has listings of its own for each tenant and caller.
func (s State) listedApart() bool {
	return s == StatePending || s == StateApproved || s == StateUnknown
}

func checkMove(from, to State) error {
	if from != to && !slices.Contains(moves[from], to) {
		return fmt.Errorf("a request cannot go from %s to %s", from, to)
	}
	return nil
}
