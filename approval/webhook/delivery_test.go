package webhook_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/webhook"
)

// A scripted endpoint answers as its function says, and notes when each message
// came. It must live in a synctest bubble.
type scripted struct {
	answer func(d delivery, at time.Duration) (status int, retryAfter string)
	start  time.Time

	mu        sync.Mutex
	summaries []string
	times     []time.Duration
}

func (r *rig) script(opts webhook.Options, answer func(delivery, time.Duration) (int, string)) *scripted {
	s := &scripted{answer: answer, start: time.Now()}
	opts.Transport = s
	r.subscribe(endpoint, secret(newKey), &opts)
	return s
}

func (s *scripted) RoundTrip(r *http.Request) (*http.Response, error) {
	d := read(r)
	at := time.Since(s.start)
	s.mu.Lock()
	s.summaries = append(s.summaries, d.Data.Summary)
	s.times = append(s.times, at)
	s.mu.Unlock()
	status, retryAfter := s.answer(d, at)
	return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}, Body: http.NoBody}, nil
}

// after lets time pass, and returns what has come since the start.
func (s *scripted) after(d time.Duration) (summaries []string, times []time.Duration) {
	time.Sleep(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.summaries, s.times
}

func (r *rig) queueMany(n int) (summaries []string) {
	for i := range n {
		summaries = append(summaries, r.queue(fmt.Sprint("pay ", i)).Summary)
	}
	return summaries
}

func TestAnEndpointThatAsksForAPauseGetsIt(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		pause      time.Duration
	}{
		{http.StatusTooManyRequests, "30", 30 * time.Second},
		{http.StatusServiceUnavailable, "Sat, 01 Jan 2000 00:00:40 GMT", 40 * time.Second}, // A bubble starts at that midnight.
		{http.StatusTooManyRequests, "soon", 5 * time.Second},
		{http.StatusGatewayTimeout, "", 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, approval.Options{})
			s := r.script(webhook.Options{}, func(_ delivery, at time.Duration) (int, string) {
				if at < c.pause {
					return c.status, c.retryAfter
				}
				return http.StatusOK, ""
			})
			sent := r.queueMany(20)
			summaries, times := s.after(time.Minute)
			assert.Equal(t, sent, summaries[1:], "one try, and then each in order")
			assert.InDelta(t, c.pause, times[1], float64(time.Second))
		})
	}
}

func TestAnEndpointThatIsGoneGetsNoMoreUntilARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, approval.Options{})
		gone := r.script(webhook.Options{}, func(delivery, time.Duration) (int, string) { return http.StatusGone, "" })
		sent := r.queueMany(20)
		summaries, _ := gone.after(10 * time.Minute)
		assert.Len(t, summaries, 1)
		assert.Contains(t, next(t, r.log), "answered 410")

		back := r.script(webhook.Options{}, func(delivery, time.Duration) (int, string) { return http.StatusOK, "" })
		summaries, _ = back.after(time.Second)
		assert.Equal(t, sent, summaries)
	})
}

func TestASlowDeliveryDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, approval.Options{})
		s := r.script(webhook.Options{}, func(d delivery, _ time.Duration) (int, string) {
			if d.Data.Summary == "pay 0" {
				time.Sleep(15 * time.Second)
			}
			return http.StatusOK, ""
		})
		sent := r.queueMany(20)
		summaries, _ := s.after(time.Second)
		assert.Equal(t, sent, summaries)
	})
}

func TestSlackGetsOneMessageASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, approval.Options{})
		s := r.script(webhook.Options{Slack: true}, func(delivery, time.Duration) (int, string) { return http.StatusOK, "" })
		r.queueMany(3)
		_, times := s.after(time.Minute)
		require.Len(t, times, 3)
		assert.GreaterOrEqual(t, min(times[1]-times[0], times[2]-times[1]), time.Second)
	})
}

func TestAMessageIsTriedForAsLongAsItsRequestWaits(t *testing.T) {
	for wait, lastTry := range map[time.Duration]int{time.Hour: 24, 48 * time.Hour: 48} {
		synctest.Test(t, func(t *testing.T) {
			var clock approvaltest.Clock
			gate := approvaltest.NewGate(t, &approval.Options{Now: clock.Now, Logger: slog.New(slog.DiscardHandler)})
			rc := newReceiver(http.StatusInternalServerError)
			_, err := webhook.Subscribe(t.Context(), gate, endpoint, secret(newKey), &webhook.Options{
				Transport: rc, Kinds: []approval.EventKind{approval.EventQueued},
			})
			require.NoError(t, err)
			action := succeeding()
			action.ApprovalTTL = wait
			approvaltest.NeedsPerson(t, approval.Bind(gate, action), ana, args{Summary: "pay"}, "")
			for range 60 {
				time.Sleep(time.Second)
				clock.Advance(time.Hour)
			}
			assert.Len(t, rc.got, 1+lastTry, "at the start, and then each hour")
		})
	}
}

func succeeding() approval.Action[args, args, string] {
	return approval.Action[args, args, string]{
		Name:     "pay",
		Plan:     func(_ context.Context, _ approval.Call, in args) (args, error) { return in, nil },
		Describe: func(a args) approval.Impact { return approval.Impact{Summary: a.Summary} },
		Apply:    func(context.Context, approval.Call, args) (string, error) { return "paid", nil },
	}
}

func TestEndingsAreSentOnlyToThoseWhoAsk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, approval.Options{})
		r.op = approval.Bind(r.gate, succeeding())
		usual, all, slack := newReceiver(http.StatusOK), newReceiver(http.StatusOK), newReceiver(http.StatusOK)
		r.subscribe(endpoint, secret(newKey), &webhook.Options{Transport: usual})
		r.subscribe(endpoint, secret(newKey), &webhook.Options{Transport: all, Name: "all", Kinds: webhook.AllKinds()})
		r.subscribe(endpoint, "", &webhook.Options{Transport: slack, Name: "slack", Slack: true, Kinds: webhook.AllKinds()})

		first := r.queue("pay")
		approvaltest.Approve(t, r.gate, first.RequestID)
		approvaltest.Applies(t, r.op, ana, first.Ticket)
		require.NoError(t, r.gate.Withdraw(t.Context(), r.queue("pay").RequestID, ana))
		time.Sleep(time.Minute)

		heard := func(rc receiver) (types []string, messages []delivery) {
			for len(rc.got) > 0 {
				d := <-rc.got
				types = append(types, d.Type)
				messages = append(messages, d)
			}
			return types, messages
		}
		types, messages := heard(usual)
		require.Equal(t, []string{"request.queued", "request.approved", "request.queued", "request.rejected"}, types)
		assert.Nil(t, messages[0].Data.SameAs)
		assert.Equal(t, &approval.SameAs{RequestID: first.RequestID, State: approval.StateApplied}, messages[2].Data.SameAs)
		types, _ = heard(all)
		assert.Equal(t, []string{"request.queued", "request.approved", "request.applied", "request.queued", "request.withdrawn"}, types)
		_, messages = heard(slack)
		require.Len(t, messages, 5)
		assert.Contains(t, messages[2].body, "*Done*")
		assert.Contains(t, messages[3].body, "*Approval needed (a repeat)*")
		assert.Contains(t, messages[3].body, "the same as request "+first.RequestID+", which is applied")
		assert.Contains(t, messages[4].body, "*Withdrawn by its caller*")
	})
}
