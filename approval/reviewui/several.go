package reviewui

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/planapply/planapply/approval"
)

// This file decides several requests at once, for the page and the API alike.

// A picked is one request of a list, with how it fared or would fare.
type picked struct {
	ID string
	// Request is zero if it is out of view. It has no arguments or plan.
	Request approval.Request
	Err     error
}

// readPicked reads a request in view. Its error is for a fault of the server.
func (v *visit) readPicked(ctx context.Context, id string) (picked, error) {
	r, err := v.view.Get(ctx, id)
	if errors.Is(err, approval.ErrNotFound) {
		return picked{ID: id, Err: err}, nil
	}
	// Hundreds of these are held at once.
	r.Arguments = nil
	r.Plan = nil
	r.Brief = nil
	r.Items = nil
	r.Preview = ""
	return picked{ID: id, Request: r}, err
}

// trySeveral says how each pick would fare, and decides nothing. A pick with
// no digest takes the request as it is now.
func (v *visit) trySeveral(decision approval.Decision, picks []approval.Pick) ([]picked, error) {
	ctx := v.r.Context()
	all := make([]picked, len(picks))
	for i, pick := range picks {
		p, err := v.readPicked(ctx, pick.RequestID)
		if err != nil {
			return nil, err
		}
		if p.Err == nil {
			p.Err = v.wouldRefuse(decision, pick, p.Request)
		}
		all[i] = p
	}
	return all, nil
}

func (v *visit) wouldRefuse(decision approval.Decision, pick approval.Pick, r approval.Request) error {
	refusals, err := v.gate.CheckReviewer(v.r.Context(), r.ID, v.actingIn(r.Principal.Tenant))
	refused := refusals.Approve
	if decision == approval.DecisionReject && r.State != approval.StateApproved {
		refused = refusals.Reject
	}
	switch {
	case err != nil:
		return err
	case pick.Digest != "" && pick.Digest != r.Digest:
		return refusal(approval.ErrStale, "the plan that you saw is not this request's")
	case refused == nil && r.WhyAlone() != "":
		return refusal(approval.ErrForbidden, "this request must be decided alone, since %s", r.WhyAlone())
	}
	return refused
}

// checkPicks refuses a list before any of it is decided. The engine does too,
// but an operator's list reaches it one tenant at a time.
func checkPicks(picks []approval.Pick, needDigests bool) error {
	if len(picks) == 0 || len(picks) > approval.MaxTogether {
		return invalid("choose from 1 to %d requests", approval.MaxTogether)
	}
	listed := map[string]bool{}
	for _, pick := range picks {
		switch {
		case pick.RequestID == "" || needDigests && pick.Digest == "":
			return invalid("each request needs its id, and the digest of the plan that was read")
		case listed[pick.RequestID]:
			return invalid("request %.40q is listed twice", pick.RequestID)
		}
		listed[pick.RequestID] = true
	}
	return nil
}

// decideSeveral decides each pick, and returns them as they then stand. Its
// error means that none was decided.
func (v *visit) decideSeveral(decision approval.Decision, picks []approval.Pick, reason string) ([]picked, error) {
	// A closed tab, or a second tap, must not leave the list half decided.
	ctx := context.WithoutCancel(v.r.Context())
	all := make([]picked, len(picks))
	byTenant := map[string][]int{}
	for i, pick := range picks {
		var err error
		if all[i], err = v.readPicked(ctx, pick.RequestID); err != nil {
			return nil, err
		}
		if all[i].Err == nil {
			tenant := all[i].Request.Principal.Tenant
			byTenant[tenant] = append(byTenant[tenant], i)
		}
	}
	for _, tenant := range slices.Sorted(maps.Keys(byTenant)) {
		var own []approval.Pick
		for _, i := range byTenant[tenant] {
			own = append(own, picks[i])
		}
		results, listErr := v.gate.DecideTogether(ctx, decision, own, approval.Review{By: v.actingIn(tenant), Reason: reason})
		for n, i := range byTenant[tenant] {
			// A decision stands even if its request can no longer be read.
			after, _ := v.readPicked(ctx, all[i].ID)
			all[i].Request = after.Request
			all[i].Err = listErr
			if listErr == nil {
				all[i].Err = results[n]
			}
		}
	}
	return all, nil
}

// totals sum up the requests of a list that met no refusal.
type totals struct {
	Requests int              `json:"requests"`
	Amounts  approval.Amounts `json:"amounts,omitempty"`
	// Risk is the highest.
	Risk string `json:"risk,omitempty"`
	// Tools counts the requests of each action.
	Tools map[string]int `json:"tools,omitempty"`
}

func sumUp(all []picked) totals {
	t := totals{Amounts: approval.Amounts{}, Tools: map[string]int{}}
	var riskiest approval.Request
	for _, p := range all {
		if p.Err != nil {
			continue
		}
		t.Requests++
		if p.Request.Risk.Level > riskiest.Risk.Level {
			riskiest = p.Request
			t.Risk = riskiest.Risk.Level.String()
		}
		if p.Request.Tool != "" {
			t.Tools[p.Request.Tool]++
		}
		for unit, amount := range p.Request.Amounts {
			t.Amounts[unit] += amount // An amount has 53 bits at most, so 500 of them fit.
		}
	}
	return t
}

func (v *visit) apiDecideSeveral() error {
	var in struct {
		Decision approval.Decision `json:"decision"`
		Requests []approval.Pick   `json:"requests"`
		Reason   string            `json:"reason"`
		DryRun   bool              `json:"dry_run"`
	}
	if err := v.read(&in); err != nil {
		return err
	}
	if in.Decision != approval.DecisionApprove && in.Decision != approval.DecisionReject {
		return invalid("decision must be approve or reject")
	}
	if err := checkPicks(in.Requests, true); err != nil {
		return err
	}
	var all []picked
	var err error
	if in.DryRun {
		all, err = v.trySeveral(in.Decision, in.Requests)
	} else {
		all, err = v.decideSeveral(in.Decision, in.Requests, in.Reason)
	}
	type result struct {
		RequestID string         `json:"request_id"`
		State     approval.State `json:"state,omitempty"`
		Error     *problem       `json:"error,omitempty"`
	}
	answer := struct {
		Results []result `json:"results"`
		Totals  totals   `json:"totals"`
	}{Totals: sumUp(all)}
	for _, p := range all {
		r := result{RequestID: p.ID, State: p.Request.State}
		if p.Err != nil {
			r.Error = new(v.problem(p.Err))
		}
		answer.Results = append(answer.Results, r)
	}
	return v.answer(answer, err)
}
