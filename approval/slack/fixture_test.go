package slack_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/slack"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
)

var (
	ana = approval.Principal{ID: "ana", Tenant: "acme"}
	sam = approval.Principal{ID: "sam", Tenant: "acme", Roles: []string{"finance"}}
	kim = approval.Principal{ID: "kim", Tenant: "acme", Roles: []string{"finance"}}
	zed = approval.Principal{ID: "zed", Tenant: "zenith", Roles: []string{"finance"}}

	people = map[string]approval.Principal{"T0HOME/UANA": ana, "T0HOME/USAM": sam, "T0HOME/UKIM": kim, "T0HOME/UZED": zed}
)

type refund struct {
	Order string   `json:"order"`
	Cents int64    `json:"cents"`
	Notes []string `json:"notes,omitempty"`
}

type (
	refundAction = approval.Action[refund, refund, string]
	refundOp     = approval.Op[refund, refund, string]
)

// An office is a Slack workspace, and a store for its servers to share.
type office struct {
	t     *testing.T
	slack *standIn
	store store.Store
	clock approvaltest.Clock
	log   lockedBuffer
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func newOffice(t *testing.T) *office {
	slack.SetCallInterval(t, 0)
	return &office{t: t, slack: newStandIn(t), store: store.NewMemory(nil)}
}

func (o *office) gate() *approval.Gate {
	return approvaltest.NewGate(o.t, &approval.Options{
		Store: o.store, Now: o.clock.Now, RemindAfter: time.Hour, Logger: slog.New(slog.NewTextHandler(&o.log, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
}

func (o *office) options() slack.Options {
	return slack.Options{
		Token: botToken, SigningSecret: signingSecret, APIURL: o.slack.server.URL + "/api",
		Channels:  map[string]string{"acme": "C0ACME", "zenith": "C0ZENITH"},
		ReviewURL: "https://tools.example.com/review/",
		MaxRisk:   risk.High,
		Reviewer: func(_ context.Context, team, user string) (approval.Principal, error) {
			return people[team+"/"+user], nil
		},
	}
}

// A server is one replica, with its handler on loopback.
type server struct {
	*office
	gate    *approval.Gate
	app     *slack.App
	address string
}

func (o *office) start(configure ...func(*slack.Options)) *server {
	o.t.Helper()
	opts := o.options()
	for _, f := range configure {
		f(&opts)
	}
	s := &server{office: o, gate: o.gate()}
	var err error
	s.app, err = slack.New(o.t.Context(), s.gate, opts)
	require.NoError(o.t, err)
	o.t.Cleanup(s.app.Close)
	site := httptest.NewServer(s.app)
	o.t.Cleanup(site.Close)
	s.address = site.URL
	return s
}

func refunds(gate *approval.Gate, edit ...func(*refundAction)) *refundOp {
	a := refundAction{
		Name: "refund",
		Plan: func(_ context.Context, _ approval.Call, in refund) (refund, error) { return in, nil },
		Describe: func(r refund) approval.Impact {
			return approval.Impact{Summary: fmt.Sprintf("Refund %d on %s", r.Cents, r.Order), Amounts: approval.Amounts{"cents": r.Cents}}
		},
		Apply: func(context.Context, approval.Call, refund) (string, error) { return "done", nil },
	}
	asking(approval.Ask("above the limit"))(&a)
	for _, f := range edit {
		f(&a)
	}
	return approval.Bind(gate, a)
}

func asking(v approval.Verdict) func(*refundAction) {
	return func(a *refundAction) {
		a.RequiresApproval = func(context.Context, approval.Call, refund) (approval.Verdict, error) { return v, nil }
	}
}

var twoOfFinance = asking(approval.Ask("a large sum").From("finance", 2))

func (o *office) queue(op *refundOp, who approval.Principal, in refund) approval.Plan[refund] {
	o.t.Helper()
	return approvaltest.NeedsPerson(o.t, op, who, in, "")
}

// click presses a button as a user of the home workspace, and returns what they were told privately.
func (s *server) click(p posted, label, user string) string {
	s.t.Helper()
	return s.clickFrom("T0HOME", p, label, user)
}

func (s *server) clickFrom(team string, p posted, label, user string) string {
	s.t.Helper()
	body := s.slack.clickBody(p, label, team, user)
	require.Equal(s.t, http.StatusOK, s.slack.send(s.address, sign(signingSecret, time.Now(), body), body))
	s.app.AwaitClicks()
	return s.slack.toldTo(user)
}

func (s *server) get(id string) approval.Request {
	s.t.Helper()
	r, err := s.gate.AsOperator().Get(s.t.Context(), id)
	require.NoError(s.t, err)
	return r
}

func (o *office) awaitLog(text string) {
	o.t.Helper()
	require.Eventually(o.t, func() bool { return bytes.Contains([]byte(o.log.String()), []byte(text)) }, 20*time.Second, 2*time.Millisecond, text)
}
