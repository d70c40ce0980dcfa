package approval

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/internal/callstack"
	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/safetext"
)

// An attempt runs a claimed request on a goroutine of its own, keeps its lease
// alive, and records how it ended.
type attempt struct {
	// call is a copy, since the attempt may outlive its caller's. Its record is
	// the request as the claim wrote it.
	call  *call
	lease *lease
	stage atomic.Int32

	// Whoever sets answered first decides whether the caller hears the end:
	// the attempt, by sending a reply, or the caller, by leaving.
	answered atomic.Bool
	replies  chan reply
	// letGateClose can be called more than once.
	letGateClose func()
}

// The stages of an attempt. It leaves stageChecking once, for either of the
// others, so the timeout knows for certain whether Apply can have been entered.
const (
	stageChecking int32 = iota
	stagePastCheck
	stageTimedOutInCheck
)

// A reply is an attempt's last step, and the request as the attempt left it.
type reply struct {
	rec  *record
	step step
}

// An ending is how an attempt's user code came out.
type ending struct {
	// state is an outcome; or running, for a pause; or a waiting state, to hand the claim back.
	state    State
	message  string
	noEffect bool
	cause    error
	result   success
}

// runAttempt runs the request that the call has just claimed, and waits for it
// as long as the caller can.
func (c *call) runAttempt(ctx context.Context) step {
	a := &attempt{
		call:         new(*c),
		replies:      make(chan reply, 1),
		letGateClose: sync.OnceFunc(c.g.life.end),
	}
	a.lease = newLease(a.call)
	go a.run(context.WithoutCancel(ctx))

	timer := time.NewTimer(c.patience())
	defer timer.Stop()
	select {
	case last := <-a.replies:
		c.rec = last.rec
		return last.step
	case <-timer.C:
	case <-ctx.Done():
	}
	if !a.answered.Swap(true) {
		return refused(errRunning().withoutEvent())
	}
	last := <-a.replies // It ended just now.
	c.rec = last.rec
	return last.step
}

func (a *attempt) run(detached context.Context) {
	callstack.Grow()
	ctx, cancel := context.WithTimeout(detached, a.call.act.timeout)
	defer cancel()
	defer context.AfterFunc(a.call.g.life.patient, cancel)()
	a.lease.keepAlive(detached)
	stopTimeout := context.AfterFunc(ctx, func() { a.timeOut(detached) })

	// Deferred, so that an ending is recorded even after runtime.Goexit.
	end := a.endedBeforeApply(newCallError(ErrPlanFailed, "the server failed while planning").withNext("Tell the user."))
	defer func() {
		a.stage.CompareAndSwap(stageChecking, stagePastCheck)
		if a.stage.Load() == stageTimedOutInCheck {
			return // timeOut has the last word.
		}
		stopTimeout()
		defer a.letGateClose()
		a.conclude(detached, end)
	}()

	if stopped := a.lastCheck(ctx); stopped != nil {
		end = *stopped
		return
	}
	if !a.stage.CompareAndSwap(stageChecking, stagePastCheck) {
		return
	}
	end = ending{state: StateUnknown, message: serverFailed}
	end = a.apply(ctx)
}

const serverFailed = "the server failed while it ran"

// timeOut ends an attempt whose user code has not returned in time.
func (a *attempt) timeOut(ctx context.Context) {
	defer a.letGateClose()
	if a.stage.CompareAndSwap(stageChecking, stageTimedOutInCheck) {
		a.conclude(ctx, a.endedBeforeApply(errCheckTooSlow()))
		return
	}
	a.concludeForNow(ctx, ending{state: StateUnknown, message: a.timeoutMessage()})
}

func (a *attempt) timeoutMessage() string {
	if a.call.g.life.patient.Err() != nil {
		return "the server was shut down while it ran"
	}
	return fmt.Sprintf("it did not end within its timeout of %v", a.call.act.timeout)
}

func errCheckTooSlow() *Error { return newCallError(ErrUnavailable, "the last check took too long") }

// endedBeforeApply returns the ending of an attempt that never entered Apply.
func (a *attempt) endedBeforeApply(why *Error) ending {
	claimed := a.call.rec.Attempt
	if claimed.Retried {
		return ending{state: StateUnknown, message: "its retry could not start"}
	}
	return ending{state: claimed.From, noEffect: true, cause: why}
}

// lastCheck plans again and looks at the lease. It returns nil if Apply may be entered.
func (a *attempt) lastCheck(ctx context.Context) *ending {
	c := a.call
	var err error
	// A retry is not planned again, since the first attempt may have changed
	// the world. A paused attempt has caused no effect, so it is.
	if !c.rec.Attempt.Retried {
		err = c.recheck(ctx, c.rec)
	}
	switch {
	case markOf(err) == markStale:
		return &ending{state: StateStale, message: c.errorText(c.rec, err), noEffect: true, cause: err}
	case ctx.Err() != nil:
		return new(a.endedBeforeApply(errCheckTooSlow()))
	case err != nil:
		return new(a.endedBeforeApply(c.planFailed(ctx, c.rec, err)))
	case !a.lease.held(ctx):
		return new(a.endedBeforeApply(errCheckTooSlow()))
	}
	return nil
}

// apply causes the effect. This is the only call of [Action.Apply].
func (a *attempt) apply(ctx context.Context) ending {
	c := a.call
	hookCtx, served := c.forHook(ctx, c.rec)
	value, err := c.act.apply(hookCtx, served, c.rec.body.effect)
	if err != nil {
		return a.endingOf(ctx, err)
	}
	return ending{state: StateApplied, result: c.encodeResult(ctx, c.rec, value)}
}

// encodeResult keeps a result as JSON if it can. The effect is done, so a
// result that cannot be encoded is no failure.
func (c *call) encodeResult(ctx context.Context, r *record, value any) success {
	result := success{value: value}
	err := recoverPanic(func() (err error) {
		result.json, err = exactjson.Marshal(value)
		return err
	})
	if err != nil {
		c.fault(ctx, "the result cannot be kept", r, err)
		result.json = nil
	}
	return result
}

// endingOf says what an error of Apply means for the request.
func (a *attempt) endingOf(ctx context.Context, err error) ending {
	end := ending{state: StateFailed, message: a.call.errorText(a.call.rec, err), cause: err}
	mark := markOf(err)
	if (mark == markNotApplied || mark == markStale) && joinedAlone(err) {
		mark = markPartial
	}
	if mark == markPause && a.call.opts.NoPause {
		a.call.fault(ctx, "Apply returned Pause, but this kind of tool cannot put a question to its caller", a.call.rec, err)
		mark = markNotApplied
		end.message = "it asked for more input, which this kind of tool cannot take. That is a fault in the server, and calling again will not help"
	}
	switch {
	case isInternal(err):
		a.call.fault(ctx, "Apply failed", a.call.rec, err)
		end.state = StateUnknown
		end.message = serverFailed
	case mark == markPause:
		end.state = StateRunning
	case mark == markPartial:
		end.message = safetext.Line("it ran in part: "+end.message, maxMessage)
	case a.call.rec.Attempt.Retried: // Whatever this attempt did, the earlier one may have worked.
		end.state = StateUnknown
	case mark == markNotApplied:
		end.noEffect = true
	case mark == markStale:
		end.state = StateStale
		end.noEffect = true
	case ctx.Err() != nil:
		end.state = StateUnknown
		end.message = a.timeoutMessage()
	case mark == markUnknown || errors.Is(err, context.DeadlineExceeded):
		end.state = StateUnknown
	case a.call.act.reconcile != nil: // It can find out what an unmarked error meant.
		end.state = StateUnknown
	}
	return end
}
