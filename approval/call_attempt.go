package approval

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planapply/planapply/internal/exactjson"
)

// An attemptKind is also the reason given in the attempt's first event.
type attemptKind string

const (
	firstAttempt     attemptKind = ""
	retryAttempt     attemptKind = "idempotent retry"
	continuedAttempt attemptKind = "continued with the caller's input"
)

// pauseLease is how long a paused request waits for its caller.
const pauseLease = 10 * time.Minute

// An attempt runs a claimed request on a goroutine of its own, keeps its
// lease alive, and records how it ended.
type attempt struct {
	call    *call
	kind    attemptKind
	claimed *record // As the claim wrote it.

	// Whoever sets answered first decides whether the caller hears the end:
	// the attempt, by sending a reply, or the caller, by leaving.
	answered atomic.Bool
	replies  chan reply
	release  func() // Lets Close go on.

	mu      sync.Mutex // Orders the attempt's writes.
	rec     *record
	renewal *time.Timer
	over    bool // User code has returned.
}

type reply struct {
	rec *record
	out outcome
	err error
}

// An ending is how an attempt's user code came out.
type ending struct {
	// to is an outcome; or running, for a pause; or a waiting state, to hand the claim back.
	to       State
	message  string
	noEffect bool
	value    any
	json     []byte
	cause    error
}

// execute runs the request that the call has just claimed, and waits for it
// as long as the caller can.
func (c *call) execute(ctx context.Context, kind attemptKind) (outcome, error) {
	own := *c // The attempt may outlive the call.
	a := &attempt{
		call: &own, kind: kind, claimed: c.rec, rec: c.rec,
		replies: make(chan reply, 1), release: sync.OnceFunc(c.g.working.Done),
	}
	go a.run(context.WithoutCancel(ctx))

	timer := time.NewTimer(c.patience())
	defer timer.Stop()
	var r reply
	select {
	case r = <-a.replies:
	case <-timer.C:
	case <-ctx.Done():
	}
	if r.rec == nil {
		if !a.answered.Swap(true) {
			return outcome{}, errRunning().recorded()
		}
		r = <-a.replies
	}
	c.rec = r.rec
	return r.out, r.err
}

func (a *attempt) run(detached context.Context) {
	defer a.release()
	ctx, cancel := context.WithTimeout(detached, a.call.act.timeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() {
		defer a.release()
		a.conclude(detached, a.timedOut(), false)
	})
	a.keepAlive(detached)

	// Deferred, so that an ending is recorded even after runtime.Goexit.
	end := ending{to: StateUnknown, message: "the server failed while it ran"}
	defer func() {
		stop()
		a.conclude(detached, end, true)
	}()
	end = a.work(ctx)
}

func (a *attempt) timedOut() ending {
	return ending{to: StateUnknown, message: fmt.Sprintf("it did not end within its timeout of %v", a.call.act.timeout)}
}

// work checks the plan one last time, and causes the effect.
func (a *attempt) work(ctx context.Context) ending {
	c, r := a.call, a.claimed
	var err error
	if a.kind != retryAttempt { // A paused attempt has caused no effect, so it is checked again.
		err = c.recheck(ctx, r)
	}
	switch {
	case markOf(err) == markStale:
		return ending{to: StateStale, message: errorText(err), noEffect: true, cause: err}
	case err != nil:
		return ending{to: r.Attempt.From, noEffect: true, cause: c.planFailed(ctx, r, err)}
	case ctx.Err() != nil || !a.leased(ctx):
		if a.kind != firstAttempt {
			return ending{to: StateUnknown, message: "the server lost its claim"}
		}
		return ending{to: r.Attempt.From, noEffect: true, cause: refusal(ErrUnavailable, "the last check took too long")}
	}

	hookCtx, call := c.hook(ctx, r)
	value, err := c.act.apply(hookCtx, call, r.body.effect)
	if err == nil {
		end := ending{to: StateApplied, value: value}
		// The effect is done, so a result that cannot be encoded is no failure.
		if err := contain(func() (err error) { end.json, err = exactjson.Marshal(value); return err }); err != nil {
			c.fault(ctx, "the result cannot be kept", r, err)
			end.json = nil
		}
		return end
	}
	end := ending{to: StateFailed, message: errorText(err), cause: err}
	switch mark := markOf(err); {
	case isInternal(err):
		c.fault(ctx, "Apply failed", r, err)
		end.to, end.message = StateUnknown, "the server failed while it ran"
	case a.kind == retryAttempt: // Whatever this attempt did, the earlier one may have worked.
		end.to = StateUnknown
	case mark == markNotApplied:
		end.noEffect = true
	case mark == markStale:
		end.to, end.noEffect = StateStale, true
	case mark == markPause:
		end.to = StateRunning
	case ctx.Err() != nil:
		end.to, end.message = StateUnknown, a.timedOut().message
	case mark == markUnknown || errors.Is(err, context.DeadlineExceeded):
		end.to = StateUnknown
	}
	return end
}

