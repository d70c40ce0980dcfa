package approval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/safetext"
	"github.com/planapply/planapply/risk"
)

// This file decides whether a request may run. Every claim needs a [permit],
// and only [call.authorize] makes one, so a new check belongs there.

// A permit lets one attempt claim a request.
type permit struct {
	grant grant
	// ballots are those that stood.
	ballots []ballot
	// conditions must hold in the claim's write, so that what the permit rests
	// on cannot change between the check and the claim.
	conditions []store.Op
}

// An authorization is what [call.authorize] found.
type authorization struct {
	// permit is nil unless the request may run now.
	permit *permit
	// denial says why the policy forbids the request. If it is set, nothing else is.
	denial string
	// claimedTwin is running or unknown, and must end first under Once. If it is
	// set, nothing else is.
	claimedTwin *record
	// traced holds origins that must be stored before the request is judged. If it
	// is set, nothing else is.
	traced []*change

	// need is the highest requirement that the request has had.
	need     need
	needRose bool
	// ballots are those that still stand. refusedVoters cast those that CanReview
	// now refuses.
	ballots       []ballot
	refusedVoters []string
	// history is filled in when a person has to be asked.
	history decisionHistory
}

// authorize checks, as they are now, the caller's scopes, where the arguments came
// from, the policy, each ballot, the request's twins and the standing rules. It
// does so alike for a first attempt, an idempotent retry and a continued attempt.
// It writes nothing.
func (c *call) authorize(ctx context.Context) (authorization, error) {
	if err := checkScopes(c.who, c.act.scopes); err != nil {
		return authorization{}, err
	}
	traced, nothingMoreRead, err := c.traceOrigins(ctx)
	if err != nil || traced != nil {
		return authorization{traced: traced}, err
	}
	judged, err := c.judge(ctx)
	if err != nil || judged.denial != "" || judged.traced != nil {
		return authorization{denial: judged.denial, traced: judged.traced}, err
	}
	var found authorization
	found.need, found.needRose = c.rec.Need.raise(judged.need)
	conditions, err := c.checkBallots(ctx, &found)
	if err != nil {
		return authorization{}, err
	}
	guards, err := c.checkTwins(ctx, &found)
	if err != nil || found.claimedTwin != nil {
		return authorization{claimedTwin: found.claimedTwin}, err
	}

	// The request as it is with these findings.
	r := new(*c.rec)
	r.Need = found.need
	r.Ballots = found.ballots
	switch {
	case r.approved():
		found.permit = &permit{grant: r.grantByVotes()}
	case c.resuming && r.State.Waiting():
		// With the caller away, only people's approval starts a request.
	case !r.Need.Person:
		found.permit = &permit{grant: grant{Via: ViaHook}}
	default:
		err = c.findStandIn(ctx, r, &found)
	}
	if found.permit != nil {
		found.permit.ballots = found.ballots
		found.permit.conditions = slices.Concat(found.permit.conditions, conditions, guards, nothingMoreRead)
	}
	return found, err
}

// checkBallots adds to found the ballots that still stand. For an item, which
// has those of its batch, it returns the condition that keeps them so.
func (c *call) checkBallots(ctx context.Context, found *authorization) (conditions []store.Op, err error) {
	r := c.rec
	if r.isItem() && r.State.Waiting() {
		r = new(*r)
		if r.Ballots, conditions, err = c.ballotsOfBatch(ctx); err != nil {
			return nil, err
		}
	}
	found.ballots, found.refusedVoters, err = c.g.reviewers.standingBallots(ctx, r)
	return conditions, err
}

// checkTwins adds to found what the request's twins mean for it, and returns the
// conditions that keep that true until the claim.
func (c *call) checkTwins(ctx context.Context, found *authorization) (guards []store.Op, err error) {
	switch {
	case !c.rec.State.Waiting():
		return nil, nil // Its first claim settled this, and it has kept its twins out since.
	case c.rec.isBatch():
		found.noteRepeats(repeatsOf(c.batch.items))
		return nil, nil // Each item's own claim has the conditions.
	case !c.rec.stored():
		// A draft has just looked, and its first write carries the conditions.
	case c.act.once == 0 && !found.need.Person:
		return nil, nil // They change nothing, and nobody is to be told of them.
	default:
		if err := c.lookForTwins(ctx); err != nil {
			return nil, err
		}
		guards = c.twins.guards
	}
	if c.act.once > 0 {
		found.claimedTwin = c.twins.claimed
	}
	found.noteRepeats(c.twins.repeats)
	return guards, nil
}

// noteRepeats makes the request a repeat of the given ids, and of no others.
func (a *authorization) noteRepeats(ids string) {
	if !namesAll(a.need.Repeats, ids) {
		a.needRose = true
	}
	a.need = a.need.asRepeatOf(ids)
	a.ballots = a.need.ballotsCovering(a.ballots)
}

