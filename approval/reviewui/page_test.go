package reviewui_test

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/reviewui"
)

var budgeted = approval.Options{Budgets: []approval.Budget{{Unit: "gbp_cents", Limit: 500_000, Window: 24 * time.Hour}}}

func TestReadAndApprove(t *testing.T) {
	f := setup(t, budgeted, nil)
	r := f.queue(payment{Summary: "Pay Bolt Ltd", Cents: 123_405})
	assert.Contains(t, f.page("sam", "/"), `href="requests/`+r.ID+`"`)
	page := f.page("sam", "/requests/"+r.ID)
	for _, want := range []string{"Pay Bolt Ltd", "£1,234.05", "£3,765.95 would be left", "Above the limit.", "in 23 hours", "2 Mar 2030, 09:00 UTC", "Sent for review", r.Digest} {
		assert.Contains(t, page, want)
	}
	require.Equal(t, http.StatusSeeOther, f.decide("sam", r, "approve", "reason", "checked").Code)
	assert.Equal(t, approval.StateApproved, f.request(r.ID).State)
	assert.Contains(t, f.page("sam", "/requests/"+r.ID), "Approved by sam: <bdi>checked")
	assert.Contains(t, f.page("sam", "/"), "Nothing is waiting")
	assert.Contains(t, f.page("sam", "/history"), "Pay Bolt Ltd")
	assert.Contains(t, f.page("sam", "/rules"), "no standing rules")
	assert.Contains(t, f.page("sam", "/figures"), "Asked 1 time: 1 approved, 0 rejected")
}

func TestRejectAndOverrule(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	r := f.queue(payment{Summary: "Pay"})
	require.Equal(t, http.StatusSeeOther, f.decide("sam", r, "approve").Code)

	late := f.decide("kim", r, "reject", "reason", "wrong payee")
	assert.Equal(t, http.StatusConflict, late.Code)
	assert.Contains(t, late.Body.String(), "already approved")
	assert.Contains(t, late.Body.String(), ">wrong payee</textarea>", "what was typed is kept")
	assert.Contains(t, late.Body.String(), "Reject before it starts")

	require.Equal(t, http.StatusSeeOther, f.decide("kim", r, "reject", "reason", "wrong payee", "overrule", "yes").Code)
	assert.Equal(t, approval.StateRejected, f.request(r.ID).State)
	assert.NotContains(t, f.page("sam", "/requests/"+r.ID), "<form")
}

func TestQuorumAndPhrase(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	r := f.queue(payment{Summary: "Pay", Quorum: 2, Phrase: "bolt/ltd"})
	path := "/requests/" + r.ID
	assert.NotContains(t, f.page("kim", path), "Yours is the last approval")
	for user, why := range map[string]string{"ana": "your own request", "lee": "do not have that role"} {
		assert.Contains(t, f.page(user, path), why)
		assert.NotContains(t, f.page(user, path), `value="approve"`)
		assert.Equal(t, http.StatusForbidden, f.decide(user, r, "approve", "phrase", "bolt/ltd").Code)
	}
	assert.Equal(t, http.StatusBadRequest, f.decide("sam", r, "approve", "phrase", "bolt").Code)
	require.Equal(t, http.StatusSeeOther, f.decide("sam", r, "approve", "phrase", "bolt/ltd").Code)
	assert.Contains(t, f.page("sam", path), "You have approved this. It still needs 1 finance reviewer.")
	assert.Contains(t, f.page("kim", path), "Yours is the last approval")
	assert.Contains(t, f.page("sam", "/"), "You approved")
	assert.NotContains(t, f.page("kim", "/"), "You approved")
	assert.Equal(t, approval.StatePending, f.request(r.ID).State)
	require.Equal(t, http.StatusSeeOther, f.decide("kim", r, "approve", "phrase", "bolt/ltd").Code)
	assert.Equal(t, approval.StateApproved, f.request(r.ID).State)
}

