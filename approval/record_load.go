package approval

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// records reads and writes one server's requests. It knows their states and
// indexes, and nothing of actions, hooks or callers.
type records struct {
	space       *kv.Space
	trail       *trail
	report      *reporter
	maxOpen     int           // Limits.OpenRequests
	remindAfter time.Duration // Options.RemindAfter

	// abandoned holds, by attempt id, the record as it was before each claim
	// that this process gave up on. See [records.abandonClaim].
	abandoned sync.Map
}

// load reads a request and its body, as stored: see [records.catchUp]. The
// error is [ErrNotFound] if there is none.
func (s *records) load(ctx context.Context, id string) (*record, error) {
	if !kv.LooksLikeID(id) {
		return nil, errNoRequest()
	}
	entries, err := s.space.Store.Get(ctx, s.space.Keys.Record(id), s.space.Keys.Body(id))
	if err != nil {
		return nil, err
	}
	return s.decodeWhole(entries[0], entries[1])
}

func (s *records) decodeWhole(recordEntry, bodyEntry store.Entry) (*record, error) {
	r, err := s.decode(recordEntry)
	if err != nil {
		return nil, err
	}
	if r.Erased != 0 {
		r.body = &body{}
		return r, nil
	}
	r.body = parseBody(bodyEntry.Value, r.Digest)
	if r.body == nil {
		return nil, &kv.UnreadableError{Key: bodyEntry.Key, Cause: errors.New("it does not match its digest")}
	}
	return r, nil
}

// loadWithoutBody is load for a reader who needs neither arguments nor effect.
func (s *records) loadWithoutBody(ctx context.Context, id string) (*record, error) {
	e, err := s.space.Get(ctx, s.space.Keys.Record(id))
	if err != nil {
		return nil, err
	}
	return s.decode(e)
}

// loadCurrent is load followed by [records.catchUp].
func (s *records) loadCurrent(ctx context.Context, id string) (*record, error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.catchUp(ctx, r)
}

// reload reads old's record again, and keeps its body.
func (s *records) reload(ctx context.Context, old *record) (*record, error) {
	e, err := s.space.Get(ctx, s.space.Keys.Record(old.ID))
	if err != nil {
		return nil, err
	}
	if e.N != 0 && e.N == old.version {
		return old, nil
	}
	r, err := s.decode(e)
	if err != nil {
		return nil, err
	}
	r.body = old.body
	return r, nil
}

// loadIndexed reads the records that index entries point at, without their
// bodies. One that was pruned meanwhile, or cannot be read, is nil.
func (s *records) loadIndexed(ctx context.Context, index []store.Entry) ([]*record, error) {
	keys := make([]string, len(index))
	for i, e := range index {
		keys[i] = s.space.Keys.Record(kv.IDIn(e))
	}
	entries, err := s.space.Store.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	found := make([]*record, len(entries))
	for i, e := range entries {
		found[i], err = s.decode(e)
		if err != nil && !s.goneOrUnreadable(ctx, err) {
			return nil, err
		}
	}
	return found, nil
}

// idsIn returns the ids of all the requests in a listing, oldest first.
func (s *records) idsIn(ctx context.Context, listing string) ([]string, error) {
	all := kv.Under(listing)
	all.Limit = 1000
	var ids []string
	for e, err := range s.space.Scan(ctx, all) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, kv.IDIn(e))
	}
	return ids, nil
}

// goneOrUnreadable reports whether err is one that work on many requests passes over.
func (s *records) goneOrUnreadable(ctx context.Context, err error) bool {
	return errors.Is(err, ErrNotFound) || s.report.skips(ctx, err)
}

func (s *records) decode(e store.Entry) (*record, error) {
	if e.N == 0 {
		return nil, errNoRequest()
	}
	r := &record{version: e.N}
	if err := kv.Decode(e, r); err != nil {
		return nil, err
	}
	if err := r.check(kv.IDIn(e)); err != nil {
		return nil, &kv.UnreadableError{Key: e.Key, Cause: err}
	}
	return r, nil
}

// waitFor returns r once it satisfies done. On an error it returns r as last seen.
func (s *records) waitFor(ctx context.Context, r *record, done func(*record) bool) (*record, error) {
	wake, stop := s.space.Signals.Listen(r.ID)
	defer stop()
	for {
		latest, err := s.reload(ctx, r)
		if err == nil {
			latest, err = s.catchUp(ctx, latest)
		}
		if err != nil {
			return r, err
		}
		r = latest
		if done(r) {
			return r, nil
		}
		if !kv.SleepOrWake(ctx, kv.PollInterval, wake) {
			return r, ctx.Err()
		}
	}
}
