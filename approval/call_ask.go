package approval

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
)

// This file puts a request to a person: to the caller's own user in a form, or
// to reviewers in the queue.

// maxForms keeps a model from nagging a person into a yes. The forms that got no
// yes for the same request, within nagWindow, count too.
const maxForms = 3

// seekApproval asks whoever can approve the call's request.
func (c *call) seekApproval(ctx context.Context, history decisionHistory) step {
	r := c.rec
	callerMayApprove := !r.Need.hasQuorum()
	switch {
	case c.resuming && r.State == StatePending:
		return c.queue(ctx)
	case c.resuming:
		return refused(newCallError(ErrPending, "nobody has approved request %s", r.ID))
	case history.quietUntil != 0:
		return refused(newCallError(ErrRejected, "this same call was just rejected twice, so nobody is asked about it until %s", history.quietUntil))
	case callerMayApprove && c.opts.Confirm == nil && c.opts.WithoutForm == Refuse && r.State != StatePending:
		return refused(newCallError(ErrCannotAsk, "this needs a person's approval (%s), and this client cannot show a form", r.Need.why()))
	}

	// Nobody is asked about a request that a budget would refuse. Of a batch it
	// would refuse only some items.
	bills, err := billsOf(r.stillToRun(c.batch.items), c.g.budgetsFor(r.Caller.Tenant), c.g.space.Keys)
	if err != nil {
		return refused(err)
	}
	usage, err := usageOf(ctx, c.g.space, bills)
	if err != nil {
		return refused(err)
	}
	if i := slices.IndexFunc(usage, func(u Usage) bool { return u.Left() < 0 }); i >= 0 && !r.isBatch() {
		return c.refuseBill(ctx, bills[i])
	}

	if c.opts.Confirm != nil {
		c.formsOfTwins, err = c.g.records.formsOfTwins(ctx, r, c.g.space.Now().Add(-nagWindow), maxForms)
		if err != nil {
			return refused(err)
		}
	}
	if c.formUsed || !c.mayShowForm() {
		return c.queue(ctx)
	}
	return c.showForm(ctx, usage, history)
}

func (c *call) mayShowForm() bool {
	return c.opts.Confirm != nil && !c.rec.Need.hasQuorum() && len(c.formsThatCount())+c.formsOfTwins < maxForms
}

// formsThatCount returns the request's own forms that count against maxForms.
// Under Refuse there is no queue to wait for, so they lapse after a quiet time.
func (c *call) formsThatCount() []form {
	if c.opts.WithoutForm == Refuse && c.g.space.Now() >= c.formsReturnAt() {
		return nil
	}
	return c.rec.Forms
}

func (c *call) formsReturnAt() kv.Instant {
	if len(c.rec.Forms) == 0 {
		return 0
	}
	return c.rec.Forms[len(c.rec.Forms)-1].Shown.Add(nagWindow)
}

// showForm records a form and then shows it, so that its answer counts in any process.
func (c *call) showForm(ctx context.Context, usage []Usage, history decisionHistory) step {
	ch := c.edit()
	ch.makePending()
	f := form{Token: rand.Text(), Shown: ch.now, Origins: c.rec.Need.Provenance.Count, OffersRule: c.ruleCouldCover(c.rec)}
	if twin := ch.rec.SameAs; twin != nil {
		f.Repeats = twin.RequestID
	}
	if c.rec.isBatch() {
		f.Repeats = repeatsOf(c.batch.items)
	}
	counting := c.formsThatCount()
	if len(counting) < len(c.rec.Forms) {
		ch.rec.EarlierForms = c.rec.openFormTokens()
	}
	ch.rec.Forms = append(slices.Clip(counting), f)
	ch.log(EventPrompted).Reason = ch.rec.Need.why()
	prompt, err := c.prompt(ctx, ch.rec, f, usage, history)
	if err != nil {
		return refused(err)
	}
	if err := c.commit(ctx, ch); err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	c.remark = ""
	answer, answered := c.confirm(ctx, prompt)
	if !answered {
		return refused(c.errPending().withoutEvent())
	}
	return c.takeAnswer(ctx, answer)
}

// confirm shows a prompt, and returns its answer unless that is left to a later
// call. Whatever goes wrong is an answer with no decision.
func (c *call) confirm(ctx context.Context, prompt Prompt) (answer Answer, answered bool) {
	c.formUsed = true
	err := recoverPanic(func() (err error) {
		answer, err = c.opts.Confirm(ctx, prompt)
		return err
	})
	switch {
	case err != nil:
		c.fault(ctx, "asking the caller failed", c.rec, err)
		answer = Answer{}
	case answer == Answer{}:
		return Answer{}, false
	case answer.Token != "" && answer.Token != prompt.Token:
		answer = Answer{} // It answers another prompt.
	case ctx.Err() != nil && answer.Decision != DecisionReject:
		answer = Answer{} // The yes came after the caller had left.
	}
	answer.Token = prompt.Token
	return answer, true
}

// queue leaves the request to reviewers.
func (c *call) queue(ctx context.Context) step {
	if c.rec.Queued {
		return refused(c.errPending())
	}
	ch := c.edit()
	ch.enqueue()
	if err := c.commit(ctx, ch); err != nil {
		return c.afterFailedWrite(ctx, err)
	}
	e := c.errPending().withoutEvent()
	e.Queued = !c.formUsed
	return refused(e)
}

func (c *call) errPending() *Error {
	r := c.rec
	awaited := "a person's approval"
	if missing := r.missingReviewers(); len(missing) > 0 {
		awaited = "the approval of " + joinQuorums(missing) + " other than the caller"
	}
	e := newCallError(ErrPending, "request %s waits until %s for %s (%s). Nobody has said no. %s", r.ID, r.Expires, awaited, r.Need.why(), c.remark)
	e.Message = strings.TrimSpace(e.Message)
	e.Next = r.adviceForPending(&c.opts)
	switch onlyAForm := r.awaitsOnlyAForm(&c.opts); {
	case onlyAForm && !c.mayShowForm():
		e.Next += " Its last forms went unanswered, so the next comes only after ten minutes."
	case !onlyAForm && c.mayShowForm():
		e.Next += " Repeating it sooner shows the form again; do that only if the user asks."
	}
	return e
}
