package approval

import (
	"context"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/safetext"
)

// formRuleTTL is how long a rule made from a form lasts.
const formRuleTTL = 30 * 24 * time.Hour

// formOf returns the index of the form that a answers, or -1.
func (r *record) formOf(a *Answer) int {
	if a == nil {
		return -1
	}
	return slices.IndexFunc(r.Forms, func(f form) bool {
		return subtle.ConstantTimeCompare([]byte(f.Token), []byte(a.Token)) == 1
	})
}

// hasOpenForm reports whether a answers a form of r that has had no answer yet.
func (r *record) hasOpenForm(a *Answer) bool {
	i := r.formOf(a)
	return i >= 0 && !r.Forms[i].Spent
}

// takeAnswer spends a form's token and records what the caller's user chose,
// even if the caller has left meanwhile.
func (c *call) takeAnswer(caller context.Context, a Answer) step {
	ctx, cancel := kv.Detach(caller)
	defer cancel()
	c.formUsed = true
	c.opts.Answer = nil
	r, err := c.g.records.update(ctx, c.rec, func(ch *change) error {
		if !ch.rec.State.Waiting() || ch.rec.overdue(ch.now) || !ch.rec.hasOpenForm(&a) {
			return nil
		}
		return c.recordAnswer(ch, a)
	})
	if errors.Is(err, ErrNotFound) {
		return goOn()
	}
	if err != nil {
		return refused(err)
	}
	c.rec = r
	switch {
	case r.State == StateRejected && !r.OutcomeUndelivered:
		return refused(r.failure().withoutEvent())
	case r.State == StatePending && !r.overdue(c.g.space.Now()):
		return refused(c.errPending().withoutEvent())
	}
	return goOn()
}

func (c *call) recordAnswer(ch *change, a Answer) error {
	r := ch.rec
	i := r.formOf(&a)
	r.Forms = slices.Clone(r.Forms)
	r.Forms[i].Spent = true
	f := r.Forms[i]
	b := ballot{Phrase: r.Need.Phrase, Vote: Vote{
		By:       Principal{ID: c.who.ID, Tenant: c.who.Tenant},
		Decision: DecisionApprove,
		Via:      ViaForm,
		Reason:   safetext.Line(a.Reason, maxSummary),
	}}
	if a.Decision == DecisionReject {
		// The user's no stands even if a reviewer said yes meanwhile.
		b.Decision = DecisionReject
		ch.castVote(b, f.Shown)
		return nil
	}
	if why := whyNoApproval(r, f, a); why != "" {
		c.remark = why
		e := ch.log(EventUnanswered)
		e.Via = ViaForm
		e.Reason = why
		e.Took = ch.now.Sub(f.Shown)
		if r.State == StatePending {
			ch.enqueue()
		}
		return nil
	}
	ch.castVote(b, f.Shown)
	if a.Decision == DecisionApproveAlways && c.ruleCouldCover(r) {
		return c.addRuleFromForm(ch)
	}
	return nil
}

// whyNoApproval says why an answer to f does not approve r, or returns "" if it does.
func whyNoApproval(r *record, f form, a Answer) string {
	saidYes := a.Decision == DecisionApprove || a.Decision == DecisionApproveAlways && f.OffersRule
	switch {
	case !saidYes:
		return "The form was closed without a decision."
	case r.Need.hasQuorum():
		return "The user's own approval is no longer enough."
	case r.Need.Phrase != "" && strings.TrimSpace(a.Phrase) != r.Need.Phrase:
		return "The confirmation was not typed exactly."
	}
	return ""
}

// addRuleFromForm adds the rule that a form offered.
func (c *call) addRuleFromForm(ch *change) error {
	r := ch.rec
	rule := Rule{
		Pattern:   r.Tool,
		Exact:     true,
		Advisory:  r.Advisory,
		Principal: r.Caller.ID,
		Max:       r.Amounts,
		Author:    Principal{ID: r.Caller.ID, Tenant: r.Caller.Tenant},
	}
	put, err := c.g.rules.create(&rule, formRuleTTL)
	if err != nil {
		return err
	}
	e := rule.event(EventRuleAdded, rule.Author, ViaForm)
	e.RequestID = r.ID
	ch.events = append(ch.events, e)
	ch.ops = append(ch.ops, put)
	return nil
}
