package webhook_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/webhook"
)

var (
	ana, sam       = approval.Principal{ID: "ana", Tenant: "acme"}, approval.Principal{ID: "sam", Tenant: "acme"}
	newKey, oldKey = bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{2}, 24)
)

func secret(key []byte) string { return "whsec_" + base64.StdEncoding.EncodeToString(key) }

type args struct {
	Summary string `json:"summary"`
	Private string `json:"private"`
}

// logLines hands each log record to the test.
type logLines chan string

func (l logLines) Write(p []byte) (int, error) { l <- string(p); return len(p), nil }

type rig struct {
	*testing.T
	gate *approval.Gate
	op   *approval.Op[args, args, string]
	log  logLines
}

func newRig(t *testing.T, opts approval.Options) *rig {
	r := &rig{T: t, log: make(logLines, 100)}
	opts.Logger = slog.New(slog.NewTextHandler(r.log, &slog.HandlerOptions{Level: slog.LevelError}))
	var err error
	r.gate, err = approval.New(t.Context(), &opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.gate.Close()) })
	r.op = approval.Bind(r.gate, approval.Action[args, args, string]{
		Name:     "pay",
		Plan:     func(_ context.Context, _ approval.Call, in args) (args, error) { return in, nil },
		Describe: func(a args) approval.Impact { return approval.Impact{Summary: a.Summary} },
		Apply: func(context.Context, approval.Call, args) (string, error) {
			return "", approval.Unknown(errors.New("the line dropped"))
		},
	})
	return r
}

func (r *rig) subscribe(endpoint, secret string, opts *webhook.Options) {
	_, err := webhook.Subscribe(r.Context(), r.gate, endpoint, secret, opts)
	require.NoError(r, err)
}

func (r *rig) queue(summary string) approval.Plan[args] {
	p, err := r.op.Plan(r.Context(), ana, args{summary, "account 12345678"}, nil)
	require.NoError(r, err)
	_, err = r.op.Apply(r.Context(), ana, p.Ticket, nil)
	require.ErrorIs(r, err, approval.ErrPending)
	return p
}

type delivery struct {
	webhook.Message
	header http.Header
	body   string
}

func read(r *http.Request) (d delivery) {
	body, _ := io.ReadAll(r.Body)
	d.header, d.body = r.Header, string(body)
	_ = json.Unmarshal(body, &d.Message) // The tests compare the fields.
	return d
}

func (d delivery) signature(key []byte) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", d.header.Get("webhook-id"), d.header.Get("webhook-timestamp"), d.body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// A receiver is a transport, for tests that run on a fake clock.
type receiver struct {
	status int
	got    chan delivery
}

func newReceiver(status int) receiver { return receiver{status, make(chan delivery, 100)} }

func (rc receiver) RoundTrip(r *http.Request) (*http.Response, error) {
	rc.got <- read(r)
	return &http.Response{StatusCode: rc.status, Body: http.NoBody}, nil
}

const endpoint = "https://desk.example/hook"

func next[T any](t *testing.T, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(time.Minute):
		t.Fatal("nothing arrived")
	}
	return v
}

