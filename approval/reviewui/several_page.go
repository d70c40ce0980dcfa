package reviewui

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval"
)

// severalData is a list to confirm, or one that was just decided.
type severalData struct {
	Totals totals
	// Taken are those that the decision is about, and NotIncluded the others.
	Taken, NotIncluded []severalRow
	Meters             []meter
	// More links to the rest, if more requests match than one decision takes.
	More  string
	Place string
	// Done is the decision that was made, or "" while it is being asked for.
	Done verb
	// Waiting counts those of Taken that need further votes.
	Waiting int

	Problem string
	Typed   url.Values
}

type severalRow struct {
	approval.Request
	Why string // Why it is not included.
}

// severalPage shows the picked requests, or all that the inbox's filters select,
// for the reviewer to confirm.
func (v *visit) severalPage() error {
	q := v.query(append([]string{"all"}, inboxParameters...)...)
	f := q.inboxFilter()
	if q.err != nil {
		return q.err
	}
	d := severalData{Place: q.only(inboxParameters...)}
	ids := v.r.URL.Query()["pick"]
	if q.Has("all") {
		f.Limit = approval.MaxTogether
		page, err := v.view.List(v.r.Context(), &f)
		if err != nil {
			return err
		}
		ids = nil
		for _, r := range page.Requests {
			ids = append(ids, r.ID)
		}
		d.More = newPager(q, page).Next
	}
	var picks []approval.Pick
	for _, id := range ids {
		picks = append(picks, approval.Pick{RequestID: id})
	}
	if len(picks) > 0 {
		if err := checkPicks(picks, false); err != nil {
			return err
		}
	}
	return v.confirmSeveral(http.StatusOK, d, picks)
}

func (v *visit) confirmSeveral(status int, d severalData, picks []approval.Pick) error {
	all, err := v.trySeveral(approval.DecisionApprove, picks)
	if err != nil {
		return err
	}
	v.sortOut(&d, all)
	if d.Meters, err = v.metersForAll(d.Taken); err != nil {
		return err
	}
	return v.render(status, "several", "Decide several", d)
}

func (v *visit) sortOut(d *severalData, all []picked) {
	d.Totals = sumUp(all)
	for _, p := range all {
		if p.Err != nil {
			d.NotIncluded = append(d.NotIncluded, severalRow{p.Request, v.problem(p.Err).Message})
			continue
		}
		d.Taken = append(d.Taken, severalRow{Request: p.Request})
		if p.Request.State == approval.StatePending {
			d.Waiting++
		}
	}
}

// metersForAll shows what the requests would do to their budgets together.
func (v *visit) metersForAll(rows []severalRow) ([]meter, error) {
	var together approval.Request
	for _, row := range rows {
		for _, u := range row.Budgets {
			i := slices.IndexFunc(together.Budgets, func(have approval.Usage) bool {
				return have.Budget == u.Budget && have.Tenant == u.Tenant && have.Principal == u.Principal
			})
			if i < 0 {
				together.Budgets = append(together.Budgets, u)
			} else {
				together.Budgets[i].Charge += u.Charge
			}
		}
	}
	return v.metersFor(together)
}

func (v *visit) postSeveral() error {
	if err := v.r.ParseForm(); err != nil {
		return unreadable(err)
	}
	form := v.r.PostForm
	var picks []approval.Pick
	for _, item := range form["request"] {
		id, digest, _ := strings.Cut(item, ".")
		picks = append(picks, approval.Pick{RequestID: id, Digest: digest})
	}
	if err := checkPicks(picks, true); err != nil {
		return err
	}
	what := verb(form.Get("do"))
	if what != approve && what != reject {
		return invalid("no decision was chosen")
	}
	d := severalData{Place: v.query(inboxParameters...).only(inboxParameters...), Typed: form}
	reason, err := reasonIn(form, what)
	if err != nil {
		p := v.problem(err)
		d.Problem = p.Message
		return v.confirmSeveral(p.status, d, picks)
	}
	all, err := v.decideSeveral(approval.Decision(what), picks, reason)
	if err != nil {
		return err
	}
	for i, p := range all {
		if errors.Is(p.Err, approval.ErrDecided) && v.hasDecided(p.Request, what) {
			all[i].Err = nil // The form was sent twice.
		}
	}
	d.Done = what
	v.sortOut(&d, all)
	return v.render(http.StatusOK, "several", "Your decision", d)
}