func TestResolve(t *testing.T) {
	f := setup(t, budgeted, nil)
	for do, want := range map[string]approval.State{"applied": approval.StateApplied, "not-applied": approval.StateFailed} {
		r := f.lose("Lost " + do)
		assert.Contains(t, f.page("sam", "/"), "See what needs checking")
		assert.Contains(t, f.page("sam", "/unknown"), r.ID)
		assert.Contains(t, f.page("sam", "/requests/"+r.ID), r.IdempotencyKey)
		assert.Equal(t, http.StatusBadRequest, f.decide("sam", r, "").Code)
		require.Equal(t, http.StatusSeeOther, f.decide("sam", r, do).Code)
		assert.Equal(t, want, f.request(r.ID).State)
	}
	assert.Contains(t, f.page("sam", "/unknown"), "Nothing needs checking")
	assert.Contains(t, f.page("sam", "/figures"), "£1.00 used, £4,999.00 left")
}

func TestRules(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	for _, bad := range []string{"pattern=&days=7", "pattern=pay", "pattern=pay&days=7&max=5", "pattern=pay&days=7&unit=rows", "pattern=pay&days=7&unit=rows&max=-1",
		"pattern=pay&days=7&unit=rows&max=1.50", "pattern=pay&days=7&unit=£&max=1,50", "pattern=pay&days=7&unit=£&max=1.500"} {
		assert.Equal(t, http.StatusBadRequest, f.send("sam", http.MethodPost, "/rules", bad).Code, bad)
	}
	require.Equal(t, http.StatusSeeOther, f.send("sam", http.MethodPost, "/rules", "pattern=pay*&principal=ana&days=7&unit=£&max=50").Code)
	rules, err := f.gate.AsOperator().Rules(t.Context())
	require.NoError(t, err)
	require.Len(t, rules, 1)
	assert.Equal(t, approval.Amounts{"gbp_cents": 5000}, rules[0].Max)
	assert.Equal(t, 7*24*time.Hour, rules[0].ExpiresAt.Sub(rules[0].CreatedAt))
	assert.Contains(t, f.page("kim", "/rules"), "for <bdi>ana</bdi>, up to £50.00 each time")

	assert.NotContains(t, f.page("eve", "/rules"), rules[0].ID)
	assert.Equal(t, http.StatusNotFound, f.send("eve", http.MethodPost, "/rules", "revoke="+rules[0].ID).Code)
	require.Equal(t, http.StatusSeeOther, f.send("kim", http.MethodPost, "/rules", "revoke="+rules[0].ID).Code)
	assert.Contains(t, f.page("kim", "/rules"), "no standing rules")
}

var (
	summaries = regexp.MustCompile(`<bdi>(Payment \d+)</bdi>`)
	nextLink  = regexp.MustCompile(`rel="next" href="([^"]+)"`)
)

// walk follows a listing to its end.
func (f *fixture) walk(path, query string) (found []string) {
	for {
		page := f.page("sam", path+query)
		for _, m := range summaries.FindAllStringSubmatch(page, -1) {
			found = append(found, m[1])
		}
		next := nextLink.FindStringSubmatch(page)
		if next == nil {
			return found
		}
		query = html.UnescapeString(next[1])
	}
}

func TestPagingAndFilters(t *testing.T) {
	f := setup(t, approval.Options{ApprovalTTL: 100 * time.Hour}, nil)
	var all []string
	for _, user := range []string{"ana", "lee", "kim"} { // One day each.
		for range 670 {
			all = append(all, fmt.Sprint("Payment ", len(all)))
			f.queueAs(people[user], payment{Summary: all[len(all)-1]}, nil)
		}
		f.elapsed.Add(int64(24 * time.Hour))
	}
	assert.Equal(t, all, f.walk("/", ""))
	slices.Reverse(all)
	assert.Equal(t, all, f.walk("/", "?order=newest"))
	assert.Equal(t, all[:670], f.walk("/history", "?principal=kim&state=pending&tool=p*"))
	assert.Equal(t, all[670:1340], f.walk("/history", "?from=2030-03-02&to=2030-03-02"))
	assert.Empty(t, f.walk("/history", "?state=applied"))
	assert.Empty(t, f.walk("/history", "?tool=refund"))
	for _, bad := range []string{"/history?from=yesterday", "/history?state=odd", "/?cursor=x", "/figures?days=0", "/rules?page=-1"} {
		assert.Equal(t, http.StatusBadRequest, f.send("sam", http.MethodGet, bad, "").Code, bad)
	}
}

