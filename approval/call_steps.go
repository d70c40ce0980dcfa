package approval

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/ticket"
)

// apply opens a ticket and takes its request as far as it can go.
func (c *call) apply(ctx context.Context, sealed string) (outcome, error) {
	if err := c.admit(); err != nil {
		return outcome{}, err
	}
	invalid := func() (outcome, error) {
		return outcome{}, refusal(ErrInvalidTicket, "this is not a ticket for this tool and caller, or its request is no longer kept")
	}
	id, err := ticket.PeekID(sealed)
	if err != nil {
		return invalid()
	}
	r, err := c.g.load(ctx, id.String())
	if errors.Is(err, ErrNotFound) {
		return invalid()
	}
	if err != nil {
		return outcome{}, c.unread(ctx, err)
	}
	// The record holds the deadline, which moves once the ticket is presented.
	if _, err := c.g.ring.Open(sealed, c.binding(r), &ticket.OpenOptions{Now: time.Unix(1, 0)}); err != nil {
		return invalid()
	}
	return c.drive(ctx, r)
}

func (c *call) resume(ctx context.Context, id string) (outcome, error) {
	r, err := c.g.load(ctx, id)
	if err == nil && (r.Tool != c.act.name || r.Advisory != c.act.advisory) {
		err = errNoRequest()
	}
	if err != nil {
		return outcome{}, c.unread(ctx, err).recorded()
	}
	c.who, c.rec, c.resuming = r.Caller, r, true
	if err := c.admit(); err != nil {
		return outcome{}, err
	}
	return c.drive(ctx, r)
}

// drive takes a request that the caller owns as far as it can go. Each step
// either ends the call, or returns errAgain to go on from what is now stored.
// drive returns errAgain itself if r is new and lost the race to be stored.
func (c *call) drive(ctx context.Context, r *record) (outcome, error) {
	c.rec = r
	if given := strings.TrimSpace(c.opts.Summary); given != r.Summary && (given != "" || c.opts.ClientPrompt) {
		return outcome{}, refusal(ErrSummaryMismatch, "the summary given is not the plan's, which is: %s", r.Summary)
	}
	for range maxRounds {
		out, err := c.step(ctx)
		if !errors.Is(err, errAgain) || c.rec.version == 0 {
			return out, err
		}
		r, err := c.g.reload(ctx, c.rec)
		if errors.Is(err, ErrNotFound) {
			e := refusal(ErrInvalidTicket, "the request has ended and is no longer kept").then("Check what happened before you plan it again.")
			e.Ran = RanMaybe
			return outcome{}, e
		}
		if err != nil {
			return outcome{}, err
		}
		c.rec = r
	}
	return outcome{}, refusal(ErrUnavailable, "%v", errAgain)
}

func (c *call) step(ctx context.Context) (outcome, error) {
	r, err := c.g.settle(ctx, c.rec)
	if err != nil {
		return outcome{}, err
	}
	c.rec = r
	switch {
	case r.State.Final():
		return c.recall(ctx, r)
	case r.State == StateUnknown:
		return c.retry(ctx, r)
	case r.State == StateRunning && r.Attempt.Continue != "":
		return c.unpause(ctx, r)
	case r.State == StateRunning:
		return outcome{}, c.await(ctx, r)
	}
	if r.unspent(c.opts.Answer) {
		return outcome{}, c.answer(ctx, *c.opts.Answer)
	}
	if why := c.outdated(r); why != "" {
		return outcome{}, c.end(ctx, r, StateStale, why)
	}
	r, err = c.review(ctx, r)
	if err != nil {
		return outcome{}, err
	}
	granted, guards, err := c.authorize(ctx, r)
	if err != nil {
		return outcome{}, err
	}
	return c.start(ctx, r, granted, guards)
}

// outdated says how the action differs from the one that planned r, if it does.
func (c *call) outdated(r *record) string {
	switch {
	case r.Version != c.act.version:
		return "the action's version changed since it was planned"
	case r.Shape != c.act.shape:
		return "the type of the action's effect changed since it was planned"
	}
	return ""
}

