// Package store says what a gate needs of its database: a [Store], which is an
// ordered map with reads and one all-or-nothing conditional write. It knows
// nothing of requests or policy.
//
// Most programs open one with package sqlitestore or pgstore, and never import
// this one. [NewMemory] returns the store that a gate uses by default.
//
// # Writing a store
//
// Implement the four methods of [Store], whose comments are the contract, and
// pass storetest.Run. These points are easy to miss:
//
//   - In Write, call [Validate] first, and let [Op.Next] decide each operation.
//   - Writes must be serialisable, including conditions on absent keys and
//     [Check] operations. Row locks alone miss those.
//   - Return nil only once the database has acknowledged the commit. The gate
//     starts an effect on that word.
//   - Order keys bytewise, whatever the database's collation. A scan's bounds may
//     hold any bytes.
//   - If deleted values can stay in your files, implement [Scrubber] too.
package store

import (
	"context"
	"time"
)

// A Store is an ordered map from keys to entries, safe for concurrent use.
//
// Keys are 1 to [MaxKey] bytes of printable ASCII, ordered bytewise. Every
// read sees one consistent state that includes each Write that has returned
// nil, in any process. It may include others, which are not yet durable.
// Neither side may change a Value after handing it over.
//
// Store gains no methods; new abilities are optional interfaces.
type Store interface {
	// Get returns one entry for each key, in the same order. An absent key
	// gives an entry whose N is 0.
	Get(ctx context.Context, keys ...string) ([]Entry, error)

	// Scan returns the entries in r.
	Scan(ctx context.Context, r Range) ([]Entry, error)

	// Write applies all of ops or none, as if no other write ran meanwhile.
	// Their keys must differ. It has three kinds of result:
	//
	//   - nil means that the database acknowledged the changes as durable, on
	//     its synchronous standbys too, and with them every write that was
	//     visible before. A write that only checks keys promises none of that.
	//   - A [*ConflictError] means that a condition failed and nothing was
	//     written. No other failure is ever reported as one.
	//   - Any other error, the end of ctx included, leaves the outcome open:
	//     the write may have happened, may still happen, or may be visible for
	//     a while and then be lost in a failover.
	//
	// Reading a write back therefore does not prove that it is durable. A later
	// write that changes something and returns nil does.
	//
	// A store should drop a write whose ctx ends while it waits for its turn or
	// for a lock. It must not repeat a commit that may have landed.
	Write(ctx context.Context, ops ...Op) error

	// Now reads the clock that all users of the store share.
	Now(ctx context.Context) (time.Time, error)
}

// A Scrubber is a [Store] that can rid its files of the values that it no
// longer holds. The engine calls Scrub at the end of an erasure.
type Scrubber interface {
	// Scrub returns nil once no value that was deleted or replaced before the
	// call is left in the store's own files. It changes no entry.
	Scrub(ctx context.Context) error
}

// MaxKey is the length of the longest key, in bytes.
const MaxKey = 512

// An Entry is what a key holds.
type Entry struct {
	Key string
	// N is the number that conditions test: a version or a count, as the
	// writer chooses. It is positive, and 0 means that the key is absent.
	N int64
	// Value is opaque. Nil and empty mean the same.
	Value []byte
}

// A Range selects the keys k with From <= k < To.
type Range struct {
	From, To string
	// Limit is the most entries to return. It must be positive.
	Limit int
	// Reverse starts at the highest key and descends.
	Reverse bool
}

// A ConflictError reports a write that was refused, whole, because the
// condition of an operation did not hold.
type ConflictError struct {
	// Key is that of the first such operation.
	Key string
}

func (e *ConflictError) Error() string { return "store: conflict on key " + e.Key }
