package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// populate gives the site a day's work, and returns its pages by name.
func (s *site) populate() map[string]string {
	ctx := s.Context()
	run := func(in refundArgs, by string) string {
		id := s.queue(in)
		require.NoError(s, s.gate.Approve(ctx, id, approval.Review{By: people[by]}))
		_, err := s.op.Resume(ctx, id)
		require.Equal(s, in.Order == lostOrder, err != nil)
		return id
	}
	done := run(order("A-0950", 480), "sam")
	run(order("A-0961", 320), "kim")
	lost := run(order(lostOrder, 150), "sam")
	rejected := s.queue(order("A-0990", 410))
	require.NoError(s, s.gate.Reject(ctx, rejected, approval.Review{By: people["kim"], Reason: "Already refunded by phone"}))
	quorum := s.queue(order("A-1042", 840))
	require.NoError(s, s.gate.Approve(ctx, quorum, approval.Review{By: people["kim"], Reason: "Photos match the claim"}))
	phrase := s.queue(refundArgs{"A-1057", "Northgate Dental Practice", 2400, "Order cancelled before delivery.\nWe hope to see you again."})
	s.queue(refundArgs{"A-1063", "Juniper Studio", 120, ""})
	s.queue(order("A-1071", 95))
	again, err := s.op.Plan(ctx, people["ana"], order("A-0961", 320), nil)
	require.NoError(s, err)
	_, err = s.op.Apply(ctx, people["ana"], again.Ticket, nil)
	require.ErrorIs(s, err, approval.ErrPending)
	_, err = s.gate.AddRule(ctx, people["sam"], "send_voucher", &approval.RuleOptions{Max: approval.Amounts{"gbp_cents": 25_00}, TTL: 30 * 24 * time.Hour})
	require.NoError(s, err)
	return map[string]string{
		"inbox": s.review + "/", "history": s.review + "/history", "unknown": s.review + "/unknown",
		"batch": s.page(s.queueBatch(3)), "several": s.review + "/several?all=1", "rules": s.review + "/rules", "figures": s.review + "/figures", "missing": s.page("none"),
		"repeat": s.page(again.RequestID) + "?decided=" + done, "request": s.page(quorum), "phrase": s.page(phrase), "done": s.page(done), "lost": s.page(lost), "rejected": s.page(rejected),
	}
}

func TestEveryPageFitsInLightAndDark(t *testing.T) {
	s, b := newSite(t), newTab(t)
	pages := s.populate()
	b.signIn("sam", pages["inbox"])
	for name, url := range pages {
		b.open(url)
		assert.Empty(t, eval[[]string](b, `[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
			.filter(e => !e.labels.length).map(e => e.name)`), "fields with no label in %s", name)
		for scheme, background := range map[string]string{"light": "rgb(244, 245, 247)", "dark": "rgb(18, 21, 26)"} {
			b.setScheme(scheme)
			assert.Equal(t, background, eval[string](b, "getComputedStyle(document.body).backgroundColor"))
			for _, width := range []int64{1100, 360} {
				b.do(chromedp.EmulateViewport(width, 640))
				assert.False(t, b.scrollsSideways(), "%s at %d pixels", name, width)
				if dir := os.Getenv("PLANAPPLY_SCREENSHOTS"); dir != "" {
					png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
					require.NoError(t, err)
					require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), png, 0o644))
				}
			}
		}
	}
}
