package reviewui_test

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// purge plans the deletion of n ids, which are not in its arguments.
func (f *fixture) purge(n int, impact approval.Impact) (path string) {
	op := approval.Bind(f.gate, approval.Action[struct{}, map[string][]string, string]{
		Name: "purge",
		Plan: func(context.Context, approval.Call, struct{}) (map[string][]string, error) {
			var ids []string
			for i := range n {
				ids = append(ids, fmt.Sprintf("Cus-%04d", i))
			}
			return map[string][]string{"ids": ids}, nil
		},
		Describe: func(map[string][]string) approval.Impact { return impact },
		Apply:    func(context.Context, approval.Call, map[string][]string) (string, error) { return "", nil },
	})
	plan, err := op.Plan(f.Context(), people["ana"], struct{}{}, nil)
	require.NoError(f, err)
	return "/requests/" + plan.RequestID
}

func TestThePageSaysWhichPlanItShows(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	count := map[string]int{"count": 5000}
	assert.Contains(t, f.page("sam", f.purge(3, approval.Impact{})), "exactly as shown")

	whole := f.page("sam", f.purge(5000, approval.Impact{Brief: count}))
	assert.NotContains(t, whole, "exactly as shown")
	for _, want := range []string{"The short view that the agent was given", "The effect itself", "Search all 5,000 values", "including what this page leaves out"} {
		assert.Contains(t, whole, want)
	}

	private := f.purge(5000, approval.Impact{Details: count})
	assert.NotContains(t, f.page("sam", private), "exactly as shown")
	for _, path := range []string{private, private + "/plan", private + "/plan.txt", "/api/v1" + private} {
		body := f.send("sam", http.MethodGet, path, "").Body.String()
		assert.Regexp(t, `server's description|"plan_is_details":true`, body, path)
		assert.NotContains(t, body, "Cus-", path)
	}
	assert.Contains(t, f.page("sam", private+"/plan?search=cus"), "Nothing found")
}

func TestALargePlanIsPagedAndSearchable(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	path := f.purge(450, approval.Impact{}) + "/plan"
	first := f.page("sam", path)
	assert.Contains(t, first, "Showing 1 to 200 of 451")
	assert.Contains(t, first, `href="?page=2"`)
	last := f.page("sam", path+"?page=3")
	assert.Contains(t, last, "Cus-0449")
	assert.NotContains(t, last, "Cus-0399")
	assert.NotContains(t, last, `rel="next"`)
	assert.Contains(t, f.page("sam", path+"?page=9"), "past the end")
	assert.Contains(t, f.page("sam", path+"?search=+cUS-031"), "Showing 1 to 10 of 10 found")
	assert.Contains(t, f.page("sam", path+"?search=ids"), `href="?page=2&amp;search=ids"`)
	assert.Equal(t, http.StatusBadRequest, f.send("sam", http.MethodGet, path+"?page=0", "").Code)
	assert.Equal(t, http.StatusNotFound, f.send("eve", http.MethodGet, path, "").Code)

	var ids []string
	for next := "start"; next != ""; {
		var page struct {
			Values []struct{ Path, Value string }
			Next   string
		}
		address := "/api/v1" + path + "?search=cus&limit=150&cursor=" + strings.TrimPrefix(next, "start")
		require.NoError(t, json.Unmarshal(f.send("sam", http.MethodGet, address, "").Body.Bytes(), &page))
		for _, v := range page.Values {
			require.Equal(t, fmt.Sprintf("plan.ids[%d]", len(ids)), v.Path)
			ids = append(ids, v.Value)
		}
		next = page.Next
	}
	assert.Len(t, ids, 450)
}

func TestASearchFindsTextAcrossTheRowsOfALongValue(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	text := strings.Repeat("é", 998) + "<b>needle" + strings.Repeat("x", 3000)
	r := f.queue(payment{Summary: "Pay", Extra: json.RawMessage(`{"<i>":"` + text + `"}`)})
	found := f.page("sam", "/requests/"+r.ID+"/plan?search=needle")
	assert.Contains(t, found, "part 1")
	assert.NotContains(t, found, "part 3")
	assert.NotContains(t, found, "<b>")
	assert.NotContains(t, found, "<i>")
}

func TestAReviewerRevealsWhatAGuessHid(t *testing.T) {
	f := setup(t, approval.Options{}, nil)
	r := f.queue(payment{Summary: "Pay", Quorum: 1, Extra: json.RawMessage(`{"payees":{"Victoria's Secret":98765},"secret":"<prod/db>"}`)})
	path := "/requests/" + r.ID
	page := f.page("sam", path)
	assert.Contains(t, page, "Hidden on a guess")
	assert.Contains(t, page, r.ID+"/reveal")
	assert.NotContains(t, page, "exactly as shown")
	assert.Contains(t, f.page("sam", "/several?pick="+r.ID), "Hidden on a guess")
	assert.NotContains(t, f.page("lee", path), "/reveal")
	assert.Contains(t, f.page("sam", path+"/plan?search=98765"), "Nothing found")

	for user, want := range map[string]int{"lee": http.StatusForbidden, "ana": http.StatusForbidden, "eve": http.StatusNotFound, "": http.StatusUnauthorized} {
		assert.Equal(t, want, f.send(user, http.MethodPost, "/api/v1"+path+"/reveal", "{}").Code, user)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, f.send("sam", http.MethodGet, path+"/reveal", "").Code)
	assert.Equal(t, http.StatusForbidden, f.send("sam", http.MethodPost, path+"/reveal", "", "Sec-Fetch-Site", "cross-site").Code)
	assert.NotContains(t, f.page("sam", path), "were seen")

	revealed := f.send("sam", http.MethodPost, path+"/reveal", "").Body.String()
	assert.Contains(t, revealed, "98765")
	assert.Contains(t, revealed, html.EscapeString("<prod/db>"))
	assert.JSONEq(t, `{"revealed":[{"path":"extra.payees.\"Victoria's Secret\"","value":98765},{"path":"extra.secret","value":"<prod/db>"}]}`,
		f.send("kim", http.MethodPost, "/api/v1"+path+"/reveal", `{"reason":"to check the target"}`).Body.String())

	page = f.page("sam", path)
	for _, want := range []string{"were seen by sam", "were seen by kim", "to check the target"} {
		assert.Contains(t, page, want)
	}
	assert.NotContains(t, page, "prod/db")
}
