package reviewui_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/reviewui"
)

func TestSeveralAreConfirmedAndDecidedAsListed(t *testing.T) {
	f := setup(t, budgeted, nil)
	all := f.queueMany(4)
	quorum := f.queue(payment{Summary: "Payment for two", Cents: 1000, Quorum: 2})
	phrase := f.queue(payment{Summary: "Payment with a phrase", Cents: 7, Phrase: "go"})
	other := f.queue(payment{Summary: "Rent"})

	inbox := f.page("sam", "/?search=payment")
	assert.NotContains(t, inbox, `name="pick" value="`+phrase.ID)
	path := f.link("/", inbox, `href="([^"]+)">Decide all 6`)
	confirm := f.page("sam", path)
	for _, want := range []string{"Decide 5 requests at once", "£14.00", "£4,986.00 would be left", "Not included: 1", "it needs a typed phrase"} {
		assert.Contains(t, confirm, want)
	}

	late := f.queue(payment{Summary: "Payment that came later"})
	f.decide("kim", all[0], "reject", "reason", "a duplicate")
	status, _, _ := f.submit("sam", path, confirm, "reject", "reason", " ")
	assert.Equal(t, http.StatusBadRequest, status)
	for range 2 {
		_, _, done := f.submit("sam", path, confirm, "approve")
		for _, want := range []string{"You approved 4 requests", "must still approve 1 of them", "Not decided: 1", "a duplicate", `href="./?search=payment"`} {
			assert.Contains(t, done, want)
		}
	}
	for _, r := range all[1:] {
		assert.Equal(t, approval.StateApproved, f.request(r.ID).State)
	}
	assert.Len(t, f.request(quorum.ID).Votes, 1)
	for _, r := range []approval.Request{phrase, other, late} {
		assert.Empty(t, f.request(r.ID).Votes)
	}
	assert.Contains(t, f.page("kim", "/requests/"+all[1].ID), "Approved by sam, as one decision on 5 requests")
	assert.Contains(t, f.page("kim", "/figures"), "4 votes came from 1 decision on several at once")

	assert.Contains(t, f.page("sam", "/several?pick="+other.ID+"&pick="+late.ID), "Decide 2 requests at once")
	assert.Contains(t, f.page("sam", "/several"), "tick the requests")
	assert.NotContains(t, f.page("eve", "/several?pick="+other.ID), "Rent")
}

type decisions struct {
	Results []struct {
		State approval.State
		Error struct{ Code string }
	}
	Totals struct {
		Requests int
		Amounts  approval.Amounts
	}
}

func (f *fixture) decideSeveral(user, decision string, dryRun bool, requests ...approval.Request) *httptest.ResponseRecorder {
	picks := []approval.Pick{}
	for _, r := range requests {
		picks = append(picks, approval.Pick{RequestID: r.ID, Digest: r.Digest})
	}
	body, err := json.Marshal(map[string]any{"decision": decision, "dry_run": dryRun, "requests": picks})
	require.NoError(f, err)
	return f.send(user, http.MethodPost, "/api/v1/decisions", string(body))
}

func TestAPIDecidesSeveralEachByItself(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	all := f.queueMany(3)
	all[2].Digest = all[1].Digest
	foreign := f.queueAs(people["eve"], payment{Summary: "Theirs", Cents: 5}, nil)
	all = append(all, f.queue(payment{Summary: "Phrase", Phrase: "go"}), foreign)

	for _, wrong := range [][]approval.Request{nil, {all[0], all[0]}, {all[0], {ID: all[1].ID}}} {
		f.refuses("invalid_arguments", http.StatusBadRequest, f.decideSeveral("sam", "approve", false, wrong...))
	}
	f.refuses("invalid_arguments", http.StatusBadRequest, f.decideSeveral("sam", "approve_always", false, all...))
	for _, state := range []approval.State{approval.StatePending, approval.StateApproved} {
		answer := decode[decisions](f, http.StatusOK, f.decideSeveral("sam", "approve", state == approval.StatePending, all...))
		var codes []string
		for _, result := range answer.Results {
			codes = append(codes, result.Error.Code)
		}
		assert.Equal(t, []string{"", "", "stale", "forbidden", "not_found"}, codes)
		assert.Equal(t, state, answer.Results[0].State)
		assert.Equal(t, state, f.request(all[0].ID).State)
		assert.Equal(t, approval.Amounts{"gbp_cents": 200}, answer.Totals.Amounts)
	}

	f.handler = reviewui.New(f.gate, byHeader, &reviewui.Options{AllTenants: true})
	answer := decode[decisions](f, http.StatusOK, f.decideSeveral("sam", "reject", false, f.request(all[2].ID), foreign, all[0]))
	assert.Equal(t, 2, answer.Totals.Requests, "an operator decides across tenants, and overrules nothing")
}
