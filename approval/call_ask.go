package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/internal/safetext"
)

// An Answer is the reply to a [Prompt].
type Answer struct {
	// Token is the prompt's. [CallOptions.Confirm] may leave it out if it
	// gives a decision.
	Token string `json:"token"`
	// Decision is one of the prompt's choices. Anything else, such as none
	// after a cancel, spends the token and leaves the request pending.
	Decision Decision `json:"decision,omitempty"`
	// Reason is the person's comment, which reaches the model.
	Reason string `json:"reason,omitempty"`
	// Phrase is what the person typed to confirm.
	Phrase string `json:"phrase,omitempty"`
}

// The limits that keep a model from nagging a person into a yes.
const (
	maxForms       = 3
	maxRejections  = 2
	nagWindow      = 10 * time.Minute
	suggestRuleAt  = 5
	alwaysDuration = 30 * 24 * time.Hour
)

// A form is a prompt that was shown.
type form struct {
	Token  string  `json:"token"`
	Shown  instant `json:"shown"`
	Always bool    `json:"always,omitempty"` // It offered a standing rule.
	Spent  bool    `json:"spent,omitempty"`
}

// form returns the index of the form that a answers, or -1.
func (r *record) form(a *Answer) int {
	if a == nil {
		return -1
	}
	return slices.IndexFunc(r.Forms, func(f form) bool {
		return subtle.ConstantTimeCompare([]byte(f.Token), []byte(a.Token)) == 1
	})
}

func (r *record) unspent(a *Answer) bool {
	i := r.form(a)
	return i >= 0 && !r.Forms[i].Spent
}

// decisions are how people lately decided calls identical to a request's.
type decisions struct {
	last       State   // Applied or rejected; empty if there is none.
	quietUntil instant // If not 0, nobody may be asked until then.
}

func (g *Gate) recentDecisions(ctx context.Context, r *record) (decisions, error) {
	prefix := g.key.decided(r.Call)
	recent := under(prefix)
	recent.From, recent.Reverse = prefix+g.clock.now().add(-nagWindow).key()+lastChar, true
	var past decisions
	rejections := 0
	for e, err := range scan(ctx, g.store, recent) {
		if err != nil {
			return past, err
		}
		past.last = cmp.Or(past.last, State(e.Value))
		if State(e.Value) != StateRejected {
			continue
		}
		if rejections++; rejections == maxRejections {
			past.quietUntil = instantIn(e.Key[len(prefix):]).add(nagWindow)
			break
		}
	}
	return past, nil
}

// ask puts r to its caller in a form, or else to reviewers.
func (c *call) ask(ctx context.Context, r *record, past decisions) error {
	forCaller := len(r.Need.Reviewers) == 0
	if forCaller && c.opts.Confirm == nil && c.opts.WithoutForm == Refuse && r.State != StatePending {
		return refusal(ErrCannotAsk, "this needs a person's approval (%s), and this client cannot show a form", r.Need.Reason)
	}
	usage, err := c.g.afford(ctx, r)
	if err != nil {
		return err
	}
	if !forCaller || c.opts.Confirm == nil || c.asked || len(r.Forms) >= maxForms {
		return c.queue(ctx, r)
	}

	ch := c.edit(r)
	ch.await()
	f := form{Token: rand.Text(), Shown: ch.now, Always: c.ruleable(r)}
	ch.rec.Forms = append(slices.Clip(r.Forms), f)
	ch.log(EventPrompted).Reason = r.Need.Reason
	prompt, err := c.prompt(ctx, ch.rec, f, usage, past)
	if err != nil {
		return err
	}
	if err := c.try(ctx, ch); err != nil {
		return err
	}
	c.asked, c.remark = true, ""

	var a Answer
	err = contain(func() (err error) {
		a, err = c.opts.Confirm(ctx, prompt)
		return err
	})
	switch {
	case err != nil:
		c.fault(ctx, "asking the caller failed", r, err)
		a = Answer{Token: f.Token}
	case a == Answer{}:
		return c.pending(c.rec).recorded()
	case a.Token != "" && a.Token != f.Token, ctx.Err() != nil && a.Decision != DecisionReject:
		a = Answer{} // Another prompt's answer, or a yes that came after the caller left.
	}
	a.Token = f.Token
	return c.answer(ctx, a)
}

