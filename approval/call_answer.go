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

// isRejectedThroughEarlierForm reports whether a says no to a form of a request
// that r replaced.
func (r *record) isRejectedThroughEarlierForm(a *Answer) bool {
	if a == nil || a.Decision != DecisionReject {
		return false
	}
	return slices.ContainsFunc(r.EarlierForms, func(token string) bool {
		return subtle.ConstantTimeCompare([]byte(token), []byte(a.Token)) == 1
	})
}

// canTakeAnswer reports whether a is an answer that r's state has a use for.
func (r *record) canTakeAnswer(a *Answer) bool {
	open := r.hasOpenForm(a) && !r.Forms[r.formOf(a)].Resolves
	if r.State.Waiting() {
		return open || r.isRejectedThroughEarlierForm(a)
	}
	// A model must not be able to void the user's no by withdrawing first.
	return open && r.Withdrawn && a.Decision == DecisionReject
}

// formsToPassOn returns the forms that may still be on the user's screen, for
// the request that takes the place of r.
func (r *record) formsToPassOn() []string {
	if r.mayHaveRun() || r.rejectedByPerson() {
		return nil
	}
	return r.openFormTokens()
}

func (r *record) openFormTokens() []string {
	const mostKept = 3 * maxForms
	tokens := slices.Clone(r.EarlierForms)
	for _, f := range r.Forms {
		if !f.Spent && !f.Resolves {
			tokens = append(tokens, f.Token)
		}
	}
	return tokens[max(0, len(tokens)-mostKept):]
}

// takeAnswer spends a form's token and records what the caller's user chose,
// even if the caller has left meanwhile.
func (c *call) takeAnswer(caller context.Context, a Answer) step {
	ctx, cancel := kv.Detach(caller)
	defer cancel()
	c.formUsed = true
	c.opts.Answer = nil
	r, err := c.g.records.update(ctx, c.rec, func(ch *change) error {
		if ch.rec.overdue(ch.now) || !ch.rec.canTakeAnswer(&a) {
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
	case r.State == StateStale && c.ticketless && a.Decision == DecisionReject:
		// Another request may have taken its place, and the no is meant for that one too.
		c.opts.Answer = &a
		c.startOver = true
	}
	return goOn()
}

func (c *call) recordAnswer(ch *change, a Answer) error {
	r := ch.rec
	f := form{Shown: r.Created} // For an earlier request's form.
	if r.hasOpenForm(&a) {
		f = ch.spendForm(a)
	}
	b := ballot{Phrase: r.Need.Phrase, Repeats: f.Repeats, Origins: f.Origins, Vote: Vote{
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
		ch.logUnanswered(f, why)
		if r.State == StatePending {
			ch.enqueue()
		}
		return nil
	}
	r.Forms[r.formOf(&a)].Approved = true
	ch.castVote(b, f.Shown)
	if a.Decision == DecisionApproveAlways && c.ruleCouldCover(r) {
		return c.addRuleFromForm(ch)
	}
	return nil
}

// spendForm marks the open form that a answers, and returns it.
func (ch *change) spendForm(a Answer) form {
	r := ch.rec
	i := r.formOf(&a)
	r.Forms = slices.Clone(r.Forms)
	r.Forms[i].Spent = true
	return r.Forms[i]
}

func (ch *change) logUnanswered(f form, why string) {
	e := ch.log(EventUnanswered)
	e.Via = ViaForm
	e.Reason = why
	e.Took = ch.now.Sub(f.Shown)
}

// whyNoApproval says why an answer to f does not approve r, or returns "" if it does.
func whyNoApproval(r *record, f form, a Answer) string {
	saidYes := a.Decision == DecisionApprove || a.Decision == DecisionApproveAlways && f.OffersRule
	switch {
	case !saidYes:
		return "The form was closed without a decision."
	case r.Need.hasQuorum():
		return "The user's own approval is no longer enough."
	case !namesAll(f.Repeats, r.Need.Repeats):
		return "The form did not say that this is a repeat."
	case f.Origins < r.Need.Provenance.Count:
		return "The form did not say where a value came from."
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
	ch.ops = append(ch.ops, put, c.g.rules.markChanged(&rule))
	return nil
}
