package approvaltest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/planapply/planapply/approval"
)

// RunsAtOnce plans and applies a call, checks that it succeeds with nobody
// asked, and returns its result. Each use is a new request.
func RunsAtOnce[In, E, R any](t testing.TB, op *approval.Op[In, E, R], who approval.Principal, in In) R {
	t.Helper()
	p, err := op.Plan(t.Context(), who, in, nil)
	if err != nil || p.NeedsApproval {
		t.Fatalf("want the call to run at once, but %s", planned(p, err))
	}
	res, err := op.Apply(t.Context(), who, p.Ticket, nil)
	if err != nil {
		t.Fatalf("want %q to run at once, but %s", p.Summary, applied(res, err))
	}
	return res.Value
}

// NeedsPerson plans and presents a call, and checks that it waits for a person
// for the given reason. It returns the plan, whose request is left pending.
func NeedsPerson[In, E, R any](t testing.TB, op *approval.Op[In, E, R], who approval.Principal, in In, reason string) approval.Plan[E] {
	t.Helper()
	p, err := op.Plan(t.Context(), who, in, nil)
	if err != nil || !p.NeedsApproval || !strings.Contains(p.Reason, reason) {
		t.Fatalf("want the call to need a person%s, but %s", saying(reason), planned(p, err))
	}
	if res, err := op.Apply(t.Context(), who, p.Ticket, nil); codeOf(err) != approval.ErrPending {
		t.Fatalf("want %q to wait for a person, but %s", p.Summary, applied(res, err))
	}
	return p
}

// Denied checks that the policy, or a missing scope, refuses a call for the
// given reason. It only plans, so nothing runs even if the call is allowed.
func Denied[In, E, R any](t testing.TB, op *approval.Op[In, E, R], who approval.Principal, in In, reason string) {
	t.Helper()
	if p, err := op.Plan(t.Context(), who, in, nil); match(err, approval.ErrDenied, reason) == nil {
		t.Fatalf("want the call to be denied%s, but %s", saying(reason), planned(p, err))
	}
}

// IsRepeat plans a call, and checks that it is known to be the same as the
// request earlierID. Use it to test an [approval.Impact.Key] or Identity. Under
// Once, the plan that it returns is the earlier request if that is still open.
func IsRepeat[In, E, R any](t testing.TB, op *approval.Op[In, E, R], who approval.Principal, in In, earlierID string) approval.Plan[E] {
	t.Helper()
	p, err := op.Plan(t.Context(), who, in, nil)
	switch {
	case err != nil:
		t.Fatalf("want the call to repeat request %s, but %s", earlierID, failed(err))
	case p.SameAs == nil:
		t.Fatalf("want the call to repeat request %s, but %q repeats none", earlierID, p.Summary)
	case p.SameAs.RequestID != earlierID:
		t.Fatalf("want the call to repeat request %s, but it repeats %s", earlierID, p.SameAs.RequestID)
	}
	return p
}

// Applies presents a ticket, checks that its effect runs now and succeeds, and
// returns the result. The replay of an earlier result does not count.
func Applies[In, E, R any](t testing.TB, op *approval.Op[In, E, R], who approval.Principal, ticket string) R {
	t.Helper()
	res, err := op.Apply(t.Context(), who, ticket, nil)
	if err != nil || res.Replayed {
		t.Fatalf("want the request to run now, but %s", applied(res, err))
	}
	return res.Value
}

// WentStale presents a ticket and checks that its request is stale. what is a
// field of the effect that changed, or text given to [approval.Stale]. The
// engine looks for changes just before it would run, so [Approve] a request
// that needs a person first.
func WentStale[In, E, R any](t testing.TB, op *approval.Op[In, E, R], who approval.Principal, ticket, what string) {
	t.Helper()
	if res, err := op.Apply(t.Context(), who, ticket, nil); match(err, approval.ErrStale, what) == nil {
		t.Fatalf("want the request to be stale%s, but %s", saying(what), applied(res, err))
	}
}

// Refused checks that err is the engine's, with the given code and with text
// in its message, and returns its fields. It serves for any outcome, such as
// [approval.ErrOverBudget].
func Refused(t testing.TB, err error, code approval.Code, text string) approval.Error {
	t.Helper()
	e := match(err, code, text)
	switch {
	case err == nil:
		t.Fatalf("want the outcome %s%s, but there was no error", code, saying(text))
	case e == nil:
		t.Fatalf("want the outcome %s%s, but %s", code, saying(text), failed(err))
	}
	return *e // A copy is not an error, so linters let a test ignore it.
}

// codeOf returns err's own code. [errors.Is] would also find the code of a
// cause, such as that of another gated call which a hook made.
func codeOf(err error) approval.Code {
	if e, ok := errors.AsType[*approval.Error](err); ok {
		return e.Code
	}
	return ""
}

func match(err error, code approval.Code, text string) *approval.Error {
	if e, ok := errors.AsType[*approval.Error](err); ok && e.Code == code && strings.Contains(e.Message, text) {
		return e
	}
	return nil
}

// The rest word what happened, to follow "but".

func planned[E any](p approval.Plan[E], err error) string {
	switch {
	case err != nil:
		return failed(err)
	case p.NeedsApproval:
		return fmt.Sprintf("%q needs a person, saying %q", p.Summary, p.Reason)
	}
	return fmt.Sprintf("%q would run at once", p.Summary)
}

func applied[R any](res approval.Result[R], err error) string {
	switch {
	case err != nil:
		return failed(err)
	case res.Replayed:
		return "it had run before, and its result was replayed"
	}
	return fmt.Sprintf("it ran (via %s)", res.Via)
}

// failed adds the cause that the engine keeps from a model, such as a hook's error.
func failed(err error) string {
	e, ok := errors.AsType[*approval.Error](err)
	if !ok {
		return fmt.Sprintf("the error is not the engine's: %v", err)
	}
	text := fmt.Sprintf("the outcome was %s, saying %q", e.Code, e.Message)
	if cause := error(nil); e.As(&cause) && !strings.Contains(e.Message, cause.Error()) {
		text += "\ncause: " + cause.Error()
	}
	return text
}

func saying(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(", saying %q", text)
}
