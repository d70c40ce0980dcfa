package slack

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/internal/kv"
)

const (
	// maxClickBytes has room for the message, which Slack sends back, URL-encoded.
	maxClickBytes = 1 << 20
	// answerWithin leaves the network one of the three seconds that Slack waits.
	answerWithin = 2 * time.Second
	clickTimeout = 20 * time.Second
)

// A click is one press of Approve or Reject.
type click struct {
	team, user         string
	channel, timestamp string // The message's.
	responseURL        string
	decision           approval.Decision
	shown              shown
}

// ServeHTTP takes a click. It refuses a request that Slack did not sign within
// the last five minutes. It answers within two seconds, and a slower decision
// goes on in the background.
func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	deadline := time.After(answerWithin)
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "Slack posts its clicks here", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxClickBytes))
	if err != nil {
		http.Error(w, "the body is too large, or was cut short", http.StatusBadRequest)
		return
	}
	if err := a.verify(r.Header, body); err != nil {
		a.log.LogAttrs(r.Context(), slog.LevelWarn, "planapply: refused a request to the Slack handler; if it came from Slack, check SigningSecret and the clock",
			slog.String("error", err.Error()))
		http.Error(w, "the signature is wrong or too old", http.StatusUnauthorized)
		return
	}
	c, err := parseClick(body)
	if err != nil {
		http.Error(w, "the payload cannot be read", http.StatusBadRequest)
		return
	}
	if c == nil {
		return
	}
	done, started := a.start(context.WithoutCancel(r.Context()), *c)
	if !started {
		http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
		return
	}
	// Some hosts give a process no CPU between requests, so it waits while it can.
	select {
	case <-done:
	case <-deadline:
	}
}

// verify returns an error that quotes nothing from the request.
func (a *App) verify(header http.Header, body []byte) error {
	verifier, err := slackapi.NewSecretsVerifier(header, a.opts.SigningSecret)
	if errors.Is(err, slackapi.ErrExpiredTimestamp) {
		return err
	}
	if err != nil {
		return errors.New("it has no signature and timestamp of Slack's form")
	}
	_, _ = verifier.Write(body) // A hash takes any write.
	return verifier.Ensure()
}

// parseClick returns nil for anything but a press of one of our buttons, such
// as Slack's check of the certificate.
func parseClick(body []byte) (*click, error) {
	form, err := url.ParseQuery(string(body))
	if err != nil || !form.Has("payload") {
		return nil, err
	}
	var payload slackapi.InteractionCallback
	if err := json.Unmarshal([]byte(form.Get("payload")), &payload); err != nil {
		return nil, err
	}
	actions := payload.ActionCallback.BlockActions
	if payload.Type != slackapi.InteractionTypeBlockActions || len(actions) != 1 {
		return nil, nil
	}
	c := &click{
		team: payload.User.TeamID, user: payload.User.ID,
		channel: payload.Container.ChannelID, timestamp: payload.Container.MessageTs,
		responseURL: payload.ResponseURL,
	}
	switch actions[0].ActionID {
	case approveAction:
		c.decision = approval.DecisionApprove
	case rejectAction:
		c.decision = approval.DecisionReject
	default:
		return nil, nil
	}
	if err := json.Unmarshal([]byte(actions[0].Value), &c.shown); err != nil {
		return nil, err
	}
	// The gate takes an empty digest to mean any plan.
	if c.user == "" || c.shown.Digest == "" || !kv.LooksLikeID(c.shown.RequestID) {
		return nil, errors.New("it does not say who decided what")
	}
	return c, nil
}

// start handles a click in the background, unless the app has closed.
func (a *App) start(ctx context.Context, c click) (done <-chan struct{}, started bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return nil, false
	}
	finished := make(chan struct{})
	a.clicks.Go(func() {
		defer close(finished)
		a.handle(ctx, c)
	})
	return finished, true
}

// handle decides, tells the one who clicked if that did not count, and updates
// the message. Each has its own time, so that a slow step silences no other.
func (a *App) handle(ctx context.Context, c click) {
	within := func(what string, step func(context.Context) error) {
		ctx, cancel := context.WithTimeout(ctx, clickTimeout)
		defer cancel()
		if err := step(ctx); err != nil && !errors.Is(err, errHeld) {
			a.fault(ctx, what+" failed", c.shown.RequestID, err)
		}
	}
	var result verdict
	within("deciding a click in Slack", func(ctx context.Context) (err error) {
		if result, err = a.decide(ctx, c); err != nil {
			result.refusal = "The server failed, and your decision may not have counted. Try again, or open the request."
		}
		return err
	})
	if result.refusal != "" {
		within("answering a click in Slack", func(ctx context.Context) error {
			return a.client.tellPrivately(ctx, c.responseURL, result.refusal)
		})
	}
	if result.refresh {
		within("updating a message in Slack", func(ctx context.Context) error { return a.refresh(ctx, c) })
	}
}
