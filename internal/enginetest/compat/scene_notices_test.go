package compat

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/slack"
)

var followedKinds = []approval.EventKind{approval.EventVoted, approval.EventWithdrawn, approval.EventApplied}

// subscribe returns what is delivered under name. Each delivery ends with result.
func (s *stage) subscribe(name string, kinds []approval.EventKind, result error) (events <-chan approval.Event, stop func()) {
	delivered := make(chan approval.Event, 100)
	stop, err := s.gate.Subscribe(s.ctx, name, func(_ context.Context, e approval.Event) error {
		delivered <- e
		return result
	}, &approval.SubscribeOptions{Kinds: kinds})
	require.NoError(s.t, err)
	return delivered, stop
}

func writeNotices(s *stage) {
	s.start(approval.Options{})
	pay := s.bind("pay", nil)
	_, stop := s.subscribe("follower", followedKinds, nil)
	stop()

	// The second try starts only after the first has been recorded as a failure.
	tries, stop := s.subscribe("failing", []approval.EventKind{approval.EventQueued}, errors.New("the pager is down"))
	s.queue(pay, "voted", payment{To: "voted", Cents: huge})
	s.queue(pay, "withdrawn", payment{To: "withdrawn", Cents: large})
	await(s.t, tries)
	await(s.t, tries)
	stop()

	s.approve("voted", sam)
	require.NoError(s.t, s.gate.Withdraw(s.ctx, s.IDs["withdrawn"], ana))
	_, err := s.erase("withdrawn")
	require.NoError(s.t, err)
}

func checkNotices(s *stage) {
	s.at(time.Minute)
	s.start(approval.Options{})
	// The follower is still away, so only its stored Kinds say what to set aside.
	s.approve("voted", kim)
	s.apply(s.bind("pay", nil), "voted", nil, nil)
	s.requireRan("voted")

	requireNext := func(events <-chan approval.Event, want ...string) {
		var got []string
		for range want {
			e := await(s.t, events)
			got = append(got, string(e.Kind)+": "+e.Summary)
		}
		require.ElementsMatch(s.t, want, got)
	}
	events, stop := s.subscribe("follower", followedKinds, nil)
	defer stop()
	requireNext(events, "voted: Pay 1000¢ to voted", "withdrawn: [erased]", "applied: Pay 1000¢ to voted")
	events, stop = s.subscribe("failing", nil, nil)
	defer stop()
	requireNext(events, "queued: Pay 1000¢ to voted", "queued: [erased]")
}

const slackTimestamp = "1767366000.000100"

// startSlack starts the app against a stand-in, and returns each call as its
// method, channel and message. The stand-in runs beforeAnswering in each call.
func (s *stage) startSlack(beforeAnswering func()) (calls <-chan [3]string, stop func()) {
	called := make(chan [3]string, 100)
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		beforeAnswering()
		called <- [3]string{path.Base(r.URL.Path), r.FormValue("channel"), r.FormValue("ts")}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"ok":true,"channel":"C0ACME","ts":"` + slackTimestamp + `"}`))
	}))
	s.t.Cleanup(standIn.Close)
	app, err := slack.New(s.ctx, s.gate, slack.Options{
		Name: "finance", Token: "a-token", SigningSecret: "a-secret", APIURL: standIn.URL,
		Channels: map[string]string{"acme": "C0ACME"}, ReviewURL: standIn.URL,
		Reviewer: func(context.Context, string, string) (approval.Principal, error) { return sam, nil },
	})
	require.NoError(s.t, err)
	return called, app.Close
}

func writeSlack(s *stage) {
	s.start(approval.Options{})
	_, stop := s.startSlack(func() {})
	s.queue(s.bind("pay", nil), "posted", payment{To: "posted", Cents: large})
	delivered := func() bool { return len(entriesUnder(s.t, s.store, "s/slack/o/")) == 0 }
	require.Eventually(s.t, delivered, time.Minute, 10*time.Millisecond)
	stop()

	// The process dies while it holds the next request's message.
	calls, stop := s.startSlack(s.crash)
	s.queue(s.bind("pay", nil), "held", payment{To: "held", Cents: large})
	await(s.t, calls)
	stop()

	s.start(approval.Options{})
	s.approve("posted", sam)
}

func checkSlack(s *stage) {
	s.at(10 * time.Minute) // The dead process's hold has ended.
	s.start(approval.Options{})
	calls, stop := s.startSlack(func() {})
	defer stop()
	want := [][3]string{{"chat.update", "C0ACME", slackTimestamp}, {"chat.postMessage", "C0ACME", ""}}
	require.ElementsMatch(s.t, want, [][3]string{await(s.t, calls), await(s.t, calls)})
}
