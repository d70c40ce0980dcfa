package reviewui

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/planapply/planapply/approval"
)

const (
	pageSize     = 50
	maxPageSize  = 1000
	maxParameter = 1024
)

// A query reads URL parameters, and keeps an error if any is wrong.
type query struct {
	url.Values
	err error
}

// query keeps the named parameters. The API refuses others, since a mistyped
// filter would select too much; a page ignores what a mail program adds.
func (v *visit) query(names ...string) *query {
	values, err := url.ParseQuery(v.r.URL.RawQuery)
	q := &query{Values: url.Values{}}
	if err != nil {
		q.err = invalid("the address has a malformed query")
	}
	for name, given := range values {
		switch {
		case !slices.Contains(names, name):
			if v.route.isAPI() {
				q.err = invalid("%.40q is not one of the parameters here: %s", name, strings.Join(names, ", "))
			}
		case len(given) > 1 || len(given[0]) > maxParameter:
			q.err = invalid("%s must be given once, in at most %d bytes", name, maxParameter)
		case v.route.isAPI() && given[0] != "":
			q.Set(name, given[0])
		case strings.TrimSpace(given[0]) != "":
			q.Set(name, strings.TrimSpace(given[0])) // A phone's keyboard adds a space after a word.
		}
	}
	return q
}

// with returns a link to the same page, with one parameter set or removed.
func (q *query) with(name, value string) string {
	values := url.Values{}
	for k, given := range q.Values {
		if k != name && k != "cursor" {
			values[k] = given
		}
	}
	if value != "" {
		values.Set(name, value)
	}
	return "?" + values.Encode()
}

// only returns the named parameters as a query with its "?", or "" if none is set.
func (q *query) only(names ...string) string {
	values := url.Values{}
	for _, name := range names {
		if q.Has(name) {
			values.Set(name, q.Get(name))
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

// withRisk returns f with the level of risk that the query names.
func (q *query) withRisk(f approval.Filter) approval.Filter {
	if f.Risk.UnmarshalText([]byte(q.Get("risk"))) != nil {
		q.err = invalid("risk must be low, medium, high or critical")
	}
	return f
}

func (q *query) number(name string, fallback, most int) int {
	if !q.Has(name) {
		return fallback
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil || n < 1 || n > most {
		q.err = invalid("%s must be a whole number from 1 to %d", name, most)
	}
	return n
}

func (q *query) limit() int { return q.number("limit", pageSize, maxPageSize) }

func (q *query) oldestFirst() bool {
	if q.Has("order") && q.Get("order") != "oldest" && q.Get("order") != "newest" {
		q.err = invalid("order must be oldest or newest")
	}
	return q.Get("order") == "oldest"
}

func (q *query) time(name, layout string, zone *time.Location) time.Time {
	if !q.Has(name) {
		return time.Time{}
	}
	t, err := time.ParseInLocation(layout, q.Get(name), zone)
	if err != nil || t.Year() < 1971 || t.Year() > 2200 {
		q.err = invalid("%s must be written like %s, in a year from 1971 to 2200", name, time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC).Format(layout))
	}
	return t
}

func (q *query) events() approval.EventFilter {
	return approval.EventFilter{
		Since: q.time("since", time.RFC3339, time.UTC), Until: q.time("until", time.RFC3339, time.UTC),
		RequestID: q.Get("request_id"), Principal: q.Get("principal"), Tool: q.Get("tool"),
	}
}
