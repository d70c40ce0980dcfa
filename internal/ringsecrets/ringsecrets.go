// Package ringsecrets lets the engine key its hashes by a ticket ring, without
// that being part of the ring's public face. See [Of].
package ringsecrets

// Of returns a secret for each key of a *ticket.Ring, the sealing key's first.
// They say nothing of the keys, or of the secrets for another use. Package
// ticket sets it, for the reason that package gateparts gives.
var Of func(ring any, use string) ([][]byte, error)
