package auditlog

import (
	"context"

	"github.com/planapply/planapply/approval/store"
)

// A Position is how far the log had got at one moment. Unlike a time, it
// parts the events exactly, however late a write lands.
type Position struct{ heads map[string]link }

// End returns the position after every event that is stored now.
func (l *Log) End(ctx context.Context) (Position, error) {
	heads, err := l.readLinks(ctx, l.space.Keys.Heads())
	return Position{heads}, err
}

// Between calls visit for each entry after from and up to to, oldest first. It
// reports whether it met them all, which it has not if some were pruned. It
// reads nothing if the positions are equal.
func (l *Log) Between(ctx context.Context, from, to Position, visit func(store.Entry)) (complete bool, err error) {
	var missing int64
	for id, head := range to.heads {
		missing += max(0, head.number-from.heads[id].number)
	}
	for e, err := range l.between(ctx, Query{}, from.heads, to.heads) {
		if err != nil {
			return false, err
		}
		visit(e)
		missing--
	}
	return missing == 0, nil
}

// HoldsMoreThan reports whether q selects more than n entries. It decodes none.
func (l *Log) HoldsMoreThan(ctx context.Context, q Query, n int) (bool, error) {
	for _, err := range l.Read(ctx, q) {
		if err != nil {
			return false, err
		}
		if n == 0 {
			return true, nil
		}
		n--
	}
	return false, nil
}
