package reviewui_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// follow returns where a form that was posted to from leads, and that page.
func (f *fixture) follow(user, from string, w *httptest.ResponseRecorder) (path, page string) {
	f.Helper()
	require.Equal(f, http.StatusSeeOther, w.Code, w.Body.String())
	base, err := url.Parse(f.prefix + from)
	require.NoError(f, err)
	target, err := base.Parse(w.Header().Get("Location"))
	require.NoError(f, err)
	path, inside := strings.CutPrefix(target.RequestURI(), f.prefix)
	require.True(f, inside, target)
	return path, f.page(user, path)
}

// unhooked replaces the fixture's action with one that a rule can cover.
func (f *fixture) unhooked(unit string) {
	f.op = approval.Bind(f.gate, approval.Action[payment, payment, string]{
		Name: "update_credit",
		Plan: func(_ context.Context, _ approval.Call, p payment) (payment, error) { return p, nil },
		Describe: func(p payment) approval.Impact {
			return approval.Impact{Summary: p.Summary, Amounts: approval.Amounts{unit: p.Cents}}
		},
		Apply: func(context.Context, approval.Call, payment) (string, error) { return "done", nil },
	})
}

func TestFiguresTellRequestsFromVotes(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	for i, second := range []string{"approve", "approve", "reject", "reject"} {
		r := f.queue(payment{Summary: fmt.Sprint(i), Quorum: 2})
		f.decide("sam", r, "approve")
		f.decide("kim", r, second, "reason", "checked")
	}
	page := f.page("sam", "/figures")
	assert.Contains(t, page, "Asked 4 times: 2 approved, 2 rejected. That took 8 votes.")
	assert.Contains(t, page, "<dd>50%</dd>")
}

func TestAFormSentTwiceCountsOnce(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	for _, c := range []struct {
		r  approval.Request
		do string
	}{
		{f.queue(payment{Summary: "One"}), "approve"},
		{f.queue(payment{Summary: "Two", Quorum: 2}), "approve"},
		{f.queue(payment{Summary: "Three"}), "reject"},
		{f.lose("Four"), "not-applied"},
	} {
		for range 2 {
			assert.Equal(t, http.StatusSeeOther, f.decide("sam", c.r, c.do, "reason", "checked").Code, c.r.Summary)
		}
		assert.Len(t, f.request(c.r.ID).Votes, 1)
		if c.r.Summary != "Two" {
			assert.Equal(t, http.StatusConflict, f.decide("kim", c.r, c.do, "reason", "late").Code, "another's decision is not kim's")
		}
	}

	for range 2 {
		_, page := f.follow("sam", "/rules", f.send("sam", http.MethodPost, "/rules", "pattern=pay&days=7"))
		assert.Contains(t, page, "The rule was added.")
	}
	rules, err := f.gate.AsOperator().Rules(t.Context())
	require.NoError(t, err)
	require.Len(t, rules, 1)
	for range 2 {
		_, page := f.follow("sam", "/rules", f.send("sam", http.MethodPost, "/rules", "revoke="+rules[0].ID))
		assert.Contains(t, page, "The rule was revoked.")
	}
	assert.Equal(t, http.StatusNotFound, f.send("eve", http.MethodPost, "/rules", "revoke="+rules[0].ID).Code)
}

func TestARuleIsMarkedOrWorks(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	f.unhooked("pence")
	r := f.queue(payment{Summary: "Large", Cents: 420_000})
	assert.Contains(t, f.page("sam", "/requests/"+r.ID), "£4,200.00")

	add := func(unit string) (id, page string) {
		path, page := f.follow("sam", "/rules", f.send("sam", http.MethodPost, "/rules", "pattern=update_credit&days=7&max=50&unit="+unit))
		return strings.TrimPrefix(path, "/rules?added="), page
	}
	works, page := add("£")
	assert.NotContains(t, page, "covers nothing")
	_, page = add("GBP")
	assert.Contains(t, page, "This covers nothing so far.")
	assert.Contains(t, f.send("sam", http.MethodGet, "/api/v1/rules", "").Body.String(), `"covers_nothing":"update_credit is counted in pence`)

	res, err := f.op.Run(t.Context(), people["ana"], payment{Summary: "Small", Cents: 5000}, nil)
	require.NoError(t, err)
	f.send("kim", http.MethodPost, "/rules", "revoke="+works)
	assert.Contains(t, f.page("kim", "/requests/"+res.RequestID), "allowed by a standing rule of sam (rule "+works[:8]+")")
}

func TestABudgetSaysWhatIsPromised(t *testing.T) {
	f := setup(t, budgeted, nil)
	var all []approval.Request
	for i := range 3 {
		all = append(all, f.queue(payment{Summary: fmt.Sprint(i), Cents: 190_000}))
	}
	another := f.queueAs(people["lee"], payment{Summary: "Another's budget", Cents: 7}, nil)
	for _, r := range []approval.Request{all[0], all[1], another} {
		f.decide("sam", r, "approve")
	}
	assert.Contains(t, f.page("sam", "/requests/"+all[2].ID), "£0.00 used, and £3,800.00 promised to requests that are already approved. With this that is £700.00 too much")
	assert.Contains(t, f.page("sam", "/requests/"+all[1].ID), "£1,900.00 promised to requests that are already approved. After this, £1,200.00 would be left")
	assert.Contains(t, f.send("sam", http.MethodGet, "/api/v1/requests/"+all[2].ID, "").Body.String(), `"charge":190000,"promised":380000`)
}
