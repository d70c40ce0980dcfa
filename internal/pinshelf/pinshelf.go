// Package pinshelf lets the proxy keep its pinned tools in a gate's store,
// without that being part of the engine's public face. See [Of].
package pinshelf

import "context"

// Of returns the shelf of an *approval.Gate. That package sets it, since this
// one cannot import it.
var Of func(gate any) Shelf

// A Shelf holds one value for a server. Its methods fail on a store of format 1.
type Shelf interface {
	// Read returns the value and its version, which is 0 if there is none.
	Read(ctx context.Context) (value []byte, version int64, err error)
	// Replace stores value if the shelf is still at version, and reports whether it was.
	Replace(ctx context.Context, version int64, value []byte, note Note) (bool, error)
}

// A Note says, in the audit trail, who changed the value and how.
type Note struct {
	By   string // Empty for the proxy itself.
	Text string
}
