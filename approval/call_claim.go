package approval

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/safetext"
)

// Three steps lead to an attempt: the first, an idempotent retry, and the
// continuation of a paused one. Each gets a permit from [call.authorize] and
// hands it to [call.claim], which is the only way to an effect.

// claimFirst starts a waiting request. The claim also charges its budgets and
// takes its resource.
func (c *call) claimFirst(ctx context.Context, p permit) step {
	if c.justApplied != nil && !c.rec.stored() && p.grant.Via != ViaClientPrompt {
		return c.answerRepeat(c.justApplied)
	}
	// A last check that keeps failing must not write a claim and its events each time.
	if c.rec.HandedBack {
		if err := c.recheckInTime(ctx, c.rec); err != nil && markOf(err) != markStale {
			return refused(c.planFailed(ctx, c.rec, err))
		}
	}
	bills, err := billsOf(c.rec, c.g.budgetsFor(c.rec.Caller.Tenant), c.g.space.Keys)
	if err != nil {
		return refused(err)
	}

	ch := c.edit()
	if c.rec.overdue(ch.now) {
		return goOn() // The hooks outlasted its deadline.
	}
	ch.rec.Attempt = claim{From: c.rec.State, Started: ch.now, Idempotent: c.act.idempotent}
	ch.rec.Once = c.act.once
	if c.opts.RetryKey != "" {
		ch.rec.RetryKey = kv.Fingerprint(c.opts.RetryKey)
	}
	for _, b := range bills {
		if b.amount > b.budget.Limit {
			return c.refuseBill(ctx, b)
		}
		ch.charge(b)
	}
	for _, b := range c.observedBills {
		ch.charge(b)
	}

	waiting := c.rec
	result, err := c.claim(ctx, ch, p, "")
	if err == nil {
		c.clearShownOrigins(ctx, waiting)
		return result
	}
	key, _ := kv.ConflictKey(err)
	if key == c.rec.resourceKey(c.g.space.Keys) {
		return c.refuseHeldResource(ctx)
	}
	for _, b := range bills {
		if key == b.account.TotalKey() {
			return c.afterFullAccount(ctx, b)
		}
	}
	return c.afterFailedWrite(ctx, err)
}

// retryUnknown runs an unknown request again, if it is still authorised.
// [call.settleUnknown] has found that to be safe.
func (c *call) retryUnknown(ctx context.Context) step {
	var batchUnchanged []store.Op
	if c.turn != nil {
		// Its batch may have been rejected while the items ahead of it ran.
		var err error
		if batchUnchanged, err = c.rereadBatch(ctx); err != nil {
			return refused(err)
		}
		if !c.retryIsSafe(c.rec, c.g.space.Now()) {
			return refused(c.errUnknown(c.rec))
		}
	}
	found, err := c.authorize(ctx)
	if err != nil {
		return refused(err)
	}
	if found.permit == nil {
		return c.offerToResolve(ctx, c.rec, c.rec.failure())
	}
	found.permit.conditions = append(found.permit.conditions, batchUnchanged...)
	ch := c.edit()
	ch.rec.Attempt.Retried = true
	return c.claimAgain(ctx, ch, found, "idempotent retry")
}

// retryIsSafe reports whether the service behind r will take another attempt
// for a repeat of the first. An item is never retried once its batch is rejected
// or withdrawn, since the retry could be what causes the effect.
func (c *call) retryIsSafe(r *record, now kv.Instant) bool {
	if c.turn != nil && c.turn.batch.State == StateRejected {
		return false
	}
	sendsKey := r.Attempt.Idempotent && c.act.idempotent
	return sendsKey && r.keyRemembered(now) && c.act.differenceFrom(r) == ""
}

