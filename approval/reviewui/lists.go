package reviewui

import (
	"net/http"
	"slices"
	"time"

	"github.com/planapply/planapply/approval"
)

// A listing is one page of requests.
type listing struct {
	Intro, Empty   string
	Requests       []approval.Request
	Query          *query
	Previous, Next string // Links to other pages.
	Reorder        string // A link to the other order.
	Live           bool
	Unknown        bool // Whether any request needs checking.
	States         []approval.State
	Zone           string
}

func (v *visit) show(title string, l listing, page approval.Page) error {
	l.Requests = page.Requests
	if page.Next != "" {
		l.Next = l.Query.with("cursor", page.Next)
	}
	if l.Query.Has("cursor") {
		l.Previous = l.Query.with("cursor", "")
	}
	if len(l.Requests) == 0 && (l.Previous != "" || l.Next != "") {
		l.Empty = "Nothing on this page."
	}
	return v.render(http.StatusOK, "list", title, l)
}

func (v *visit) inboxPage() error {
	q := v.query("order", "cursor")
	oldest := q.oldestFirst() || !q.Has("order")
	if q.err != nil {
		return q.err
	}
	page, err := v.view.List(v.r.Context(), &approval.Filter{State: approval.StatePending, OldestFirst: oldest, Limit: pageSize, Cursor: q.Get("cursor")})
	if err != nil {
		return err
	}
	unknown, err := v.view.List(v.r.Context(), &approval.Filter{State: approval.StateUnknown, Limit: 1})
	if err != nil {
		return err
	}
	l := listing{Query: q, Live: true, Unknown: len(unknown.Requests) > 0, Empty: "Nothing is waiting for a decision."}
	if l.Intro, l.Reorder = "Newest first.", q.with("order", ""); oldest {
		l.Intro, l.Reorder = "Oldest first.", q.with("order", "newest")
	}
	return v.show("Waiting for a decision", l, page)
}

func (v *visit) unknownPage() error {
	q := v.query("cursor")
	if q.err != nil {
		return q.err
	}
	page, err := v.view.List(v.r.Context(), &approval.Filter{State: approval.StateUnknown, OldestFirst: true, Limit: pageSize, Cursor: q.Get("cursor")})
	if err != nil {
		return err
	}
	return v.show("Needs checking", listing{
		Query: q, Live: true, Empty: "Nothing needs checking.",
		Intro: "These were started, and the server never learned whether they went through. Look each one up, then record what you found.",
	}, page)
}

func (v *visit) historyPage() error {
	q, zone := v.query("state", "principal", "tool", "from", "to", "cursor"), v.words.location()
	from, until := q.time("from", time.DateOnly, zone), q.time("to", time.DateOnly, zone)
	if q.err != nil {
		return q.err
	}
	if !until.IsZero() {
		until = until.AddDate(0, 0, 1)
	}
	page, err := v.between(from, until, approval.Filter{
		State: approval.State(q.Get("state")), Principal: q.Get("principal"), Tool: q.Get("tool"), Cursor: q.Get("cursor"),
	})
	if err != nil {
		return err
	}
	return v.show("History", listing{
		Query: q, Intro: "Every request, newest first.", Empty: "No request matches.", Zone: v.now().In(zone).Format("MST"),
		States: []approval.State{
			approval.StateApplied, approval.StateRejected, approval.StatePending, approval.StateApproved, approval.StateRunning,
			approval.StateFailed, approval.StateUnknown, approval.StateExpired, approval.StateStale, approval.StatePlanned,
		},
	}, page)
}

// between returns a page, newest first, of the requests made from from and
// before until. It skips a bounded number of later ones, then leaves the rest
// to the next page.
func (v *visit) between(from, until time.Time, f approval.Filter) (page approval.Page, err error) {
	late := func(r approval.Request) bool { return !until.IsZero() && !r.CreatedAt.Before(until) }
	f.Limit = pageSize
	for range 400 {
		if page, err = v.view.List(v.r.Context(), &f); err != nil {
			return page, err
		}
		skipped := len(page.Requests) > 0
		if page.Requests = slices.DeleteFunc(page.Requests, late); !skipped || len(page.Requests) > 0 || page.Next == "" {
			break
		}
		f.Cursor = page.Next
	}
	if i := slices.IndexFunc(page.Requests, func(r approval.Request) bool { return r.CreatedAt.Before(from) }); i >= 0 {
		page.Requests, page.Next = page.Requests[:i], ""
	}
	return page, nil
}
