package approval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/internal/itemlist"
	"github.com/planapply/planapply/internal/safetext"
)

// planBatch is [call.plan] for a batch. It leaves the items in c.items.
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

// batchProblems gathers what is wrong with items, so that one error names them all.
type batchProblems struct {
	itemlist.Problems
	first *Error
}

func (p *batchProblems) add(item int, e *Error) {
	p.first = cmp.Or(p.first, e)
	p.Add(item, e.Message)
}

// err returns nil if there are none. Its code is that of the first.
func (p *batchProblems) err() error {
	if p.first == nil {
		return nil
	}
	return newCallError(p.first.Code, "no item was planned. %s", p.String()).
		withNext("Correct those items or leave them out, and plan the batch again. Do not try a denied one another way.").withCause(p.first.cause)
}

// draftItems plans and judges each item as a call of its own would.
func (c *call) draftItems(ctx context.Context, inputs []any, decodeEffect func(int, []byte) error) ([]*record, error) {
	limits := c.g.opts.Limits
	var drafts []*record
	var problems batchProblems
	var argumentBytes, effectBytes int
	firstWith := map[string]int{}
	for i, in := range inputs {
		item := c.forItem(nil)
		err := item.draftAndJudge(ctx, in, func(effect []byte) error { return decodeEffect(i, effect) })
		if err != nil {
			e := c.g.report.toPublicError(ctx, err)
			if e.fromStore || ctx.Err() != nil {
				return nil, e
			}
			problems.add(i, e)
			continue
		}
		r := item.rec
		argumentBytes += len(r.body.args)
		effectBytes += len(r.body.effect) + len(r.body.preview)
		if argumentBytes > limits.ArgumentBytes || effectBytes > limits.EffectBytes {
			return nil, newCallError(ErrInvalidArguments, "the items together pass the limit on arguments (ArgumentBytes) or on effects (EffectBytes)").
				withNext("Plan a smaller batch.")
		}
		if r.Need.Phrase != "" {
			problems.add(i, newCallError(ErrInvalidArguments, "it needs a typed confirmation, so it must be planned by itself"))
		} else if e := noteOverlap(firstWith, i, r); e != nil {
			problems.add(i, e)
		}
		drafts = append(drafts, r)
	}
	return drafts, problems.err()
}

// noteOverlap notes what item i alone may have in its batch, and says if an
// earlier one has it already.
func noteOverlap(firstWith map[string]int, i int, r *record) *Error {
	for _, part := range [][2]string{{"effect", r.Intent}, {"key", r.Key}, {"resource", r.Resource}} {
		what, value := part[0], part[1]
		if value == "" {
			continue
		}
		if first, taken := firstWith[what+" "+value]; taken {
			return newCallError(ErrInvalidArguments, "it has the same %s as %s", what, itemlist.Name(first))
		}
		firstWith[what+" "+value] = i
	}
	return nil
}

// draftBatch returns the record of a batch of these items, and ties them to it.
// It holds none of their text, so erasing an item leaves no copy.
func (c *call) draftBatch(items []*record) *record {
	var intents, digests []string
	totals := Amounts{}
	riskiest := items[0]
	for _, item := range items {
		intents = append(intents, item.Intent)
		digests = append(digests, strconv.Quote(item.Digest))
		for unit, amount := range item.Amounts {
			totals[unit] += amount // 500 amounts below 2^53 cannot overflow.
		}
		if item.Risk.Level > riskiest.Risk.Level {
			riskiest = item
		}
	}

	c.args = fmt.Appendf(nil, `{"items":%d}`, len(items))
	// In any order it is the same call, so that shuffling gets a model no more forms.
	r := c.newRecord(arguments{call: kv.Fingerprint(slices.Sorted(slices.Values(intents))...)})
	r.Intent = kv.Fingerprint("batch", kv.Fingerprint(intents...))
	effect := []byte("[" + strings.Join(digests, ",") + "]")
	r.body = body{args: c.args, shownArgs: c.args, effect: effect, shownEffect: effect}.sealed()
	r.Digest = r.body.digest()
	r.Previewed = riskiest.Previewed
	r.Amounts = totals
	r.Risk = riskiest.Risk
	r.Summary = summarizeBatch(c.act.name, len(items), totals)
	now := c.g.space.Now()
	r.Created = c.g.space.Clock.Stamp(now, 0)
	r.Expires = now.Add(c.act.ticketTTL)
	for _, item := range items {
		r.Items = append(r.Items, item.ID)
		item.Batch = r.ID
		item.Expires = r.Expires
	}
	return r
}

