package groupcommit

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/store"
)

// A Group is the writes of one transaction, in order of arrival.
type Group struct{ writes []*write }

// A Change is a group's net effect on one key.
type Change struct {
	Key string
	// N is 0 to remove the key.
	N int64
	// Value is never nil, which SQL would take for NULL.
	Value []byte
	// KeepValue means that the key exists and only its N changes.
	KeepValue bool
}

// Abandoned reports whether the caller of every write has stopped waiting.
func (g *Group) Abandoned() bool {
	return !slices.ContainsFunc(g.writes, func(w *write) bool { return !w.abandoned() })
}

// Keys returns every key that the group touches, sorted, once each.
func (g *Group) Keys() []string {
	return g.keys(func(store.Op) bool { return true })
}

// Reads returns the keys whose N Resolve needs, sorted, once each.
func (g *Group) Reads() []string {
	return g.keys(func(op store.Op) bool { return !op.Blind() })
}

func (g *Group) keys(wanted func(store.Op) bool) []string {
	var keys []string
	for _, w := range g.writes {
		if w.abandoned() {
			continue
		}
		for _, op := range w.ops {
			if wanted(op) {
				keys = append(keys, op.Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Resolve plays the writes in order over stored, the N of each of Reads that
// exists, and returns their net effect, sorted by key. It may be called again
// for another attempt.
//
// It leaves out a write that conflicts, and one whose caller has stopped
// waiting. Call it with the locks held: a write then cannot land long after
// its caller gave up, however long the locks took.
func (g *Group) Resolve(stored map[string]int64) []Change {
	var changes []Change
	position := make(map[string]int, 8*len(g.writes)) // of each key in changes
	current := func(key string) Change {
		if i, changed := position[key]; changed {
			return changes[i]
		}
		return Change{Key: key, N: stored[key], Value: []byte{}, KeepValue: stored[key] > 0}
	}
	for _, w := range g.writes {
		w.leftOut = w.check(current)
		if w.leftOut != nil {
			continue
		}
		for _, op := range w.ops {
			if op.Kind == store.KindCheck {
				continue
			}
			change := apply(current(op.Key), op)
			if i, changed := position[op.Key]; changed {
				changes[i] = change
			} else {
				position[op.Key] = len(changes)
				changes = append(changes, change)
			}
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Key, b.Key) })
	return changes
}

// check returns why w must not be applied, or nil.
func (w *write) check(current func(key string) Change) error {
	if w.abandoned() {
		return w.ctx.Err()
	}
	for _, op := range w.ops {
		if _, holds := op.Next(current(op.Key).N); !holds {
			return &store.ConflictError{Key: op.Key}
		}
	}
	return nil
}

// apply returns a key's change after op, whose condition holds.
func apply(c Change, op store.Op) Change {
	c.N, _ = op.Next(c.N)
	switch {
	case c.N > 0 && len(op.Value) > 0:
		c.Value = op.Value
		c.KeepValue = false
	case c.N == 0 || op.Kind == store.KindPut:
		c.Value = []byte{}
		c.KeepValue = false
	}
	return c
}
