package slack_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/slack"
	"github.com/planapply/planapply/approval/store"
)

func TestATenantsRequestsGoOnlyToItsChannel(t *testing.T) {
	s := newOffice(t).start()
	op := refunds(s.gate)
	s.queue(op, approval.Principal{ID: "ana"}, refund{Order: "no tenant"})
	s.queue(op, approval.Principal{ID: "ana", Tenant: "other"}, refund{Order: "no channel"})
	for channel, who := range map[string]approval.Principal{"C0ACME": ana, "C0ZENITH": zed} {
		require.Equal(t, channel, s.slack.await(s.queue(op, who, refund{Order: "A-1"}).RequestID, "Approval needed").channel)
	}
	require.Len(t, s.slack.all(), 2)
}

func TestEveryEndingReachesTheMessageAfterARestart(t *testing.T) {
	o := newOffice(t)
	first := o.start()
	gate := o.gate() // A replica that knows nothing of Slack.
	var changed bool
	op := refunds(gate, func(a *refundAction) {
		a.Plan = func(_ context.Context, _ approval.Call, in refund) (refund, error) {
			if changed && in.Order == "Out of date" {
				in.Cents++
			}
			return in, nil
		}
		a.Apply = func(_ context.Context, _ approval.Call, r refund) (string, error) {
			return "", map[string]error{"Failed": errors.New("declined"), "Outcome unknown": approval.Unknown(errors.New("hung up"))}[r.Order]
		}
	})
	plans := map[string]approval.Plan[refund]{}
	for _, headline := range []string{"Done", "Failed", "Outcome unknown", "Out of date", "Rejected", "Withdrawn", "Expired"} {
		plans[headline] = o.queue(op, ana, refund{Order: headline})
		o.slack.await(plans[headline].RequestID, "Approval needed")
	}
	first.app.Close()

	changed = true
	for _, headline := range []string{"Done", "Failed", "Outcome unknown", "Out of date"} {
		approvaltest.Approve(t, gate, plans[headline].RequestID, sam)
		_, err := op.Apply(t.Context(), ana, plans[headline].Ticket, nil)
		require.Equal(t, headline == "Done", err == nil, "%v", err)
	}
	require.NoError(t, gate.Reject(t.Context(), plans["Rejected"].RequestID, approval.Review{By: sam}))
	require.NoError(t, gate.Withdraw(t.Context(), plans["Withdrawn"].RequestID, ana))
	o.clock.Advance(25 * time.Hour)
	first.get(plans["Expired"].RequestID)

	o.start()
	o.start()
	o.awaitIdle()
	for headline, plan := range plans {
		message := o.slack.await(plan.RequestID, "")
		require.True(t, strings.HasPrefix(message.text, headline), "%s:\n%s", headline, message.text)
		require.Empty(t, message.buttons)
	}
	all := o.slack.all()
	require.Len(t, all, len(plans)+1)
	require.Contains(t, all[len(plans)].notification, "nobody knows how it ended")

	unknown := plans["Outcome unknown"].RequestID
	require.NoError(t, gate.Resolve(t.Context(), unknown, approval.StateApplied, approval.Review{By: sam}))
	o.slack.await(unknown, "Done")
}

