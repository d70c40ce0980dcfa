package approval

import (
	"context"
	"strings"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
)

// An EventPage is part of the audit trail.
type EventPage struct {
	Events []Event `json:"events"`
	// Next is the cursor of the next page, or empty at the end. One call looks
	// at 5,000 events at most, so a page before the last can be short or empty.
	Next string `json:"next,omitempty"`
}

const maxEventsExamined = 5000

// ListEvents returns a page of what [View.Events] yields, in bounded time. It
// ignores Follow. filter may be nil.
func (v View) ListEvents(ctx context.Context, filter *EventFilter) (EventPage, error) {
	var f EventFilter
	if filter != nil {
		f = *filter
	}
	if f.Cursor != "" && !looksLikeEventID(f.Cursor) {
		return EventPage{}, newReviewError(ErrInvalidArguments, "the cursor is not one that a listing returned")
	}
	page, err := v.listEvents(ctx, &f)
	return page, v.g.report.toReaderError(ctx, err)
}

func looksLikeEventID(s string) bool {
	const longest = 64
	return len(s) > kv.InstantWidth && len(s) <= longest && strings.Trim(s, "0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

func (v View) listEvents(ctx context.Context, f *EventFilter) (EventPage, error) {
	if err := v.checkIdentity(); err != nil {
		return EventPage{}, err
	}
	page := EventPage{Events: []Event{}}
	if f.RequestID != "" && !kv.LooksLikeID(f.RequestID) {
		return page, nil
	}
	q := f.query()
	q.After = f.Cursor
	visibleRequests := map[string]bool{}
	examined := 0
	passed := "" // The id of the last event that the next page need not read.
	for entry, err := range v.g.trail.log.Read(ctx, q) {
		if err != nil {
			return EventPage{}, err
		}
		var e Event
		selected := !v.g.report.skips(ctx, auditlog.Decode(entry, &e)) && f.matches(&e)
		if selected {
			if selected, err = v.seesEvent(ctx, &e, visibleRequests); err != nil {
				return EventPage{}, err
			}
		}
		if examined == maxEventsExamined || selected && len(page.Events) == pageLimit(f.Limit) {
			page.Next = passed
			break
		}
		if selected {
			page.Events = append(page.Events, e)
		}
		examined++
		passed = strings.TrimPrefix(entry.Key, v.g.space.Keys.Events())
	}
	return page, nil
}

// pageLimit returns the size of a page for which a filter asks.
func pageLimit(asked int) int {
	if asked <= 0 {
		return 50
	}
	return min(asked, 1000)
}
