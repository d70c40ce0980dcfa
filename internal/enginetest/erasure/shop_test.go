package erasure

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/pgstore"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/pgtest"
)

const (
	// address needs escapes in JSON, and trace is a part of it that no encoder changes.
	address = `"Zoë" <quimbleton&co@customer.example>`
	trace   = "quimbleton"
	other   = "bystander@customer.example"
)

var (
	ana      = approval.Principal{ID: "ana", Tenant: "acme"}
	sam      = approval.Principal{ID: "sam", Tenant: "acme"}
	operator = approval.Principal{ID: "olga"}
)

// An order says where its request is to have a text, and how it is to end.
type order struct {
	Name string `json:"name"`
	To   string `json:"to,omitempty"`
	// Has is the one place where the server puts the address, or "everywhere".
	Has  string `json:"has,omitempty"`
	Ends string `json:"ends,omitempty"`
}

type effect struct {
	order
	Payee string `json:"payee,omitempty"`
}

// text returns what the server says in a place.
func (o order) text(place string) string {
	if o.Has == place || o.Has == "everywhere" {
		return place + " for " + address
	}
	return place + " for " + o.Name
}

type shop struct {
	t     *testing.T
	ctx   context.Context
	store store.Store
	file  string // Set for SQLite.
	clock approvaltest.Clock
	gate  *approval.Gate
	op    *approval.Op[order, effect, string]
	runs  int
}

func onEachStore(t *testing.T, test func(*testing.T, *shop)) {
	t.Run("memory", func(t *testing.T) { test(t, newShop(t, store.NewMemory(nil))) })
	t.Run("SQLite", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "approvals.db")
		st, err := sqlitestore.Open(t.Context(), file, nil)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, st.Close()) })
		s := newShop(t, st)
		s.file = file
		test(t, s)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		st, err := pgstore.Open(t.Context(), pgtest.URL(t), nil)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, st.Close()) })
		test(t, newShop(t, st))
	})
}

type action = approval.Action[order, effect, string]

func newShop(t *testing.T, st store.Store) *shop {
	s := &shop{t: t, ctx: t.Context(), store: st}
	s.gate = approvaltest.NewGate(t, &approval.Options{
		Store: st, Now: s.clock.Now, Logger: slog.New(slog.DiscardHandler),
		Budgets: []approval.Budget{{Unit: "cents", Limit: 1 << 20, Window: 30 * 24 * time.Hour}},
	})
	s.op = approval.Bind(s.gate, s.action())
	return s
}

func (s *shop) action() action {
	return action{
		Name: "refund",
		Plan: func(_ context.Context, _ approval.Call, o order) (effect, error) {
			if o.Ends == "unplanned" {
				return effect{}, errors.New(o.text("refusal"))
			}
			o.To = "" // So that the arguments alone can hold a text.
			return effect{order: o, Payee: o.text("effect")}, nil
		},
		Preview: func(_ context.Context, _ approval.Call, e effect) (string, error) { return e.text("preview"), nil },
		Describe: func(e effect) approval.Impact {
			return approval.Impact{
				Summary: e.text("summary"), Resource: e.Name + e.text("resource"), Amounts: approval.Amounts{"cents": 7},
				Details: map[string]string{"note": e.text("details")},
			}
		},
		RequiresApproval: func(_ context.Context, _ approval.Call, e effect) (approval.Verdict, error) {
			switch e.Ends {
			case "denied":
				return approval.Deny(e.text("refusal")), nil
			case "unasked":
				return approval.Allow(), nil
			}
			return approval.Ask(e.text("reason")).Typing(e.text("phrase")), nil
		},
		Apply: func(_ context.Context, _ approval.Call, e effect) (string, error) {
			s.runs++
			switch e.Ends {
			case "failed":
				return "", errors.New(e.text("error"))
			case "unknown", "resolved":
				return "", approval.Unknown(errors.New(e.text("error")))
			}
			return e.text("result"), nil
		},
	}
}

