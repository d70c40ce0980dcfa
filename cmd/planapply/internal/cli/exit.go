package cli

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/planapply/planapply/approval"
)

// Outcomes that only the command has.
const (
	ErrCheckFailed approval.Code = "check_failed"
	ErrDeclined    approval.Code = "declined"
)

// exitCodes are part of the command's contract. Any other error is exitFailure.
var exitCodes = map[approval.Code]int{
	ErrCheckFailed:               1,
	approval.ErrInvalidArguments: 2,
	approval.ErrUnauthenticated:  2,
	approval.ErrNotFound:         3,
	approval.ErrDecided:          4,
	approval.ErrExpired:          4,
	approval.ErrStale:            4,
	approval.ErrRunning:          4,
	approval.ErrForbidden:        5,
	ErrDeclined:                  6,
}

const exitFailure = 7

// A Failure is an error as it is reported.
type Failure struct {
	Code      approval.Code `json:"code"`
	RequestID string        `json:"request_id,omitempty"`
	Message   string        `json:"message"`
}

func (f *Failure) Error() string { return f.Message }

// Failf returns an error whose exit code follows from code.
func Failf(code approval.Code, format string, args ...any) error {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Usagef returns the error of a wrong command line.
func Usagef(format string, args ...any) error {
	return Failf(approval.ErrInvalidArguments, format, args...)
}

// passwords finds one in a URL that was typed where something else belongs.
var passwords = regexp.MustCompile(`(?i)(://[^\s:/]*:).*(@)|(password\s*=\s*)(?:'[^']*'|[^\s&"]*)`)

// FailureOf returns err as it is reported, with any password masked.
func FailureOf(err error) Failure {
	f := Failure{Code: approval.ErrUnavailable, Message: err.Error()}
	if own, ok := errors.AsType[*Failure](err); ok {
		f = *own
	} else if e, ok := errors.AsType[*approval.Error](err); ok {
		f = Failure{e.Code, e.RequestID, e.Message}
		if cause := error(nil); e.As(&cause) { // An operator may read what a model may not.
			f.Message += ": " + cause.Error()
		}
	}
	f.Message = passwords.ReplaceAllString(f.Message, "${1}${3}xxxxx${2}")
	return f
}

// report prints err, if there is one, and returns its exit code.
func (a *App) report(err error) int {
	if err == nil {
		return 0
	}
	f := FailureOf(err)
	if a.JSON {
		_ = a.Err.JSONLine(f) // There is nowhere left to report to.
	} else {
		a.Err.Hang("planapply: ", f.Message)
	}
	if code, ok := exitCodes[f.Code]; ok {
		return code
	}
	return exitFailure
}
