package reviewui

import (
	"net/http"
	"time"

	"github.com/planapply/planapply/approval"
)

// A pager links a page to its neighbours.
type pager struct {
	Previous, Next string
	// Incomplete means that the listing stopped looking before it had filled the page.
	Incomplete bool
}

func newPager(q *query, page approval.Page) pager {
	p := pager{Incomplete: page.Incomplete}
	if page.Previous != "" {
		p.Previous = q.with("cursor", page.Previous)
	}
	if page.Next != "" {
		p.Next = q.with("cursor", page.Next)
	}
	return p
}

// listPage returns the page that f asks for. If going back has reached the start,
// or all of a later page has gone, it returns the first page, and clears the
// cursor in q and f.
func (v *visit) listPage(q *query, f *approval.Filter) (approval.Page, error) {
	page, err := v.view.List(v.r.Context(), f)
	// The end of a search that was carried on is not a page that has gone.
	gone := len(page.Requests) == 0 && !page.Incomplete && f.State == approval.StatePending && f.Search == ""
	if err != nil || f.Cursor == "" || page.Previous != "" && !gone {
		return page, err
	}
	q.Del("cursor")
	f.Cursor = ""
	return v.view.List(v.r.Context(), f)
}

// A listing is a page of the history, or of the requests that need checking.
type listing struct {
	pager
	Intro, Empty string
	Requests     []approval.Request
	Query        *query
	Live         bool
	States       []approval.State
	Zone         string
}

func (v *visit) show(title string, l listing, f approval.Filter) error {
	if l.Query.err != nil {
		return l.Query.err
	}
	f.Limit = pageSize
	f.Cursor = l.Query.Get("cursor")
	page, err := v.listPage(l.Query, &f)
	if err != nil {
		return err
	}
	l.Requests = page.Requests
	l.pager = newPager(l.Query, page)
	if page.Previous != "" {
		l.Empty = "There are no more."
	}
	return v.render(http.StatusOK, "list", title, l)
}

func (v *visit) unknownPage() error {
	return v.show("Needs checking", listing{
		Query: v.query("cursor"), Live: true, Empty: "Nothing needs checking.",
		Intro: "These were started, and the server never learned whether they went through. Look each one up, then record what you found.",
	}, approval.Filter{State: approval.StateUnknown, OldestFirst: true})
}

func (v *visit) historyPage() error {
	q := v.query("search", "state", "principal", "tool", "from", "to", "since", "until", "cursor")
	zone := v.words.location()
	f := approval.Filter{
		Search: q.Get("search"), State: approval.State(q.Get("state")), Principal: q.Get("principal"), Tool: q.Get("tool"),
		Since: q.time("from", time.DateOnly, zone), Until: q.time("to", time.DateOnly, zone),
	}
	if q.Has("to") {
		f.Until = f.Until.AddDate(0, 0, 1)
	}
	// Where times are shown in the browser's zone, the script says when its days
	// begin and end. That needs no table of zones here.
	if q.Has("since") {
		f.Since = q.time("since", time.RFC3339, zone)
	}
	if q.Has("until") {
		f.Until = q.time("until", time.RFC3339, zone)
	}
	return v.show("History", listing{
		Query: q, Intro: "Every request, newest first.", Empty: "No request matches.", Zone: v.now().In(zone).Format("MST"),
		States: []approval.State{
			approval.StateApplied, approval.StateRejected, approval.StatePending, approval.StateApproved, approval.StateRunning,
			approval.StateFailed, approval.StateUnknown, approval.StateExpired, approval.StateStale, approval.StatePlanned,
		},
	}, f)
}
