package approval

import (
	"context"
	"strings"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/glob"
)

// A Filter selects requests. A zero field selects all.
type Filter struct {
	// State is quickest if pending, approved, running or unknown, which are indexed.
	State State
	// Principal is the caller's id.
	Principal string
	// Tool is a glob over [Action.Name].
	Tool string
	// OldestFirst reverses the order.
	OldestFirst bool
	// Limit is the size of a page: 50 by default, and 1,000 at most.
	Limit int
	// Cursor is the [Page.Next] of the page before.
	Cursor string
}

func (f *Filter) matches(principal, tool string) bool {
	return (f.Principal == "" || principal == f.Principal) && (f.Tool == "" || glob.Match(f.Tool, tool))
}

// A Page is part of a listing.
type Page struct {
	Requests []Request `json:"requests"`
	// Next is the cursor of the next page, or empty at the end. One call looks
	// at 10,000 requests at most, so a page before the last can be short or empty.
	Next string `json:"next,omitempty"`
}

const maxExamined = 10_000

// List returns a page of the requests in view, newest first, without their
// arguments and plans. A damaged record is logged and left out. filter may be nil.
func (v View) List(ctx context.Context, filter *Filter) (Page, error) {
	var f Filter
	if filter != nil {
		f = *filter
	}
	if f.State != "" && !f.State.known() {
		return Page{}, newReviewError(ErrInvalidArguments, "%.40q is not a state", f.State)
	}
	if f.Cursor != "" && !validCursor(f.Cursor) {
		return Page{}, newReviewError(ErrInvalidArguments, "the cursor is not one that a listing returned")
	}
	f.Limit = min(f.Limit, 1000)
	if f.Limit <= 0 {
		f.Limit = 50
	}
	page, err := v.list(ctx, &f)
	return page, v.g.report.toReaderError(ctx, err)
}

// validCursor reports whether a cursor is a place in a listing: a time and an id.
func validCursor(cursor string) bool {
	const hexDigitsNotInIDs = "0189"
	return len(cursor) == kv.InstantWidth+kv.IDLength && strings.Trim(cursor, kv.IDAlphabet+hexDigitsNotInIDs) == ""
}

func (v View) list(ctx context.Context, f *Filter) (Page, error) {
	if err := v.checkIdentity(); err != nil {
		return Page{}, err
	}
	if f.State == StateUnknown {
		if err := v.g.records.endLapsedLeases(ctx); err != nil {
			return Page{}, err
		}
	}
	prefix := v.listingFor(f)
	page := Page{Requests: []Request{}}
	examined := 0
	cursor := ""
	for index, err := range v.g.space.Batches(ctx, f.rangeIn(prefix)) {
		if err != nil {
			return Page{}, err
		}
		found, err := v.g.records.loadIndexed(ctx, index)
		if err != nil {
			return Page{}, err
		}
		for i, r := range found {
			if len(page.Requests) == f.Limit || examined == maxExamined {
				page.Next = cursor
				return page, nil
			}
			examined++
			cursor = index[i].Key[len(prefix):]
			listed, err := v.selected(ctx, f, r)
			if err != nil && !v.g.records.goneOrUnreadable(ctx, err) {
				return Page{}, err
			}
			if listed != nil {
				page.Requests = append(page.Requests, listed.request(v.g.opts.Name))
			}
		}
	}
	return page, nil
}

// rangeIn returns the part of a listing that f's page starts in.
func (f *Filter) rangeIn(prefix string) store.Range {
	r := kv.Under(prefix)
	r.Limit = max(f.Limit+1, 32) // One more than the page tells whether another follows.
	r.Reverse = !f.OldestFirst
	switch {
	case f.Cursor == "":
	case f.OldestFirst:
		r.From = kv.Successor(prefix + f.Cursor)
	default:
		r.To = prefix + f.Cursor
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

// selected returns r, caught up, if it is in view and f selects it, and otherwise nil.
func (v View) selected(ctx context.Context, f *Filter, r *record) (*record, error) {
	if r == nil || !f.matches(r.Caller.ID, r.Tool) {
		return nil, nil
	}
	r, err := v.g.records.catchUp(ctx, r)
	if err != nil || f.State != "" && r.State != f.State {
		return nil, err
	}
	visible, err := v.sees(ctx, r)
	if err != nil || !visible {
		return nil, err
	}
	return v.g.records.withTwins(ctx, r)
}
