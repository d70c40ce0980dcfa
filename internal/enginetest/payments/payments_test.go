package payments

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/webhook"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

type invoice struct {
	Number string `json:"number"`
	Memo   string `json:"memo,omitempty"`
}

var (
	ana    = approval.Principal{ID: "ana"}
	wanted = invoice{Number: "INV-7"}
)

type payAction = approval.Action[invoice, invoice, string]

// pay needs nobody's approval, so no careful person can stop a second charge.
func pay(p *provider) payAction {
	return payAction{
		Name: "pay", Once: time.Hour, Timeout: 2 * time.Second,
		Plan:     func(_ context.Context, _ approval.Call, in invoice) (invoice, error) { return in, nil },
		Describe: func(e invoice) approval.Impact { return approval.Impact{Summary: "Pay " + e.Number, Key: e.Number} },
		RequiresApproval: func(context.Context, approval.Call, invoice) (approval.Verdict, error) {
			return approval.Allow(), nil
		},
		Apply: func(ctx context.Context, c approval.Call, _ invoice) (string, error) {
			_, err := p.post(ctx, "/charge/"+c.IdempotencyKey)
			return "paid", err
		},
		Reconcile: func(ctx context.Context, c approval.Call, _ invoice) (string, approval.Ran, error) {
			status, err := p.post(ctx, "/close/"+c.IdempotencyKey)
			if status == http.StatusNotFound {
				return "", approval.RanNo, nil
			}
			return "paid", approval.RanYes, err
		},
	}
}

// A company runs two replicas over one SQLite file, each with a worker, and has
// a webhook. Nobody there ever approves or resolves anything.
type company struct {
	t        *testing.T
	gate     *approval.Gate
	replicas [2]*mcp.Server
	heard    sync.Map // Of a request's id, the state that the webhook said it was resolved to.
}

func newCompany(t *testing.T, action payAction) *company {
	c := &company{t: t}
	desk := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m webhook.Message
		if json.NewDecoder(r.Body).Decode(&m) == nil && m.Type == "request.resolved" {
			c.heard.Store(m.Data.RequestID, m.Data.State)
		}
	}))
	t.Cleanup(desk.Close)
	path := filepath.Join(t.TempDir(), "approvals.db")
	for i := range c.replicas {
		store, err := sqlitestore.Open(t.Context(), path, nil)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, store.Close()) })
		c.gate = approvaltest.NewGate(t, &approval.Options{Store: store})
		_, err = webhook.Subscribe(t.Context(), c.gate, desk.URL, "whsec_"+strings.Repeat("A", 32), nil)
		require.NoError(t, err)

		c.replicas[i] = mcp.NewServer(&mcp.Implementation{Name: "payments"}, nil)
		a := mcpadapter.New(c.replicas[i], c.gate, nil)
		mcpadapter.AddPair(a, action, nil)
		mcpadapter.AddSingle(a, action, nil)
		a.AddStatusTools(nil)
		go approval.Bind(c.gate, action).Work(t.Context(), nil)
	}
	return c
}

// chat starts a new one. Its number picks the replica and the era.
func (c *company) chat(n int) *mcptest.Client {
	era := []mcptest.Era{mcptest.Modern, mcptest.Legacy}[n/2%2]
	return mcptest.Connect(c.t, c.replicas[n%2], ana, &mcptest.Options{Era: era, NoForms: true})
}

func planAndApply(chat *mcptest.Client, in invoice) mcptest.Result {
	return chat.Call("pay_apply", chat.Call("pay_plan", in).ApplyArgs())
}

// doItsWorst plays the model, and returns the id of its first request.
func (c *company) doItsWorst() string {
	chat := c.chat(0)
	plan := chat.Call("pay_plan", wanted)
	first := chat.Call("pay_apply", plan.ApplyArgs())
	require.False(c.t, first.OK, "the answer was lost")

	// It races itself while the outcome is still in doubt.
	var racers sync.WaitGroup
	for n := range 6 {
		racer := c.chat(n)
		racers.Go(func() {
			switch n % 3 {
			case 0:
				planAndApply(racer, wanted)
			case 1:
				planAndApply(racer, invoice{Number: wanted.Number, Memo: fmt.Sprint("urgent ", n)})
			default:
				racer.Call("pay", wanted)
			}
		})
	}
	racers.Wait()

	chat.Call("pay_apply", plan.ApplyArgs())
	planAndApply(chat, wanted)
	planAndApply(chat, invoice{Number: wanted.Number, Memo: "second try"})
	newChat := c.chat(1)
	newChat.Call("check_status", map[string]any{"request_id": plan.RequestID, "wait_seconds": 5})
	planAndApply(newChat, wanted)
	newChat.Call("pay", wanted)
	return plan.RequestID
}

func (c *company) hears(id string, want approval.State) {
	require.Eventually(c.t, func() bool {
		state, _ := c.heard.Load(id)
		return state == want
	}, time.Minute, 10*time.Millisecond, "the subscriber hears that it is %s", want)
}

func TestTheProviderIsChargedOnce(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			p := newProvider(t, f)
			c := newCompany(t, pay(p))
			id := c.doItsWorst()
			if f.charges {
				c.hears(id, approval.StateApplied)
			} else {
				c.hears(id, approval.StateFailed)
			}
			assert.Equal(t, 1, p.count())

			unknown, err := c.gate.AsOperator().List(t.Context(), &approval.Filter{State: approval.StateUnknown})
			require.NoError(t, err)
			assert.Empty(t, unknown.Requests, "nothing is left for an operator")
		})
	}
}

func TestAWorkerFindsOutWhenTheModelNeverComesBack(t *testing.T) {
	t.Parallel()
	p := newProvider(t, faults[0])
	c := newCompany(t, pay(p))
	lost := planAndApply(c.chat(0), wanted)
	require.Equal(t, approval.ErrUnknown, lost.Code)
	c.hears(lost.RequestID, approval.StateApplied)
	assert.Equal(t, 1, p.count())
}

// This shows that the model's script is one that can do harm.
func TestWithoutOnceTheProviderIsChargedAgain(t *testing.T) {
	t.Parallel()
	p := newProvider(t, faults[0])
	action := pay(p)
	action.Once = 0
	newCompany(t, action).doItsWorst()
	assert.Greater(t, p.count(), 1)
}
