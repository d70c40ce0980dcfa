package approval

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// A Code names an outcome other than success. Each is an error that
// [errors.Is] finds in an [*Error].
type Code string

func (c Code) Error() string { return string(c) }

// The outcomes of a call.
const (
	ErrInvalidArguments Code = "invalid_arguments" // The input breaks the schema or a limit.
	ErrPlanFailed       Code = "plan_failed"       // Plan, Describe, Preview or Recheck failed.
	ErrInvalidTicket    Code = "invalid_ticket"    // Damaged, forged, or for another caller or tool.
	ErrExpired          Code = "expired"           // The request's deadline passed before it ran.
	ErrSummaryMismatch  Code = "summary_mismatch"  // The summary given is not the plan's.
	ErrAlreadyApplied   Code = "already_applied"   // It ran earlier and did not run again.
	ErrPending          Code = "pending"           // It waits for a person.
	ErrCannotAsk        Code = "cannot_ask"        // It needs a person and none can be reached.
	ErrRejected         Code = "rejected"          // A person said no.
	ErrDenied           Code = "denied"            // Policy or a missing scope forbids it.
	ErrOverBudget       Code = "over_budget"       // It would exceed a budget, or the limit of open requests.
	ErrStale            Code = "stale"             // The effect is no longer the one that was shown.
	ErrRunning          Code = "running"           // It has started and not yet ended.
	ErrNotStarted       Code = "not_started"       // The call ended before this item of a batch had its turn.
	ErrBusy             Code = "busy"              // Another request holds the resource, or under Once does the same.
	ErrFailed           Code = "failed"            // Apply returned an error.
	ErrUnknown          Code = "unknown"           // It started, and nobody knows how it ended.
	ErrUnauthenticated  Code = "unauthenticated"   // The caller has no identity.
	ErrUnavailable      Code = "unavailable"       // The store or a hook failed, or the gate is closed.
)

// Further outcomes of reading and deciding.
const (
	ErrNotFound  Code = "not_found" // Absent, or not this principal's to see.
	ErrDecided   Code = "decided"   // An earlier decision stands.
	ErrForbidden Code = "forbidden" // This reviewer may not decide this.
)

// Ran says whether a request's effect happened.
type Ran string

// The values of [Error.Ran].
const (
	RanNo    Ran = "no"
	RanYes   Ran = "yes"
	RanMaybe Ran = "maybe" // In part, or not at all, or it is still under way.
)

// An Error is a refusal or a failure, worded for the model or person who
// asked. Its text never holds a store's or a hook's error; those are logged.
type Error struct {
	Code Code `json:"code"`
	// RequestID is empty when there is no request that the caller may know of.
	RequestID string `json:"request_id,omitempty"`
	// Message says what happened.
	Message string `json:"message"`
	// Ran is empty for errors of reading and deciding.
	Ran Ran `json:"ran,omitempty"`
	// Next says what to do now.
	Next string `json:"next,omitempty"`
	// Continue is set when Apply returned [Pause]. See [CallOptions.Continue].
	Continue string `json:"-"`
	// Queued is set on the [ErrPending] of the call that sent its request to
	// reviewers with no form shown, and not on repeats of that call.
	Queued bool `json:"-"`
	// Scope is set on the [ErrDenied] of a caller who lacks some of
	// [Action.Scopes]. It names those, with spaces between, as OAuth does.
	Scope string `json:"scope,omitempty"`
	// Waiting means that the request is still pending or approved. It may yet run,
	// unless its caller ends it with [Gate.Withdraw].
	Waiting bool `json:"waiting,omitempty"`
	// SameAs is set if the request waits and may be a repeat. Next says so too.
	SameAs *SameAs `json:"same_as,omitempty"`

	cause   error
	noEvent bool
	// fromStore means that a write has just failed, so another is not worth trying.
	fromStore bool
}

// Error returns "code: what happened, whether anything ran, what to do next".
func (e *Error) Error() string {
	text := string(e.Code) + ": " + sentence(e.Message)
	switch e.Ran {
	case RanNo:
		text += " Nothing ran."
	case RanYes:
		text += " It ran once, earlier, and did not run again."
	case RanMaybe:
		text += " It may have taken effect, in whole or in part."
	}
	return strings.TrimSpace(text + " " + e.Next)
}

