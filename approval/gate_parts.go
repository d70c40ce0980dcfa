package approval

import (
	"context"
	"iter"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/offered"
	"github.com/planapply/planapply/internal/originlog"
	"github.com/planapply/planapply/internal/pinshelf"
	"github.com/planapply/planapply/internal/policyfile"
)

// This file has all that the module's other packages can reach of the engine
// beyond its exported names. Package gateparts says why it is done this way.

func init() {
	gateparts.Of = func(gate any) gateparts.Parts { return parts{gate.(*Gate)} }
	gateparts.PastIn = func(ctx context.Context, view any) iter.Seq2[policyfile.Past, error] {
		return view.(View).past(ctx)
	}
	kv.SpaceOf = func(gate any) *kv.Space { return gate.(*Gate).space }
}

// parts implements [gateparts.Parts].
type parts struct{ g *Gate }

func (p parts) Actions() *offered.Actions { return &p.g.actions }

func (p parts) Origins() originlog.Log { return &p.g.origins }

func (p parts) Pins() pinshelf.Shelf { return pinShelf{p.g.trail} }

func (p parts) MayBypass(ctx context.Context, call gateparts.UngatedCall) (bool, error) {
	opts := CallOptions{Task: call.Task, Client: call.Client}
	return p.g.mayBypass(ctx, Principal(call.Caller), call.Tool, call.Args, &opts)
}
