// Package desk opens the store that a command line names, and attaches a gate
// to each server in it. Most commands need only [Scope.With].
package desk
