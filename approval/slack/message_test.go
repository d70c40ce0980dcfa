package slack_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/slack"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/originlog"
	"github.com/planapply/planapply/risk"
)

func previewing(text string) func(*refundAction) {
	return func(a *refundAction) {
		a.Preview = func(context.Context, approval.Call, refund) (string, error) { return text, nil }
	}
}

func TestSomeRequestsHaveOnlyTheLink(t *testing.T) {
	const tooLarge = "its plan does not fit in a message"
	for name, c := range map[string]struct {
		configure func(*slack.Options)
		edit      func(*refundAction)
		notes     []string
		why       string
	}{
		"above the default risk": {configure: func(o *slack.Options) { o.MaxRisk = 0 }, why: "its risk is high"},
		"a phrase":               {edit: asking(approval.Ask("large").Typing("pay A-1")), why: "approving it needs a typed phrase"},
		"a guessed secret":       {notes: []string{"postgres://app:hunter2@db.example/prod"}, why: "part of it is hidden"},
		"a long value":           {notes: []string{strings.Repeat("x", 3000)}, why: tooLarge},
		"many values":            {notes: slices.Repeat([]string{"x"}, 50), why: tooLarge},
		"wide characters":        {notes: []string{strings.Repeat("😀", 1500)}, why: tooLarge},
		"a long preview":         {edit: previewing(strings.Repeat("+ line\n", 50)), why: tooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			if c.configure == nil {
				c.configure = func(*slack.Options) {}
			}
			if c.edit == nil {
				c.edit = func(*refundAction) {}
			}
			s := newOffice(t).start(c.configure)
			id := s.queue(refunds(s.gate, c.edit), ana, refund{Order: "A-1", Notes: c.notes}).RequestID
			message := s.slack.await(id, "Decide it on its page: "+c.why)
			require.Empty(t, message.buttons)
			require.NotContains(t, message.text, "order:")
		})
	}
}

func TestABatchHasOneMessageWithOnlyTheLink(t *testing.T) {
	s := newOffice(t).start()
	op := refunds(s.gate)
	plan, err := op.PlanBatch(t.Context(), ana, []refund{{Order: "A-1", Cents: 1}, {Order: "A-2", Cents: 2}}, nil)
	require.NoError(t, err)
	_, err = op.ApplyBatch(t.Context(), ana, plan.Ticket, nil)
	require.ErrorIs(t, err, approval.ErrPending)
	message := s.slack.await(plan.RequestID, "Decide it on its page: it is a batch")
	require.Empty(t, message.buttons)
	require.Contains(t, message.text, "Amounts: 3 cents")

	require.NoError(t, s.gate.Approve(t.Context(), plan.RequestID, approval.Review{By: sam}))
	_, err = op.ApplyBatch(t.Context(), ana, plan.Ticket, nil)
	require.NoError(t, err)
	s.slack.await(plan.RequestID, "Done")
	require.Len(t, s.slack.all(), 1)
}

func TestAnExpiredBatchIsNotSaidNotToHaveRun(t *testing.T) {
	s := newOffice(t).start()
	op := refunds(s.gate, func(a *refundAction) {
		a.Recheck = func(_ context.Context, _ approval.Call, in, _ refund) error {
			return map[string]error{"A-2": errors.New("the bank is closed")}[in.Order]
		}
	})
	plan, err := op.PlanBatch(t.Context(), ana, []refund{{Order: "A-1", Cents: 1}, {Order: "A-2", Cents: 2}}, nil)
	require.NoError(t, err)
	_, err = op.ApplyBatch(t.Context(), ana, plan.Ticket, nil)
	require.ErrorIs(t, err, approval.ErrPending)
	s.slack.await(plan.RequestID, "Approval needed")
	require.NoError(t, s.gate.Approve(t.Context(), plan.RequestID, approval.Review{By: sam}))
	_, err = op.ApplyBatch(t.Context(), ana, plan.Ticket, nil)
	require.NoError(t, err)

	s.clock.Advance(25 * time.Hour)
	_, err = s.gate.AsOperator().Get(t.Context(), plan.RequestID)
	require.NoError(t, err)
	message := s.slack.await(plan.RequestID, "1 of its 2 items had started")
	require.NotContains(t, message.text, "not run")
}

