package kv

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/planapply/planapply/approval/store"
)

const (
	// WriteTimeout bounds a write. No caller can cancel one sooner, because a
	// write that is cut short has an unknown outcome.
	WriteTimeout = 10 * time.Second
	// MaxRounds bounds the retries after lost races.
	MaxRounds = 200
)

// ErrContended reports work that lost [MaxRounds] races in a row.
var ErrContended = errors.New("the request kept changing")

// Detach returns a context for a write: ctx's values, and [WriteTimeout].
func Detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), WriteTimeout)
}

// NewVersion returns an N that no earlier entry of a key had, so that a
// condition cannot be fooled by a key that was removed and made again.
func NewVersion() int64 { return 1 + rand.Int64N(math.MaxInt64-1) }

// ConflictKey returns the key whose condition refused a write, if one did.
func ConflictKey(err error) (string, bool) {
	conflict, ok := errors.AsType[*store.ConflictError](err)
	if !ok {
		return "", false
	}
	return conflict.Key, true
}

// IsConflict reports whether a condition refused a write, so that nothing was written.
func IsConflict(err error) bool {
	_, ok := ConflictKey(err)
	return ok
}

// IgnoreConflict is for clean-ups, which another process may have done first.
func IgnoreConflict(err error) error {
	if IsConflict(err) {
		return nil
	}
	return err
}

// Drain calls removeBatch until it removes nothing, and returns the sum. A
// batch that lost a race is tried again.
func Drain(removeBatch func() (int, error)) (int, error) {
	total := 0
	for conflicts := 0; conflicts < MaxRounds; {
		removed, err := removeBatch()
		switch {
		case IsConflict(err):
			conflicts++
		case err != nil || removed == 0:
			return total, err
		default:
			total += removed
		}
	}
	return total, ErrContended
}

// Merge prepares the operations of several records for one write, in which a
// key may appear only once. Additions to one key become their sum, on the
// conditions of both. An operation that is repeated exactly is kept once. Any
// other pair is left for the store to refuse.
func Merge(ops []store.Op) []store.Op {
	merged := make([]store.Op, 0, len(ops))
	place := make(map[string]int, len(ops))
	for _, op := range ops {
		i, seen := place[op.Key]
		switch {
		case seen && op.Kind == store.KindAdd && merged[i].Kind == store.KindAdd:
			merged[i] = addBoth(merged[i], op)
		case seen && op.Kind != store.KindPut && op.Kind == merged[i].Kind && op.Min == merged[i].Min && op.Max == merged[i].Max:
		default:
			place[op.Key] = len(merged)
			merged = append(merged, op)
		}
	}
	return merged
}

// addBoth returns one addition that does what first and then second would.
func addBoth(first, second store.Op) store.Op {
	sum := first
	sum.N += second.N
	// The second's condition is about the count once the first has been added.
	sum.Min = max(first.Min, second.Min-first.N)
	if second.Max != math.MaxInt64 {
		sum.Max = min(first.Max, second.Max-first.N)
	}
	if len(second.Value) > 0 {
		sum.Value = second.Value
	}
	return sum
}