// await makes the request one that waits for a person.
func (ch *change) await() {
	ch.present()
	ch.rec.State, ch.rec.Asked = StatePending, cmp.Or(ch.rec.Asked, ch.now)
}

// enqueue tells reviewers of the request, once.
func (ch *change) enqueue() {
	if r := ch.rec; !r.Queued {
		ch.await()
		r.Queued = true
		e := ch.log(EventQueued)
		e.Reason, e.notify = r.Need.Reason, true
	}
}

func (c *call) queue(ctx context.Context, r *record) error {
	if r.Queued {
		return c.pending(r)
	}
	ch := c.edit(r)
	ch.enqueue()
	if err := c.try(ctx, ch); err != nil {
		return err
	}
	e := c.pending(ch.rec).recorded()
	e.Queued = !c.asked
	return e
}

func (c *call) pending(r *record) *Error {
	who := "a person's approval"
	if left := r.missing(); len(left) > 0 {
		who = "the approval of " + wordQuorums(left) + " other than the caller"
	}
	e := refusal(ErrPending, "request %s waits until %s for %s (%s). Nobody has said no. %s",
		r.ID, r.Expires, who, r.Need.Reason, c.remark)
	e.Message = strings.TrimSpace(e.Message)
	e.Next = "Tell the user that a reviewer can approve it from the queue, and repeat this same call once that is done."
	if c.opts.Confirm != nil && len(r.Need.Reviewers) == 0 && len(r.Forms) < maxForms {
		e.Next += " Repeating it sooner shows the form again; do that only if the user asks."
	}
	return e
}

// answer spends a form's token and records what the caller's user chose. It
// returns errAgain if the call has more to do.
func (c *call) answer(caller context.Context, a Answer) error {
	ctx, cancel := detach(caller)
	defer cancel()
	c.asked, c.opts.Answer = true, nil
	r, err := c.g.update(ctx, c.rec, func(ch *change) error {
		if r := ch.rec; r.State.Waiting() && !r.overdue(ch.now) && r.unspent(&a) {
			return c.take(ch, a)
		}
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		return errAgain
	}
	if err != nil {
		return err
	}
	switch c.rec = r; {
	case r.State == StateRejected && !r.Owed:
		return r.failure().recorded()
	case r.State == StatePending && !r.overdue(c.g.clock.now()):
		return c.pending(r).recorded()
	}
	return errAgain
}

func (c *call) take(ch *change, a Answer) error {
	r := ch.rec
	i := r.form(&a)
	r.Forms = slices.Clone(r.Forms)
	r.Forms[i].Spent = true
	f := r.Forms[i]
	vote := ballot{Phrase: r.Need.Phrase, Vote: Vote{
		By: Principal{ID: c.who.ID, Tenant: c.who.Tenant}, Decision: DecisionApprove, Via: ViaForm,
		Reason: safetext.Line(a.Reason, maxSummary),
	}}
	yes := a.Decision == DecisionApprove || a.Decision == DecisionApproveAlways && f.Always
	switch {
	case a.Decision == DecisionReject:
		// The user's no stands even if a reviewer said yes meanwhile.
		vote.Decision = DecisionReject
		ch.cast(vote, f.Shown)
		return nil
	case !yes:
		c.remark = "The form was closed without a decision."
	case len(r.Need.Reviewers) > 0:
		c.remark = "The user's own approval is no longer enough."
	case r.Need.Phrase != "" && strings.TrimSpace(a.Phrase) != r.Need.Phrase:
		c.remark = "The confirmation was not typed exactly."
	default:
		ch.cast(vote, f.Shown)
		if a.Decision == DecisionApproveAlways && c.ruleable(r) {
			return ch.alwaysAllow()
		}
		return nil
	}
	e := ch.log(EventUnanswered)
	e.Via, e.Reason, e.Took = ViaForm, c.remark, time.Duration(ch.now-f.Shown)
	if r.State == StatePending {
		ch.enqueue()
	}
	return nil
}