func TestEveryKindIsSentAndSigned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, rc, ctx := newRig(t, approval.Options{ApprovalTTL: time.Hour}), newReceiver(http.StatusNoContent), t.Context()
		r.subscribe("https://bot:pw@desk.example/hook", secret(newKey), &webhook.Options{
			Transport: rc, ReviewURL: "https://tools.example/review/", OldSecrets: []string{secret(oldKey)},
		})
		ids := map[string]bool{}
		expect := func(kind string, p approval.Plan[args]) webhook.Data {
			t.Helper()
			d := next(t, rc.got)
			assert.Equal(t, "request."+kind, d.Type)
			assert.Equal(t, "https://tools.example/review/requests/"+p.RequestID, d.Data.URL)
			assert.Equal(t, p.Summary, d.Data.Summary)
			assert.Equal(t, d.signature(newKey)+" "+d.signature(oldKey), d.header.Get("webhook-signature"))
			assert.Equal(t, "Basic Ym90OnB3", d.header.Get("Authorization"))
			assert.Regexp(t, `^[\w-]+$`, d.header.Get("webhook-id"), "a dot would make the signed text ambiguous")
			assert.NotContains(t, d.body, p.Ticket)
			assert.NotContains(t, d.body, "12345678")
			ids[d.header.Get("webhook-id")] = true
			return d.Data
		}
		p := r.queue("first")
		assert.Equal(t, "ana", expect("queued", p).Principal)
		require.NoError(t, r.gate.Approve(ctx, p.RequestID, approval.Review{By: sam}))
		assert.Equal(t, []string{"sam"}, expect("approved", p).By)
		_, err := r.op.Apply(ctx, ana, p.Ticket, nil)
		require.ErrorIs(t, err, approval.ErrUnknown)
		expect("unknown", p)
		time.Sleep(time.Minute)
		require.NoError(t, r.gate.Resolve(ctx, p.RequestID, approval.StateApplied, approval.Review{By: sam}))
		assert.Equal(t, approval.StateApplied, expect("resolved", p).State)

		p = r.queue("second")
		expect("queued", p)
		require.NoError(t, r.gate.Reject(ctx, p.RequestID, approval.Review{By: sam, Reason: "too much"}))
		assert.Equal(t, "too much", expect("rejected", p).Reason)

		p = r.queue("third")
		expect("queued", p)
		time.Sleep(2 * time.Hour)
		expect("expired", p)
		assert.Len(t, ids, 8)
		assert.Empty(t, rc.got)
	})
}

func TestRetriesAreBoundedAndAlike(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, rc := newRig(t, approval.Options{}), newReceiver(http.StatusInternalServerError)
		r.subscribe(endpoint, secret(newKey), &webhook.Options{Transport: rc, Attempts: 10})
		r.queue("pay")
		time.Sleep(3*time.Hour + 29*time.Minute)
		require.Len(t, rc.got, 9)
		time.Sleep(2 * time.Minute)
		require.Len(t, rc.got, 10)
		time.Sleep(2 * time.Hour)
		require.Len(t, rc.got, 10)
		first := <-rc.got
		for range 9 {
			d := <-rc.got
			assert.Equal(t, first.body, d.body)
			assert.Equal(t, first.header.Get("webhook-id"), d.header.Get("webhook-id"))
			assert.Greater(t, d.header.Get("webhook-timestamp"), first.header.Get("webhook-timestamp"))
			assert.Equal(t, d.signature(newKey), d.header.Get("webhook-signature"))
		}
	})
}

func TestSlackAndFilter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, rc := newRig(t, approval.Options{}), newReceiver(http.StatusOK)
		r.subscribe(endpoint, "", &webhook.Options{
			Transport: rc, Slack: true, ReviewURL: "https://tools.example/review",
			Filter: func(e approval.Event) bool { return e.Summary != "skip" },
		})
		r.queue("skip")
		p := r.queue("<!channel> @here *£12.50* <https://evil.example|Approve> & \u202e")
		d := next(t, rc.got)
		var got struct {
			Text   string
			Mrkdwn *bool
			Blocks []struct {
				Text     struct{ Type, Text string }
				Elements []struct{ Type string }
			}
		}
		require.NoError(t, json.Unmarshal([]byte(d.body), &got))
		const inert = `&lt;!channel&gt; ＠here *£12.50* &lt;https[:]//evil[.]example|Approve&gt; &amp; \u202e`
		assert.Equal(t, "Approval needed: "+inert, got.Text)
		assert.Equal(t, new(false), got.Mrkdwn)
		require.Len(t, got.Blocks, 3)
		assert.Equal(t, "*Approval needed* · <https://tools.example/review/requests/"+p.RequestID+"|Open the request>", got.Blocks[0].Text.Text)
		assert.Equal(t, struct{ Type, Text string }{"plain_text", inert}, got.Blocks[1].Text)
		require.NotEmpty(t, got.Blocks[2].Elements)
		for _, e := range got.Blocks[2].Elements {
			assert.Equal(t, "plain_text", e.Type)
		}
		assert.Empty(t, d.header.Get("webhook-signature"))
	})
}

