package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
)

// This file has the ways out of the unknown state that need no operator: the
// action's Reconcile, an idempotent retry, and the word of the caller's own user.

// settleUnknown tries each of them on the call's own request, in that order.
func (c *call) settleUnknown(ctx context.Context) step {
	mayRetry := true
	if c.act.canReconcile(c.rec) {
		mayRetry = c.g.space.Now() >= c.reconcileAt(c.rec)
		if found, err := c.reconcile(ctx, c.rec); found {
			return afterFinding(err)
		}
	}
	now := c.g.space.Now()
	if mayRetry && c.retryIsSafe(c.rec, now) && !c.waited && now >= c.rec.Attempt.Lease {
		return c.retryUnknown(ctx)
	}
	return c.offerToResolve(ctx, c.rec, c.errUnknown(c.rec))
}

// refuseBlocked answers a call that another request stands in the way of, as
// the holder of its resource or as its twin. If that one is unknown, it first
// tries to end it.
func (c *call) refuseBlocked(ctx context.Context, blocker *record, busy *Error) step {
	if blocker.State != StateUnknown {
		return refused(busy)
	}
	busy.Next = "Tell the user that an operator must resolve that request first."
	whole, err := c.g.records.load(ctx, blocker.ID)
	if err != nil {
		return refused(busy)
	}
	if c.act.canReconcile(whole) {
		if found, err := c.reconcile(ctx, whole); found {
			return afterFinding(err)
		}
		busy.Next = "Repeat this same call in a minute: the server is finding out how that request ended."
	}
	return c.offerToResolve(ctx, whole, busy)
}

// afterFinding goes on from what Reconcile found. If that could not be recorded
// the call stops, since an effect that is known must not be retried, or put to
// the user, as one that is not.
func afterFinding(writeErr error) step {
	if writeErr != nil {
		return refused(writeErr)
	}
	return goOn()
}

// errUnknown words an unknown request by what the action can do now, which
// after a deploy may not be what the record says of it.
func (c *call) errUnknown(r *record) *Error {
	opts := &c.opts
	if c.turn != nil {
		opts = c.turn.opts // An item's own call can show no form.
	}
	next := r.adviceForUnknown(c.act.canReconcile(r), c.retryIsSafe(r, c.g.space.Now()), c.g.userCanGoOn(r, opts))
	return r.failure().withNext(next)
}

// canReconcile reports whether the action's Reconcile may be asked about r.
func (act *untypedAction) canReconcile(r *record) bool {
	return act.reconcile != nil && act.planned(r) && act.differenceFrom(r) == ""
}

// reconcileAt returns when r's effect can no longer be on its way.
func (c *call) reconcileAt(r *record) kv.Instant {
	switch {
	case r.Attempt.Lease == 0:
		return 0 // Apply has returned.
	case r.Attempt.OverBy != 0:
		return r.Attempt.OverBy
	}
	// Format 1 does not say when the last attempt began, only that it was before its lease ended.
	return r.Attempt.Lease.Add(c.act.timeout)
}

