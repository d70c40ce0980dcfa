package approval

import (
	"context"

	"github.com/planapply/planapply/internal/exactjson"
)

// A BatchResult says how far each item of a batch has got.
type BatchResult[R any] struct {
	RequestID string
	// Items are in the order in which they were planned.
	Items []ItemResult[R]
	// Votes are the approvals of the batch, with their reasons.
	Votes []Vote
}

// An ItemResult is what [Op.Apply] would have returned for one item.
type ItemResult[R any] struct {
	// Result has the item's RequestID, whatever became of it.
	Result[R]
	// Err is nil if the item is applied, and otherwise an [*Error].
	Err error
}

// PlanBatch plans up to 500 calls, which then share one ticket, one prompt and
// one decision. Each item is a request of its own, with its own verdict,
// idempotency key, resource, charge, last check and outcome. An item's own id can
// be read and resolved, but not approved, rejected, resumed or withdrawn.
//
// It plans all or nothing. The error names each item that is wrong or denied,
// or that shares its effect, key or resource with another. A batch is refused too
// if an item needs a typed phrase, or if one prompt cannot show all its repeats
// and doubtful items. [Limits] on bytes hold for the items together, and each
// item counts as an open request.
//
// Under [Action.Once], the same list planned again returns the same batch. A list
// that overlaps a plan which was never applied takes that plan's place, and one
// that overlaps any other waiting request gets [ErrBusy].
//
// opts may be nil.
func (op *Op[In, E, R]) PlanBatch(ctx context.Context, who Principal, items []In, opts *CallOptions) (Plan[[]E], error) {
	c := newCall(op.g, &op.act, who, opts)
	inputs := make([]any, len(items))
	for i, in := range items {
		inputs[i] = in
	}
	effects := make([]E, len(items))
	made, err := c.planBatch(ctx, inputs, func(i int, data []byte) error {
		effects[i] = *new(E)
		return exactjson.Unmarshal(data, &effects[i])
	})
	if err != nil {
		return Plan[[]E]{}, c.refuse(ctx, err)
	}
	plan := newPlan(c.rec, made, effects)
	plan.Shown = showItems(c.batch.items, (*body).shortView)
	if note := c.rec.startedNote(c.batch.items); note != "" {
		plan.Warning += " " + sentence(note) // It is an earlier batch, so it has a warning.
	}
	return plan, nil
}

// ApplyBatch runs a batch's items in order. If any of them needs a person, none
// runs until the batch has an approval that meets the needs of all; until then
// the error is [ErrPending].
//
// The error is nil once the items have had their turn, whatever became of them.
// Those that this call had no time for have [ErrNotStarted]. Calling again goes
// on where it stopped, and runs nothing twice; so do [Op.Resume] and [Op.Work],
// for a batch that people approved. The batch keeps its waiting state until every
// item has had its turn.
//
// opts may be nil.
func (op *Op[In, E, R]) ApplyBatch(ctx context.Context, who Principal, ticket string, opts *CallOptions) (BatchResult[R], error) {
	c := newCall(op.g, &op.act, who, opts)
	c.batch.expected = true
	last := c.apply(ctx, ticket)
	if c.batch.turns == nil {
		return BatchResult[R]{}, c.withStanding(c.refuse(ctx, last.err))
	}
	res := BatchResult[R]{RequestID: c.rec.ID, Votes: c.rec.votes()}
	for _, turn := range c.batch.turns {
		result, err := typedResult[R](turn.rec, turn.step)
		result.RequestID = turn.rec.ID
		res.Items = append(res.Items, ItemResult[R]{Result: result, Err: err})
	}
	return res, nil
}
