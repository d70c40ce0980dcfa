// Package decide holds the commands with which a person reads and decides
// requests, and keeps standing rules.
package decide
