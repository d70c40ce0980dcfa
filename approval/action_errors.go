package approval

import "errors"

// NotApplied marks an error of [Action.Apply] as certain to have caused no
// effect. The request fails and its budget is given back. It returns nil for nil.
func NotApplied(err error) error { return mark(markNotApplied, err) }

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
// [ErrRunning] with an [Error.Continue] token, which enters Apply once more
// under the same approval. The request fails if that takes over ten minutes.
func Pause() error { return mark(markPause, errors.New("paused for the caller's input")) }

type markKind int

const (
	markNone markKind = iota
	markNotApplied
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

// markOf returns the outermost mark on err. Joined errors keep a mark only if
// they agree on it, since one part being undone says nothing of the others,
// and any unknown part makes the whole unknown.
func markOf(err error) markKind {
	switch e := err.(type) { //nolint:errorlint // This walks the tree itself.
	case *marked:
		return e.kind
	case interface{ Unwrap() error }:
		return markOf(e.Unwrap())
	case interface{ Unwrap() []error }:
		kind := markNone
		for i, part := range e.Unwrap() {
			switch k := markOf(part); {
			case k == markUnknown:
				return markUnknown
			case i == 0:
				kind = k
			case k != kind:
				kind = markNone
			}
		}
		return kind
	}
	return markNone
}
