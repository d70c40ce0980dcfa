package reviewui_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/reviewui"
)

var people = map[string]approval.Principal{
	"ana": {ID: "ana", Tenant: "acme", Roles: []string{"finance"}},
	"sam": {ID: "sam", Tenant: "acme", Roles: []string{"finance"}},
	"kim": {ID: "kim", Tenant: "acme", Roles: []string{"finance"}},
	"lee": {ID: "lee", Tenant: "acme"},
	"eve": {ID: "eve", Tenant: "other", Roles: []string{"finance"}},
}

func byHeader(r *http.Request) (approval.Principal, error) {
	if who, ok := people[r.Header.Get("X-User")]; ok {
		return who, nil
	}
	return approval.Principal{}, errors.New("secret detail")
}

// A payment is both the arguments and the effect, and says how it is to be treated.
type payment struct {
	Summary string          `json:"summary"`
	Cents   int64           `json:"cents"`
	Quorum  int             `json:"quorum,omitempty"`
	Phrase  string          `json:"phrase,omitempty"`
	Lose    bool            `json:"lose,omitempty"`
	Extra   json.RawMessage `json:"extra,omitempty"`
}

type fixture struct {
	*testing.T
	gate    *approval.Gate
	op      *approval.Op[payment, payment, string]
	handler http.Handler
	elapsed atomic.Int64
	// front serves handler under prefix. See [fixture.deploy].
	front  http.Handler
	prefix string
}

func setup(t *testing.T, gateOpts approval.Options, opts *reviewui.Options) *fixture {
	f := &fixture{T: t}
	gateOpts.Logger = slog.New(slog.DiscardHandler)
	gateOpts.Now = func() time.Time {
		return time.Date(2030, 3, 1, 9, 0, 0, 0, time.UTC).Add(time.Duration(f.elapsed.Add(1000)))
	}
	f.deploy(&gateOpts)
	var err error
	f.gate, err = approval.New(t.Context(), &gateOpts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.gate.Close()) })
	f.op = approval.Bind(f.gate, approval.Action[payment, payment, string]{
		Name: "pay",
		Plan: func(_ context.Context, _ approval.Call, p payment) (payment, error) { return p, nil },
		Describe: func(p payment) approval.Impact {
			return approval.Impact{Summary: p.Summary, Amounts: approval.Amounts{"gbp_cents": p.Cents}}
		},
		RequiresApproval: func(_ context.Context, _ approval.Call, p payment) (approval.Verdict, error) {
			v := approval.Ask("above the limit")
			if p.Quorum > 0 {
				v = v.From("finance", p.Quorum)
			}
			if p.Phrase != "" {
				v = v.Typing(p.Phrase)
			}
			return v, nil
		},
		Apply: func(_ context.Context, _ approval.Call, p payment) (string, error) {
			if p.Lose {
				return "", approval.Unknown(errors.New("the line dropped"))
			}
			return "paid", nil
		},
	})
	f.handler = reviewui.New(f.gate, byHeader, opts)
	return f
}

// queue makes a pending request of ana's.
func (f *fixture) queue(p payment) approval.Request { return f.queueAs(people["ana"], p, nil) }

func (f *fixture) queueAs(who approval.Principal, p payment, opts *approval.CallOptions) approval.Request {
	f.Helper()
	_, err := f.op.Run(f.Context(), who, p, opts)
	require.ErrorIs(f, err, approval.ErrPending)
	e, _ := errors.AsType[*approval.Error](err)
	return f.request(e.RequestID)
}

// lose makes a request whose outcome is unknown.
func (f *fixture) lose(summary string) approval.Request {
	r := f.queue(payment{Summary: summary, Cents: 100, Lose: true})
	require.NoError(f, f.gate.Approve(f.Context(), r.ID, approval.Review{By: people["sam"]}))
	_, err := f.op.Resume(f.Context(), r.ID)
	require.ErrorIs(f, err, approval.ErrUnknown)
	f.elapsed.Add(int64(time.Minute))
	return r
}

func (f *fixture) request(id string) approval.Request {
	r, err := f.gate.AsOperator().Get(f.Context(), id)
	require.NoError(f, err)
	return r
}

// send makes an HTTP request. headers are names and values in turn.
func (f *fixture) send(user, method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, f.prefix+path, strings.NewReader(body))
	r.Host = "localhost:8080"
	r.Header.Set("X-User", user)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if strings.HasPrefix(body, "{") {
		r.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	w := httptest.NewRecorder()
	f.front.ServeHTTP(w, r)
	return w
}

// page returns the main part of a page.
func (f *fixture) page(user, path string) string {
	f.Helper()
	w := f.send(user, http.MethodGet, path, "")
	require.Equal(f, http.StatusOK, w.Code, path)
	_, body, _ := strings.Cut(w.Body.String(), "<main")
	body, _, _ = strings.Cut(body, "</main>")
	return body
}

func (f *fixture) decide(user string, r approval.Request, do string, more ...string) *httptest.ResponseRecorder {
	form := url.Values{"do": {do}, "digest": {r.Digest}}
	for i := 0; i < len(more); i += 2 {
		form.Set(more[i], more[i+1])
	}
	return f.send(user, http.MethodPost, "/requests/"+r.ID, form.Encode())
}