// reconcile asks the action how an unknown request ended, if it is time, and
// records a definite answer. It reports whether there was one. The error is
// that of recording it.
func (c *call) reconcile(ctx context.Context, r *record) (bool, error) {
	if c.g.space.Now() < c.reconcileAt(r) {
		return false, nil
	}
	own := c.rec != nil && c.rec.ID == r.ID && !c.resuming
	hookCtx, cancel := context.WithTimeout(ctx, min(c.act.timeout, c.patience()))
	defer cancel()
	hookCtx, served := c.forHook(hookCtx, r)
	found, err := c.act.reconcile(hookCtx, served, r.body.effect)
	if err != nil {
		c.fault(ctx, "Reconcile failed", r, err)
		return false, nil
	}
	if found.ran != RanYes && found.ran != RanNo {
		return false, nil
	}
	_, err = c.g.records.update(ctx, r, func(ch *change) error {
		// The answer is about the attempts so far, and says nothing of a later one.
		if ch.rec.State != StateUnknown || ch.rec.Attempt.ID != r.Attempt.ID {
			return nil
		}
		ch.rec.OutcomeUndelivered = !own
		if found.ran == RanYes {
			c.keepResult(ch.rec, c.encodeResult(ctx, r, found.value))
			ch.resolve(StateApplied, "the server looked it up and found that it was applied", grant{Via: ViaReconcile})
		} else {
			ch.rec.NotApplied = true
			ch.resolve(StateFailed, "the server looked it up and found that it was not applied", grant{Via: ViaReconcile})
		}
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		return true, nil // It has been resolved and pruned meanwhile.
	}
	return true, err
}

// offerToResolve asks the caller's user whether to give up on their own unknown
// request and go on. If they may not be asked, or do not agree, the call is
// refused with otherwise.
func (c *call) offerToResolve(ctx context.Context, unknown *record, otherwise *Error) step {
	allowed, err := c.callerMayResolve(ctx, unknown)
	if err != nil || !allowed {
		return refused(otherwise)
	}
	if unknown.hasOpenForm(c.opts.Answer) && unknown.Forms[unknown.formOf(c.opts.Answer)].Resolves {
		answer := *c.opts.Answer
		c.opts.Answer = nil
		return c.takeResolveAnswer(ctx, unknown, answer, otherwise)
	}

	ch := c.g.records.edit(unknown)
	isOldOffer := func(f form) bool { return f.Resolves && ch.now.Sub(f.Shown) >= nagWindow }
	ch.rec.Forms = slices.DeleteFunc(slices.Clone(unknown.Forms), isOldOffer)
	offers := 0
	for _, f := range ch.rec.Forms {
		if f.Resolves {
			offers++
		}
	}
	if c.opts.Confirm == nil || c.offeredToResolve || offers >= maxForms {
		return refused(otherwise)
	}
	f := form{Token: rand.Text(), Shown: ch.now, Resolves: true}
	ch.rec.Forms = append(ch.rec.Forms, f)
	ch.log(EventPrompted).Reason = "whether to give up on it and go on"
	if err := c.g.records.commit(ctx, ch); err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	c.offeredToResolve = true
	answer, answered := c.confirm(ctx, c.resolvePrompt(ch.rec, f))
	if !answered {
		return refused(newCallError(ErrPending, "the user is asked whether to go on, although request %s may have run", unknown.ID).
			withRan(RanMaybe).withNext("Repeat this same call once they have answered.").withoutEvent())
	}
	return c.takeResolveAnswer(ctx, ch.rec, answer, otherwise)
}

// callerMayResolve reports whether the caller's own word can end an unknown request.
func (c *call) callerMayResolve(ctx context.Context, unknown *record) (bool, error) {
	switch {
	case !c.opts.CallerResolves || c.resuming || !c.who.is(unknown.Caller):
		return false, nil
	case c.g.space.Now() < unknown.Attempt.Lease || unknown.Need.hasQuorum():
		return false, nil
	}
	judged, err := c.judge(ctx)
	if err != nil || judged.denial != "" || judged.need.hasQuorum() || c.rec.Need.hasQuorum() {
		return false, err
	}
	return c.g.reviewers.allow(ctx, c.who, unknown)
}

// takeResolveAnswer spends the form. After a yes the unknown request is failed,
// and keeps its charges, since it may have run.
func (c *call) takeResolveAnswer(ctx context.Context, unknown *record, a Answer, otherwise *Error) step {
	c.offeredToResolve = true
	latest, err := c.g.records.update(ctx, unknown, func(ch *change) error {
		r := ch.rec
		if r.State != StateUnknown || ch.now < r.Attempt.Lease || !r.hasOpenForm(&a) {
			return nil
		}
		f := ch.spendForm(a)
		if a.Decision != DecisionApprove {
			ch.logUnanswered(f, "The user did not agree to go on.")
			return nil
		}
		r.OutcomeUndelivered = false
		finding := fmt.Sprintf("nobody knows whether it ran, and %s chose to go on", c.who.ID)
		ch.resolve(StateFailed, finding, grant{Via: ViaForm, By: []string{c.who.ID}})
		r.GivenUp = true
		return nil
	})
	switch {
	case err != nil:
		return refused(err)
	case latest.State == StateUnknown:
		return refused(otherwise.withNext("The user did not agree to go on. Do not try again, or another way, unless they ask."))
	case latest.GivenUp && latest.ID == c.rec.ID:
		c.startOver = c.ticketless
	}
	c.formUsed = false // What follows may need a form of its own.
	return goOn()
}

// resolvePrompt words the form f, which offers to give up on r.
func (c *call) resolvePrompt(r *record, f form) Prompt {
	var lines promptLines
	if r.Intent == c.rec.Intent {
		lines.add("Run %s again? It may already have run: %s", r.Tool, r.Summary)
	} else {
		lines.add("Go on with %s, although an earlier call may have run? The earlier one: %s", c.rec.Tool, r.Summary)
	}
	lines.add("Its outcome is unknown: %s.", r.Message)
	lines.add("Check whether it took effect. If it did, approving can make it happen twice.")
	addEffect(&lines, r)
	request := r.request(c.g.opts.Name)
	request.Phrase = "" // That was for the first approval.
	return Prompt{Token: f.Token, Text: lines.text(), Choices: []Decision{DecisionReject, DecisionApprove}, Request: request}
}

// warnOfDeadEnd is for a request that has turned unknown in a gate whose store
// no operator can reach.
func (c *call) warnOfDeadEnd(ctx context.Context) {
	hasWayOut := c.opts.CallerResolves || c.act.reconcile != nil
	if c.g.opts.Store == nil && !hasWayOut && c.g.report.firstTime("dead end "+c.rec.ID) {
		c.g.report.warn(ctx, "a request's outcome is unknown, and identical calls are refused until it is resolved; "+
			"with no operator, set mcpadapter.Options.CallerResolves to let the user go on",
			slog.String("tool", c.rec.Tool), slog.String("request_id", c.rec.ID))
	}
}