// end gives r an outcome other than success, and returns it.
func (c *call) end(ctx context.Context, r *record, to State, why string) error {
	ch := c.edit(r)
	if to == StateRejected {
		ch.rec.Grant = grant{Via: ViaHook}
	}
	ch.rec.Owed = c.resuming
	ch.finish(to, why).notify = r.Queued && to == StateRejected
	if err := c.try(ctx, ch); err != nil {
		return err
	}
	return ch.rec.failure().recorded()
}

// review runs the policy again and returns r with its highest requirement and
// the approvals that still stand, written down if that changed anything.
func (c *call) review(ctx context.Context, r *record) (*record, error) {
	wanted, err := c.policy(ctx, r)
	if e, ok := errors.AsType[*Error](err); ok && e.Code == ErrDenied && r.version != 0 {
		return nil, c.end(ctx, r, StateRejected, e.Message)
	}
	if err != nil {
		return nil, err
	}
	higher, rose := r.Need.raise(wanted)
	if r.version == 0 {
		r.Need = higher // Nobody else can see r yet.
		return r, nil
	}
	kept, dropped, err := c.g.standingBallots(ctx, r)
	if err != nil {
		return nil, err
	}
	if !rose && len(dropped) == 0 && (r.State != StateApproved || r.Presented) {
		return r, nil
	}
	ch := c.edit(r)
	ch.rec.Need, ch.rec.Ballots = higher, kept
	if r.State == StateApproved {
		ch.present()
		if !ch.rec.approved() {
			ch.rec.State, ch.rec.Queued = StatePending, false
		}
	}
	if rose {
		ch.log(EventRaised).Reason = higher.Reason
	}
	if len(dropped) > 0 {
		e := ch.log(EventRaised)
		e.By, e.Reason = dropped, "an approval no longer counts: CanReview refuses its reviewer"
	}
	if err := c.try(ctx, ch); err != nil {
		return nil, err
	}
	return ch.rec, nil
}

// present moves a request's deadline from its ticket's to its own, once.
func (ch *change) present() {
	if r := ch.rec; !r.Presented && ch.now < r.Expires {
		r.Presented, r.Expires = true, ch.now.add(r.ApprovalTTL)
	}
}

// authorize returns what lets r run now, and the conditions that its claim
// must check. If nothing does, it asks whoever it can and returns an error.
func (c *call) authorize(ctx context.Context, r *record) (grant, []store.Op, error) {
	if r.approved() {
		by, via := r.approvers()
		return grant{Via: via, By: by}, nil, nil
	}
	if c.resuming {
		if r.State == StatePending {
			return grant{}, nil, c.queue(ctx, r)
		}
		return grant{}, nil, refusal(ErrPending, "nobody has approved request %s", r.ID)
	}
	if !r.Need.Person {
		return grant{Via: ViaHook}, nil, nil
	}
	rule, err := c.coveringRule(ctx, r)
	if err != nil {
		return grant{}, nil, err
	}
	if rule != nil {
		unrevoked := store.Check(rule.key).If(rule.version)
		return grant{Via: ViaRule, By: []string{rule.Author.ID}, Rule: rule.ID}, []store.Op{unrevoked}, nil
	}
	past, err := c.g.recentDecisions(ctx, r)
	if err != nil {
		return grant{}, nil, err
	}
	switch {
	case past.quietUntil != 0:
		return grant{}, nil, refusal(ErrRejected, "this same call was just rejected twice, so nobody is asked about it until %s", past.quietUntil)
	case !r.Need.light():
	case c.opts.ClientPrompt:
		return grant{Via: ViaClientPrompt, By: []string{c.who.ID}}, nil, nil
	case c.opts.WithoutForm == RunUnconfirmed && c.opts.Confirm == nil && len(r.Forms) == 0:
		return grant{Via: ViaSkipped}, nil, nil
	}
	return grant{}, nil, c.ask(ctx, r, past)
}
