package reviewui

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval"
)

const (
	defaultDays = 7
	maxBars     = 30
)

func percent[N int | int64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return min(100, 100*float64(part)/float64(whole))
}

// A bar is one row of the fatigue figures. Its lengths are percentages.
type bar struct {
	approval.Figures
	Requests                 approval.Tally
	Approved, Decided, Asked float64
}

// Votes is how many votes the row's requests had.
func (b bar) Votes() int { return b.Approvals + b.Rejections }

// Settled is how many of the row's requests were approved or rejected.
func (b bar) Settled() int { return b.Requests.Approved + b.Requests.Rejected }

// Rate is the share of those that were approved.
func (b bar) Rate() string {
	return fmt.Sprintf("%d%%", int(percent(b.Requests.Approved, b.Settled())))
}

type chart struct {
	Title string
	Bars  []bar
	More  int
}

func newChart(title string, rows []approval.Figures, tallies []approval.Tally) chart {
	var bars []bar
	for i, tally := range tallies {
		if tally.Asked > 0 {
			bars = append(bars, bar{Figures: rows[i], Requests: tally})
		}
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.Requests.Asked, a.Requests.Asked) })
	c := chart{Title: title, More: max(0, len(bars)-maxBars)}
	for _, b := range bars[:len(bars)-c.More] {
		most := bars[0].Requests.Asked
		b.Approved = percent(b.Requests.Approved, most)
		b.Decided = percent(b.Settled(), most)
		b.Asked = percent(b.Requests.Asked, most)
		c.Bars = append(c.Bars, b)
	}
	return c
}

func (v *visit) figuresPage() error {
	q := v.query("days", "all")
	days := q.number("days", defaultDays, 366)
	if q.err != nil {
		return q.err
	}
	period := approval.EventFilter{Since: v.now().Add(-time.Duration(days) * day), Sample: !q.Has("all")}
	fatigue, err := v.view.Fatigue(v.r.Context(), &period)
	if err != nil {
		return err
	}
	usage, err := v.view.Budgets(v.r.Context())
	if err != nil {
		return err
	}
	if !v.opts.AllTenants && v.who.Tenant != "" {
		for i, f := range fatigue.ByReviewer {
			fatigue.ByReviewer[i].Name = strings.TrimPrefix(f.Name, v.who.Tenant+"/")
		}
	}
	var meters []meter
	for _, u := range usage {
		const ofBatch = false
		meters = append(meters, v.meter(u, 0, ofBatch))
	}
	slices.SortStableFunc(meters, func(a, b meter) int { return cmp.Compare(b.Used, a.Used) })
	shown := min(len(meters), maxBars)
	return v.render(http.StatusOK, "figures", "Figures", struct {
		Days, MoreMeters int
		Periods          []int
		Overall          bar
		Charts           []chart
		Meters           []meter
		Observed         *observation
		Sampled          bool
		SampleSize       int
	}{
		Days: days, Periods: []int{1, 7, 30}, Overall: bar{Figures: fatigue.Overall, Requests: fatigue.Requests.Overall},
		Charts: []chart{
			newChart("By action", fatigue.ByTool, fatigue.Requests.ByTool),
			newChart("By reviewer", fatigue.ByReviewer, fatigue.Requests.ByReviewer),
		},
		Meters: meters[:shown], MoreMeters: len(meters) - shown,
		Observed: latestObservation(fatigue.Observed),
		Sampled:  fatigue.Sampled, SampleSize: fatigue.SampleSize,
	})
}
