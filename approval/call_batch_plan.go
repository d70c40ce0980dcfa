package approval

import (
	"cmp"
	"context"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/itemlist"
)

// planBatch is [call.plan] for a batch. It leaves the items in c.batch.items.
func (c *call) planBatch(ctx context.Context, inputs []any, decodeEffect func(item int, effect []byte) error) (madePlan, error) {
	if err := c.admit(); err != nil {
		return madePlan{}, err
	}
	switch {
	case c.act.advisory:
		return madePlan{}, newCallError(ErrInvalidArguments, "an advisory action has no batches")
	case len(inputs) == 0 || len(inputs) > itemlist.Max:
		return madePlan{}, newCallError(ErrInvalidArguments, "a batch has 1 to %d items, not %d", itemlist.Max, len(inputs))
	}
	drafts, err := c.draftItems(ctx, inputs, decodeEffect)
	if err != nil {
		return madePlan{}, err
	}
	batch := c.draftBatch(drafts)

	for range kv.MaxRounds {
		c.rec = new(*batch)
		made, err := c.storeBatch(ctx, drafts)
		switch {
		case err != nil:
			return madePlan{}, err
		case made == nil:
			continue
		case c.rec.ID != batch.ID:
			return *made, c.takeItemsOfTwin(ctx, decodeEffect)
		}
		return *made, nil
	}
	return madePlan{}, errContended()
}

// storeBatch is [call.storeDraft] for a batch and its items.
func (c *call) storeBatch(ctx context.Context, drafts []*record) (*madePlan, error) {
	twin, err := c.twinInPlaceOfPlan(ctx)
	if err != nil {
		return nil, err
	}
	if twin != nil {
		return c.planTwin(ctx, twin)
	}
	c.twins = nil // From here on the twins that matter are the items'.

	var needs batchNeeds
	var problems batchProblems
	unusedPlans := map[string]bool{}
	c.batch.items = nil
	for i, draft := range drafts {
		item := c.forItem(new(*draft))
		if err := item.lookForTwins(ctx); err != nil {
			return nil, err
		}
		if twin := item.twins.waiting; twin != nil && c.act.once > 0 && c.act.differenceFrom(twin) == "" {
			if twin.isUnusedPlan() {
				unusedPlans[cmp.Or(twin.Batch, twin.ID)] = true
			} else {
				problems.add(i, errTwinWaits(twin))
			}
		}
		item.rec.Need = item.rec.Need.asRepeatOf(item.twins.repeats)
		rule, err := item.coveringRule(ctx, item.rec)
		if err != nil {
			return nil, err
		}
		if item.rec.Need.Person && rule == nil {
			needs.add(item.rec.Need)
		}
		c.batch.items = append(c.batch.items, item.rec)
	}
	if err := problems.err(); err != nil {
		return nil, err
	}

	r := c.rec
	r.Need = needs.together().asRepeatOf(repeatsOf(c.batch.items))
	r.SameAs = firstTwinOf(c.batch.items)
	for _, item := range slices.Backward(c.batch.items) {
		r.Traced = r.Traced || item.Traced
		r.Need.Provenance = r.Need.Provenance.withItem(item.Need.Provenance)
	}
	if why := whyUnshowable(c.batch.items); r.Need.Person && why != "" {
		return nil, newCallError(ErrInvalidArguments, "%s", why).withNext("Leave those items out, or plan smaller batches.")
	}
	// This comes after the refusals, so that a batch that is refused ends no other plan.
	if len(unusedPlans) > 0 {
		return nil, c.replaceUnusedPlans(ctx, unusedPlans)
	}
	made, err := c.finishPlan(ctx)
	if err != nil {
		return nil, err
	}
	changes := []*change{c.edit()}
	for _, item := range c.batch.items {
		changes = append(changes, c.g.records.edit(item))
	}
	if err := c.g.records.commit(ctx, changes...); err != nil {
		return nil, c.afterFailedWrite(ctx, err).err
	}
	c.rec = changes[0].rec
	return &made, nil
}

// replaceUnusedPlans ends plans that nobody has presented, and that have an item
// in common with a new batch. That is how a model corrects a list, and under
// Once the two cannot both wait.
func (c *call) replaceUnusedPlans(ctx context.Context, ids map[string]bool) error {
	for id := range ids {
		whole, err := c.g.records.load(ctx, id)
		if err != nil {
			return err
		}
		_, err = c.g.records.update(ctx, whole, func(ch *change) error {
			if ch.rec.isUnusedPlan() {
				ch.finish(StateStale, "a batch that was planned later has taken its place")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// errTwinWaits refuses a plan under Once that cannot be answered with its twin.
func errTwinWaits(twin *record) *Error {
	what := "request " + twin.ID
	if twin.isItem() {
		what = "an item of batch " + twin.Batch
	}
	return newCallError(ErrBusy, "it is the same as %s, which is %s", what, twin.State).
		withNext("Go on with that one, or withdraw it first.")
}

// takeItemsOfTwin is for a plan that is answered with the same, earlier batch.
func (c *call) takeItemsOfTwin(ctx context.Context, decodeEffect func(int, []byte) error) (err error) {
	if c.batch.items, err = c.g.records.loadItems(ctx, c.rec); err != nil {
		return err
	}
	return recoverPanic(func() error {
		for _, item := range c.batch.items {
			if item.Erased != 0 {
				continue // It has no effect left, so the draft's stays.
			}
			if err := decodeEffect(slices.Index(c.rec.Items, item.ID), item.body.effect); err != nil {
				return err
			}
		}
		return nil
	})
}