// recheck returns a [Stale] error if r's effect is no longer what its
// arguments lead to.
func (c *call) recheck(ctx context.Context, r *record) error {
	if why := c.outdated(r); why != "" {
		return Stale(why)
	}
	ctx, call := c.hook(ctx, r)
	if c.act.recheck != nil {
		return c.act.recheck(ctx, call, r.body.args, r.body.effect)
	}
	effect, _, err := c.act.plan(ctx, call, r.body.args)
	if err != nil || bytes.Equal(effect, r.body.effect) {
		return err
	}
	if changed := exactjson.Diff(r.body.effect, effect); len(changed) > 0 {
		return Stale("the effect changed since it was planned (" + strings.Join(changed, ", ") + ")")
	}
	return nil
}

// conclude records an ending and tells the caller, if one still waits. last
// is false for a timeout, after which user code may yet return.
func (a *attempt) conclude(ctx context.Context, end ending, last bool) {
	c := a.call
	heard := !a.answered.Swap(true)
	token := ""
	if end.to == StateRunning {
		token = rand.Text()
	}
	record := func() (*record, error) {
		return a.write(ctx, last, func(ch *change) { a.record(ch, end, token, heard && !c.resuming, last) })
	}
	r, err := record()
	if heard {
		a.replies <- a.reply(r, end, token, err)
	}
	// The caller has its answer. Keep trying to write it down, until the gate closes.
	for delay := 50 * time.Millisecond; err != nil && !errors.Is(err, errClaimLost); delay = min(2*delay, 5*time.Second) {
		c.fault(ctx, "recording an outcome failed", a.claimed, err)
		if c.g.life.Err() != nil || !last {
			return
		}
		sleep(c.g.life, delay)
		_, err = record()
	}
	if err != nil && last && (r == nil || r.State != end.to) {
		e := a.claimed.event(EventRefused)
		e.State, e.Outcome = "", ErrUnknown
		e.Reason = "an attempt ended as " + string(end.to) + " after its request was resolved or retried"
		c.fault(ctx, "an outcome came too late to record", a.claimed, errors.New(e.Reason))
		c.g.note(ctx, e)
	}
}

func (a *attempt) record(ch *change, end ending, token string, heard, last bool) {
	r := ch.rec
	if last {
		r.Attempt.Lease = 0
	}
	ch.refund = end.noEffect
	switch {
	case end.to == StateRunning:
		r.State, r.Attempt.Continue, r.Attempt.Lease = StateRunning, token, ch.now.add(pauseLease)
		ch.log(EventPaused)
	case end.to.Waiting():
		r.State, r.Message, r.Attempt, r.Grant, r.RetryKey = end.to, "", claim{}, grant{}, ""
		r.Released = true
		e, cause := ch.log(EventReleased), a.call.g.worded(context.Background(), end.cause)
		e.Outcome, e.Reason = cause.Code, cause.Message
	case end.to == r.State:
		ch.quiet = true // Already unknown, but the lease may have ended.
	default:
		r.NotApplied, r.Owed = end.noEffect, r.Owed || !heard
		if len(end.json) <= a.call.g.opts.Limits.ResultBytes {
			r.Result = end.json
		}
		ch.finish(end.to, end.message)
	}
}

// reply words an ending for the caller, whether or not it could be recorded.
func (a *attempt) reply(stored *record, end ending, token string, writeErr error) reply {
	r := *a.claimed
	if writeErr == nil {
		r = *stored
	}
	r.State, r.Message, r.NotApplied = end.to, end.message, end.noEffect
	var e *Error
	switch {
	case end.to == StateApplied:
		return reply{rec: &r, out: outcome{rec: &r, value: end.value, json: end.json}}
	case end.noEffect && errors.Is(writeErr, errClaimLost):
		e = refusal(ErrUnavailable, "this attempt caused no effect, but the request was retried or resolved meanwhile").
			then("Do not plan it again. Repeat this same call to get its outcome.")
		e.Ran = RanMaybe
	case end.to.Waiting():
		e = a.call.g.worded(context.Background(), end.cause)
	case end.to == StateRunning:
		e = refusal(ErrRunning, "it needs more input from its caller").then("Answer its question.").because(end.cause)
		e.Continue = token
	case end.to == StateUnknown:
		e = a.call.unknown(&r).because(end.cause)
	default:
		e = r.failure().because(end.cause)
	}
	return reply{rec: &r, err: e.recorded()}
}
