package kv

// SpaceOf returns the space of an *approval.Gate, for the packages beside the
// engine that keep entries of their own. That package sets it, since this one
// cannot import it.
var SpaceOf func(gate any) *Space