func (o *office) keysWith(part string) (keys []string) {
	entries, err := o.store.Scan(context.Background(), store.Range{From: "s/", To: "s0", Limit: 1 << 20})
	require.NoError(o.t, err)
	for _, e := range entries {
		if strings.Contains(e.Key, part) {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// awaitIdle returns once every event has been delivered.
func (o *office) awaitIdle() {
	o.t.Helper()
	require.Eventually(o.t, func() bool { return len(o.keysWith("s/default/o/")) == 0 }, 20*time.Second, 2*time.Millisecond)
}

func TestReplicasPostEachRequestOnceAndEndOnItsLastState(t *testing.T) {
	o := newOffice(t)
	replicas := []*server{o.start(), o.start(), o.start()}
	var ids []string
	for i := range 12 {
		id := o.queue(refunds(replicas[i%3].gate, twoOfFinance), ana, refund{Order: fmt.Sprint(i)}).RequestID
		require.NoError(t, replicas[(i+1)%3].gate.Approve(t.Context(), id, approval.Review{By: sam}))
		ids = append(ids, id)
	}
	o.awaitIdle()
	for _, id := range ids {
		require.Contains(t, o.slack.await(id, "").text, "Approved by sam")
	}
	require.Len(t, o.slack.all(), len(ids))
}

func TestAReminderIsAReplyThatTheChannelSees(t *testing.T) {
	s := newOffice(t).start()
	message := s.slack.await(s.queue(refunds(s.gate), ana, refund{Order: "A-1"}).RequestID, "Approval needed")
	s.clock.Advance(time.Hour)
	require.Eventually(t, func() bool { return len(s.slack.all()) == 2 }, 20*time.Second, 2*time.Millisecond)
	reply := s.slack.all()[1]
	require.Equal(t, message.timestamp, reply.thread)
	require.Equal(t, "This still needs approval.", reply.notification)
}

// failOnce has Slack answer the next call with fail.
func (s *standIn) failOnce(fail func(http.ResponseWriter)) {
	s.with(func() {
		s.intercept = func(_ string, w http.ResponseWriter) bool {
			s.intercept = nil
			fail(w)
			return true
		}
	})
}

func TestCallsAreSpacedAndRetryAfterIsObeyed(t *testing.T) {
	o := newOffice(t)
	const interval = 100 * time.Millisecond
	slack.SetCallInterval(t, interval)
	s := o.start()
	s.slack.failOnce(func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	for _, order := range []string{"A-1", "A-2"} {
		s.queue(refunds(s.gate), ana, refund{Order: order})
	}
	s.awaitIdle()
	require.Len(t, s.slack.all(), 2)
	s.slack.with(func() {
		calls := s.slack.calls
		require.Len(t, calls, 3)
		require.GreaterOrEqual(t, calls[1].Sub(calls[0]), time.Second)
		require.GreaterOrEqual(t, calls[2].Sub(calls[1]), interval)
	})
}

func TestSlacksRefusals(t *testing.T) {
	refusing := func(code string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { refuse(w, code) }
	}
	queueAfter := func(t *testing.T, fail func(http.ResponseWriter)) (*server, string) {
		s := newOffice(t).start()
		s.slack.failOnce(fail)
		return s, s.queue(refunds(s.gate), ana, refund{Order: "A-1"}).RequestID
	}
	t.Run("a missing invitation is logged and tried again", func(t *testing.T) {
		s, id := queueAfter(t, refusing("not_in_channel"))
		s.awaitLog("not_in_channel")
		s.clock.Advance(time.Minute)
		require.Eventually(t, func() bool {
			s.clock.Advance(time.Second)
			return len(s.slack.all()) > 0
		}, 20*time.Second, 50*time.Millisecond)
		s.slack.await(id, "Approval needed")
		require.NotContains(t, s.log.String(), botToken)
	})
	t.Run("an archived channel is given up", func(t *testing.T) {
		for _, fail := range []func(http.ResponseWriter){refusing("is_archived"), func(w http.ResponseWriter) { w.WriteHeader(http.StatusGone) }} {
			s, _ := queueAfter(t, fail)
			s.awaitIdle()
			require.Contains(t, s.log.String(), "Slack will not take")
			require.Empty(t, s.slack.all())
		}
	})
	t.Run("a plan that Slack finds too long leaves the link", func(t *testing.T) {
		s, id := queueAfter(t, refusing("msg_blocks_too_long"))
		require.Empty(t, s.slack.await(id, "Decide it on its page").buttons)
	})
	t.Run("a deleted message is posted again while it matters", func(t *testing.T) {
		s := newOffice(t).start()
		id := s.queue(refunds(s.gate, twoOfFinance), ana, refund{Order: "A-1"}).RequestID
		s.slack.await(id, "Approval needed")
		s.slack.with(func() { s.slack.messages = nil })
		require.NoError(t, s.gate.Approve(t.Context(), id, approval.Review{By: sam}))
		require.Len(t, s.slack.await(id, "Approved by sam").buttons, 2)
	})
}

func TestAnErasureReplacesTheMessageAndPruningForgetsIt(t *testing.T) {
	s := newOffice(t).start()
	id := s.queue(refunds(s.gate), ana, refund{Order: "dora@customer.example"}).RequestID
	require.Empty(t, s.click(s.slack.await(id, "dora@customer.example"), "Reject", "USAM"))
	_, err := s.gate.Erase(t.Context(), &approval.EraseOptions{RequestIDs: []string{id}, By: sam})
	require.NoError(t, err)
	require.NotContains(t, s.slack.await(id, "[erased]").text, "dora")

	s.awaitIdle()
	s.clock.Advance(time.Hour)
	_, err = s.gate.Prune(t.Context(), &approval.PruneOptions{RequestsBefore: s.clock.Now(), EventsBefore: s.clock.Now()})
	require.NoError(t, err)
	require.Empty(t, s.keysWith(id))
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	o := newOffice(t)
	for field, spoil := range map[string]func(*slack.Options){
		"Reviewer":         func(o *slack.Options) { o.Reviewer = nil },
		"Token":            func(o *slack.Options) { o.Token = "" },
		"SigningSecret":    func(o *slack.Options) { o.SigningSecret = "\n" },
		"Channels is":      func(o *slack.Options) { o.Channels = nil },
		`Channels["acme"]`: func(o *slack.Options) { o.Channels["acme"] = "#approvals" },
		"ReviewURL":        func(o *slack.Options) { o.ReviewURL = "" },
		"APIURL":           func(o *slack.Options) { o.APIURL = "loopback" },
		"MaxRisk":          func(o *slack.Options) { o.MaxRisk = 9 },
	} {
		opts := o.options()
		spoil(&opts)
		_, err := slack.New(t.Context(), o.gate(), opts)
		require.ErrorContains(t, err, "Options."+field)
	}
}
