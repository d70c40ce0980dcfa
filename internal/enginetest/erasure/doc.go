// Package erasure tests Gate.Erase on each store. It searches every entry and
// every byte, so it notices text in a place that erasure does not know of.
package erasure
