package reviewui

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/planapply/planapply/approval"
)

// maxReason is how many characters of a reason the engine keeps, and the
// maxlength of the forms' fields.
const maxReason = 500

func (v *visit) postDecision() error {
	if err := v.r.ParseForm(); err != nil {
		return unreadable(err)
	}
	form := v.r.PostForm
	what := verb(form.Get("do"))
	review := approval.Review{
		Digest: form.Get("digest"), Phrase: form.Get("phrase"), Repeats: form.Get("repeats"), Overrule: form.Get("overrule") == "yes",
		LeaveOut: form["leave_out"],
	}
	var refused error
	if review.Reason, refused = reasonIn(form, what); refused == nil {
		refused = v.decide(what, review)
	}
	req, err := v.view.Get(v.r.Context(), v.id)
	if err != nil && refused == nil {
		return v.redirect("../") // The decision stands, though the request cannot be read.
	}
	if err != nil {
		return err
	}
	switch decided := v.hasDecided(req, what); {
	case decided && errors.Is(refused, approval.ErrDecided) && allRejected(req, review.LeaveOut):
		// The button was tapped twice.
	case refused != nil:
		return v.showRequest(v.problem(refused))
	case !decided && req.State.Waiting():
		dropped := refusal(approval.ErrStale, "since you opened it, this has come to repeat a request that may have run; approve it again if you still mean to")
		return v.showRequest(v.problem(dropped))
	}
	return v.leadOn(req, (what == approve || what == reject) && !review.Overrule)
}

// leadOn redirects after a decision on req: to the next request in the inbox if
// the reviewer is working through it, and otherwise back to req.
func (v *visit) leadOn(req approval.Request, toNext bool) error {
	q := v.query(inboxParameters...)
	f := q.inboxFilter()
	target := req.ID
	if toNext && q.err == nil {
		// The decision stands, so a failure to find the next is not shown in its place.
		if next, err := v.nextInInbox(f, req); err == nil {
			target = cmp.Or(next, req.ID)
			q.Set("decided", req.ID)
		}
	}
	return v.redirect("./" + url.PathEscape(target) + q.only(append([]string{"decided"}, inboxParameters...)...))
}

// reasonIn returns a form's reason as it was typed. A browser counts a line
// break as one character and sends it as two.
func reasonIn(form url.Values, what verb) (string, error) {
	reason := strings.TrimSpace(strings.ReplaceAll(form.Get("reason"), "\r\n", "\n"))
	switch {
	case reason == "" && what == reject:
		return "", invalid("give a reason, so that the agent knows what to do instead")
	case utf8.RuneCountInString(reason) > maxReason:
		return "", invalid("the reason is longer than %d characters", maxReason)
	}
	return reason, nil
}

// hasDecided reports whether this reviewer has made a decision on req that still stands.
func (v *visit) hasDecided(req approval.Request, what verb) bool {
	switch what {
	case approve:
		return req.State != approval.StateRejected && v.ownVote(req) == approval.DecisionApprove
	case reject:
		return v.ownVote(req) == approval.DecisionReject
	}
	for e, err := range v.view.Events(v.r.Context(), &approval.EventFilter{RequestID: req.ID, NewestFirst: true}) {
		if err == nil && e.Kind == approval.EventResolved {
			return slices.Contains(e.By, v.who.ID) && (e.State == approval.StateApplied) == (what == applied)
		}
	}
	return false
}

// ownVote returns how this reviewer voted on req, or "".
func (v *visit) ownVote(req approval.Request) approval.Decision {
	for _, vote := range req.Votes {
		if vote.By.ID == v.who.ID && vote.Via == approval.ViaReviewer {
			return vote.Decision
		}
	}
	return ""
}
