package browser

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// A phone is a small tab that counts taps. Typing a text counts as one.
type phone struct {
	tab
	taps int
}

func newPhone(t *testing.T, scripts bool) *phone {
	p := &phone{tab: newTab(t)}
	p.do(chromedp.EmulateViewport(360, 640))
	if !scripts {
		p.turnScriptsOff()
	}
	return p
}

// tap follows a link or a button, scrolling to it if need be.
func (p *phone) tap(selector chromedp.CSS) {
	p.Helper()
	p.taps++
	require.Equal(p, http.StatusOK, p.follow(selector))
	assert.False(p, p.scrollsSideways())
}

func (p *phone) tick(selector chromedp.CSS) {
	p.Helper()
	p.taps++
	p.do(chromedp.Click(selector))
}

func (p *phone) search(text string) {
	p.Helper()
	p.tick("input[name=search]")
	p.taps += 2
	require.Equal(p, http.StatusOK, p.load(chromedp.KeyEvent(text+kb.Enter)))
}

// inReach reports whether a tap where the element is now would hit it, with no scrolling.
func (p *phone) inReach(selector string) bool {
	return eval[bool](p.tab, fmt.Sprintf(`(e => { const r = e.getBoundingClientRect();
		return r.height >= 44 && document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2) === e })(document.querySelector(%q))`, selector))
}

// waitToReach waits for a button that sits out a double tap.
func (p *phone) waitToReach(selector string) {
	p.Helper()
	for !p.inReach(selector) { // The tab's deadline ends it.
		time.Sleep(50 * time.Millisecond)
	}
}

func (s *site) count(state approval.State) int {
	n, _, err := s.gate.AsOperator().Count(s.Context(), &approval.Filter{State: state})
	require.NoError(s, err)
	return n
}

// queueBatch makes a pending batch of refunds of £50, and returns its id.
func (s *site) queueBatch(n int) string {
	var items []refundArgs
	for i := range n {
		items = append(items, order(fmt.Sprint("B-", 2000+i), 50))
	}
	plan, err := s.op.PlanBatch(s.Context(), people["ana"], items, nil)
	require.NoError(s, err)
	_, err = s.op.ApplyBatch(s.Context(), people["ana"], plan.Ticket, nil)
	require.ErrorIs(s, err, approval.ErrPending)
	return plan.RequestID
}

func TestAManagerClearsTheInboxOnAPhone(t *testing.T) {
	for name, scripts := range map[string]bool{"scripts on": true, "scripts off": false} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			p := newPhone(t, scripts)
			var ids []string
			for i := range 200 {
				ids = append(ids, s.queue(order(fmt.Sprint("A-", 1000+i), 45)))
			}
			p.signIn("sam", s.review+"/")
			assert.Contains(t, p.text(), "200 requests")

			p.search("a-1137")
			assert.Contains(t, p.text(), "1 request found")
			p.tap(".rows a")
			assert.True(t, p.inReach(approveButton) && p.inReach(rejectButton))
			p.tick(rejectButton)
			require.True(t, eval[bool](p.tab, `document.activeElement.matches("`+rejectReason+`")`), "it asks for the reason")
			p.taps++
			p.do(chromedp.KeyEvent("Refunded" + kb.Enter + "by phone"))
			p.tap(rejectButton)
			assert.Equal(t, "Refunded\nby phone", s.request(ids[137]).Votes[0].Reason)

			p.tap("header nav a")
			p.tick(".rows li:nth-child(1) .pick")
			p.tick(".rows li:nth-child(2) .pick")
			require.True(t, p.inReach(".bar button") && p.inReach(".bar a"))
			p.tap(".bar button")
			p.waitToReach(approveButton)
			p.tap(approveButton)
			assert.Contains(t, p.text(), "You approved 2 requests")

			p.tap("a.primary")
			p.tap(".bar a")
			assert.Contains(t, p.text(), "£8,865.00")
			assert.Contains(t, p.text(), "too much", "the budget will not cover them all")
			p.waitToReach(approveButton)
			p.tap(approveButton)
			assert.Contains(t, p.text(), "You approved 197 requests")
			assert.Equal(t, 199, s.count(approval.StateApproved))
			assert.Zero(t, s.count(approval.StatePending))
			assert.LessOrEqual(t, p.taps, 20)
			t.Log("taps:", p.taps)

			batch := s.queueBatch(30)
			p.tap("a.primary")
			assert.Contains(t, p.text(), "1 request")
			p.tap(".rows a")
			p.tick(".batch > li:nth-child(2) .choice")
			p.tick(".batch > li:nth-child(29) .choice")
			require.True(t, p.inReach(approveButton))
			p.tap(approveButton)
			assert.Contains(t, p.text(), "2 items of the 30 were left out")
			_, err := s.op.Resume(t.Context(), batch)
			require.NoError(t, err)
			for i, item := range s.request(batch).Items {
				assert.Equal(t, i != 1 && i != 28, item.State == approval.StateApplied, item.Summary)
			}
			assert.EqualValues(t, 28*50, s.paid.Load())
		})
	}
}

func TestADoubleTapDoesNotDecideTheNextRequest(t *testing.T) {
	s := newSite(t)
	p := newPhone(t, true)
	first := s.queue(order("A-1", 100))
	s.queue(order("A-2", 100))
	p.signIn("sam", s.page(first))
	p.tap(approveButton)
	assert.Contains(t, eval[string](p.tab, `document.querySelector("h1").innerText`), "order A-2")

	// The page's first moments are played again, since the test may have missed them.
	const at = `(ms => { const e = document.querySelector("` + approveButton + `");
		e.style.animationDuration = "1000s"; const [a] = e.getAnimations(); a.pause(); e.style.animationDuration = ""; a.currentTime = ms; return true })`
	eval[bool](p.tab, at+"(400)")
	assert.False(t, p.inReach(approveButton))
	eval[bool](p.tab, at+"(700)")
	assert.True(t, p.inReach(approveButton))
}

func TestADateFilterUsesTheBrowsersDays(t *testing.T) {
	s, b := newSite(t), newTab(t)
	created := s.request(s.queue(order("A-1", 100))).CreatedAt
	b.signIn("sam", s.review+"/history")
	// At any time, one of these has another date than UTC.
	for name, hours := range map[string]int{"Pacific/Kiritimati": 14, "Pacific/Pago_Pago": -11} {
		_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
		require.NoError(t, err)
		local := created.In(time.FixedZone(name, hours*3600))
		for days, want := range map[int]string{0: "order A-1", -1: "No request matches", 1: "No request matches"} {
			b.open(s.review + "/history")
			eval[bool](b, fmt.Sprintf(`document.querySelectorAll("input[type=date]").forEach(e => e.value = %q); true`, local.AddDate(0, 0, days).Format(time.DateOnly)))
			b.follow("#dates button")
			assert.Contains(t, b.text(), want, "%s, %d days on", name, days)
		}
	}
}
