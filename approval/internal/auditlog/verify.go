package auditlog

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A Report is what [Log.Verify] found.
type Report struct {
	// Events were checked, and Pruned were removed before them.
	Events int64
	Pruned int64
	// Erased is how many of Events have lost their text and are otherwise as written.
	Erased int64
	// Rewritten counts the erased format 1 events, which are not among Events.
	// RewrittenSince is those of them that were erased after the checkpoint.
	Rewritten      int64
	RewrittenSince int64
	// Problems is empty if the log is intact.
	Problems   []string
	Checkpoint Checkpoint
}

const maxProblems = 100

// Verify checks the log for edited, removed, inserted and reordered events,
// while others go on writing. It must still hold what it held at the earlier
// checkpoint, less what was pruned.
func (l *Log) Verify(ctx context.Context, earlier Checkpoint) (Report, error) {
	const maxPasses = 5
	for pass := 1; ; pass++ {
		v := verifier{log: l, earlier: earlier.ends, unaccounted: Receipt{}}
		if err := v.run(ctx); err != nil {
			return Report{}, err
		}
		if len(v.report.Problems) == 0 || pass == maxPasses {
			return v.report, nil
		}
		// Pruning during the pass looks like removal.
		pruned, err := v.prunedMeanwhile(ctx)
		if err != nil || !pruned {
			return v.report, err
		}
	}
}

// A verifier makes one pass over the log. Its maps are by chain.
type verifier struct {
	log     *Log
	report  Report
	earlier map[string]chainEnd
	retired retired
	heads   map[string]link
	floors  map[string]link
	reached map[string]link // The last event read.

	// unaccounted are the events with no text that no receipt has named so far.
	unaccounted Receipt
}

func (v *verifier) problem(format string, args ...any) {
	if len(v.report.Problems) < maxProblems {
		v.report.Problems = append(v.report.Problems, fmt.Sprintf(format, args...))
	}
}

// run reads the count, the heads and the events in the order opposite to that
// in which they vouch for each other, so that new writes raise no alarm.
func (v *verifier) run(ctx context.Context) error {
	space := v.log.space
	var err error
	if v.retired, err = v.log.readRetired(ctx); err != nil {
		return err
	}
	count, err := space.Get(ctx, space.Keys.ChainCount())
	if err != nil {
		return err
	}
	if v.heads, err = v.log.readLinks(ctx, space.Keys.Heads()); err != nil {
		return err
	}
	if v.floors, err = v.log.readLinks(ctx, space.Keys.Floors()); err != nil {
		return err
	}
	if missing := count.N - int64(len(v.heads)); missing > 0 {
		v.problem("%d whole chains of events were removed", missing)
	}

	v.report.Checkpoint.ends = map[string]chainEnd{}
	for id, head := range v.heads {
		v.report.Checkpoint.ends[id] = chainEnd{link: head}
	}
	v.report.Pruned = v.retired.events
	v.reached = maps.Clone(v.floors)
	for id, floor := range v.floors {
		v.report.Pruned += floor.number
		v.compare(id, "the last pruned event", floor)
	}
	for entries, err := range space.Batches(ctx, kv.Under(space.Keys.Events())) {
		if err != nil {
			return err
		}
		if err := v.checkBatch(ctx, entries); err != nil {
			return err
		}
	}
	v.checkAccounted()
	v.report.Events -= v.report.Rewritten
	return v.checkEnds(ctx)
}

// checkBatch checks some events, and that each is in its request's index.
func (v *verifier) checkBatch(ctx context.Context, entries []store.Entry) error {
	space := v.log.space
	var index []string
	for _, e := range entries {
		if requestID := v.checkEvent(e); kv.LooksLikeID(requestID) {
			index = append(index, space.Keys.EventsOf(requestID)+v.log.idOf(e))
		}
	}
	if len(index) == 0 {
		return nil
	}
	found, err := space.Store.Get(ctx, index...)
	for _, e := range found {
		if e.N == 0 {
			v.problem("event %q is hidden from its request's history", e.Key[strings.LastIndexByte(e.Key, '/')+1:])
		}
	}
	return err
}

// checkEvent checks the next event of its chain. If that is sound, it returns
// the event's request.
func (v *verifier) checkEvent(e store.Entry) (requestID string) {
	v.report.Events++
	eventID := v.log.idOf(e)
	chainID := chainIn(eventID)
	previous := v.reached[chainID]
	facts, text, hasText := bytes.Cut(e.Value, newline)

	var stored envelope
	switch err := json.Unmarshal(facts, &stored); {
	case err != nil:
		v.problem("event %q cannot be read", eventID)
	case e.N != previous.number+1:
		v.problem("event %q is number %d of its chain and follows number %d: events were removed or reordered", eventID, e.N, previous.number)
	case stored.Prev != previous.hash:
		v.problem("event %q does not follow from the one before it in its chain: one of them was edited", eventID)
	case hasText && stored.Commitment != commitTo(text):
		v.problem("the text of event %q was edited", eventID)
	case !hasText && (stored.Commitment != "" || formerHash(e) != ""):
		// Its own receipt, if it has one, is passed over: a rewritten event can claim anything.
		v.expectReceipt(e)
		requestID = stored.RequestID
	default:
		v.takeReceipt(e, stored.Receipt)
		requestID = stored.RequestID
	}

	current := linkOf(e)
	v.reached[chainID] = current
	v.compare(chainID, fmt.Sprintf("event %q", eventID), current)
	if current == v.heads[chainID] {
		v.report.Checkpoint.ends[chainID] = chainEnd{link: current, stamp: kv.InstantIn(eventID)}
	}
	return requestID
}

// compare checks a link against the head and the checkpoint that name it.
func (v *verifier) compare(chainID, what string, l link) {
	if head := v.heads[chainID]; head.number == l.number && head.hash != l.hash {
		v.problem("%s does not match its chain's head: it was edited", what)
	}
	if then := v.earlier[chainID]; then.number == l.number && then.hash != l.hash {
		v.problem("%s does not match the checkpoint: its chain was rewritten", what)
	}
}

// checkEnds checks that each chain ends where its head and the checkpoint say.
func (v *verifier) checkEnds(ctx context.Context) error {
	laterHeads, err := v.log.readLinks(ctx, v.log.space.Keys.Heads())
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(v.reached)) {
		if extra := v.reached[id].number - laterHeads[id].number; extra > 0 {
			v.problem("chain %q has %d events that its head does not cover", id, extra)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(v.heads)) {
		v.checkReached(id, v.heads[id])
	}

	// A chain that is gone altogether may have been retired, if pruning has
	// come as far as its last event and has counted enough of them.
	unclaimed := v.retired.events
	for _, id := range slices.Sorted(maps.Keys(v.earlier)) {
		end := v.earlier[id]
		gone := v.reached[id].number == 0 && v.heads[id].number == 0
		if gone && end.stamp <= v.retired.horizon && end.number <= unclaimed {
			unclaimed -= end.number
			continue
		}
		v.checkReached(id, end.link)
	}
	return nil
}

func (v *verifier) checkReached(chainID string, end link) {
	if lost := end.number - v.reached[chainID].number; lost > 0 {
		v.problem("the last %d events of chain %q were removed", lost, chainID)
	}
}

func (v *verifier) prunedMeanwhile(ctx context.Context) (bool, error) {
	floors, err := v.log.readLinks(ctx, v.log.space.Keys.Floors())
	if err != nil {
		return false, err
	}
	retired, err := v.log.readRetired(ctx)
	return !maps.Equal(floors, v.floors) || retired != v.retired, err
}
