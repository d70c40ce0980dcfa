// Package pinshelf has the types by which the proxy keeps its pinned tools in a
// gate's store. Package gateparts gives a gate's [Shelf].
package pinshelf

import "context"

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
