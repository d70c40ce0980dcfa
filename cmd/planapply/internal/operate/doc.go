// Package operate holds the commands that run a server and look after its keys
// and its store.
package operate
