package approval

import "github.com/planapply/planapply/approval/internal/kv"

// Package slack keeps its messages' names beside their requests, without that
// being part of the engine's public face.
func init() {
	kv.SpaceOf = func(gate any) *kv.Space { return gate.(*Gate).space }
}