// Is reports whether target is e's [Code], or another error behind e, such as
// a hook's. No other Code matches, even if a hook returned it.
func (e *Error) Is(target error) bool {
	if code, ok := target.(Code); ok {
		return code == e.Code
	}
	return errors.Is(e.cause, target)
}

// As lets [errors.As] find the error of the hook or store behind e.
func (e *Error) As(target any) bool { return errors.As(e.cause, target) }

func sentence(s string) string {
	if s == "" || strings.ContainsAny(s[len(s)-1:], ".!?") {
		return s
	}
	return s + "."
}

// advice is what each outcome means for the effect, and the usual next step.
var advice = map[Code]struct {
	ran  Ran
	next string
}{
	ErrInvalidArguments: {RanNo, "Correct the arguments and call again."},
	ErrPlanFailed:       {RanNo, "Fix the cause and call again, or tell the user."},
	ErrInvalidTicket:    {RanNo, "Copy the ticket exactly as the plan gave it, or plan again. If you have sent it before, first check whether that call ran."},
	ErrExpired:          {RanNo, "Plan again if the user still wants it."},
	ErrSummaryMismatch:  {RanNo, "Call again with the plan's summary, copied exactly."},
	ErrAlreadyApplied:   {RanYes, "Do not repeat it unless the user wants it done a second time."},
	ErrPending:          {RanNo, "Tell the user that it waits for approval, and repeat this same call once it is approved."},
	ErrCannotAsk:        {RanNo, "Tell the user that it needs a client that can show approval forms, or a server with an approval queue. Do not try another way."},
	ErrRejected:         {RanNo, "Do not try again, or another way, unless the user asks."},
	ErrDenied:           {RanNo, "Tell the user. Do not try another way."},
	ErrOverBudget:       {RanNo, "Tell the user. Do not split the call or try another way."},
	ErrStale:            {RanNo, "Plan again, and check the new effect with the user."},
	ErrRunning:          {RanMaybe, "Repeat this same call to get the result; that does not run it twice."},
	ErrNotStarted:       {RanNo, "Repeat this same call to go on with the batch."},
	ErrBusy:             {RanNo, "Repeat this same call when the other request has ended."},
	ErrFailed:           {RanMaybe, "Check what happened before you plan it again."},
	ErrUnknown:          {RanMaybe, "Do not plan it again. Tell the user that an operator must check what happened and resolve the request."},
	ErrUnauthenticated:  {RanNo, "Tell the user that this tool needs a signed-in caller."},
	ErrUnavailable:      {RanNo, "Repeat this same call later, and tell the user if it keeps failing."},
}

// newCallError returns a caller's error, with the code's usual advice.
func newCallError(code Code, format string, args ...any) *Error {
	usual := advice[code]
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Ran: usual.ran, Next: usual.next}
}

// newReviewError returns a reader's or reviewer's error, which needs no advice.
func newReviewError(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) withCause(cause error) *Error {
	e.cause = cause
	return e
}

func (e *Error) withNext(next string) *Error {
	e.Next = next
	return e
}

func (e *Error) withRan(ran Ran) *Error {
	e.Ran = ran
	return e
}

// withoutEvent keeps e from leaving a refused event, because a change of the
// request has already told the audit trail or the store cannot take one.
func (e *Error) withoutEvent() *Error {
	e.noEvent = true
	return e
}

func errNoRequest() *Error { return newReviewError(ErrNotFound, "no such request") }

func errClosed() *Error {
	return newCallError(ErrUnavailable, "the server is shutting down").withoutEvent()
}

// An internalError comes from user code but is not for the model to read.
type internalError struct{ error }

func isInternal(err error) bool { return errors.As(err, new(internalError)) }

// recoverPanic calls user code and turns its panic into an [internalError].
func recoverPanic(f func() error) (err error) {
	returned := false
	defer func() {
		if !returned {
			err = internalError{fmt.Errorf("panic: %v\n%s", recover(), debug.Stack())}
		}
	}()
	err = f()
	if err != nil {
		_ = err.Error() // A typed nil panics here, where that is recovered.
	}
	returned = true
	return err
}
