package slack_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/slack"
	"github.com/planapply/planapply/risk"
)

func TestARefundIsApprovedByTwoAndItsMessageFollows(t *testing.T) {
	s := newOffice(t).start()
	op := refunds(s.gate, twoOfFinance)
	plan := s.queue(op, ana, refund{Order: "A-1", Cents: 84000})
	message := s.slack.await(plan.RequestID, "Approval needed")
	require.Equal(t, "C0ACME", message.channel)
	require.Equal(t, "Approval needed: Refund 84000 on A-1", message.notification)
	require.Equal(t, []string{"https://tools.example.com/review/requests/" + plan.RequestID}, message.links)
	require.Equal(t, `Approval needed · Open the request
Refund 84000 on A-1
For: ana in acme
Action: refund, at high risk
Amounts: 84000 cents
Why a person is asked: a large sum
What runs (values may come from the agent):
order: "A-1"
cents: 84000
Still needs 2 finance reviewers
`, message.text)

	require.Empty(t, s.click(message, "Approve", "USAM"))
	require.Contains(t, s.click(message, "Approve", "USAM"), "already approved")
	require.Len(t, s.slack.await(plan.RequestID, "Approved by sam\nStill needs 1").buttons, 2)
	require.Empty(t, s.click(message, "Approve", "UKIM"))
	require.Empty(t, s.slack.await(plan.RequestID, "Approved by sam, kim").buttons)

	approvaltest.Applies(t, op, ana, plan.Ticket)
	s.slack.await(plan.RequestID, "Done")
	require.Contains(t, s.click(message, "Reject", "UKIM"), "already applied")
	require.Len(t, s.slack.all(), 1)
}

func TestOneClickSentManyTimesCountsOnce(t *testing.T) {
	o := newOffice(t)
	replicas := []*server{o.start(), o.start()}
	id := o.queue(refunds(replicas[0].gate, twoOfFinance), ana, refund{Order: "A-1"}).RequestID
	body := o.slack.clickBody(o.slack.await(id, "Approval needed"), "Approve", "T0HOME", "USAM")
	header := sign(signingSecret, time.Now(), body)
	var clicks sync.WaitGroup
	for i := range 6 {
		clicks.Go(func() { assert.Equal(t, http.StatusOK, o.slack.send(replicas[i%2].address, header.Clone(), body)) })
	}
	clicks.Wait()
	o.slack.await(id, "Approved by sam\n")
	require.Len(t, replicas[0].get(id).Votes, 1)
	require.Equal(t, approval.StatePending, replicas[0].get(id).State)
}

func TestThoseWhoMayNotDecideAreToldPrivately(t *testing.T) {
	s := newOffice(t).start()
	id := s.queue(refunds(s.gate, twoOfFinance), ana, refund{Order: "A-1"}).RequestID
	message := s.slack.await(id, "Approval needed")
	for _, button := range []string{"Approve", "Reject"} {
		require.Equal(t, "You may not decide this request.\n", s.click(message, button, "UGUEST"))
		require.Equal(t, "You may not decide this request.\n", s.click(message, button, "UZED"), "another tenant")
		require.Equal(t, "You may not decide this request.\n", s.clickFrom("T0PARTNER", message, button, "USAM"), "a shared channel")
		moved := message
		moved.channel = "C0ZENITH"
		require.Contains(t, s.click(moved, button, "USAM"), "cannot be decided from this channel")
	}
	require.Contains(t, s.click(message, "Approve", "UANA"), "your own request")
	require.Empty(t, s.get(id).Votes)
	require.Equal(t, []posted{message}, s.slack.all())
	require.Contains(t, s.log.String(), "user=UGUEST")

	require.Empty(t, s.click(message, "Reject", "USAM"))
	require.Empty(t, s.slack.await(id, "sam rejected it").buttons)
}

