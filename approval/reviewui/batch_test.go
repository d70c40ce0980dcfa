package reviewui_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// queueBatch makes a pending batch of five payments of £100.
func (f *fixture) queueBatch(name string) approval.Request {
	var items []payment
	for i := range 5 {
		items = append(items, payment{Summary: fmt.Sprint(name, "-", i), Cents: 100_00})
	}
	plan, err := f.op.PlanBatch(f.Context(), people["ana"], items, nil)
	require.NoError(f, err)
	_, err = f.op.ApplyBatch(f.Context(), people["ana"], plan.Ticket, nil)
	require.ErrorIs(f, err, approval.ErrPending)
	return f.request(plan.RequestID)
}

func (f *fixture) itemStates(batch approval.Request) string {
	var states []string
	for _, item := range f.request(batch.ID).Items {
		states = append(states, string(item.State))
	}
	return strings.Join(states, " ")
}

func TestABatchIsOneRowWhoseItemsCanBeLeftOut(t *testing.T) {
	f := setup(t, budgeted, nil)
	earlier := f.queue(payment{Summary: "desk-3", Cents: 100_00})
	f.decide("sam", earlier, "approve")
	_, err := f.op.Resume(t.Context(), earlier.ID)
	require.NoError(t, err)
	desks := f.queueBatch("desk")
	lamps := f.queueBatch("lamp")

	inbox := f.page("sam", "/")
	assert.Contains(t, inbox, "2 requests")
	assert.Contains(t, inbox, "Batch of 5 pay calls, £500.00 in all")
	assert.NotContains(t, inbox, `name="pick"`)
	found := f.page("sam", "/?search=LAMP-4")
	assert.Contains(t, found, "1 request found")
	assert.Contains(t, found, lamps.ID)

	path := "/requests/" + desks.ID
	page := f.page("sam", path)
	assert.Regexp(t, `(?s)desk-3.*This repeats.*desk-0.*desk-4`, page, "the repeat comes first")
	assert.Equal(t, 5, strings.Count(page, `name="leave_out"`))
	item := f.page("sam", "/requests/"+desks.Items[0].ID)
	assert.Contains(t, item, `one item of <a href="`+desks.ID)
	assert.NotContains(t, item, `name="do"`)

	for range 2 {
		status, _, next := f.submit("sam", path, page, "approve", "leave_out", desks.Items[3].ID)
		require.Equal(t, http.StatusOK, status)
		assert.Contains(t, next, "less 1 item")
		assert.Contains(t, next, "£400.00 promised")
	}
	status, _, _ := f.submit("sam", path, page, "approve", "leave_out", desks.Items[1].ID)
	assert.Equal(t, http.StatusConflict, status, "it is too late to leave out another, and that is said")
	assert.Equal(t, "approved approved approved rejected approved", f.itemStates(desks))
	assert.Contains(t, f.page("sam", path), "After this, £4,500.00 would be left")

	f.refuses("invalid_arguments", http.StatusBadRequest, f.call(lamps, "approve", `,"leave_out":["`+desks.Items[0].ID+`"]`))
	answer := decode[approval.Request](f, http.StatusOK, f.call(lamps, "approve", `,"leave_out":["`+lamps.Items[0].ID+`"]`))
	assert.Len(t, answer.Items, 5)
	assert.Equal(t, "rejected approved approved approved approved", f.itemStates(lamps))
	assert.Contains(t, f.page("sam", "/figures"), "Asked 3 times: 3 approved, 0 rejected.")
}

func TestABatchOverBudgetSaysThatSomeOfItWillRun(t *testing.T) {
	f := setup(t, approval.Options{Budgets: []approval.Budget{{Unit: "gbp_cents", Limit: 300_00, Window: time.Hour}}}, nil)
	batch := f.queueBatch("desk")
	assert.Contains(t, f.page("sam", "/requests/"+batch.ID), "£200.00 too much. If it is approved, the items that fit go ahead")
	f.decide("sam", batch, "approve")
	_, err := f.op.Resume(t.Context(), batch.ID)
	require.ErrorIs(t, err, approval.ErrFailed)
	assert.Equal(t, "applied applied applied approved approved", f.itemStates(batch))
}
