package erasure

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/slack"
	"github.com/planapply/planapply/approval/store"
)

// startSlack starts the app against a stand-in, and returns each call as its method and its form.
func (s *shop) startSlack() (calls <-chan string, stop func()) {
	called := make(chan string, 100)
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		called <- path.Base(r.URL.Path) + " " + r.FormValue("text") + r.FormValue("blocks")
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"ok":true,"channel":"C0ACME","ts":"1767366000.000100"}`))
	}))
	s.t.Cleanup(standIn.Close)
	app, err := slack.New(s.ctx, s.gate, slack.Options{
		Token: "a-token", SigningSecret: "a-secret", APIURL: standIn.URL, ReviewURL: standIn.URL,
		Channels: map[string]string{ana.Tenant: "C0ACME"},
		Reviewer: func(context.Context, string, string) (approval.Principal, error) { return sam, nil },
	})
	require.NoError(s.t, err)
	s.t.Cleanup(app.Close)
	return called, app.Close
}

func (s *shop) nextCall(calls <-chan string) (call string) {
	select {
	case call = <-calls:
	case <-time.After(time.Minute):
		s.t.Fatal("Slack was not called")
	}
	return call
}

func TestWhatSlackKeepsIsErased(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *shop) {
		calls, stop := s.startSlack()
		id := s.drive(order{Name: "a", To: address, Has: "everywhere", Ends: "pending"}).RequestID
		require.Contains(t, s.nextCall(calls), trace)
		isNotice := func(e store.Entry) bool { return strings.HasPrefix(e.Key, "s/default/o/") }
		delivered := func() bool { return !slices.ContainsFunc(s.entries(), isNotice) }
		require.Eventually(t, delivered, time.Minute, 5*time.Millisecond)
		stop()

		// The rejection waits for the app, with its text.
		require.NoError(t, s.gate.Reject(s.ctx, id, approval.Review{By: sam, Reason: address}))
		require.NotEmpty(t, s.holders("/r/"+id+"/m"))
		require.Equal(t, 1, s.erase(theAddress).Notifications)
		require.Empty(t, s.holders(trace))

		calls, stop = s.startSlack()
		update := s.nextCall(calls)
		require.True(t, strings.HasPrefix(update, "chat.update "), update)
		require.NotContains(t, update, trace)
		stop()
		require.Empty(t, s.holders(trace))
	})
}
