package approval

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"

	"github.com/planapply/planapply/approval/internal/budget"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/policyfile"
)

// This file works out what a policy file that only observes would have done.
// Nothing in it may change the course of a call, so its failures are only logged.

// observe returns the note on the call's request, and the bills to charge if it runs.
func (c *call) observe(ctx context.Context, file *policyfile.File, code grounds) (PolicyNote, []bill) {
	floor := code.Code
	if c.rec.Need.InPerson || c.rec.Need.Provenance.needsPerson() {
		floor = policyfile.Stricter(floor, policyfile.Ask)
	}
	note := PolicyNote{Digest: file.Digest, Observed: true, Did: PolicyVerdict(cmp.Or(floor, policyfile.Ask))}
	switch {
	case c.act.hiddenBy(file):
		note.Verdict = PolicyDeny
		note.Would = PolicyDeny
		return note, nil
	case file.Exempts(c.act.name, code.Selection):
		note.Verdict = PolicyAllow
		note.Would = PolicyAllow
		return note, nil
	}

	observer := c.observingOrigins(ctx, file)
	verdict, bills, err := observer.tryFile(ctx, file)
	if err != nil {
		// Once for each version, since the trail shows how often it fails.
		if c.g.report.firstTime("observed " + file.Digest + c.act.name) {
			c.g.report.log(ctx, slog.LevelWarn, "the policy file would have failed on a call", c.failureAttrs(err))
		}
		note.Verdict = PolicyError
		note.Would = PolicyDeny
		return note, nil
	}
	note.Verdict = PolicyVerdict(verdict.Decision)
	note.Rule = verdict.Rule
	// Where neither the code nor the file gives a verdict, a person is asked.
	note.Would = PolicyVerdict(cmp.Or(policyfile.Stricter(floor, verdict.Decision), policyfile.Ask))
	if note.Would == PolicyAllow && observer.rec.Need.Provenance.needsPerson() {
		note.Would = PolicyAsk
		note.Untrusted = true
	}
	if note.Would == PolicyAllow && c.wouldRepeat(ctx, file) {
		note.Would = PolicyAsk
		note.Repeat = true
	}
	if note.Would == PolicyDeny || !c.rec.State.Waiting() {
		return note, nil // One that has started has paid already.
	}
	bills = c.observeBudgets(ctx, bills, &note)
	return note, bills
}

// tryFile returns the file's verdict on the call's request, and what its budgets would charge.
func (c *call) tryFile(ctx context.Context, file *policyfile.File) (policyfile.Verdict, []bill, error) {
	r := new(*c.rec)
	entry := c.act.entryIn(file)
	given, err := c.describeByFile(ctx, entry, r.body.args, r.body.effect)
	if err != nil {
		return policyfile.Verdict{}, nil, err
	}
	r.Amounts = policyfile.Filled(r.Amounts, given.Amounts)
	bills, err := billsOf(r, mergeBudgets(nil, file.Budgets, r.Caller.Tenant), c.g.space.Keys)
	if err != nil {
		return policyfile.Verdict{}, nil, err
	}
	verdict, err := c.askFile(ctx, entry, r.Amounts)
	return verdict, bills, err
}

// wouldRepeat reports whether the file's once would make the call's request a
// repeat. It cannot see those that would only share the file's key.
func (c *call) wouldRepeat(ctx context.Context, file *policyfile.File) bool {
	entry := c.act.entryIn(file)
	if entry == nil || entry.Once == 0 || c.act.once > 0 || !c.rec.State.Waiting() {
		return false
	}
	found, err := c.g.records.findTwins(ctx, c.rec, entry.Once)
	if err != nil {
		c.fault(ctx, "looking for what an observed call repeats failed", c.rec, err)
	}
	return found.repeats != ""
}

// observeBudgets notes a bill that would not fit. If all would, it returns them
// for the call to charge, made out to accounts of their own that limit nothing.
func (c *call) observeBudgets(ctx context.Context, bills []bill, note *PolicyNote) []bill {
	var toCharge []bill
	for _, b := range bills {
		_, stated := c.rec.Amounts[b.budget.Unit]
		codeCountsIt := (stated || b.budget.Unit == Calls) && slices.ContainsFunc(c.g.opts.Budgets, b.budget.countsTheSameAs)
		if !codeCountsIt {
			b.account.Prefix = budget.AccountPrefix(c.g.space.Keys, kv.Fingerprint("observed", b.budget.id()), b.account.Owner)
		}
		balance, err := b.account.Balance(ctx, c.g.space)
		if err != nil {
			c.fault(ctx, "reading an observed budget failed", c.rec, err)
			return nil
		}
		if !balance.Fits(b.amount) {
			note.Would = PolicyDeny
			note.OverBudget = b.budget.String()
			return nil
		}
		if !codeCountsIt {
			b.account.Limit = math.MaxInt64 // So that the charge cannot conflict.
			toCharge = append(toCharge, b)
		}
	}
	return toCharge
}
