package approval

import (
	"context"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// A request's twins are the others of its intent: the same caller, action and
// effect. Under Once they include those that share its [Impact.Key].

// The requests of an intent, or of a key, are indexed in groups, so that the
// one that matters is found with a short scan however many there are.
const (
	groupClaimed = "c/" // Running or unknown, by time of creation.
	groupForms   = "f/" // Forms that got no yes, by when they were shown.
	groupOnce    = "o/" // As groupRan, but kept for Once even if the request is pruned.
	groupRan     = "r/" // Finished and may have run, by when they finished.
	groupWaiting = "w/" // By time of creation.

	// guardSuffix names one entry, whose version changes whenever a request
	// under Once is stored or claimed. It makes a look at the groups a
	// condition of the write that follows it.
	guardSuffix = "guard"
)

// sameWindow is how long after a request may have run the same one says so.
const sameWindow = 24 * time.Hour

// twins are the most telling twin of each kind. Any may be nil.
type twins struct {
	// claimed is running or unknown.
	claimed *record
	// ran is the last to have finished with its effect possibly done. Its
	// record may have been pruned.
	ran *finishedTwin
	// waiting is the oldest that waits, if that is older than the request itself.
	waiting *record

	// repeats is ran's id, if that lies within Once and no twin is claimed.
	repeats string
	// guards make a write depend on these findings. There are none without Once.
	guards []store.Op
}

type finishedTwin struct {
	SameAs
	finished kv.Instant
	place    string // See [record.placeAmongFinished].
}

// placeAmongFinished is the end of r's key in groupRan and groupOnce. Under a
// coarse or frozen clock twins can finish at one instant, and an approval that
// names the earlier must not pass for one that names the later.
func (r *record) placeAmongFinished() string { return r.Finished.Key() + r.Created.Key() + r.ID }

// sameAs returns the twin that a person or a model most needs to hear of.
func (t twins) sameAs() *SameAs {
	switch {
	case t.claimed != nil:
		return &SameAs{RequestID: t.claimed.ID, State: t.claimed.State}
	case t.ran != nil:
		return new(t.ran.SameAs)
	case t.waiting != nil:
		return &SameAs{RequestID: t.waiting.ID, State: t.waiting.State}
	}
	return nil
}

// twinPrefixes returns where r's twins are indexed: under its intent and, if
// withKey, under its key.
func (r *record) twinPrefixes(keys kv.Keys, withKey bool) []string {
	var prefixes []string
	if r.Intent != "" {
		prefixes = append(prefixes, keys.Intent(r.Intent))
	}
	if withKey && r.Key != "" {
		prefixes = append(prefixes, keys.Intent(r.Key))
	}
	return prefixes
}

// findTwins looks for the twins of r, which waits or is a draft.
func (s *records) findTwins(ctx context.Context, r *record, once time.Duration) (twins, error) {
	var found twins
	now := s.space.Now()
	for _, prefix := range r.twinPrefixes(s.space.Keys, once > 0) {
		if once > 0 {
			// Read first, so that whatever the scans miss has changed it.
			guard, err := s.space.Get(ctx, prefix+guardSuffix)
			if err != nil {
				return twins{}, err
			}
			found.guards = append(found.guards, store.Put(guard.Key, kv.NewVersion(), nil).If(guard.N))
		}
		if err := s.scanTwins(ctx, r, prefix, now.Add(-max(once, sameWindow)), &found); err != nil {
			return twins{}, err
		}
	}
	if once > 0 && found.claimed == nil && found.ran != nil && now < found.ran.finished.Add(once) {
		found.repeats = found.ran.RequestID
	}
	return found, nil
}

// refreshTwins brings up to date what r says of its twins, for a reader or a
// reviewer. r must wait, and be the caller's own copy. A batch is left as it
// is, since its twins take more reading: see [records.refreshItems].
func (s *records) refreshTwins(ctx context.Context, r *record) error {
	if r.isBatch() {
		return nil
	}
	found, err := s.findTwins(ctx, r, r.Once)
	if err != nil {
		return err
	}
	r.SameAs = found.sameAs()
	// How a claimed twin ends is yet to be seen, and an approved request is judged when it starts.
	if found.claimed == nil && (r.State != StateApproved || r.isItem()) {
		r.Need = r.Need.asRepeatOf(found.repeats)
		r.Ballots = r.Need.ballotsCovering(r.Ballots)
	}
	return nil
}

// withTwins returns r with its twins as they are now, if it waits.
func (s *records) withTwins(ctx context.Context, r *record) (*record, error) {
	if !r.State.Waiting() {
		return r, nil
	}
	current := new(*r)
	return current, s.refreshTwins(ctx, current)
}

// scanTwins adds the twins under one prefix. It reads the claimed before the
// finished, so that one that finishes meanwhile is met in either.
func (s *records) scanTwins(ctx context.Context, r *record, prefix string, ranSince kv.Instant, found *twins) error {
	alone, err := s.aloneUnder(ctx, r, prefix)
	if err != nil || alone {
		return err
	}
	if found.waiting == nil {
		older := kv.Under(prefix + groupWaiting)
		if r.stored() {
			older.To = prefix + groupWaiting + r.Created.Key() + r.ID
		}
		if found.waiting, err = s.firstTwin(ctx, r, older, State.Waiting); err != nil {
			return err
		}
	}
	if found.claimed == nil {
		if found.claimed, err = s.firstTwin(ctx, r, kv.Under(prefix+groupClaimed), State.claimed); err != nil {
			return err
		}
	}
	for _, group := range []string{prefix + groupRan, prefix + groupOnce} {
		newestFirst := kv.After(group, ranSince)
		newestFirst.Reverse = true
		e, err := s.space.First(ctx, newestFirst)
		if err != nil {
			return err
		}
		if e.N == 0 {
			continue
		}
		place := e.Key[len(group):]
		if found.ran == nil || place > found.ran.place {
			found.ran = &finishedTwin{SameAs: SameAs{RequestID: kv.IDIn(e), State: State(e.Value)}, finished: kv.InstantIn(place), place: place}
		}
	}
	return nil
}

// aloneUnder settles the usual case, a request with no twin, in one read.
func (s *records) aloneUnder(ctx context.Context, r *record, prefix string) (bool, error) {
	few := kv.Under(prefix)
	few.Limit = 3
	entries, err := s.space.Store.Scan(ctx, few)
	if err != nil || len(entries) == few.Limit {
		return false, err
	}
	for _, e := range entries {
		if e.Key != prefix+guardSuffix && kv.IDIn(e) != r.ID {
			return false, nil
		}
	}
	return true, nil
}

// firstTwin returns the first request of an index, other than r, whose state
// is still as wanted.
func (s *records) firstTwin(ctx context.Context, r *record, index store.Range, wanted func(State) bool) (*record, error) {
	index.Limit = 4
	for e, err := range s.space.Scan(ctx, index) {
		if err != nil {
			return nil, err
		}
		id := kv.IDIn(e)
		if id == r.ID {
			continue
		}
		twin, err := s.loadWithoutBody(ctx, id)
		if err == nil {
			twin, err = s.catchUp(ctx, twin)
		}
		switch {
		case err == nil && wanted(twin.State):
			return twin, nil
		case err == nil:
		case !s.goneOrUnreadable(ctx, err):
			return nil, err
		case kv.IsUnreadable(err) && wanted(StateUnknown):
			// It was claimed, and nobody can say more of it than that.
			return &record{facts: facts{ID: id}, progress: progress{State: StateUnknown}}, nil
		}
	}
	return nil, nil
}

// twinEntries returns the keys by which r's twins find it, as long as it is kept.
func (r *record) twinEntries(keys kv.Keys) []string {
	var entries []string
	if r.State.Waiting() {
		for _, prefix := range r.twinPrefixes(keys, false) {
			entries = append(entries, prefix+groupWaiting+r.Created.Key()+r.ID)
		}
	}
	for _, prefix := range r.twinPrefixes(keys, true) {
		switch {
		case r.State.claimed():
			entries = append(entries, prefix+groupClaimed+r.Created.Key()+r.ID)
		case r.mayHaveRun():
			entries = append(entries, prefix+groupRan+r.placeAmongFinished())
		}
	}
	for i, f := range r.Forms {
		if r.Intent != "" && !f.Approved && !f.Resolves {
			// The letter keeps apart forms that were shown at one instant.
			entries = append(entries, keys.Intent(r.Intent)+groupForms+f.Shown.Key()+string(rune('a'+i%26))+r.ID)
		}
	}
	return entries
}

// formsOfTwins counts the forms that r's twins have shown since a time, up to limit.
func (s *records) formsOfTwins(ctx context.Context, r *record, since kv.Instant, limit int) (int, error) {
	count := 0
	for e, err := range s.space.Scan(ctx, kv.After(s.space.Keys.Intent(r.Intent)+groupForms, since)) {
		if err != nil || count == limit {
			return count, err
		}
		if kv.IDIn(e) != r.ID {
			count++
		}
	}
	return count, nil
}
