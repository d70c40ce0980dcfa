package approval

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/planapply/planapply/approval/store"
)

// VerifyOptions configure [Gate.Verify].
type VerifyOptions struct {
	// Checkpoint is that of an earlier [Verification]. The trail must still
	// hold what it held then, less what was pruned.
	Checkpoint string
}

// A Verification is what [Gate.Verify] found.
type Verification struct {
	// Events were checked, and Pruned were removed before them.
	Events int64 `json:"events"`
	Pruned int64 `json:"pruned"`
	// Problems is empty if the trail is intact. It lists the first hundred.
	Problems []string `json:"problems"`
	// Checkpoint stands for the trail as it is now. The hashes have no key, so
	// only a checkpoint kept where the store's writers cannot reach shows that
	// nobody rewrote the trail and its hashes together.
	Checkpoint string `json:"checkpoint"`
}

// Verify checks the audit trail for edited, removed, inserted and reordered
// events, while servers go on writing. Findings are not errors. opts may be nil.
func (g *Gate) Verify(ctx context.Context, opts *VerifyOptions) (Verification, error) {
	if opts == nil {
		opts = &VerifyOptions{}
	}
	earlier, err := parseCheckpoint(opts.Checkpoint)
	if err != nil {
		return Verification{}, err
	}
	for round := 1; ; round++ {
		v := verifier{g: g, earlier: earlier, Verification: Verification{Problems: []string{}}}
		if err := v.run(ctx); err != nil {
			return Verification{}, g.forReader(ctx, err)
		}
		// Pruning meanwhile looks like removal.
		floors, err := g.links(ctx, g.key.floors())
		if err != nil || len(v.Problems) == 0 || maps.Equal(floors, v.floors) || round == 5 {
			return v.Verification, g.forReader(ctx, err)
		}
	}
}

type verifier struct {
	Verification
	g *Gate
	// All by chain. at is the last event read.
	earlier, floors, heads, at map[string]link
}

func (v *verifier) problem(format string, args ...any) {
	if len(v.Problems) < 100 {
		v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
	}
}

// run reads the count, the heads and the events in the order opposite to that
// in which they vouch for each other, so that new writes raise no alarm.
func (v *verifier) run(ctx context.Context) error {
	g := v.g
	count, err := g.get(ctx, g.key.chainCount())
	if err != nil {
		return err
	}
	if v.heads, err = g.links(ctx, g.key.heads()); err != nil {
		return err
	}
	if v.floors, err = g.links(ctx, g.key.floors()); err != nil {
		return err
	}
	if missing := count.N - int64(len(v.heads)); missing > 0 {
		v.problem("%d whole chains of events were removed", missing)
	}
	v.at = maps.Clone(v.floors)
	for id, floor := range v.floors {
		v.Pruned += floor.seq
		v.compare(id, "the last pruned event", floor)
	}
	for entries, err := range batches(ctx, g.store, under(g.key.events())) {
		if err == nil {
			err = v.check(ctx, entries)
		}
		if err != nil {
			return err
		}
	}
	later, err := g.links(ctx, g.key.heads())
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(v.at)) {
		if extra := v.at[id].seq - later[id].seq; extra > 0 {
			v.problem("chain %q has %d events that its head does not cover", id, extra)
		}
	}
	for _, ends := range []map[string]link{v.heads, v.earlier} {
		for _, id := range slices.Sorted(maps.Keys(ends)) {
			if lost := ends[id].seq - v.at[id].seq; lost > 0 {
				v.problem("the last %d events of chain %q were removed", lost, id)
			}
		}
	}
	v.Checkpoint = formatCheckpoint(v.heads)
	return nil
}

func (v *verifier) check(ctx context.Context, entries []store.Entry) error {
	var index []string
	for _, e := range entries {
		v.Events++
		eventID := e.Key[len(v.g.key.events()):]
		id := eventID[min(len(eventID), instantWidth):]
		stored, last := storedEvent{Event: &Event{}}, v.at[id]
		switch err := decode(e, &stored); {
		case err != nil:
			v.problem("event %q cannot be read", eventID)
		case e.N != last.seq+1:
			v.problem("event %q is number %d of its chain and follows number %d: events were removed or reordered", eventID, e.N, last.seq)
		case stored.Prev != last.hash:
			v.problem("event %q does not follow from the one before it in its chain: one of them was edited", eventID)
		case idLike(stored.RequestID):
			index = append(index, v.g.key.eventsOf(stored.RequestID)+eventID)
		}
		v.at[id] = link{e.N, hashEvent(e)}
		v.compare(id, fmt.Sprintf("event %q", eventID), v.at[id])
	}
	if len(index) == 0 {
		return nil
	}
	found, err := v.g.store.Get(ctx, index...)
	for _, e := range found {
		if e.N == 0 {
			v.problem("event %q is hidden from its request's history", e.Key[strings.LastIndexByte(e.Key, '/')+1:])
		}
	}
	return err
}

// compare checks a link against the head and the checkpoint that name it.
func (v *verifier) compare(id, what string, l link) {
	if head := v.heads[id]; head.seq == l.seq && head.hash != l.hash {
		v.problem("%s does not match its chain's head: it was edited", what)
	}
	if then := v.earlier[id]; then.seq == l.seq && then.hash != l.hash {
		v.problem("%s does not match the checkpoint: its chain was rewritten", what)
	}
}

func (g *Gate) links(ctx context.Context, prefix string) (map[string]link, error) {
	links := map[string]link{}
	for e, err := range scan(ctx, g.store, under(prefix)) {
		if err != nil {
			return nil, err
		}
		links[e.Key[len(prefix):]] = link{e.N, string(e.Value)}
	}
	return links, nil
}

// A checkpoint is "v1" and then ",CHAIN:NUMBER:HASH" for each chain.
const checkpointVersion = "v1"

func formatCheckpoint(heads map[string]link) string {
	parts := []string{checkpointVersion}
	for _, id := range slices.Sorted(maps.Keys(heads)) {
		parts = append(parts, fmt.Sprintf("%s:%d:%s", id, heads[id].seq, heads[id].hash))
	}
	return strings.Join(parts, ",")
}

func parseCheckpoint(s string) (map[string]link, error) {
	if s == "" {
		return nil, nil
	}
	bad := objection(ErrInvalidArguments, "the checkpoint is not one that Verify returned")
	parts := strings.Split(strings.TrimSpace(s), ",")
	if parts[0] != checkpointVersion {
		return nil, bad
	}
	links := map[string]link{}
	for _, part := range parts[1:] {
		id, rest, _ := strings.Cut(part, ":")
		number, hash, _ := strings.Cut(rest, ":")
		seq, err := strconv.ParseInt(number, 10, 64)
		if err != nil || seq < 1 || len(hash) != 64 {
			return nil, bad
		}
		links[id] = link{seq, hash}
	}
	return links, nil
}
