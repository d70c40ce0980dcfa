package kv

// SpaceOf returns the space of an *approval.Gate, in which package slack keeps
// its messages' names beside their requests. Package approval sets it, for the
// reason that package gateparts gives.
var SpaceOf func(gate any) *Space
