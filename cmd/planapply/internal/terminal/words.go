package terminal

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval"
)

// Day is the "d" of a length of time such as 7d.
const Day = 24 * time.Hour

// shortID is how much of a random id a table shows: 40 bits.
const shortID = 8

// Short returns as much of an id as a table shows.
func Short(id string) string { return id[:min(len(id), shortID)] }

// Count returns n with its noun, such as "2 events".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Span returns a length of time, rounded to one unit.
func Span(d time.Duration) string {
	d = d.Abs()
	switch {
	case d < 2*time.Minute && d != time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 2*time.Hour && d != time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*Day:
		return fmt.Sprintf("%dh", d.Round(time.Hour)/time.Hour)
	}
	return fmt.Sprintf("%dd", d.Round(Day)/Day)
}

// Moment returns a time and its distance from now, or "" for the zero time.
func Moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	format := "%s (%s ago)"
	if time.Until(t) > 0 {
		format = "%s (in %s)"
	}
	return fmt.Sprintf(format, t.Local().Format(time.DateTime+" MST"), Span(time.Since(t)))
}

// Amounts lists amounts in the order of their units.
func Amounts(amounts approval.Amounts) string {
	var parts []string
	for _, unit := range slices.Sorted(maps.Keys(amounts)) {
		parts = append(parts, fmt.Sprintf("%d %s", amounts[unit], unit))
	}
	return strings.Join(parts, ", ")
}

// Quorums lists the reviewers that a request needs.
func Quorums(quorums []approval.Quorum) string {
	var parts []string
	for _, q := range quorums {
		parts = append(parts, q.String())
	}
	return strings.Join(parts, " and ")
}

// Around returns s between before and after, or nothing if s is empty.
func Around(before, s, after string) string {
	if s == "" {
		return ""
	}
	return before + s + after
}
