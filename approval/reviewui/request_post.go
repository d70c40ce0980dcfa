package reviewui

import (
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
	review := approval.Review{Digest: form.Get("digest"), Phrase: form.Get("phrase"), Overrule: form.Get("overrule") == "yes"}
	var err error
	if review.Reason, err = reasonIn(form, what); err == nil {
		err = v.decide(what, review)
	}
	if err != nil && !v.repeatsOwnDecision(v.id, what, err) {
		return v.showRequest(v.problem(err))
	}
	return v.redirect("./" + url.PathEscape(v.id))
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

// repeatsOwnDecision reports whether a decision was refused only because this
// reviewer has made it already, as when a button is tapped twice.
func (v *visit) repeatsOwnDecision(id string, what verb, refused error) bool {
	if !errors.Is(refused, approval.ErrDecided) {
		return false
	}
	req, err := v.view.Get(v.r.Context(), id)
	return err == nil && v.hasDecided(req, what)
}

// hasDecided reports whether this reviewer has made a decision on req that still stands.
func (v *visit) hasDecided(req approval.Request, what verb) bool {
	switch what {
	case approve:
		return req.State != approval.StateRejected && v.ownVote(req) == approval.DecisionApprove
	case reject:
		withdrawn := req.State == approval.StateRejected && req.Principal.ID == v.who.ID
		return withdrawn || v.ownVote(req) == approval.DecisionReject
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