func TestOnlyWhatSlackSignedLatelyIsAClick(t *testing.T) {
	s := newOffice(t).start()
	id := s.queue(refunds(s.gate), ana, refund{Order: "A-1"}).RequestID
	body := s.slack.clickBody(s.slack.await(id, "Approval needed"), "Approve", "T0HOME", "USAM")
	now := time.Now()
	for name, header := range map[string]http.Header{
		"unsigned":     {},
		"wrong secret": sign("another", now, body),
		"another body": sign(signingSecret, now, body+"&"),
		"old":          sign(signingSecret, now.Add(-6*time.Minute), body),
		"future":       sign(signingSecret, now.Add(6*time.Minute), body),
	} {
		require.Equal(t, http.StatusUnauthorized, s.slack.send(s.address, header, body), name)
	}
	digest := s.get(id).Digest
	for signed, status := range map[string]int{
		"ssl_check=1":                 http.StatusOK,
		`payload={"type":"shortcut"}`: http.StatusOK,
		"payload={":                   http.StatusBadRequest,
		strings.ReplaceAll(body, "planapply_approve", "mine"): http.StatusOK,
		strings.ReplaceAll(body, digest, ""):                  http.StatusBadRequest,
		strings.ReplaceAll(body, digest, "00"):                http.StatusOK,
	} {
		require.Equal(t, status, s.slack.send(s.address, sign(signingSecret, now, signed), signed), signed)
	}
	s.app.Close()
	require.Contains(t, s.slack.toldTo("USAM"), "has changed", "the click that named another digest")
	require.Equal(t, http.StatusServiceUnavailable, s.slack.send(s.address, sign(signingSecret, now, body), body))
	require.Empty(t, s.get(id).Votes)
}

func TestASlowLookUpIsAnsweredInTimeAndStillCounts(t *testing.T) {
	release := make(chan struct{})
	s := newOffice(t).start(func(o *slack.Options) {
		o.Reviewer = func(context.Context, string, string) (approval.Principal, error) {
			<-release
			return sam, nil
		}
	})
	id := s.queue(refunds(s.gate), ana, refund{Order: "A-1"}).RequestID
	body := s.slack.clickBody(s.slack.await(id, "Approval needed"), "Approve", "T0HOME", "USAM")
	status := s.slack.send(s.address, sign(signingSecret, time.Now(), body), body)
	close(release)
	require.Equal(t, http.StatusOK, status)
	s.slack.await(id, "Approved by sam")
}

func TestALookUpThatFailsDecidesNothing(t *testing.T) {
	s := newOffice(t).start(func(o *slack.Options) {
		o.Reviewer = func(_ context.Context, _, user string) (approval.Principal, error) {
			if user == "UKIM" {
				panic("no directory")
			}
			return sam, errors.New("the directory is down")
		}
	})
	id := s.queue(refunds(s.gate), ana, refund{Order: "A-1"}).RequestID
	message := s.slack.await(id, "Approval needed")
	for _, user := range []string{"USAM", "UKIM"} {
		told := s.click(message, "Approve", user)
		require.Contains(t, told, "The server failed")
		require.NotContains(t, told, "directory")
	}
	require.Empty(t, s.get(id).Votes)
	require.Contains(t, s.log.String(), "the directory is down")
}

func TestAnOldButtonObeysTheRiskLimitOfToday(t *testing.T) {
	o := newOffice(t)
	s := o.start()
	id := o.queue(refunds(s.gate), ana, refund{Order: "A-1"}).RequestID
	message := o.slack.await(id, "Approval needed")
	s.app.Close()
	s = o.start(func(o *slack.Options) { o.MaxRisk = risk.Low })
	require.Contains(t, s.click(message, "Approve", "USAM"), "on its page")
	require.Empty(t, s.get(id).Votes)
	require.Empty(t, o.slack.await(id, "its risk is high").buttons)
}

func TestAnApprovalCoversOnlyTheRepeatThatWasShown(t *testing.T) {
	s := newOffice(t).start()
	op := refunds(s.gate, func(a *refundAction) {
		a.Once = time.Hour
		a.Describe = func(r refund) approval.Impact { return approval.Impact{Summary: "Refund", Key: r.Order} }
	})
	first := s.queue(op, ana, refund{Order: "A-1", Cents: 1})
	second := s.queue(op, ana, refund{Order: "A-1", Cents: 2})
	before := s.slack.await(second.RequestID, "Approval needed")
	require.Empty(t, s.click(s.slack.await(first.RequestID, "Approval needed"), "Approve", "USAM"))
	approvaltest.Applies(t, op, ana, first.Ticket)

	require.Contains(t, s.click(before, "Approve", "USAM"), "has changed")
	require.Empty(t, s.get(second.RequestID).Votes)
	after := s.slack.await(second.RequestID, "same as request "+first.RequestID+", which is applied")
	require.Empty(t, s.click(after, "Approve", "USAM"))
	approvaltest.Applies(t, op, ana, second.Ticket)
}
