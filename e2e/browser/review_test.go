package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

const (
	approveButton = "button[value=approve]"
	rejectButton  = "button[value=reject]"
	rejectReason  = "textarea[required]"
)

func order(id string, pounds int64) refundArgs {
	return refundArgs{Order: id, Customer: "Bolt Ltd", Pounds: pounds, Note: "Sorry that the desks arrived damaged."}
}

func TestApprove(t *testing.T) {
	s, b := newSite(t), newTab(t)
	c := s.call(order("A-1042", 250))
	b.open(c.link)
	assert.NotContains(t, b.text(), "Bolt", "the link signs nobody in")

	require.Equal(t, http.StatusOK, b.signIn("sam", c.link))
	for _, want := range []string{"Refund £250 to Bolt Ltd for order A-1042", "Visa ending 4242", "£210.00", "£4,750.00 would be left", "ana@acme.example"} {
		assert.Contains(t, b.text(), want)
	}
	require.True(t, c.waiting())
	require.Zero(t, s.paid.Load(), "the client's accept approves nothing")

	require.Equal(t, http.StatusOK, b.follow(approveButton))
	assert.Contains(t, c.text(), "re_A-1042")
	assert.False(t, c.result.IsError)
	assert.EqualValues(t, 250, s.paid.Load())
	assert.Equal(t, people["sam"], s.request(path.Base(c.link)).Votes[0].By)
}

func TestReject(t *testing.T) {
	s, b := newSite(t), newTab(t)
	c := s.call(order("A-1042", 250))
	b.signIn("sam", s.review+"/")
	b.follow(".rows a")
	b.fill(rejectReason, "Already refunded by phone")
	require.Equal(t, http.StatusOK, b.follow(rejectButton))
	assert.Contains(t, b.text(), "This was rejected")
	assert.Regexp(t, "^rejected: .*sam@acme.example.*Already refunded by phone", c.text())
	assert.True(t, c.result.IsError)
	assert.Zero(t, s.paid.Load())
}

func TestQuorum(t *testing.T) {
	s, ana, sam, kim := newSite(t), newTab(t), newTab(t), newTab(t)
	c := s.call(order("A-1042", 2400))
	ana.signIn("ana", c.link)
	assert.Contains(t, ana.text(), "This is your own request")
	assert.Zero(t, eval[int](ana, `document.querySelectorAll("`+approveButton+`").length`))

	sam.signIn("sam", c.link)
	sam.fill("input[name=phrase]", "A-1043")
	require.Equal(t, http.StatusBadRequest, sam.follow(approveButton))
	sam.fill("input[name=phrase]", "A-1042")
	require.Equal(t, http.StatusOK, sam.follow(approveButton))
	assert.Contains(t, sam.text(), "It still needs 1 finance reviewer")
	require.True(t, c.waiting())
	require.Zero(t, s.paid.Load())

	kim.signIn("kim", c.link)
	assert.Contains(t, kim.text(), "sam@acme.example approved")
	kim.fill("input[name=phrase]", "A-1042")
	require.Equal(t, http.StatusOK, kim.follow(approveButton))
	assert.Contains(t, c.text(), "re_A-1042")
	assert.EqualValues(t, 2400, s.paid.Load())
}

func TestKeyboardAloneWithScriptsOff(t *testing.T) {
	s, b := newSite(t), newTab(t)
	b.turnScriptsOff()
	press := func(selector string) {
		b.tabTo(selector)
		require.Equal(t, http.StatusOK, b.load(chromedp.KeyEvent(kb.Enter)))
	}
	first := s.call(order("A-1", 100))
	b.signIn("sam", s.review+"/")
	press(".rows a")
	assert.Regexp(t, `\d{4}, \d\d:\d\d UTC`, b.text(), "times are the server's, so no script ran")
	press(approveButton)
	assert.Contains(t, first.text(), "re_A-1")

	second := s.call(order("A-2", 200))
	press("header a")
	press(".rows a")
	b.tabTo(rejectReason)
	b.do(chromedp.KeyEvent("Wrong customer"))
	press(rejectButton)
	assert.Contains(t, second.text(), "Wrong customer")
	assert.EqualValues(t, 100, s.paid.Load())

	press("header a[href$=rules]")
	b.tabTo("input[name=pattern]")
	b.load(chromedp.KeyEvent("send_receipt" + kb.Enter))
	assert.Contains(t, b.text(), "Allow send_receipt for everyone")
	press("button[name=revoke]")
	assert.Contains(t, b.text(), "no standing rules")
}

