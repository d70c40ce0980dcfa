package approval

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// A batch is a request that names other requests, its items. The batch has the
// ticket, the forms and the ballots, and is the one that is listed. The items
// have the effects, and each is claimed and run as any request is.
//
// A batch is never running. It goes on waiting while its items run, so a crash
// leaves it able to go on, and it can be ended half way. Its waiting items take
// each of its changes of state, in the same write.

func (r *record) isBatch() bool { return len(r.Items) > 0 }

func (r *record) isItem() bool { return r.Batch != "" }

// loadItems reads a batch's items, whole and in order. One that was pruned, or
// cannot be read, is left out.
func (s *records) loadItems(ctx context.Context, batch *record) ([]*record, error) {
	keys := make([]string, 0, 2*len(batch.Items))
	for _, id := range batch.Items {
		keys = append(keys, s.space.Keys.Record(id), s.space.Keys.Body(id))
	}
	entries, err := s.space.Store.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	var items []*record
	for pair := range slices.Chunk(entries, 2) {
		item, err := s.decodeWhole(pair[0], pair[1])
		if s.goneOrUnreadable(ctx, err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// withItemChanges returns changes together with what they mean for the items of batches.
func (s *records) withItemChanges(ctx context.Context, changes []*change) ([]*change, error) {
	all := slices.Clip(changes)
	for _, ch := range changes {
		moved := ch.rec.State != ch.old.State || ch.rec.Expires != ch.old.Expires
		if !ch.rec.isBatch() || !ch.old.stored() || !moved && len(ch.leftOut) == 0 {
			continue
		}
		items, err := s.loadItems(ctx, ch.rec)
		if err != nil {
			return nil, err
		}
		if ch.rec.State.Final() {
			ch.noteStartedItems(items)
		}
		for _, item := range items {
			if item.State.Waiting() {
				all = append(all, s.followBatch(item, ch))
			}
		}
	}
	return all, nil
}

// followBatch returns the change of a waiting item that its batch's change calls for.
func (s *records) followBatch(item *record, batchChange *change) *change {
	batch := batchChange.rec
	ch := s.edit(item)
	r := ch.rec
	vote, leftOut := batchChange.leftOut[item.ID]
	switch {
	case leftOut:
		r.Grant = grant{Via: vote.Via, By: []string{vote.By.ID}}
		r.Ballots = []ballot{{Vote: vote}}
		ch.finish(StateRejected, withReason("a reviewer left it out of its batch", vote.Reason))
	case batch.State.Waiting():
		r.State = batch.State
		r.Expires = batch.Expires
		r.Presented = batch.Presented
	case batch.State == StateApplied || batch.State == StateFailed:
		// It was running when the batch was closed, and has been handed back.
		ch.finish(StateStale, "its batch has ended")
	default:
		r.Grant = batch.Grant
		r.Withdrawn = batch.Withdrawn
		e := ch.finish(batch.State, "its batch is "+string(batch.State))
		if r.Withdrawn {
			e.Kind = EventWithdrawn
		}
	}
	return ch
}

// noteStartedItems keeps a batch that is ended half way from saying that nothing ran.
func (ch *change) noteStartedItems(items []*record) {
	r := ch.rec
	started := countStarted(items)
	if started == 0 || r.State == StateApplied || r.State == StateFailed {
		return
	}
	r.RanInPart = true
	r.Message += fmt.Sprintf("; %d of its %d items had started", started, len(r.Items))
	for _, e := range ch.events {
		if e.State == r.State {
			e.Reason = r.Message
		}
	}
}

func (r *record) started() bool { return r.State == StateRunning || r.mayHaveRun() }

func countStarted(items []*record) int {
	started := 0
	for _, item := range items {
		if item.started() {
			started++
		}
	}
	return started
}

// closeBatch gives a waiting batch its outcome if each item has had its turn,
// and returns the batch as it then stands. by is what let the items run.
func (s *records) closeBatch(ctx context.Context, batch *record, by grant) (*record, error) {
	return s.update(ctx, batch, func(ch *change) error {
		r := ch.rec
		if !r.State.Waiting() {
			return nil
		}
		items, err := s.loadItems(ctx, r)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(items, func(item *record) bool { return item.State.open() || item.State == StateExpired }) {
			return nil
		}
		count := countOutcomes(r, items)
		r.Grant = by
		r.NotApplied = countStarted(items) == 0
		outcome := StateFailed
		if count.complete() {
			outcome = StateApplied
		}
		message := ""
		if count.applied < count.all {
			message = count.String()
		}
		e := ch.finish(outcome, message)
		e.Amounts = nil // Each item's own event has what it spent.
		return nil
	})
}

// An outcomeCount says how a batch's items have ended.
type outcomeCount struct {
	all     int
	applied int
	leftOut int
	// unknown counts those that may yet turn out to be applied.
	unknown int
}

func countOutcomes(batch *record, items []*record) outcomeCount {
	count := outcomeCount{all: len(batch.Items)}
	for _, item := range items {
		switch {
		case item.State == StateApplied:
			count.applied++
		case item.rejectedByPerson():
			count.leftOut++
		case item.State.claimed():
			count.unknown++
		}
	}
	return count
}

// complete reports whether every item that was not left out is applied.
func (c outcomeCount) complete() bool { return c.applied > 0 && c.applied+c.leftOut == c.all }

func (c outcomeCount) String() string {
	text := fmt.Sprintf("%d of its %d items were applied", c.applied, c.all)
	if c.unknown > 0 {
		text += fmt.Sprintf(", and %d more may have been", c.unknown)
	}
	return text
}

// refreshItems is [records.refreshTwins] for a batch, whose repeats are those
// of its items. It passes over the items that are being left out.
func (s *records) refreshItems(ctx context.Context, batch *record, leftOut map[string]Vote) ([]*record, error) {
	items, err := s.loadItems(ctx, batch)
	if err != nil {
		return nil, err
	}
	var remaining []*record
	for i, item := range items {
		if items[i], err = s.withTwins(ctx, item); err != nil {
			return nil, err
		}
		if _, out := leftOut[item.ID]; !out {
			remaining = append(remaining, items[i])
		}
	}
	if batch.State == StatePlanned || batch.State == StatePending {
		batch.SameAs = firstTwinOf(remaining)
		batch.Need = batch.Need.asRepeatOf(repeatsOf(remaining))
		batch.Ballots = batch.Need.ballotsCovering(batch.Ballots)
	}
	return items, nil
}

// repeatsOf returns the ids that the waiting items repeat, as [need.Repeats] holds them.
func repeatsOf(items []*record) string {
	var ids []string
	for _, item := range items {
		if item.State.Waiting() && item.Need.Repeats != "" {
			ids = append(ids, item.Need.Repeats)
		}
	}
	return strings.Join(ids, ",")
}

// firstTwinOf returns the SameAs that stands for those of a batch's waiting items.
func firstTwinOf(items []*record) *SameAs {
	for _, item := range items {
		if item.State.Waiting() && item.SameAs != nil {
			return item.SameAs
		}
	}
	return nil
}

// showItems returns the plan of a batch, with each item's as planOf gives it.
func showItems(items []*record, planOf func(*body) []byte) json.RawMessage {
	type shownItem struct {
		RequestID string          `json:"request_id"`
		Summary   string          `json:"summary"`
		Plan      json.RawMessage `json:"plan,omitempty"`
		SameAs    *SameAs         `json:"same_as,omitempty"`
	}
	var shown struct {
		Items []shownItem `json:"items"`
	}
	for _, item := range items {
		shown.Items = append(shown.Items, shownItem{RequestID: item.ID, Summary: item.Summary, Plan: planOf(item.body), SameAs: item.SameAs})
	}
	data, _ := exactjson.Marshal(&shown) // Each plan is JSON that this package wrote.
	return data
}
