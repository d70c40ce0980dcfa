package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/planapply/planapply/approval/policy/internal/yamldoc"
	"github.com/planapply/planapply/internal/safetext"
)

// A Problem is something wrong at one place in a policy file. The errors of
// this package wrap each problem that they report.
type Problem struct {
	File   string      `json:"file"`
	Line   int         `json:"line"`
	Column int         `json:"column"`
	Kind   ProblemKind `json:"kind"`
	// Message is one line, and is safe to print.
	Message string `json:"message"`
}

// Error returns the problem as "file:line:column: message".
func (p Problem) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
}

// A ProblemKind says what sort of problem it is. Later releases may add kinds.
type ProblemKind string

// The kinds of problem. [Open] refuses only the first; [Check] finds them all.
const (
	Invalid     ProblemKind = "invalid"     // The file cannot be used.
	Mistyped    ProblemKind = "mistyped"    // It does not fit a tool's schema, so that tool's calls would be refused.
	MissingHas  ProblemKind = "missing_has" // An optional field is used without has().
	Unmatched   ProblemKind = "unmatched"   // A name matches nothing.
	Unreachable ProblemKind = "unreachable" // A rule or a name can have no effect.
	TestFailed  ProblemKind = "test_failed" // One of the file's tests fails.
)

const (
	maxMessage = 500
	// maxProblemsInError keeps one error from flooding a log.
	maxProblemsInError = 20
)

func newProblem(file string, at yamldoc.Position, kind ProblemKind, message string) Problem {
	return Problem{File: file, Line: at.Line, Column: at.Column, Kind: kind, Message: safetext.Line(message, maxMessage)}
}

// inOrder sorts problems by position, and drops the repeats that aliases cause.
func inOrder(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// joinProblems returns one error for all the problems, or nil if there are none.
func joinProblems(problems []Problem) error {
	var errs []error
	for _, p := range problems[:min(len(problems), maxProblemsInError)] {
		errs = append(errs, p)
	}
	if more := len(problems) - len(errs); more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}
