package reviewui

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/planapply/planapply/approval"
)

// inboxParameters say what the inbox shows. The pages that it leads to carry
// them along, so that a reviewer comes back to the same place.
var inboxParameters = []string{"search", "tool", "risk", "order", "cursor"}

// inboxFilter reads the inboxParameters.
func (q *query) inboxFilter() approval.Filter {
	return q.withRisk(approval.Filter{
		State: approval.StatePending, Search: q.Get("search"), Tool: q.Get("tool"),
		OldestFirst: q.oldestFirst() || !q.Has("order"), Limit: pageSize, Cursor: q.Get("cursor"),
	})
}

type inboxData struct {
	pager
	Query    *query
	Rows     []inboxRow
	Count    total
	Filtered bool
	Unknown  bool // Whether any request needs checking.
	// Place is the query that keeps the filters and the page.
	Place string
	// Reorder is a link to the other order, and All one to deciding all that match.
	Reorder, All string
	// Pickable counts the rows that can be decided together.
	Pickable int
	Tools    []string // Suggestions.
	Levels   []string
}

type inboxRow struct {
	approval.Request
	Voted, Pickable bool
}

// A total is how many requests a filter selects.
type total struct {
	N        int  `json:"count"`
	Complete bool `json:"count_complete"`
}

func (v *visit) inboxPage() error {
	q := v.query(inboxParameters...)
	f := q.inboxFilter()
	if q.err != nil {
		return q.err
	}
	if unchanged, err := v.answerIfUnchanged(); unchanged || err != nil {
		return err
	}
	page, err := v.listPage(q, &f)
	if err != nil {
		return err
	}
	d := inboxData{
		pager: newPager(q, page), Query: q, Place: q.only(inboxParameters...),
		Filtered: f.Search != "" || f.Tool != "" || f.Risk != 0,
		Reorder:  q.with("order", ""), All: "several" + q.with("all", "1"),
		Levels: []string{"low", "medium", "high", "critical"},
	}
	if f.OldestFirst {
		d.Reorder = q.with("order", "newest")
	}
	if d.Count, err = v.total(f, page); err != nil {
		return err
	}
	unknown, err := v.view.List(v.r.Context(), &approval.Filter{State: approval.StateUnknown, Limit: 1})
	if err != nil {
		return err
	}
	d.Unknown = len(unknown.Requests) > 0
	for _, r := range page.Requests {
		row := inboxRow{Request: r, Voted: v.ownVote(r) != "", Pickable: v.awaitsReviewer(r) && r.WhyAlone() == ""}
		if row.Pickable {
			d.Pickable++
		}
		d.Rows = append(d.Rows, row)
		d.Tools = append(d.Tools, r.Tool)
	}
	slices.Sort(d.Tools)
	d.Tools = slices.Compact(d.Tools)
	return v.render(http.StatusOK, "inbox", "Waiting for a decision", d)
}

// awaitsReviewer reports whether, as far as a listing tells, this reviewer has
// yet to vote on r and can. The engine has the last word.
func (v *visit) awaitsReviewer(r approval.Request) bool {
	if len(r.Reviewers) == 0 {
		return true
	}
	hasRole := slices.ContainsFunc(r.Reviewers, func(q approval.Quorum) bool { return admits(q, v.who) })
	return hasRole && v.who.ID != r.Principal.ID && v.ownVote(r) == ""
}

// total counts what f selects, of which page is a part.
func (v *visit) total(f approval.Filter, page approval.Page) (total, error) {
	// The first page need not be gone through again.
	counted := 0
	first := f.Cursor == ""
	f.Cursor = ""
	if first {
		counted = len(page.Requests)
		if page.Next == "" || page.Incomplete {
			return total{N: counted, Complete: !page.Incomplete}, nil
		}
		f.Cursor = page.Next
	}
	n, complete, err := v.view.Count(v.r.Context(), &f)
	if !complete {
		// The same round figure on every page.
		const mostShown = 1000
		return total{N: min(counted+n, mostShown)}, err
	}
	return total{N: counted + n, Complete: true}, err
}

// answerIfUnchanged answers a poll with 304 if the inbox is as it was, which
// costs no listing and no call of CanReview. The tag changes each minute too, for
// the ages, the deadlines and the reviewer's rights.
func (v *visit) answerIfUnchanged() (bool, error) {
	held := v.r.Header.Get("If-None-Match")
	if held == "" {
		return false, nil
	}
	revision, err := v.view.Revision(v.r.Context())
	if err != nil {
		return false, err
	}
	tag := `W/"` + revision + "." + strconv.FormatInt(v.now().Unix()/60, 10) + `"`
	v.w.Header().Set("ETag", tag)
	if held == tag {
		v.w.WriteHeader(http.StatusNotModified)
	}
	return held == tag, nil
}

// nextInInbox returns the id of the first request after current that awaits this
// reviewer, going round to the start if need be, or "" if there is none.
func (v *visit) nextInInbox(f approval.Filter, current approval.Request) (string, error) {
	f.Cursor = ""
	onward := f
	if f.OldestFirst {
		onward.Since = current.CreatedAt
	} else {
		onward.Until = current.CreatedAt.Add(1)
	}
	// Requests of one instant are listed in order of id.
	follows := func(r approval.Request) bool {
		order := cmp.Or(r.CreatedAt.Compare(current.CreatedAt), cmp.Compare(r.ID, current.ID))
		return order != 0 && order > 0 == f.OldestFirst
	}
	id, err := v.firstAwaiting(onward, follows)
	if id != "" || err != nil {
		return id, err
	}
	return v.firstAwaiting(f, func(r approval.Request) bool { return r.ID != current.ID })
}

func (v *visit) firstAwaiting(f approval.Filter, wanted func(approval.Request) bool) (string, error) {
	// It is nearly always the very next one.
	for _, limit := range []int{4, pageSize, maxPageSize} {
		f.Limit = limit
		page, err := v.view.List(v.r.Context(), &f)
		if err != nil {
			return "", err
		}
		for _, r := range page.Requests {
			if wanted(r) && v.awaitsReviewer(r) {
				return r.ID, nil
			}
		}
		if page.Next == "" {
			break
		}
		f.Cursor = page.Next
	}
	return "", nil
}