func TestInboxUpdatesButHoldsStillInUse(t *testing.T) {
	s, b := newSite(t), newTab(t)
	b.signIn("sam", s.review+"/")
	first := s.queue(order("A-1", 100))
	b.waitFor("order A-1")

	at := eval[[2]float64](b, `(({x, y}) => [x + 20, y + 20])(document.querySelector(".rows a").getBoundingClientRect())`)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]))
	s.queue(order("A-2", 100))
	require.NoError(t, s.gate.Reject(t.Context(), first, approval.Review{By: people["kim"]}))
	b.waitFor("This list has changed")
	assert.Contains(t, b.text(), "order A-1", "a row must not move under the pointer")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 1, 1))
	b.waitFor("order A-2")
	assert.NotContains(t, b.text(), "order A-1")

	b.tabTo(".rows a")
	s.queue(order("A-3", 100))
	b.waitFor("This list has changed")
	assert.Contains(t, eval[string](b, "document.activeElement.querySelector('.summary').innerText"), "order A-2")

	s.sessions.Clear()
	b.waitFor("You may have been signed out")
}

func TestARequestIsNotRedrawnUnderItsReader(t *testing.T) {
	s, b := newSite(t), newTab(t)
	id := s.queue(order("A-1", 100))
	b.signIn("sam", s.page(id))
	b.fill(rejectReason, "Half a thought")
	require.NoError(t, s.gate.Approve(t.Context(), id, approval.Review{By: people["kim"]}))
	b.waitFor("This request has moved on")
	assert.Equal(t, "Half a thought", eval[string](b, "document.activeElement.value"))

	// Once it is approved, the page follows it to its end.
	b.follow("#status a")
	assert.Contains(t, b.text(), "has not been carried out yet")
	b.load(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := s.op.Resume(ctx, id)
		return err
	}))
	assert.Contains(t, b.text(), "This was carried out.")
}

func TestTimesAreInTheBrowsersZone(t *testing.T) {
	s, b := newSite(t), newTab(t)
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	require.NoError(t, err)
	b.signIn("sam", s.page(s.queue(order("A-1", 100))))
	assert.Regexp(t, `GMT\+9|JST`, b.text())
	assert.NotContains(t, b.text(), "UTC")
}

func TestHostileTextIsText(t *testing.T) {
	const markup = `</bdi><img src=x onerror="window.ran=1"><script>window.ran=1</script>`
	s, b := newSite(t), newTab(t)
	c := s.call(refundArgs{Order: markup, Customer: "Bolt\u202e005£", Pounds: 100, Note: strings.Repeat("W", 1_000_000) + "THE END"})
	b.do(chromedp.EmulateViewport(360, 740))
	b.signIn("sam", c.link)
	for _, url := range []string{s.review + "/", s.review + "/history", c.link} {
		b.open(url)
		text := b.text()
		assert.Contains(t, text, markup)
		assert.Contains(t, text, `Bolt\u202e005£`)
		assert.NotContains(t, text, "\u202e")
		assert.Less(t, len(text), 5000)
		assert.False(t, eval[bool](b, `"ran" in window || document.querySelector("main img, main script") !== null`))
		assert.False(t, b.scrollsSideways())
	}
	assert.Regexp(t, `W… \[999036 chars not shown\] …W+THE END`, b.text())
	b.follow(".plan > .notice a")
	assert.True(t, eval[bool](b, `document.body.textContent.includes("WTHE END") && !("ran" in window)`))
}

func TestOthersAreRefused(t *testing.T) {
	s, sam, eve := newSite(t), newTab(t), newTab(t)
	link := s.page(s.queue(order("A-1", 100)))
	assert.Equal(t, http.StatusNotFound, eve.signIn("eve", link))
	assert.NotContains(t, eve.text(), "Bolt")

	// Another port is another origin to which the browser still sends the cookie.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src=%q></iframe><form method="post" action=%[1]q>
			<input type="hidden" name="digest" value=%q><button name="do" value="approve">Go</button></form>`, link, s.request(path.Base(link)).Digest)
	}))
	defer other.Close()
	sam.signIn("sam", link)
	console := chromedp.Console(sam.ctx)
	sam.open(other.URL)
	for message, err := range console {
		require.NoError(t, err, "the browser never refused to frame the page")
		if strings.Contains(fmt.Sprint(message), "frame-ancestors") {
			break
		}
	}
	assert.Equal(t, http.StatusForbidden, sam.follow("button"))
	assert.Contains(t, sam.text(), "another site")
	assert.Equal(t, approval.StatePending, s.request(path.Base(link)).State)
}
