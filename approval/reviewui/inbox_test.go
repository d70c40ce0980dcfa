package reviewui_test

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/reviewui"
)

// link returns the address that a page at from gives in the first match of pattern.
func (f *fixture) link(from, page, pattern string) string {
	f.Helper()
	m := regexp.MustCompile(pattern).FindStringSubmatch(page)
	require.NotNil(f, m, pattern)
	base, err := url.Parse(from)
	require.NoError(f, err)
	target, err := base.Parse(html.UnescapeString(m[1]))
	require.NoError(f, err)
	return target.RequestURI()
}

var hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)

// submit sends a page's first form as a browser would, with the button do.
func (f *fixture) submit(user, from, page, do string, more ...string) (status int, path, next string) {
	f.Helper()
	_, form, _ := strings.Cut(page, `<form method="post"`)
	form, _, _ = strings.Cut(form, "</form>")
	values := url.Values{"do": {do}}
	for _, m := range hiddenField.FindAllStringSubmatch(form, -1) {
		values.Add(m[1], m[2])
	}
	for i := 0; i < len(more); i += 2 {
		values.Set(more[i], more[i+1])
	}
	action := f.link(from, form, `action="([^"]+)"`)
	w := f.send(user, http.MethodPost, action, values.Encode())
	if w.Code != http.StatusSeeOther {
		return w.Code, action, w.Body.String()
	}
	path, next = f.follow(user, action, w)
	return http.StatusOK, path, next
}

func (f *fixture) queueMany(n int) (all []approval.Request) {
	for i := range n {
		all = append(all, f.queue(payment{Summary: fmt.Sprintf("Payment %03d", i), Cents: 100}))
	}
	return all
}

func TestTheInboxIsSearchedCountedAndPaged(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	all := f.queueMany(110)
	f.queueAs(people["lee"], payment{Summary: "Rent & rates"}, nil)

	first := f.page("sam", "/?search=payment")
	assert.Contains(t, first, "110 requests found")
	assert.NotContains(t, first, `rel="prev"`)
	second := f.page("sam", f.link("/", first, `rel="next" href="([^"]+)"`))
	third := f.page("sam", f.link("/", second, `rel="next" href="([^"]+)"`))
	assert.Contains(t, third, "110 requests found")
	assert.Len(t, summaries.FindAllString(third, -1), 10)
	back := f.page("sam", f.link("/", third, `rel="prev" href="([^"]+)"`))
	assert.Equal(t, summaries.FindAllString(second, -1), summaries.FindAllString(back, -1))

	assert.Contains(t, f.page("sam", "/?search=LEE+%26+"), "1 request found")
	assert.Contains(t, f.page("sam", "/?tool=p*&risk="+all[0].Risk.Level.String()), "111 requests found")
	for _, none := range []string{"search=nothing", "tool=refund", "risk=low"} {
		assert.Contains(t, f.page("sam", "/?"+none), "No waiting request matches.")
	}
	assert.Equal(t, http.StatusBadRequest, f.send("sam", http.MethodGet, "/?risk=some", "").Code)

	listed := fetch[struct {
		approval.Page
		Count    int
		Complete bool `json:"count_complete"`
	}](f, "requests?state=pending&search=payment+10&limit=3")
	assert.Equal(t, 11, listed.Count)
	assert.True(t, listed.Complete)
	assert.Equal(t, all[109].ID, listed.Requests[0].ID)
}

func TestADecisionLeadsToTheNextRequest(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	first := f.queue(payment{Summary: "Bolt & Co one"})
	second := f.queue(payment{Summary: "Bolt & Co two"})
	f.queue(payment{Summary: "Someone else"})
	f.queue(payment{Summary: "Bolt & Co for finance", Quorum: 2})
	last := f.queue(payment{Summary: "Bolt & Co three"})
	const place = "search=bolt+%26"

	path := f.link("/", f.page("lee", "/?"+place), `href="(requests/`+second.ID+`[^"]*)"`)
	_, path, page := f.submit("lee", path, f.page("lee", path), "approve")
	assert.Equal(t, "/requests/"+last.ID+"?decided="+second.ID+"&"+place, path, "it passes what is filtered out or not lee's to decide")
	assert.Regexp(t, `(?s)You approved.*Bolt &amp; Co two`, page)
	assert.Equal(t, "/?"+place, f.link(path, page, `href="([^"]+)">‹ Inbox`))

	skip := f.link(path, page, `href="([^"]+)">Skip`)
	path, page = f.follow("lee", skip, f.send("lee", http.MethodGet, skip, ""))
	assert.Equal(t, "/requests/"+first.ID+"?"+place, path, "it goes round to the start")
	_, path, page = f.submit("lee", path, page, "reject", "reason", "no")
	_, _, page = f.submit("lee", path, page, "approve")
	assert.Contains(t, page, "No other request in this list is waiting for you.")
	assert.NotContains(t, f.page("kim", "/requests/"+last.ID+"?decided="+second.ID), "You approved", "a link cannot claim a decision")
}

