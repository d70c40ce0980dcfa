package approval

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/safetext"
)

// start claims a waiting request, charging its budgets and taking its
// resource in the same write, and runs it.
func (c *call) start(ctx context.Context, r *record, granted grant, guards []store.Op) (outcome, error) {
	if c.repeats != nil && r.version == 0 && granted.Via != ViaClientPrompt {
		return c.repeated(c.repeats)
	}
	// A check that keeps failing must not write a claim and its events each time.
	if r.Released {
		if err := c.recheck(ctx, r); err != nil && markOf(err) != markStale {
			return outcome{}, c.planFailed(ctx, r, err)
		}
	}
	bills, err := c.g.bills(r)
	if err != nil {
		return outcome{}, err
	}
	ch := c.edit(r)
	if r.overdue(ch.now) {
		return outcome{}, errAgain // The hooks outlasted its deadline.
	}
	ch.rec.Grant, ch.ops = granted, guards
	ch.rec.Attempt = claim{From: r.State, Started: ch.now}
	if c.opts.RetryKey != "" {
		ch.rec.RetryKey = fingerprint(c.opts.RetryKey)
	}
	for _, b := range bills {
		if b.amount > b.Limit {
			return outcome{}, c.g.overBudget(ctx, b)
		}
		ch.charge(b)
	}
	out, err := c.launch(ctx, ch, firstAttempt)
	key, conflict := conflictKey(err)
	if !conflict || !errors.Is(err, errAgain) {
		return out, err
	}
	if key == c.g.key.resource(r) {
		return outcome{}, c.busy(ctx, r)
	}
	for _, b := range bills {
		if key == b.totalKey() {
			return outcome{}, c.g.makeRoom(ctx, b)
		}
	}
	return outcome{}, err
}

// launch writes a claim and, only if that is known to have landed, runs the
// attempt. It is the one way to an effect.
func (c *call) launch(ctx context.Context, ch *change, kind attemptKind) (outcome, error) {
	if err := ctx.Err(); err != nil {
		return outcome{}, err
	}
	if !c.g.enter() {
		return outcome{}, errClosed()
	}
	r := ch.rec
	r.State, r.Message, r.Owed = StateRunning, "", false
	r.Attempt.ID, r.Attempt.Lease, r.Attempt.Continue = rand.Text(), ch.now.add(c.g.opts.Lease), ""
	ch.log(EventRunning).Reason = string(kind)
	if err := c.try(ctx, ch); err != nil {
		c.g.working.Done()
		return outcome{}, err
	}
	return c.execute(ctx, kind)
}

// busy words the refusal of a held resource, unless its holder has just let go.
func (c *call) busy(ctx context.Context, r *record) error {
	lock, err := c.g.get(ctx, c.g.key.resource(r))
	if err != nil {
		return err
	}
	holder, err := c.g.load(ctx, string(lock.Value))
	if err == nil {
		holder, err = c.g.settle(ctx, holder)
	}
	if errors.Is(err, ErrNotFound) || err == nil && !holder.State.claimed() {
		return errAgain
	}
	if err != nil {
		return err
	}
	e := refusal(ErrBusy, "request %s is %s and holds %q", holder.ID, holder.State, safetext.Line(r.Resource, maxLabel))
	if holder.State == StateUnknown {
		e.Next = "Tell the user that an operator must resolve that request first."
	}
	return e
}

// retry runs an unknown request again if its action is idempotent, its last
// attempt is over and its approval still stands.
func (c *call) retry(ctx context.Context, r *record) (outcome, error) {
	now := c.g.clock.now()
	if !c.mayRetry(r, now) || c.waited || now < r.Attempt.Lease {
		return outcome{}, c.unknown(r)
	}
	if err := c.stillAllowed(ctx, r); errors.Is(err, ErrDenied) {
		return outcome{}, r.failure()
	} else if err != nil {
		return outcome{}, err
	}
	return c.launch(ctx, c.edit(r), retryAttempt)
}

func (c *call) mayRetry(r *record, now instant) bool {
	return c.act.idempotent && c.outdated(r) == "" && now < r.Attempt.Started.add(r.ApprovalTTL)
}

func (c *call) unknown(r *record) *Error {
	e := r.failure()
	if c.mayRetry(r, c.g.clock.now()) {
		e.Next = "Do not plan it again. Repeat this same call in a minute: it is safe to retry."
	}
	return e
}

// unpause enters a paused request's Apply again, for the holder of its token.
func (c *call) unpause(ctx context.Context, r *record) (outcome, error) {
	if subtle.ConstantTimeCompare([]byte(c.opts.Continue), []byte(r.Attempt.Continue)) != 1 {
		return outcome{}, refusal(ErrRunning, "it waits for the answer to a question that it asked").
			then("Answer its latest question, or wait until it gives up.")
	}
	if why := c.outdated(r); why != "" {
		return outcome{}, c.end(ctx, r, StateFailed, why)
	}
	if err := c.stillAllowed(ctx, r); errors.Is(err, ErrDenied) {
		return outcome{}, c.end(ctx, r, StateFailed, "the server's policy no longer allows it")
	} else if err != nil {
		return outcome{}, err
	}
	return c.launch(ctx, c.edit(r), continuedAttempt)
}

// stillAllowed returns [ErrDenied] if the policy now denies a request that
// has started, or asks for more approval than it has.
func (c *call) stillAllowed(ctx context.Context, r *record) error {
	wanted, err := c.policy(ctx, r)
	if err != nil {
		return err
	}
	now := *r
	var rose bool
	if now.Need, rose = r.Need.raise(wanted); rose && !now.approved() {
		return ErrDenied
	}
	return nil
}
