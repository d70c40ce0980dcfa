package reviewui

import (
	"net/http"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/safetext"
)

// Revealing takes a POST, since it writes to the audit trail. Its answer is a
// page of its own, so the request's page never holds a revealed value.

// reveal reads the request through the view first, so that one which the
// reviewer may not see is absent.
func (v *visit) reveal(reason string) (approval.Request, []approval.Revealed, error) {
	req, err := v.view.Get(v.r.Context(), v.id)
	if err != nil {
		return req, nil, err
	}
	revealed, err := v.gate.Reveal(v.r.Context(), req.ID, approval.Review{By: v.actingIn(req.Principal.Tenant), Reason: reason})
	return req, revealed, err
}

type revealedData struct {
	approval.Request
	Values []revealedValue
}

type revealedValue struct {
	Path  string
	Lines []string
}

func (v *visit) postReveal() error {
	req, revealed, err := v.reveal("")
	if err != nil {
		return err
	}
	d := revealedData{Request: req}
	for _, r := range revealed {
		d.Values = append(d.Values, revealedValue{Path: r.Path, Lines: safetext.Fields(r.Value, 0, 0)})
	}
	return v.render(http.StatusOK, "revealed", "What a guess hid", d)
}

func (v *visit) apiReveal() error {
	var in struct {
		Reason string `json:"reason"`
	}
	if err := v.read(&in); err != nil {
		return err
	}
	_, revealed, err := v.reveal(in.Reason)
	return v.answer(list("revealed", revealed), err)
}
