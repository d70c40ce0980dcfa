package approval

import "errors"

// NotApplied marks an error of [Action.Apply] as certain to have caused no
// effect. The request fails and its budget is given back. It returns nil for nil.
func NotApplied(err error) error { return mark(markNotApplied, err) }

// Partial marks an error of [Action.Apply] after which some of the effect has
// happened. The request fails and keeps its charge, whatever err wraps. It
// returns nil for nil.
//
// Use it where one step of several may have succeeded. An error of [errors.Join]
// counts as [NotApplied] only if it has several parts and each is marked so. Join
// drops the nil of a step that succeeded, so one part alone proves nothing.
func Partial(err error) error { return mark(markPartial, err) }

// Unknown marks an error of [Action.Apply] after which the effect may or may
// not have happened. A panic and an error that wraps
// [context.DeadlineExceeded] count the same. It returns nil for nil.
func Unknown(err error) error { return mark(markUnknown, err) }

// Stale returns the error by which a hook says that the approved effect no
// longer fits the world. From [Action.Apply] it also promises that nothing
// happened. The request ends and its budget is given back.
func Stale(why string) error { return mark(markStale, errors.New(why)) }

// Pause returns the error by which [Action.Apply] says that it needs more
// input from its caller and has caused no effect yet. The caller gets
// [ErrRunning] with an [Error.Continue] token, and has ten minutes to come back
// with it. The plan is then checked again, and Apply is entered once more under
// the same approval. If the caller does not come back, the request fails.
//
// In a batch, or under [CallOptions.NoPause], the request fails at once as not
// applied. Package mcpadapter sets that option for pairs and single tools.
func Pause() error { return mark(markPause, errors.New("paused for the caller's input")) }

type markKind int

const (
	markNone markKind = iota
	markNotApplied
	markPartial
	markUnknown
	markStale
	markPause
)

type marked struct {
	error
	kind markKind
}

func (m *marked) Unwrap() error { return m.error }

func mark(kind markKind, err error) error {
	if err == nil {
		return nil
	}
	return &marked{error: err, kind: kind}
}

// markOf returns the outermost mark on err.
func markOf(err error) markKind {
	switch e := err.(type) { //nolint:errorlint // This walks the tree itself.
	case *marked:
		return e.kind
	case interface{ Unwrap() error }:
		return markOf(e.Unwrap())
	case interface{ Unwrap() []error }:
		return markOfJoined(e.Unwrap())
	}
	return markNone
}

// markOfJoined returns what the parts of a joined error mean together. One part
// being undone says nothing of the others, and one unknown part makes the whole unknown.
func markOfJoined(parts []error) markKind {
	count := map[markKind]int{}
	for _, part := range parts {
		count[markOf(part)]++
	}
	switch {
	case len(parts) == 0:
		return markNone
	case count[markUnknown] > 0:
		return markUnknown
	case count[markPartial] > 0:
		return markPartial
	case count[markPause] == len(parts):
		return markPause
	case count[markStale] == len(parts):
		return markStale
	case count[markStale]+count[markNotApplied] == len(parts):
		return markNotApplied
	}
	return markNone
}

// joinedAlone reports whether err's mark comes from the only part of a join.
// The other parts were then nil, and may be steps that succeeded.
func joinedAlone(err error) bool {
	switch e := err.(type) { //nolint:errorlint // This walks the tree itself.
	case *marked:
		return false
	case interface{ Unwrap() error }:
		return joinedAlone(e.Unwrap())
	case interface{ Unwrap() []error }:
		return len(e.Unwrap()) == 1
	}
	return false
}
