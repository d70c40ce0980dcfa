package reviewui

import (
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/safetext"
)

const valuesPerPage = 200

type valuesData struct {
	approval.Request
	Query          string
	Rows           []valueRow
	From, To       int // The rows' places among the matches, from 1.
	Matches, Total int
	LookAlikes     bool

	Previous, Next, Last string // Links, where there is such a page.
}

// valuesPage shows all of a request's plan and arguments, a page at a time.
func (v *visit) valuesPage() error {
	q := v.query("search", "page")
	page := q.number("page", 1, math.MaxInt32/valuesPerPage)
	if q.err != nil {
		return q.err
	}
	req, err := v.view.Get(v.r.Context(), v.id)
	if err != nil {
		return err
	}
	d := valuesData{Request: req, Query: strings.TrimSpace(q.Get("search"))}
	found := searchValues(req, d.Query, (page-1)*valuesPerPage, valuesPerPage)
	d.Rows = found.rows
	d.From = found.skip + 1
	d.To = found.skip + len(found.rows)
	d.Matches = found.matches
	d.Total = found.total
	for i := range d.Rows {
		row := &d.Rows[i]
		d.LookAlikes = d.LookAlikes || safetext.HasLookAlikes(row.Value)
		row.Value = wholeText(row.Value)
	}

	last := max(1, (found.matches+valuesPerPage-1)/valuesPerPage)
	link := func(page int) string { return q.with("page", strconv.Itoa(page)) }
	if page > 1 {
		d.Previous = link(min(page-1, last))
	}
	if page < last {
		d.Next = link(page + 1)
		d.Last = link(last)
	}
	return v.render(http.StatusOK, "values", "The whole plan", d)
}

// wholeText escapes text and keeps all of it, line breaks included.
func wholeText(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = safetext.Line(lines[i], 0)
	}
	return strings.Join(lines, "\n")
}

func (v *visit) apiValues() error {
	q := v.query("search", "limit", "cursor")
	limit := q.limit()
	skip := q.number("cursor", 0, math.MaxInt32)
	if q.err != nil {
		return q.err
	}
	req, err := v.view.Get(v.r.Context(), v.id)
	if err != nil {
		return err
	}
	found := searchValues(req, q.Get("search"), skip, limit)
	page := struct {
		Values  []valueRow `json:"values"`
		Matches int        `json:"matches"`
		Next    string     `json:"next,omitempty"`
	}{Values: found.rows, Matches: found.matches}
	if found.matches-skip > limit {
		page.Next = strconv.Itoa(skip + limit)
	}
	return v.answer(page, nil)
}