func TestAnUnchangedInboxIsNotMadeAgain(t *testing.T) {
	asked := 0
	f := setup(t, approval.Options{CanReview: func(context.Context, approval.Principal, approval.Request) (bool, error) {
		asked++
		return true, nil
	}}, nil)
	r := f.queue(payment{Summary: "Pay", Quorum: 2})
	tag := `"none"`
	poll := func() int {
		w := f.send("sam", http.MethodGet, "/", "", "If-None-Match", tag)
		tag = w.Header().Get("ETag")
		return w.Code
	}
	require.Equal(t, http.StatusOK, poll())
	asked = 0
	assert.Equal(t, http.StatusNotModified, poll())
	assert.Zero(t, asked)
	for _, change := range []func(){
		func() { f.decide("kim", r, "approve") },
		func() { f.queue(payment{Summary: "Another"}) },
		func() { f.elapsed.Add(int64(time.Minute)) },
	} {
		change()
		assert.Equal(t, []int{http.StatusOK, http.StatusNotModified}, []int{poll(), poll()})
	}
}

func TestAReasonIsKeptAsTyped(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	r := f.queue(payment{Summary: "Pay"})
	for _, bad := range []string{"", " \r\n\t", strings.Repeat("x", 501)} {
		assert.Equal(t, http.StatusBadRequest, f.decide("sam", r, "reject", "reason", bad).Code)
	}
	typed := strings.Repeat("Paid once\n", 49) + "by cheque." // As long as the field allows.
	require.Equal(t, http.StatusSeeOther, f.decide("sam", r, "reject", "reason", strings.ReplaceAll(typed, "\n", "\r\n")).Code)
	after := f.request(r.ID)
	assert.Equal(t, typed, after.Votes[0].Reason)
	assert.Contains(t, after.Message, "Paid once Paid once by cheque.")
	page := f.page("sam", "/requests/"+r.ID)
	assert.Contains(t, page, typed)
	assert.NotContains(t, page, `\n`)
}

func TestNoFormIsOfferedThatWouldBeRefused(t *testing.T) {
	f := setup(t, approval.Options{CanReview: func(_ context.Context, who approval.Principal, _ approval.Request) (bool, error) {
		return who.ID != "eve", nil
	}}, &reviewui.Options{AllTenants: true, RoleHelp: "Ask Kim."})
	voted := f.queue(payment{Summary: "Voted", Quorum: 2})
	f.decide("sam", voted, "approve")
	lost := f.queue(payment{Summary: "Lost", Quorum: 1, Lose: true})
	f.decide("sam", lost, "approve")
	_, err := f.op.Resume(t.Context(), lost.ID)
	require.ErrorIs(t, err, approval.ErrUnknown)
	plain := f.queue(payment{Summary: "Plain"})

	buttons := regexp.MustCompile(`name="do" value="([\w-]+)"`)
	for _, c := range []struct {
		user string
		r    approval.Request
		want string
	}{
		{"eve", plain, ""}, {"lee", plain, "approve reject"},
		{"sam", voted, "reject"}, {"kim", voted, "approve reject"}, {"lee", voted, ""}, {"ana", voted, "reject"},
		{"lee", lost, ""}, {"ana", lost, ""}, {"eve", lost, ""}, {"kim", lost, "applied not-applied"},
	} {
		page := f.page(c.user, "/requests/"+c.r.ID)
		var offered []string
		for _, m := range buttons.FindAllStringSubmatch(page, -1) {
			offered = append(offered, m[1])
		}
		assert.Equal(t, c.want, strings.Join(offered, " "), "%s on %s", c.user, c.r.Summary)
		assert.Equal(t, len(offered) < 2, strings.Contains(page, "Ask Kim."), "%s on %s", c.user, c.r.Summary)
	}
}

func TestRepeatsAndEndingsAreShown(t *testing.T) {
	f := setup(t, approval.Options{RepeatWindow: -1, Budgets: []approval.Budget{{Unit: approval.Calls, Limit: 1, Window: time.Hour}}}, nil)
	f.op = approval.Bind(f.gate, approval.Action[payment, payment, string]{
		Name: "pay", Once: time.Hour,
		Plan:     func(_ context.Context, _ approval.Call, p payment) (payment, error) { return p, nil },
		Describe: func(p payment) approval.Impact { return approval.Impact{Summary: p.Summary, Key: "order-1"} },
		Apply:    func(context.Context, approval.Call, payment) (string, error) { return "paid", nil },
	})
	first := f.queue(payment{Summary: "First"})
	second := f.queue(payment{Summary: "Second"})
	third := f.queue(payment{Summary: "Third"})
	path := "/requests/" + second.ID
	opened := f.page("sam", path)
	f.decide("sam", first, "approve")
	_, err := f.op.Resume(t.Context(), first.ID)
	require.NoError(t, err)

	status, _, page := f.submit("sam", path, opened, "approve")
	assert.Equal(t, http.StatusConflict, status, "that page did not show the repeat")
	assert.Contains(t, page, `This repeats <a href="`+first.ID+`">another request</a>, which was carried out.`)
	assert.Contains(t, f.page("sam", "/"), ">Repeat<")
	f.submit("sam", path, page, "approve")
	require.Equal(t, approval.StateApproved, f.request(second.ID).State)

	assert.Equal(t, approval.StatePending, decode[approval.Request](f, http.StatusOK, f.call(third, "approve", "")).State)
	assert.Equal(t, approval.StateApproved, decode[approval.Request](f, http.StatusOK, f.call(third, "approve", `,"repeats":"`+first.ID+`"`)).State)

	_, err = f.op.Resume(t.Context(), second.ID)
	require.ErrorIs(t, err, approval.ErrOverBudget)
	assert.Regexp(t, `(?s)Cannot start.*it cannot start: .*Held up`, f.page("sam", path))
	require.NoError(t, f.gate.Withdraw(t.Context(), second.ID, people["ana"]))
	assert.Regexp(t, `(?s)The requester withdrew this.*Withdrawn by the requester`, f.page("sam", path))
}
