package approval

import (
	"context"
	"strconv"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// Count returns how many requests in view filter selects, from its Cursor on.
// It stops after 1,000, or where [View.List] would. complete is then false, and
// there may be more. filter may be nil.
func (v View) Count(ctx context.Context, filter *Filter) (n int, complete bool, err error) {
	f, err := checkFilter(filter)
	if err != nil {
		return 0, false, err
	}
	n, complete, err = v.count(ctx, &f)
	return n, complete, v.g.report.toReaderError(ctx, err)
}

const (
	maxCounted = 1000
	// maxCountedBytes bounds what a count reads to ask CanReview.
	maxCountedBytes = 32 << 20
)

func (v View) count(ctx context.Context, f *Filter) (n int, complete bool, err error) {
	if err := v.beforeWalk(ctx, f); err != nil {
		return 0, false, err
	}
	w := v.newWalk(f)
	cardsTellAll := f.State == StatePending && f.Tool == "" && f.Risk == 0 && f.Principal == "" && !v.asksCanReview()
	if cardsTellAll {
		// A card does not show that its request's time has run out.
		overdue, err := v.g.records.catchUpIndexed(ctx, v.g.records.pastDeadline(), maxCounted)
		if err != nil {
			return 0, false, err
		}
		w.cardsSuffice = overdue < maxCounted
	}
	r := f.rangeIn(w.prefix)
	r.Limit = maxCounted + 1
	next, err := w.run(ctx, r, func(s stop) bool {
		if s.selected {
			n++
		}
		return n < maxCounted && !w.spent() && w.bodyBytes < maxCountedBytes
	})
	return n, next == "", err
}

// Revision lets a screen that polls skip a listing, which costs much more. It
// returns an opaque text that changes when one of the tenant's pending or unknown
// requests arrives, changes or leaves. It is a hint, so list now and then anyway:
// it misses a change in what [Options.CanReview] says, and one in the middle of a
// queue of more than 500.
func (v View) Revision(ctx context.Context) (string, error) {
	if err := v.checkIdentity(); err != nil {
		return "", err
	}
	var versions []string
	for _, state := range []State{StatePending, StateUnknown} {
		entries, err := v.g.records.atEnds(ctx, v.listingFor(&Filter{State: state}))
		if err != nil {
			return "", v.g.report.toReaderError(ctx, err)
		}
		for _, e := range entries {
			versions = append(versions, strconv.FormatInt(e.N, 36))
		}
	}
	return kv.Fingerprint(versions...), nil
}

// atEnds returns the stored records at the two ends of a listing, undecoded.
func (s *records) atEnds(ctx context.Context, listing string) ([]store.Entry, error) {
	end := kv.Under(listing)
	end.Limit = 250
	var keys []string
	for _, newestFirst := range []bool{false, true} {
		end.Reverse = newestFirst
		index, err := s.space.Store.Scan(ctx, end)
		if err != nil {
			return nil, err
		}
		for _, e := range index {
			keys = append(keys, s.space.Keys.Record(kv.IDIn(e)))
		}
		if len(index) < end.Limit {
			break
		}
		end.From = kv.Successor(index[len(index)-1].Key)
	}
	if len(keys) == 0 {
		return nil, nil
	}
	return s.space.Store.Get(ctx, keys...)
}
