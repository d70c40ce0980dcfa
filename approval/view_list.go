package approval

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/glob"
	"github.com/planapply/planapply/risk"
)

// A Filter selects requests. A zero field selects all.
type Filter struct {
	// State is quickest if pending, approved, running or unknown, which are indexed.
	State State
	// Principal is the caller's id.
	Principal string
	// Tool is a glob over [Action.Name].
	Tool string
	// Risk selects one level.
	Risk risk.Level
	// Search is words that must each be part of the summary, the resource or
	// the caller's id, in any letter case.
	Search string
	// Since and Until bound the time of creation. Since is inclusive and Until exclusive.
	Since, Until time.Time
	// OldestFirst reverses the order.
	OldestFirst bool
	// Limit is the size of a page: 50 by default, and 1,000 at most.
	Limit int
	// Cursor is the [Page.Next] or [Page.Previous] of a page with the same order.
	Cursor string
}

// selects applies all of f but State, which needs r to be caught up. words are f's.
func (f *Filter) selects(r *record, words searchWords) bool {
	switch {
	case f.Principal != "" && r.Caller.ID != f.Principal,
		f.Tool != "" && !glob.Match(f.Tool, r.Tool),
		f.Risk != 0 && r.Risk.Level != f.Risk,
		r.Created < kv.InstantOf(f.Since),
		!f.Until.IsZero() && r.Created >= kv.InstantOf(f.Until):
		return false
	}
	return len(words) == 0 || words.allIn([]byte(r.searchText()))
}

// A Page is part of a listing.
type Page struct {
	Requests []Request `json:"requests"`
	// Next is the cursor of the next page, or empty at the end. Previous is that
	// of the page before, or empty at the start.
	Next     string `json:"next,omitempty"`
	Previous string `json:"previous,omitempty"`
	// Incomplete means that the page is short, or empty, because the call stopped
	// looking: the next page may have more. One call passes over 10,000 requests
	// that the filter does not select, 20,000 in a search of pending ones, and
	// 100,000 that are out of view.
	Incomplete bool `json:"incomplete,omitempty"`
}

// List returns a page of the requests in view, newest first, without their
// arguments and plans. A damaged record is logged and left out. filter may be nil.
func (v View) List(ctx context.Context, filter *Filter) (Page, error) {
	f, err := checkFilter(filter)
	if err != nil {
		return Page{}, err
	}
	page, err := v.list(ctx, &f)
	return page, v.g.report.toReaderError(ctx, err)
}

// checkFilter returns a checked copy of filter, with its defaults filled in.
func checkFilter(filter *Filter) (Filter, error) {
	var f Filter
	if filter != nil {
		f = *filter
	}
	place, backward := f.place()
	switch {
	case f.State != "" && !f.State.known():
		return f, newReviewError(ErrInvalidArguments, "%.40q is not a state", f.State)
	case f.Risk < 0 || f.Risk > risk.Critical:
		return f, newReviewError(ErrInvalidArguments, "%d is not a level of risk", f.Risk)
	case (place != "" || backward) && !validPlace(place):
		return f, newReviewError(ErrInvalidArguments, "the cursor is not one that a listing returned")
	}
	f.Limit = pageLimit(f.Limit)
	return f, nil
}

// A cursor names the boundary just after a place, in the listing's order. The
// page starts there, or with this prefix it ends there.
const backwardCursor = "to."

func (f *Filter) place() (place string, backward bool) {
	return strings.CutPrefix(f.Cursor, backwardCursor)
}

// validPlace reports whether s is a place in a listing: a time and an id.
func validPlace(s string) bool {
	const hexDigitsNotInIDs = "0189"
	return len(s) == kv.InstantWidth+kv.IDLength && strings.Trim(s, kv.IDAlphabet+hexDigitsNotInIDs) == ""
}

func (v View) beforeWalk(ctx context.Context, f *Filter) error {
	if err := v.checkIdentity(); err != nil || f.State != StateUnknown {
		return err
	}
	return v.g.records.endLapsedLeases(ctx)
}

func (v View) list(ctx context.Context, f *Filter) (Page, error) {
	if err := v.beforeWalk(ctx, f); err != nil {
		return Page{}, err
	}
	w := v.newWalk(f)
	var found []*record
	last := ""
	beyond, err := w.run(ctx, f.rangeIn(w.prefix), func(s stop) bool {
		last = s.place
		if s.selected {
			found = append(found, s.rec)
		}
		return len(found) < f.Limit && !w.spent()
	})
	if err != nil {
		return Page{}, err
	}
	page := Page{Requests: []Request{}, Incomplete: beyond != "" && len(found) < f.Limit}
	if place, backward := f.place(); backward {
		slices.Reverse(found)
		page.Next = place
		page.Previous = cursorUpTo(beyond)
	} else {
		page.Previous = cursorUpTo(place)
		if beyond != "" {
			page.Next = last
		}
	}
	for _, r := range found {
		r, err := v.g.records.withTwins(ctx, r)
		if err != nil {
			return Page{}, err
		}
		page.Requests = append(page.Requests, r.request(v.g.opts.Name))
	}
	return page, nil
}

func cursorUpTo(place string) string {
	if place == "" {
		return ""
	}
	return backwardCursor + place
}

// rangeIn returns the part of a listing that f's page is found in, in the order
// of the search for it.
func (f *Filter) rangeIn(prefix string) store.Range {
	r := kv.Under(prefix)
	r.Limit = max(f.Limit+1, 32) // One more than the page tells whether another follows.
	r.From = prefix + kv.InstantOf(f.Since).Key()
	if !f.Until.IsZero() {
		r.To = prefix + kv.InstantOf(f.Until).Key()
	}
	place, backward := f.place()
	r.Reverse = f.OldestFirst == backward
	boundary := prefix + place
	if f.OldestFirst {
		boundary = kv.Successor(boundary)
	}
	switch {
	case place == "":
	case r.Reverse:
		r.To = min(r.To, boundary)
	default:
		r.From = max(r.From, boundary)
	}
	return r
}

// listingFor returns the prefix of the narrowest listing that holds all that f selects.
func (v View) listingFor(f *Filter) string {
	keys := v.g.space.Keys
	scope := kv.Everyone
	switch {
	case f.State == StateRunning:
		return keys.Listing(kv.Everyone, string(StateRunning))
	case v.role == roleCaller:
		scope = kv.CallerScope(v.who.Tenant, v.who.ID)
	case v.role == roleReviewer && f.Principal != "":
		scope = kv.CallerScope(v.who.Tenant, f.Principal)
	case v.role == roleReviewer:
		scope = kv.TenantScope(v.who.Tenant)
	}
	if f.State.listedApart() {
		return keys.Listing(scope, string(f.State))
	}
	return keys.Listing(scope, "")
}