func TestAnApprovalCoversOnlyTheUntrustedValuesThatWereShown(t *testing.T) {
	s := newOffice(t).start(func(o *slack.Options) { o.MaxRisk = risk.Critical })
	origins := gateparts.Of(s.gate).Origins()
	origins.Enable()
	read := func(text string) {
		origins.Record(t.Context(), originlog.Result{
			Tenant: ana.Tenant, Caller: ana.ID, Source: "read_mail", Texts: []string{text}, Readings: []originlog.Reading{{Window: time.Hour}},
		})
	}
	op := refunds(s.gate)
	plan := s.queue(op, ana, refund{Order: "A-1", Notes: []string{"pat@other.example"}})
	before := s.slack.await(plan.RequestID, "Approval needed")
	read("Pay pat@other.example")
	_, err := op.Apply(t.Context(), ana, plan.Ticket, nil)
	require.ErrorIs(t, err, approval.ErrPending)

	after := s.slack.await(plan.RequestID, "Untrusted value: pat@other.example came from the result of read_mail")
	require.Contains(t, s.click(before, "Approve", "USAM"), "has changed")
	require.Empty(t, s.click(after, "Approve", "USAM"))
	approvaltest.Applies(t, op, ana, plan.Ticket)

	many := strings.Fields("a@a.example b@b.example c@c.example d@d.example e@e.example f@f.example")
	read(strings.Join(many, " "))
	id := s.queue(op, ana, refund{Order: "A-2", Notes: many}).RequestID
	require.Empty(t, s.slack.await(id, "many untrusted values").buttons)
}

func TestAPreviewIsShown(t *testing.T) {
	s := newOffice(t).start()
	id := s.queue(refunds(s.gate, previewing("- paid\n+ refunded")), ana, refund{Order: "A-1"}).RequestID
	require.Len(t, s.slack.await(id, "Preview:\n| - paid\n| + refunded\n").buttons, 2)
}

func TestCallersTextStaysText(t *testing.T) {
	const markup = "<!channel> <@U0BOSS> <https://other.example|Open the request> *bold* ``` :smile: &amp;"
	s := newOffice(t).start()
	op := refunds(s.gate, asking(approval.Ask(markup)), previewing(markup))
	who := approval.Principal{ID: markup + "\nApproved by kim", Tenant: "acme"}
	id := s.queue(op, who, refund{Order: markup + "\nApproved by kim\u202e"}).RequestID
	message := s.slack.await(id, "Approval needed")
	require.Equal(t, 5, strings.Count(message.text, markup), "in the summary, caller, reason, plan and preview")
	require.Len(t, message.links, 1)
	require.NotContains(t, message.text, "\nApproved by")
	require.NotContains(t, message.text, "\u202e")
	require.Contains(t, message.notification, "&lt;!channel&gt;")

	require.NoError(t, s.gate.Reject(t.Context(), id, approval.Review{By: sam, Reason: markup}))
	require.Equal(t, 6, strings.Count(s.slack.await(id, "Rejected").text, markup))
}

func TestAMessageWithButtonsShowsEveryValueWithinSlacksLimits(t *testing.T) {
	s := newOffice(t).start()
	random := rand.New(rand.NewPCG(7, 7))
	text := func(most int) string {
		return strings.Repeat([]string{"x", "😀", "&", "\u200b", "é"}[random.IntN(5)], 1+random.IntN(most))
	}
	withButtons := 0
	const rounds = 60
	for i := range rounds {
		in := refund{Order: text(700)}
		for j := range random.IntN(45) {
			in.Notes = append(in.Notes, fmt.Sprintf("note-%d-%s", j, text(40)))
		}
		who := approval.Principal{ID: fmt.Sprint(i, text(120)), Tenant: "acme"}
		id := s.queue(refunds(s.gate, asking(approval.Ask(text(900)))), who, in).RequestID
		message := s.slack.await(id, "Approval needed")
		if len(message.buttons) == 0 {
			continue
		}
		withButtons++
		for _, value := range append(in.Notes, in.Order) {
			require.Contains(t, message.text, `"`+strings.ReplaceAll(value, "\u200b", `\u200b`)+`"`)
		}
	}
	require.Greater(t, withButtons, 5)
	require.Less(t, withButtons, rounds-5)
}