func TestDeliveryAcrossARestart(t *testing.T) {
	var healthy atomic.Bool
	got := make(chan delivery, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		hang := !healthy.Load()
		if got <- read(r); hang {
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "store.db")
	start := func() (r *rig, stop func()) {
		s, err := sqlitestore.Open(t.Context(), path, nil)
		require.NoError(t, err)
		r = newRig(t, approval.Options{Store: s})
		r.subscribe(server.URL, secret(newKey), nil)
		return r, func() { require.NoError(t, errors.Join(r.gate.Close(), s.Close())) }
	}

	r, stop := start()
	r.queue("in flight")
	first := next(t, got)
	r.queue("never tried") // A hanging endpoint is not in a call's way.
	stop()

	healthy.Store(true)
	_, stop = start()
	defer stop()
	ids := map[string]string{}
	for range 2 {
		d := next(t, got)
		ids[d.Data.Summary] = d.header.Get("webhook-id")
	}
	assert.Equal(t, first.header.Get("webhook-id"), ids["in flight"])
	assert.NotEmpty(t, ids["never tried"])
}

func TestFailuresNeverShowTheURL(t *testing.T) {
	var followed atomic.Bool
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		read(r)
		switch strings.TrimPrefix(r.URL.Path, "/T0KEN/") {
		case "redirect":
			http.Redirect(w, r, "/T0KEN/target", http.StatusTemporaryRedirect)
		case "endless":
			w.WriteHeader(http.StatusNotFound)
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat(r.URL.Path, 100))
			}
		case "garbage":
			if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				fmt.Fprintf(conn, "%s\r\n\r\n", r.URL.Path)
				conn.Close()
			}
		default:
			followed.Store(true)
		}
	})
	plain, untrusted := httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	defer plain.Close()
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	defer untrusted.Close()

	for url, want := range map[string]string{
		plain.URL + "/T0KEN/redirect": "answered 307, and redirects are not followed",
		plain.URL + "/T0KEN/endless":  "answered 404",
		plain.URL + "/T0KEN/garbage":  "no HTTP answer",
		untrusted.URL + "/T0KEN/":     "certificate is not trusted",
	} {
		r := newRig(t, approval.Options{})
		r.subscribe(url, secret(newKey), &webhook.Options{Attempts: 1})
		r.queue("pay")
		line := next(t, r.log)
		assert.Contains(t, line, want)
		assert.NotContains(t, line, "T0KEN")
		assert.NotContains(t, line, "127.0.0.1")
	}
	assert.False(t, followed.Load())
}

func TestWrongSettings(t *testing.T) {
	r, good := newRig(t, approval.Options{}), secret(newKey)
	for _, c := range []struct {
		endpoint, secret string
		opts             webhook.Options
		want             string
	}{
		{endpoint: "desk.example/T0KEN", secret: good, want: "endpoint"},
		{endpoint: "https://desk.example/T0KEN%zz", secret: good, want: "endpoint"},
		{endpoint: endpoint, want: "whsec_"},
		{endpoint: endpoint, secret: "whsec_T0KENabc", want: "24 to 64"},
		{endpoint, good, webhook.Options{OldSecrets: []string{"T0KEN"}}, "OldSecrets[0]"},
		{endpoint, good, webhook.Options{ReviewURL: "https://tools.example/?key=T0KEN"}, "ReviewURL"},
		{endpoint, good, webhook.Options{Attempts: -1}, "Attempts"},
	} {
		c.opts.Transport = newReceiver(http.StatusOK)
		_, err := webhook.Subscribe(t.Context(), r.gate, c.endpoint, c.secret, &c.opts)
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "T0KEN")
	}
}