// continuePaused enters a paused request's Apply again, for the holder of its
// token, if it is still authorised.
func (c *call) continuePaused(ctx context.Context) step {
	if subtle.ConstantTimeCompare([]byte(c.opts.Continue), []byte(c.rec.Attempt.Continue)) != 1 {
		return refused(newCallError(ErrRunning, "it waits for the answer to a question that it asked").
			withNext("Answer its latest question, or wait until it gives up."))
	}
	if why := c.act.differenceFrom(c.rec); why != "" {
		return c.endPause(ctx, why)
	}
	if c.rec.Attempt.Retried && !c.retryIsSafe(c.rec, c.g.space.Now()) {
		return c.endPause(ctx, "its retry asked a question, and is no longer safe to go on with")
	}
	found, err := c.authorize(ctx)
	if err != nil {
		return refused(err)
	}
	if found.permit == nil {
		return c.endPause(ctx, "the server's policy no longer allows it, or its approval no longer stands")
	}
	return c.claimAgain(ctx, c.edit(), found, "continued with the caller's input")
}

func (c *call) endPause(ctx context.Context, why string) step {
	ch := c.edit()
	ch.endPause(why)
	return c.commitEnding(ctx, ch)
}

// claimAgain claims a request that already holds its charges and its resource.
func (c *call) claimAgain(ctx context.Context, ch *change, found authorization, reason string) step {
	ch.rec.Need = found.need
	ch.rec.Attempt.Idempotent = ch.rec.Attempt.Idempotent && c.act.idempotent
	result, err := c.claim(ctx, ch, *found.permit, reason)
	if err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	return result
}

// claim writes the claim and, only if the store acknowledges it, runs the
// attempt. reason goes into the attempt's first event. The error is that of
// the write, and means that nothing was started.
func (c *call) claim(ctx context.Context, ch *change, p permit, reason string) (step, error) {
	if err := ctx.Err(); err != nil {
		return step{}, err
	}
	if !c.g.life.begin() {
		return step{}, errClosed()
	}
	r := ch.rec
	r.State = StateRunning
	r.Grant = p.grant
	r.Ballots = p.ballots
	r.Message = ""
	r.OutcomeUndelivered = false
	r.Attempt.ID = rand.Text()
	r.Attempt.Lease = ch.now.Add(c.g.opts.Lease)
	r.Attempt.OverBy = r.Attempt.Lease.Add(c.act.timeout)
	r.Attempt.Reconcilable = c.act.reconcile != nil
	r.Attempt.Continue = ""
	ch.ops = append(ch.ops, p.conditions...)
	ch.log(EventRunning).Reason = reason

	err := c.commit(ctx, ch)
	switch {
	case err == nil:
		return c.runAttempt(ctx), nil
	case kv.IsConflict(err):
		c.g.life.end()
	default:
		c.g.records.abandonClaim(ch)
		go func() {
			defer c.g.life.end()
			ctx := context.WithoutCancel(ctx)
			c.keepTrying(ctx, "taking back a claim failed", ch.old, func() error { return c.g.records.cancelClaim(ctx, ch) })
		}()
	}
	return step{}, err
}

// keepTrying repeats a write about r until it works, or has failed once more
// after the gate began to close.
func (c *call) keepTrying(ctx context.Context, what string, r *record, write func() error) {
	delay := 50 * time.Millisecond
	for {
		err := write()
		if err == nil {
			return
		}
		c.fault(ctx, what, r, err)
		if c.g.life.closing() {
			return
		}
		kv.Sleep(c.g.life.open, delay)
		delay = min(2*delay, 5*time.Second)
	}
}

// refuseHeldResource follows a claim that found its resource held, unless the
// holder has just let go.
func (c *call) refuseHeldResource(ctx context.Context) step {
	lock, err := c.g.space.Get(ctx, c.rec.resourceKey(c.g.space.Keys))
	if err != nil {
		return refused(err)
	}
	holder, err := c.g.records.loadCurrent(ctx, string(lock.Value))
	if errors.Is(err, ErrNotFound) || err == nil && !holder.State.claimed() {
		return goOn()
	}
	if err != nil {
		return refused(err)
	}
	e := newCallError(ErrBusy, "request %s is %s and holds %q", holder.ID, holder.State, safetext.Line(c.withoutSecrets(c.rec, c.rec.Resource), maxLabel))
	return c.refuseBlocked(ctx, holder, e)
}
