package store

import (
	"fmt"
	"math"
)

// A Kind says what an [Op] does to its key.
type Kind uint8

// The kinds of operation. Each is described at the function that builds it.
const (
	KindCheck Kind = iota + 1
	KindPut
	KindDelete
	KindAdd
)

// An Op is one step of a write. It holds only if the key's current N, which is
// 0 for an absent key, lies between Min and Max inclusive. Build one with
// [Check], [Put], [Delete] or [Add], which set no condition.
type Op struct {
	Kind     Kind
	Key      string
	N        int64
	Value    []byte
	Min, Max int64
}

// Check changes nothing. With a condition, it makes a write depend on a key.
func Check(key string) Op { return Op{Kind: KindCheck, Key: key, Max: math.MaxInt64} }

// Put sets the key's entry. n must be positive.
func Put(key string, n int64, value []byte) Op {
	return Op{Kind: KindPut, Key: key, N: n, Value: value, Max: math.MaxInt64}
}

// Delete removes the key if it is present.
func Delete(key string) Op { return Op{Kind: KindDelete, Key: key, Max: math.MaxInt64} }

// Add adds delta to the key's N, and replaces its value unless value is empty.
// A sum of 0 removes the key. A negative or overflowing sum is a conflict.
func Add(key string, delta int64, value []byte) Op {
	return Op{Kind: KindAdd, Key: key, N: delta, Value: value, Max: math.MaxInt64}
}

// If returns o on condition that the key's N is n. If(0) means "if absent".
func (o Op) If(n int64) Op { return o.IfBetween(n, n) }

// IfBetween returns o on condition that lo <= N <= hi.
func (o Op) IfBetween(lo, hi int64) Op {
	o.Min = lo
	o.Max = hi
	return o
}

// Blind reports whether o holds, and has the same result, whatever the key
// holds now, so that a store need not read the key first.
func (o Op) Blind() bool { return o.Kind != KindAdd && o.Min <= 0 && o.Max == math.MaxInt64 }

// Next returns the key's N after o, given its current N, and whether o holds.
// It is the one definition of the operations, for stores to call.
func (o Op) Next(current int64) (n int64, ok bool) {
	if current < o.Min || current > o.Max {
		return current, false
	}
	switch o.Kind {
	case KindPut:
		return o.N, true
	case KindDelete:
		return 0, true
	case KindAdd:
		// current is never negative, so an overflow wraps below zero too.
		if sum := current + o.N; sum >= 0 {
			return sum, true
		}
		return current, false
	default:
		return current, true
	}
}

// Validate returns an error if ops is not a well-formed write. A store calls
// it before it writes anything.
func Validate(ops []Op) error {
	seen := make(map[string]struct{}, len(ops))
	for _, o := range ops {
		_, repeated := seen[o.Key]
		switch {
		case !validKey(o.Key):
			return fmt.Errorf("store: key %.80q is not 1 to %d bytes of printable ASCII", o.Key, MaxKey)
		case o.Kind < KindCheck || o.Kind > KindAdd:
			return fmt.Errorf("store: key %q: unknown kind of operation %d", o.Key, o.Kind)
		case o.Kind == KindPut && o.N <= 0:
			return fmt.Errorf("store: key %q: Put needs a positive N, not %d", o.Key, o.N)
		case repeated:
			return fmt.Errorf("store: key %q appears twice in one write", o.Key)
		}
		seen[o.Key] = struct{}{}
	}
	return nil
}

func validKey(key string) bool {
	for i := range len(key) {
		if key[i] < ' ' || key[i] > '~' {
			return false
		}
	}
	return key != "" && len(key) <= MaxKey
}
