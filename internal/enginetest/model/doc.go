// Package model tests the engine's public API against a reference model, over
// a store whose writes fail in every way that the storage contract allows.
//
// The reference_* files are the model, and the machine_* files draw sequences
// of calls and compare the two after each. sweep_test.go fails each write of
// fixed scenarios in turn, and race_test.go puts a rival before each claim.
//
// The run is seeded. For a longer or a different one:
//
//	go test ./internal/enginetest/model -run Model -rapid.checks=20000 -rapid.seed=7
package model
