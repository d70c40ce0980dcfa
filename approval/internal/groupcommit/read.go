package groupcommit

import (
	"errors"
	"slices"

	"github.com/planapply/planapply/approval/store"
)

// Get has the contract of [store.Store.Get], given a fetch that returns the
// entries that exist, in any order. Malformed keys, which a database might
// refuse or mangle, read as absent and never reach fetch.
func Get(keys []string, fetch func(keys []string) ([]store.Entry, error)) ([]store.Entry, error) {
	found, err := fetch(slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return len(key) > store.MaxKey || unprintable(key) >= 0
	}))
	if err != nil {
		return nil, err
	}
	byKey := make(map[string]store.Entry, len(found))
	for _, e := range found {
		byKey[e.Key] = e
	}
	out := make([]store.Entry, len(keys))
	for i, key := range keys {
		out[i] = byKey[key]
		out[i].Key = key
	}
	return out, nil
}

// TextRange checks r and returns a range of the same keys whose bounds are
// valid SQL text. Callers may bound a scan with bytes such as 0x00 and 0xff.
func TextRange(r store.Range) (store.Range, error) {
	if r.Limit <= 0 {
		return r, errors.New("a scan needs a positive limit")
	}
	r.From = textBound(r.From)
	r.To = textBound(r.To)
	return r, nil
}

// textBound relies on keys being printable: no comparison with one looks past
// a bound's first unprintable byte.
func textBound(s string) string {
	switch i := unprintable(s); {
	case i < 0:
		return s
	case s[i] < ' ':
		return s[:i] + "\x01"
	default:
		return s[:i] + "\x7f"
	}
}

func unprintable(s string) int {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return i
		}
	}
	return -1
}
