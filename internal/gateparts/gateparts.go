// Package gateparts gives the adapter, the proxy, the policy package and the
// command those parts of a gate that no user's program needs:
//
//	gateparts.Of(gate).Origins().Enable()
//
// Go has no way to show a method to some packages and not to all. So package
// approval imports this one and sets its variables, in gate_parts.go. This one
// then cannot import approval, which is why a gate or a view is passed as any.
// Whoever holds one has imported approval, so the variables are set by then.
//
// To share another part, add a method to [Parts]. Three types that this package
// cannot import are shared in the same way, each by one variable: kv.SpaceOf,
// ringsecrets.Of and foreign.Of.
package gateparts

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/planapply/planapply/internal/offered"
	"github.com/planapply/planapply/internal/originlog"
	"github.com/planapply/planapply/internal/pinshelf"
	"github.com/planapply/planapply/internal/policyfile"
)

// Of returns the parts of an *approval.Gate. It panics on anything else.
var Of func(gate any) Parts

// PastIn yields the stored requests of an approval.View, oldest first and with
// their secrets, for a replay. An error is the last thing yielded.
var PastIn func(ctx context.Context, view any) iter.Seq2[policyfile.Past, error]

// Parts are those of one gate. They are safe for concurrent use.
type Parts interface {
	// Actions says how this process offers the gate's actions.
	Actions() *offered.Actions
	// Origins takes what the gate's callers have read.
	Origins() originlog.Log
	// Pins holds a proxy's pinned tools.
	Pins() pinshelf.Shelf

	// MayBypass is asked before a call runs without the gate. It reports false
	// while an identical call has an open request, which the call must go through:
	// otherwise a change of the policy file could run it twice. If it reports
	// true, and the file only observes, the trail records what the file would have
	// done. After an error it is not known whether there is an open request.
	MayBypass(ctx context.Context, call UngatedCall) (bool, error)
}

// An UngatedCall is a call of a tool that nothing selects for the gate.
type UngatedCall struct {
	Caller policyfile.Caller
	Tool   string
	Args   json.RawMessage
	// Task and Client are as in approval.CallOptions.
	Task   string
	Client string
}
