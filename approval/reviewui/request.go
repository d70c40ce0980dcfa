package reviewui

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/planapply/planapply/approval"
)

const maxTimeline = 100

type requestData struct {
	approval.Request
	Shown, Asked outline
	Short        outline // Of the Brief.
	CanReveal    bool
	Lines        []batchItem // Of a batch.
	Previewed    preview
	Meters       []meter
	Timeline     []approval.Event
	Earlier      bool // Whether the timeline leaves out older events.

	offer

	Problem string
	Typed   url.Values // What a refused form held.
}

func (v *visit) requestPage() error { return v.showRequest(problem{status: http.StatusOK}) }

func (v *visit) showRequest(p problem) error {
	req, err := v.view.Get(v.r.Context(), v.id)
	if err != nil {
		return err
	}
	d := requestData{Request: req, Problem: p.Message, Typed: v.r.PostForm}
	if v.r.URL.RawQuery == "status" { // The page's script asks this often.
		return v.render(p.status, "status", "Status", d)
	}
	if d.Shown, err = newOutline(req.Plan); err != nil {
		return err
	}
	if d.Asked, err = newOutline(req.Arguments); err != nil {
		return err
	}
	if d.Short, err = newOutline(req.Brief); err != nil {
		return err
	}
	if d.Lines, err = v.batchItems(req); err != nil {
		return err
	}
	d.CanReveal = mayReveal(req, v.who)
	d.Previewed = newPreview(req.Preview)
	if d.Meters, err = v.metersFor(req); err != nil {
		return err
	}
	for e, err := range v.view.Events(v.r.Context(), &approval.EventFilter{RequestID: req.ID, NewestFirst: true}) {
		if err != nil {
			return err
		}
		if d.Earlier = len(d.Timeline) == maxTimeline; d.Earlier {
			break
		}
		d.Timeline = append(d.Timeline, e)
	}
	slices.Reverse(d.Timeline)
	if d.offer, err = v.offerFor(req); err != nil {
		return err
	}
	return v.render(p.status, "request", line(v.words.headline(req)), d)
}
