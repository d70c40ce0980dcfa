package approval

import (
	"context"
	"fmt"
	"slices"

	"github.com/planapply/planapply/approval/store"
)

// This file has the two halves of a batch's authorisation, both of which
// [call.authorize] calls. The batch needs whatever its items need, together. An
// item then runs only while its batch stands approved, on the batch's ballots,
// which it checks against its own need like any request.

// forItem returns the call that serves one item of this call's batch. It asks
// nobody, and nothing stands in for a person.
func (c *call) forItem(item *record) *call {
	opts := CallOptions{Task: c.opts.Task, Client: c.opts.Client, CallerResolves: c.opts.CallerResolves, NoPause: true}
	return &call{g: c.g, act: c.act, who: c.who, began: c.began, opts: opts, rec: item}
}

// batchNeeds adds up the needs of the items that want a person.
type batchNeeds struct {
	sum   need
	count int
	first string // The first item's reason.
}

func (b *batchNeeds) add(n need) {
	b.count++
	if b.first == "" {
		b.first = n.Reason
	}
	b.sum, _ = b.sum.raise(n)
	b.sum.InPerson = b.sum.InPerson || n.InPerson
}

func (b *batchNeeds) together() need {
	n := b.sum
	n.Reason = ""
	switch {
	case b.count == 1:
		n.Reason = "1 of its items needs approval"
	case b.count > 1:
		n.Reason = fmt.Sprintf("%d of its items need approval", b.count)
	}
	if b.first != "" {
		n.Reason += " (" + b.first + ")"
	}
	return n
}

// judgeItems is [call.judge] for a batch. It authorises each waiting item as if
// nobody had approved it, and leaves the items in c.batch.items.
func (c *call) judgeItems(ctx context.Context) (judgement, error) {
	items, err := c.g.records.loadItems(ctx, c.rec)
	if err != nil {
		return judgement{}, err
	}
	var needs batchNeeds
	var traced []*change
	c.batch.quietUntil = 0
	for i, r := range items {
		if !r.State.Waiting() {
			continue
		}
		item := c.forItem(r)
		found, err := item.authorize(ctx)
		if err != nil {
			return judgement{}, err
		}
		traced = append(traced, found.traced...)
		if found.denial != "" || found.claimedTwin != nil || found.traced != nil {
			continue // It is told so in its turn, and holds up no other.
		}
		items[i] = new(*item.rec)
		items[i].Need = found.need
		if item.twins != nil {
			items[i].SameAs = item.twins.sameAs()
		}
		if found.permit == nil {
			needs.add(found.need)
			c.batch.quietUntil = max(c.batch.quietUntil, found.history.quietUntil)
		}
	}
	c.batch.items = items
	return judgement{need: needs.together(), traced: traced}, nil
}

// A batchTurn is what an item's call knows of its batch, once that may run.
type batchTurn struct {
	batch *record
	// byStandIn means that the client's own prompt or [RunUnconfirmed] let it.
	byStandIn bool
	// opts are those of the call that applies the batch.
	opts *CallOptions
}

// rereadBatch brings the batch of an item's turn up to date, and returns the
// condition that keeps it so until the item's claim.
func (c *call) rereadBatch(ctx context.Context) (unchanged []store.Op, err error) {
	batch, err := c.g.records.reload(ctx, c.turn.batch)
	if err != nil {
		return nil, err
	}
	c.turn.batch = batch
	return []store.Op{store.Check(c.g.space.Keys.Record(batch.ID)).If(batch.version)}, nil
}

// ballotsOfBatch returns the ballots of a waiting item, which are those of its
// batch, and the condition that keeps them so until the claim.
func (c *call) ballotsOfBatch(ctx context.Context) ([]ballot, []store.Op, error) {
	if c.turn == nil {
		return nil, nil, nil // Its batch is asking what it needs.
	}
	unchanged, err := c.rereadBatch(ctx)
	if err != nil {
		return nil, nil, err
	}
	batch := c.turn.batch
	stands := !batch.Need.Person || batch.approved() || c.turn.byStandIn && batch.Need.allowsStandIn()
	if !stands || !batch.State.Waiting() || batch.overdue(c.g.space.Now()) {
		return nil, nil, errNotItsTurn()
	}
	// An item stores its ballots. Their comments stay with the batch, since they can
	// be about another item, whose erasure must leave no copy.
	ballots := slices.Clone(batch.Ballots)
	for i := range ballots {
		ballots[i].Reason = ""
	}
	return ballots, unchanged, nil
}

func errNotItsTurn() *Error {
	return newCallError(ErrPending, "its batch has changed, or does not have the approval that this item needs").
		withNext("Apply the batch again.").withoutEvent()
}

// errIsItem refuses what can be done only to a whole batch.
func errIsItem(r *record) *Error {
	e := newReviewError(ErrInvalidArguments, "this is an item of batch %s, which is decided, run and withdrawn as a whole", r.Batch)
	e.RequestID = r.ID
	return e
}
