package approval

import (
	"context"

	"github.com/planapply/planapply/approval/internal/kv"
)

// A madePlan is what [call.plan] has to say beyond the call's record.
type madePlan struct {
	ticket        string
	needsApproval bool
	sameAs        *SameAs
}

// plan stores a new request, or under Once finds the same one, and seals its
// ticket. decodeEffect is given the effect before anything is stored.
func (c *call) plan(ctx context.Context, in any, decodeEffect func([]byte) error) (madePlan, error) {
	if err := c.draftAndJudge(ctx, in, decodeEffect); err != nil {
		return madePlan{}, err
	}
	draft := c.rec
	for range kv.MaxRounds {
		c.rec = new(*draft)
		made, err := c.storeDraft(ctx)
		switch {
		case err != nil:
			return madePlan{}, err
		case made == nil:
			continue
		case c.rec.ID != draft.ID:
			// An Identity lets a twin's effect differ from the draft's.
			err = recoverPanic(func() error { return decodeEffect(c.rec.body.effect) })
		}
		return *made, err
	}
	return madePlan{}, errContended()
}

// draftAndJudge gives the call a draft that the policy does not deny, with its need.
func (c *call) draftAndJudge(ctx context.Context, in any, decodeEffect func([]byte) error) error {
	args, err := c.acceptArguments(ctx, in)
	if err != nil {
		return err
	}
	if _, err := c.draft(ctx, args); err != nil {
		return err
	}
	if err := recoverPanic(func() error { return decodeEffect(c.rec.body.effect) }); err != nil {
		return c.planFailed(ctx, c.rec, internalError{err})
	}
	if _, _, err := c.traceOrigins(ctx); err != nil {
		return err
	}
	judged, err := c.judge(ctx)
	if err != nil {
		return err
	}
	if judged.denial != "" {
		return newCallError(ErrDenied, "%s", judged.denial)
	}
	c.rec.Need, _ = c.rec.Need.raise(judged.need)
	return nil
}

// storeDraft stores the call's draft, unless it must give way to a twin. It
// returns nil after a lost race.
func (c *call) storeDraft(ctx context.Context) (*madePlan, error) {
	twin, err := c.twinInPlaceOfPlan(ctx)
	if err != nil {
		return nil, err
	}
	if twin != nil {
		return c.planTwin(ctx, twin)
	}
	c.rec.Need = c.rec.Need.asRepeatOf(c.twins.repeats)
	made, err := c.finishPlan(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.commit(ctx, c.edit()); err != nil {
		return nil, c.afterFailedWrite(ctx, err).err
	}
	return &made, nil
}

// finishPlan says whether a person will be asked about the call's request, and seals its ticket.
func (c *call) finishPlan(ctx context.Context) (madePlan, error) {
	r := c.rec
	rule, err := c.coveringRule(ctx, r)
	if err != nil {
		return madePlan{}, err
	}
	undecided := r.State == StatePlanned || r.State == StatePending
	sealed, err := c.g.sealTicket(r)
	return madePlan{ticket: sealed, needsApproval: undecided && r.Need.Person && rule == nil, sameAs: r.SameAs}, err
}