func TestLargePlanIsBoundedAndReadable(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	rows := make([]map[string]int, 5000)
	for i := range rows {
		rows[i] = map[string]int{"id": 70000 + i}
	}
	extra, err := json.Marshal(map[string]any{"a_rows": rows, "body": strings.Repeat("x", 900_000) + "THE END", "z_payee": "Bolt Ltd"})
	require.NoError(t, err)
	r := f.queue(payment{Summary: "Pay", Extra: extra})

	page := f.page("sam", "/requests/"+r.ID)
	assert.Less(t, len(page), 40_000)
	assert.Contains(t, page, "Bolt Ltd", "a large field must not crowd out a later one")
	assert.Regexp(t, `x… \[899035 chars not shown\] …x+THE END`, page)
	assert.Regexp(t, `(?s)70000.*4,854 more not shown.*74999`, page)
	assert.Contains(t, page, "Left out: 4,854 of 5,004 values. Cut short: 1 text.")

	whole := f.send("sam", http.MethodGet, "/requests/"+r.ID+"/plan.txt", "")
	assert.Equal(t, "text/plain; charset=utf-8", whole.Header().Get("Content-Type"))
	assert.Equal(t, 2, strings.Count(whole.Body.String(), "THE END"), "in the plan and in the arguments")
	assert.Equal(t, 2, strings.Count(whole.Body.String(), "id: 74999\n"))
}

func TestPlanValuesReadAsTheyAre(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	r := f.queue(payment{Summary: "Pay", Extra: json.RawMessage(`{"order_id":9007199254740993,"Order id":"null","a":null,"b":true,"c":"","d":[]}`)})
	page := f.page("sam", "/requests/"+r.ID)
	for _, want := range []string{
		`Order id</bdi></dt><dd><bdi class="value">9007199254740993<`, `&#34;Order id&#34;</bdi></dt><dd><bdi class="value">null<`,
		"A</bdi></dt><dd><em>not set<", "B</bdi></dt><dd><em>yes<", "C</bdi></dt><dd><em>empty<", "D</bdi></dt><dd><em>empty<",
	} {
		assert.Contains(t, page, want)
	}
}

func TestAdvisoryRequestIsNotCalledCarriedOut(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	f.op = approval.Bind(f.gate, approval.Action[payment, payment, string]{
		Name: "request_approval", Advisory: true,
		Plan:  func(_ context.Context, _ approval.Call, p payment) (payment, error) { return p, nil },
		Apply: func(context.Context, approval.Call, payment) (string, error) { return "go", nil },
	})
	r := f.queue(payment{Summary: "Pay"})
	assert.Contains(t, f.page("sam", "/requests/"+r.ID), "the server cannot check them")
	require.Equal(t, http.StatusSeeOther, f.decide("sam", r, "approve").Code)
	_, err := f.op.Resume(t.Context(), r.ID)
	require.NoError(t, err)
	assert.Contains(t, f.page("sam", "/requests/"+r.ID), "the server does not know the result")
}

func TestZoneAndAmountOptions(t *testing.T) {
	f := setup(t, approval.Options{}, &reviewui.Options{
		Location:     time.FixedZone("JST", 9*3600),
		FormatAmount: func(_ string, n int64) string { return fmt.Sprint(n, "p") },
	})
	w := f.send("sam", http.MethodGet, "/requests/"+f.queue(payment{Summary: "Pay", Cents: 75}).ID, "")
	assert.Contains(t, w.Body.String(), "2 Mar 2030, 18:00 JST")
	assert.Contains(t, w.Body.String(), ">75p<")
	assert.NotContains(t, w.Body.String(), "data-local-times")
}