// findStandIn looks for something that may take the place of the person whom r needs.
func (c *call) findStandIn(ctx context.Context, r *record, found *authorization) error {
	rule, err := c.coveringRule(ctx, r)
	if err != nil {
		return err
	}
	if rule != nil {
		notRevoked := store.Check(rule.key).If(rule.version)
		found.permit = &permit{
			grant:      grant{Via: ViaRule, By: []string{rule.Author.ID}, Rule: rule.ID},
			conditions: []store.Op{notRevoked},
		}
		return nil
	}

	mayRunUnconfirmed := c.opts.WithoutForm == RunUnconfirmed
	if !r.State.Waiting() {
		// It has started. What stood in then still does, unless more is asked now.
		stands := r.Grant.Via == ViaClientPrompt || r.Grant.Via == ViaSkipped && mayRunUnconfirmed
		if stands && !found.needRose {
			found.permit = &permit{grant: r.Grant}
		}
		return nil
	}

	if found.history, err = c.readHistory(ctx); err != nil {
		return err
	}
	found.history.quietUntil = max(found.history.quietUntil, c.batch.quietUntil)
	switch {
	case found.history.quietUntil != 0 || !r.Need.allowsStandIn():
	case c.opts.ClientPrompt:
		found.permit = &permit{grant: grant{Via: ViaClientPrompt, By: []string{c.who.ID}}}
	case mayRunUnconfirmed && c.opts.Confirm == nil && len(r.Forms) == 0:
		found.permit = &permit{grant: grant{Via: ViaSkipped}}
	}
	return nil
}

// ruleCouldCover reports whether a standing rule could stand in for a person on r.
func (c *call) ruleCouldCover(r *record) bool {
	hasPolicy := c.act.policy != nil || r.Need.AskedByHook
	mild := r.Risk.Level == risk.Low || r.Risk.Level == risk.Medium
	return r.Need.Person && r.Need.allowsStandIn() && !hasPolicy && mild && !r.isBatch()
}

// coveringRule returns a rule in force that covers r, or nil.
func (c *call) coveringRule(ctx context.Context, r *record) (*Rule, error) {
	if !c.ruleCouldCover(r) {
		return nil, nil
	}
	return c.g.rules.covering(ctx, r)
}

// A judgement is what the policy says of a request: a need, or else a denial.
type judgement struct {
	// traced is as in [authorization], for the items of a batch.
	traced []*change
	need   need
	denial string
}

// judge asks the action's hook, the policy file and the gate's options, as they
// are now. It notes their grounds on the call's record.
func (c *call) judge(ctx context.Context) (judgement, error) {
	if c.rec.isBatch() {
		return c.judgeItems(ctx)
	}
	verdict, err := c.rule(ctx)
	c.noteRuling(verdict)
	switch {
	case err != nil:
		return judgement{}, err
	case verdict.deny:
		return judgement{denial: safetext.Line(cmp.Or(verdict.reason, "the server's policy forbids this call"), maxSummary)}, nil
	case verdict.allow && !c.rec.Need.InPerson && !c.rec.Need.Provenance.needsPerson():
		return judgement{}, nil
	}
	needed := need{
		Person:      true,
		AskedByHook: verdict.byPolicy,
		Reviewers:   verdict.Reviewers(),
		Reason:      safetext.Line(cmp.Or(verdict.reason, c.act.reason, "this action needs a person's approval"), maxSummary),
		Phrase:      safetext.Line(strings.TrimSpace(verdict.phrase), maxLabel),
	}
	if verdict.allow {
		needed.Reason = "" // The request's own reason is the only one.
	}
	for level := risk.Low; level <= c.rec.Risk.Level; level++ {
		if q, ok := c.g.opts.Reviewers[level]; ok {
			needed.Reviewers = append(needed.Reviewers, q)
		}
	}
	return judgement{need: needed}, nil
}

// askHook returns the verdict of RequiresApproval. With no hook, that is to ask.
func (c *call) askHook(ctx context.Context) (Verdict, error) {
	if c.act.policy == nil {
		return Verdict{}, nil
	}
	hookCtx, served := c.forHook(ctx, c.rec)
	verdict, err := c.act.policy(hookCtx, served, c.rec.body.effect)
	if err == nil {
		err = verdict.check()
	}
	if err != nil {
		c.fault(ctx, "RequiresApproval failed", c.rec, err)
		return Verdict{}, newCallError(ErrUnavailable, "the server could not work out whether this needs approval").withCause(err)
	}
	verdict.reason = c.withoutSecrets(c.rec, verdict.reason)
	return verdict, nil
}