func summarizeBatch(action string, count int, totals Amounts) string {
	summary := fmt.Sprintf("Batch of %d %s calls", count, action)
	if count == 1 {
		summary = fmt.Sprintf("Batch of 1 %s call", action)
	}
	var sums []string
	for _, unit := range slices.Sorted(maps.Keys(totals)) {
		sums = append(sums, fmt.Sprintf("%d %s", totals[unit], unit))
	}
	if len(sums) > 0 {
		summary += ", " + strings.Join(sums, " and ") + " in all"
	}
	return safetext.Line(summary, maxSummary)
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
	c.items = nil
	for i, draft := range drafts {
		item := c.forItem(new(*draft))
		if err := item.lookForTwins(ctx); err != nil {
			return nil, err
		}
		if twin := item.twins.waiting; twin != nil && c.act.once > 0 && c.act.differenceFrom(twin) == "" {
			if twin.isUnusedPlan() {
				return nil, c.replaceUnusedPlan(ctx, twin)
			}
			problems.add(i, errTwinWaits(twin))
		}
		item.rec.Need = item.rec.Need.asRepeatOf(item.twins.repeats)
		rule, err := item.coveringRule(ctx, item.rec)
		if err != nil {
			return nil, err
		}
		if item.rec.Need.Person && rule == nil {
			needs.add(item.rec.Need)
		}
		c.items = append(c.items, item.rec)
	}
	if err := problems.err(); err != nil {
		return nil, err
	}

	r := c.rec
	r.Need = needs.together().asRepeatOf(repeatsOf(c.items))
	r.SameAs = firstTwinOf(c.items)
	for _, item := range slices.Backward(c.items) {
		r.Traced = r.Traced || item.Traced
		r.Need.Provenance = r.Need.Provenance.withItem(item.Need.Provenance)
	}
	if why := whyUnshowable(c.items); r.Need.Person && why != "" {
		return nil, newCallError(ErrInvalidArguments, "%s", why).withNext("Leave those items out, or plan smaller batches.")
	}
	made, err := c.finishPlan(ctx)
	if err != nil {
		return nil, err
	}
	changes := []*change{c.edit()}
	for _, item := range c.items {
		changes = append(changes, c.g.records.edit(item))
	}
	if err := c.g.records.commit(ctx, changes...); err != nil {
		return nil, c.afterFailedWrite(ctx, err).err
	}
	c.rec = changes[0].rec
	return &made, nil
}

// replaceUnusedPlan ends a plan that nobody has presented, and that has an item
// in common with a new batch. That is how a model corrects a list, and under
// Once the two cannot both wait.
func (c *call) replaceUnusedPlan(ctx context.Context, twin *record) error {
	whole, err := c.g.records.load(ctx, cmp.Or(twin.Batch, twin.ID))
	if err != nil {
		return err
	}
	_, err = c.g.records.update(ctx, whole, func(ch *change) error {
		if ch.rec.isUnusedPlan() {
			ch.finish(StateStale, "a batch that was planned later has taken its place")
		}
		return nil
	})
	return err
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
	if c.items, err = c.g.records.loadItems(ctx, c.rec); err != nil {
		return err
	}
	return recoverPanic(func() error {
		for _, item := range c.items {
			if err := decodeEffect(slices.Index(c.rec.Items, item.ID), item.body.effect); err != nil {
				return err
			}
		}
		return nil
	})
}
