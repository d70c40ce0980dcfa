package origins

import (
	"context"
	"slices"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/identifier"
)

// A Query asks where the values in one call's arguments came from.
type Query struct {
	Caller string
	Action string
	// Arguments are JSON, with no secret masked.
	Arguments []byte
	// Observed takes in what was recorded for a policy file that only observes.
	Observed bool
}

// A Trace is the answer to a [Query].
type Trace struct {
	// Findings has each untrusted value once. Those that fill a field come first,
	// since a recipient matters more than a link in a message's text.
	Findings []Finding
	// Incomplete means that the caller has read more than can be looked up: past
	// the bound, when a write failed, or under a secret that this book lacks.
	Incomplete bool
	// Suspect means that it is incomplete, and that there is a value which nothing clears.
	Suspect bool
	// Unchanged holds in a write unless the caller's sets have changed since.
	Unchanged store.Op
}

// A Finding is an untrusted value.
type Finding struct {
	// Value is as the arguments have it, and Key is its normal form.
	Value string
	Key   string
	// Source was the last to return it, at ReadAt, which counts for Window.
	Source string
	ReadAt kv.Instant
	Window time.Duration
}

// Trace answers q. It takes one small read if the caller has read nothing.
func (b *Book) Trace(ctx context.Context, q Query) (Trace, error) {
	now := b.space.Now()
	t := tracer{known: map[string]bool{}}
	// Before the store is read, or WriteLosses could move a loss past both.
	t.Incomplete = b.hasUnwrittenLoss(loss{q.Caller, false}, now) || b.hasUnwrittenLoss(loss{q.Caller, q.Observed}, now)
	count, err := b.space.Get(ctx, b.space.Keys.OriginWeights()+q.Caller)
	if err != nil {
		return Trace{}, err
	}
	t.Unchanged = store.Check(count.Key).If(count.N)
	if count.N == 0 && !t.Incomplete {
		return t.Trace, nil
	}
	sets, err := b.read(ctx, q.Caller, now)
	if err != nil {
		return Trace{}, err
	}
	t.sort(sets, q, b.secrets)
	if !t.Incomplete && !slices.ContainsFunc(t.shelves, func(s *shelf) bool { return len(s.untrusted.sets) > 0 }) {
		return t.Trace, nil
	}

	var inText []identifier.Identifier
	identifier.Fields(string(q.Arguments), nil, func(f identifier.Field) {
		for _, id := range identifier.Find(f) {
			if id.Text == f.Text {
				t.look(id, 0)
			} else {
				inText = append(inText, id)
			}
		}
	})
	for _, id := range inText {
		t.look(id, 0)
	}
	return t.Trace, nil
}

// A tracer makes a [Trace].
type tracer struct {
	Trace
	shelves []*shelf
	// known holds the keys that are among the findings.
	known map[string]bool
}

// A shelf holds the sets that one secret made.
type shelf struct {
	hasher    *hasher
	untrusted pile
	cleared   pile
}

// sort puts the sets that bear on q on shelves.
func (t *tracer) sort(sets []*set, q Query, secrets [][]byte) {
	for _, secret := range secrets {
		t.shelves = append(t.shelves, &shelf{hasher: newHasher(secret, q.Caller)})
	}
	for _, s := range sets {
		i := slices.IndexFunc(t.shelves, func(sh *shelf) bool { return sh.hasher.id == s.Secret })
		switch {
		case s.Observed && !q.Observed:
		case s.Kind == lost, s.Kind == untrusted && i < 0:
			t.Incomplete = true
		case s.Kind == untrusted:
			t.shelves[i].untrusted.add(s)
		case i >= 0 && (s.Action == "" || s.Action == q.Action):
			t.shelves[i].cleared.add(s)
		}
	}
}

// look adds id to the findings if it is untrusted, or else those of its parts
// that are. clearedTo is [tracer.clearedTo] of what id is a part of.
func (t *tracer) look(id identifier.Identifier, clearedTo kv.Instant) {
	clearedTo = max(clearedTo, t.clearedTo(id.Key))
	t.Suspect = t.Suspect || t.Incomplete && clearedTo == 0
	for _, key := range id.Probes() {
		s := t.lastRead(key)
		if s == nil || s.At < clearedTo || s.At < t.clearedTo(key) {
			continue
		}
		if !t.known[id.Key] {
			t.known[id.Key] = true
			t.Findings = append(t.Findings, Finding{Value: id.Text, Key: id.Key, Source: s.Source, ReadAt: s.At, Window: s.Window})
		}
		return
	}
	for _, part := range id.Parts {
		t.look(part, clearedTo)
	}
}

// lastRead returns the latest untrusted set that has key, or nil.
func (t *tracer) lastRead(key string) *set {
	var last *set
	for _, sh := range t.shelves {
		if s := sh.untrusted.find(sh.hasher, key); s != nil && (last == nil || s.At > last.At) {
			last = s
		}
	}
	return last
}

// clearedTo returns the time before which reading key made nothing untrusted, or 0.
func (t *tracer) clearedTo(key string) kv.Instant {
	var to kv.Instant
	for _, sh := range t.shelves {
		if s := sh.cleared.find(sh.hasher, key); s != nil {
			to = max(to, s.At.Add(s.Window))
		}
	}
	return to
}
