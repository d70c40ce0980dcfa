// Package ringsecrets lets the engine key its hashes by a ticket ring, without
// that being part of the ring's public face. See [Of].
package ringsecrets

// Of returns a secret for each key of a *ticket.Ring, the sealing key's first.
// They say nothing of the keys, or of the secrets for another use. Package
// ticket sets it, since this one cannot import it.
var Of func(ring any, use string) ([][]byte, error)
