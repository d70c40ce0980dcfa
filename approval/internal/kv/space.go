// Package kv is how the engine reaches its store: the layout of the keys,
// reads of one key or of a range, and the clock that all replicas share. Start
// at [Space].
package kv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/planapply/planapply/approval/store"
)

// BatchSize keeps scans and clean-ups short, so that they stall no caller.
const BatchSize = 128

// A Space is one server's part of a store.
type Space struct {
	Store store.Store
	Keys  Keys
	Clock *Clock
	// Signals wake this process's waiters when it has written something.
	Signals Signals
}

// Now reads the shared clock.
func (s *Space) Now() Instant { return s.Clock.Now() }

// Get reads one key. If it is absent, the entry's N is 0.
func (s *Space) Get(ctx context.Context, key string) (store.Entry, error) {
	entries, err := s.Store.Get(ctx, key)
	if err != nil {
		return store.Entry{}, err
	}
	return entries[0], nil
}

// First returns the first entry of r. If there is none, the entry's N is 0.
func (s *Space) First(ctx context.Context, r store.Range) (store.Entry, error) {
	r.Limit = 1
	entries, err := s.Store.Scan(ctx, r)
	if err != nil || len(entries) == 0 {
		return store.Entry{}, err
	}
	return entries[0], nil
}

// Batches reads all of r, r.Limit entries at a time. An error ends it.
func (s *Space) Batches(ctx context.Context, r store.Range) iter.Seq2[[]store.Entry, error] {
	return func(yield func([]store.Entry, error) bool) {
		for {
			entries, err := s.Store.Scan(ctx, r)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(entries) == 0 || !yield(entries, nil) || len(entries) < r.Limit {
				return
			}
			last := entries[len(entries)-1].Key
			if r.Reverse {
				r.To = last
			} else {
				r.From = Successor(last)
			}
		}
	}
}

// Scan reads all of r, entry by entry. An error ends it.
func (s *Space) Scan(ctx context.Context, r store.Range) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		for entries, err := range s.Batches(ctx, r) {
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			for _, e := range entries {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

// pastEveryKey sorts after whatever the engine puts in a key.
const pastEveryKey = "~~"

// Successor returns the first possible key after key.
func Successor(key string) string { return key + " " }

// Under returns the range of the keys with a prefix.
func Under(prefix string) store.Range {
	return store.Range{From: prefix, To: prefix + pastEveryKey, Limit: BatchSize}
}

// UpTo returns the range of a prefix whose keys go on with a time, up to and
// including t.
func UpTo(prefix string, t Instant) store.Range {
	return store.Range{From: prefix, To: prefix + t.Key() + pastEveryKey, Limit: BatchSize}
}

// After returns the rest of the keys that [UpTo] leaves out.
func After(prefix string, t Instant) store.Range {
	return store.Range{From: prefix + t.Key() + pastEveryKey, To: prefix + pastEveryKey, Limit: BatchSize}
}

// An UnreadableError reports an entry that is damaged, or that needs a newer
// release. Work on many entries skips it and goes on with the others.
type UnreadableError struct {
	Key   string
	Cause error
}

func (e *UnreadableError) Error() string {
	return fmt.Sprintf("entry %q cannot be read: %v", e.Key, e.Cause)
}

// IsUnreadable reports whether err is about one entry and not about the store.
func IsUnreadable(err error) bool {
	_, ok := errors.AsType[*UnreadableError](err)
	return ok
}

// Decode reads an entry's value as JSON. Its error is an [*UnreadableError].
func Decode[T any](e store.Entry, into *T) error {
	if err := json.Unmarshal(e.Value, into); err != nil {
		return &UnreadableError{Key: e.Key, Cause: err}
	}
	return nil
}
