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
	Previewed    preview
	Meters       []meter
	Timeline     []approval.Event
	Earlier      bool // Whether the timeline leaves out older events.

	// What to offer. The engine has the last word on each.
	CanApprove, CanReject, CanStop, CanResolve bool
	Standing                                   string // Why the reviewer cannot approve.
	Last                                       bool   // Whether one approval completes it.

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
	d.Previewed = newPreview(req.Preview)
	for _, u := range req.Budgets {
		d.Meters = append(d.Meters, v.meter(u))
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
	d.offer(v.actingIn(req.Principal.Tenant))
	return v.render(p.status, "request", line(req.Summary), d)
}

func voted(r approval.Request, who approval.Principal) bool {
	return slices.ContainsFunc(r.Votes, func(vote approval.Vote) bool {
		return vote.By.ID == who.ID && vote.Via == approval.ViaReviewer
	})
}

// offer works out which forms are of use to who.
func (d *requestData) offer(who approval.Principal) {
	own, quorum := who.ID == d.Principal.ID, len(d.Reviewers) > 0
	admits := func(q approval.Quorum) bool { return q.Role == "" || slices.Contains(who.Roles, q.Role) }
	eligible := !quorum || !own && slices.ContainsFunc(d.Reviewers, admits)
	// An approval may stop counting when the need rises, so it can then be given again.
	counted := quorum && voted(d.Request, who) && !slices.ContainsFunc(d.Timeline, func(e approval.Event) bool { return e.Kind == approval.EventRaised })
	d.Last = !slices.ContainsFunc(d.Missing, func(q approval.Quorum) bool { return q.Count > 1 || !admits(q) })

	switch d.State {
	case approval.StateApproved:
		d.CanStop = eligible || own
	case approval.StateUnknown:
		if d.CanResolve = !quorum || !own; !d.CanResolve {
			d.Standing = "This is your own request, so someone else must record what happened."
		}
	case approval.StatePlanned, approval.StatePending:
		d.CanApprove, d.CanReject = eligible && !counted, eligible || own
		switch {
		case d.CanApprove:
		case own:
			d.Standing = "This is your own request, so others must approve it."
		case counted:
			d.Standing = "You have approved this. It still needs " + quorums(d.Missing) + "."
		default:
			d.Standing = "Only " + quorums(d.Reviewers) + " can decide this, and you do not have that role."
		}
	}
}

func (v *visit) postDecision() error {
	if err := v.r.ParseForm(); err != nil {
		return unreadable(err)
	}
	form := v.r.PostForm
	err := v.decide(verb(form.Get("do")), approval.Review{
		Digest: form.Get("digest"), Reason: form.Get("reason"), Phrase: form.Get("phrase"), Overrule: form.Get("overrule") == "yes",
	})
	if err != nil {
		return v.showRequest(v.problem(err))
	}
	return v.redirect("./" + url.PathEscape(v.id))
}
