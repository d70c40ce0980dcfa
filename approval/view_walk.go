package approval

import (
	"context"
	"slices"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
)

// What one walk passes over at most. The bounds differ as the costs do, and
// requests out of view have the widest, since no filter of the reader's can avoid them.
const (
	maxExamined    = 10_000  // Records that the filter does not select.
	maxCardsPassed = 20_000  // Cards that the search does not select.
	maxHidden      = 100_000 // Requests out of view.
)

// A walk goes along a listing, and finds what a view sees and a filter selects.
type walk struct {
	view   View
	filter *Filter
	words  searchWords
	prefix string
	// cardsSuffice spares loading a record whose card shows it to be selected.
	cardsSuffice bool

	examined, cardsPassed, hidden int
	// bodyBytes is how much was read to ask CanReview.
	bodyBytes int
}

// A stop is one entry of a listing, as a walk has judged it.
type stop struct {
	// place is the entry's key within the listing.
	place    string
	selected bool
	rec      *record // Nil unless it is selected, and under cardsSuffice often then too.
}

func (v View) newWalk(f *Filter) *walk {
	return &walk{view: v, filter: f, words: splitSearch(f.Search), prefix: v.listingFor(f)}
}

// spent reports whether the walk has passed over as much as one call may.
func (w *walk) spent() bool {
	return w.examined >= maxExamined || w.cardsPassed >= maxCardsPassed || w.hidden >= maxHidden
}

// run calls visit for each entry of r until it returns false, and then returns
// the place of the next entry. At the end of the listing it returns "".
func (w *walk) run(ctx context.Context, r store.Range, visit func(stop) bool) (next string, err error) {
	const largestRead = 1000
	going := true
	for {
		index, err := w.view.g.space.Store.Scan(ctx, r)
		if err != nil {
			return "", err
		}
		var read *stretch
		for i, e := range index {
			place := e.Key[len(w.prefix):]
			if !going {
				return place, nil
			}
			if read == nil {
				if read, err = w.load(ctx, index); err != nil {
					return "", err
				}
			}
			s, err := w.judge(ctx, read, i)
			if err != nil && !w.view.g.records.goneOrUnreadable(ctx, err) {
				return "", err
			}
			s.place = place
			going = visit(s)
		}
		if len(index) < r.Limit {
			return "", nil
		}
		if last := index[len(index)-1].Key; r.Reverse {
			r.To = last
		} else {
			r.From = kv.Successor(last)
		}
		r.Limit = min(2*r.Limit, largestRead)
	}
}

// A stretch is what one read of a listing leads to, entry by entry.
type stretch struct {
	verdicts []cardVerdict
	records  []*record // Nil where the card settles it, or the record is gone.
	bodies   *bodyReader
}

// load reads the records of the entries whose cards do not settle them.
func (w *walk) load(ctx context.Context, index []store.Entry) (*stretch, error) {
	v := w.view
	read := &stretch{verdicts: make([]cardVerdict, len(index)), records: make([]*record, len(index))}
	tenant := kv.Fingerprint(v.who.Tenant)
	if v.role == roleOperator {
		tenant = ""
	}
	var wanted []store.Entry
	var positions []int
	for i, e := range index {
		verdict := readCard(e.Value, tenant, w.words)
		if verdict == cardMatches && !w.cardsSuffice {
			verdict = cardSilent
		}
		read.verdicts[i] = verdict
		if verdict == cardSilent {
			wanted = append(wanted, e)
			positions = append(positions, i)
		}
	}
	if len(wanted) == 0 {
		return read, nil
	}
	found, err := v.g.records.loadIndexed(ctx, wanted)
	if err != nil {
		return nil, err
	}
	var toAsk []*record
	for i, r := range found {
		// Whether a batch has the words is left to judge, since that can take a read.
		if r == nil || !w.filter.selects(r, nil) || !r.isBatch() && !w.filter.selects(r, w.words) {
			continue
		}
		read.records[positions[i]] = r
		if v.asksCanReview() && r.Caller.Tenant == v.who.Tenant {
			toAsk = append(toAsk, r)
		}
	}
	read.bodies = v.g.reviewers.readBodies(toAsk, &w.bodyBytes)
	return read, nil
}

// asksCanReview reports whether the view shows a request only if CanReview agrees.
func (v View) asksCanReview() bool { return v.role == roleReviewer && v.g.opts.CanReview != nil }

// judge says whether a stretch's entry is selected, and counts it if it is not.
func (w *walk) judge(ctx context.Context, read *stretch, i int) (stop, error) {
	switch read.verdicts[i] {
	case cardMatches:
		return stop{selected: true}, nil
	case cardOfOtherTenant:
		w.hidden++
		return stop{}, nil
	case cardDiffers:
		w.cardsPassed++
		return stop{}, nil
	}
	r := read.records[i]
	if r == nil {
		w.examined++
		return stop{}, nil
	}
	if found, err := w.findsInBatch(ctx, r); err != nil || !found {
		return stop{}, err
	}
	r, err := w.view.g.records.catchUp(ctx, r)
	if err != nil || w.filter.State != "" && r.State != w.filter.State {
		w.examined++
		return stop{}, err
	}
	shown, err := read.bodies.withBody(ctx, r)
	if err != nil {
		return stop{}, err
	}
	visible, err := w.view.sees(ctx, shown)
	if err != nil || !visible {
		w.hidden++
		return stop{}, err
	}
	return stop{selected: true, rec: r}, nil
}

// findsInBatch reports whether r, if it is a batch, or one of its items has the
// words. It counts the items of one that has not.
func (w *walk) findsInBatch(ctx context.Context, r *record) (bool, error) {
	hasWords := func(r *record) bool { return w.words.allIn([]byte(r.searchText())) }
	if !r.isBatch() || len(w.words) == 0 || hasWords(r) {
		return true, nil
	}
	items, err := w.view.g.records.loadItemsWithoutBodies(ctx, r)
	found := slices.ContainsFunc(items, hasWords)
	if !found {
		w.examined += len(r.Items)
	}
	return found, err
}

// latest returns, newest first, what f selects among the latest n requests that
// its listing and its times allow.
func (v View) latest(ctx context.Context, listing string, f *Filter, n int) ([]*record, error) {
	w := v.newWalk(f)
	w.prefix = listing
	r := f.rangeIn(listing)
	r.Limit = n
	var found []*record
	_, err := w.run(ctx, r, func(s stop) bool {
		if s.selected {
			found = append(found, s.rec)
		}
		n--
		return n > 0
	})
	return found, err
}
