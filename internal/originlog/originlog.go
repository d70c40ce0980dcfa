// Package originlog has the types by which the adapter tells a gate what its
// callers read. Package gateparts gives a gate's [Log].
package originlog

import (
	"context"
	"time"
)

// A Log remembers where identifiers came from.
type Log interface {
	// Enable makes the gate look up the arguments of every request.
	Enable()
	// Record must return before the result is passed on. It cannot fail: if the
	// store does, the caller's gated calls need a person.
	Record(ctx context.Context, r Result)
}

// A Result is what one call of a tool, or read of a resource, gave a caller.
type Result struct {
	Tenant string
	Caller string
	// Source names the tool or the resource.
	Source string
	// Sent is what the caller had sent for it: its arguments, or a URI.
	Sent string
	// RequestID, if set, names the request whose arguments were sent.
	RequestID string
	// Texts are its parts. Each is JSON or plain text.
	Texts []string
	// Readings say how to take it. There is one for each setting that names Source.
	Readings []Reading
}

// A Reading is one way to take a result.
type Reading struct {
	// Trusted means that its whole fields vouch for their values. Otherwise each
	// identifier in it is untrusted, but for those in the fields of Except.
	Trusted bool
	Except  []string
	Window  time.Duration
	// Observed means that a policy file which only observes asked for it.
	Observed bool
}
