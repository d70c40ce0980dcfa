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

// Keys returns every key that the group touches, sorted, once each.
func (g *Group) Keys() []string { return g.keys(true) }

// Reads returns the keys whose N Resolve needs, sorted, once each.
func (g *Group) Reads() []string { return g.keys(false) }

func (g *Group) keys(blindToo bool) []string {
	var keys []string
	for _, w := range g.writes {
		for _, o := range w.ops {
			if blindToo || !o.Blind() {
				keys = append(keys, o.Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Resolve plays the writes in order over stored, the N of each of Reads that
// exists. It notes which conflict and returns the others' net effect, sorted
// by key. It may be called again for another attempt.
func (g *Group) Resolve(stored map[string]int64) []Change {
	var changes []Change
	index := make(map[string]int, 8*len(g.writes))
	current := func(key string) Change {
		if i, ok := index[key]; ok {
			return changes[i]
		}
		return Change{Key: key, N: stored[key], Value: []byte{}, KeepValue: stored[key] > 0}
	}
	for _, w := range g.writes {
		w.conflict = nil
		for _, o := range w.ops {
			if _, ok := o.Next(current(o.Key).N); !ok {
				w.conflict = &store.ConflictError{Key: o.Key}
				break
			}
		}
		for _, o := range w.ops {
			if w.conflict != nil || o.Kind == store.KindCheck {
				continue
			}
			c := apply(current(o.Key), o)
			if i, ok := index[o.Key]; ok {
				changes[i] = c
			} else {
				index[o.Key] = len(changes)
				changes = append(changes, c)
			}
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Key, b.Key) })
	return changes
}

func apply(c Change, o store.Op) Change {
	c.N, _ = o.Next(c.N)
	switch {
	case c.N > 0 && len(o.Value) > 0:
		c.Value, c.KeepValue = o.Value, false
	case c.N == 0 || o.Kind == store.KindPut:
		c.Value, c.KeepValue = []byte{}, false
	}
	return c
}