// drive takes an order to its end, by a reviewer.
func (s *shop) drive(o order) approval.Plan[effect] {
	s.t.Helper()
	opts := &approval.CallOptions{Task: o.text("task")}
	p, err := s.op.Plan(s.ctx, ana, o, opts)
	if o.Ends == "unplanned" || o.Ends == "denied" {
		require.Error(s.t, err)
		return p
	}
	require.NoError(s.t, err)
	_, err = s.op.Apply(s.ctx, ana, p.Ticket, opts)
	if o.Ends == "unasked" {
		require.NoError(s.t, err)
		return p
	}
	require.ErrorIs(s.t, err, approval.ErrPending)
	review := approval.Review{By: sam, Reason: o.text("comment"), Phrase: s.get(p.RequestID).Phrase}
	switch o.Ends {
	case "pending":
	case "rejected":
		require.NoError(s.t, s.gate.Reject(s.ctx, p.RequestID, review))
	case "withdrawn":
		require.NoError(s.t, s.gate.Withdraw(s.ctx, p.RequestID, ana))
	default:
		require.NoError(s.t, s.gate.Approve(s.ctx, p.RequestID, review))
		_, err = s.op.Apply(s.ctx, ana, p.Ticket, opts)
		require.Equal(s.t, o.Ends == "", err == nil, "%v", err)
	}
	if o.Ends == "resolved" {
		require.NoError(s.t, s.gate.Resolve(s.ctx, p.RequestID, approval.StateApplied, review))
	}
	return p
}

func (s *shop) get(id string) approval.Request {
	s.t.Helper()
	r, err := s.gate.AsCaller(ana).Get(s.ctx, id)
	require.NoError(s.t, err)
	return r
}

func (s *shop) events(id string) (events []approval.Event) {
	s.t.Helper()
	for e, err := range s.gate.AsOperator().Events(s.ctx, &approval.EventFilter{RequestID: id}) {
		require.NoError(s.t, err)
		events = append(events, e)
	}
	return events
}

// subscribeAndLeave makes notifications pile up unsent.
func (s *shop) subscribeAndLeave() {
	stop, err := s.gate.Subscribe(s.ctx, "pager", func(context.Context, approval.Event) error { return nil }, nil)
	require.NoError(s.t, err)
	stop()
}

func (s *shop) erase(opts approval.EraseOptions) approval.Erasure {
	s.t.Helper()
	opts.By = operator
	erased, err := s.gate.Erase(s.ctx, &opts)
	require.NoError(s.t, err)
	return erased
}

var theAddress = approval.EraseOptions{Containing: []string{address}}

func byID(ids ...string) approval.EraseOptions { return approval.EraseOptions{RequestIDs: ids} }

func (s *shop) verify(checkpoint string) approval.Verification {
	s.t.Helper()
	v, err := s.gate.Verify(s.ctx, &approval.VerifyOptions{Checkpoint: checkpoint})
	require.NoError(s.t, err)
	return v
}

func (s *shop) entries() []store.Entry {
	s.t.Helper()
	entries, err := s.store.Scan(s.ctx, store.Range{From: " ", To: "~~~", Limit: 1 << 20})
	require.NoError(s.t, err)
	return entries
}

// holders returns each entry that has text in it, and the name of each of the store's files that does.
func (s *shop) holders(text string) (found []string) {
	s.t.Helper()
	for _, e := range s.entries() {
		if whole := e.Key + " " + string(e.Value); bytes.Contains([]byte(whole), []byte(text)) {
			found = append(found, whole)
		}
	}
	if s.file == "" {
		return found
	}
	names, err := filepath.Glob(s.file + "*")
	require.NoError(s.t, err)
	for _, name := range names {
		data, err := os.ReadFile(name)
		require.NoError(s.t, err)
		if bytes.Contains(data, []byte(text)) {
			found = append(found, name)
		}
	}
	return found
}

// edit changes, behind the gate's back, the entry whose key has the given end.
func (s *shop) edit(keySuffix string, change func([]byte) []byte) {
	s.t.Helper()
	for _, e := range s.entries() {
		if len(e.Value) > 0 && bytes.HasSuffix([]byte(e.Key), []byte(keySuffix)) {
			value := change(bytes.Clone(e.Value))
			require.NotEqual(s.t, e.Value, value)
			require.NoError(s.t, s.store.Write(s.ctx, store.Put(e.Key, e.N, value)))
			return
		}
	}
	require.Fail(s.t, "no entry's key ends with "+keySuffix)
}
