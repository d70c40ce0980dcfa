package compat

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/risk"
	"github.com/planapply/planapply/ticket"
)

// The scenes were written with the key, the types and the actions in this file.
// They are part of the fixtures: changing one makes their requests stale.

const sceneKey = "the-key-of-the-frozen-fixtures-which-guards-nothing"

var (
	bob = approval.Principal{ID: "bob", Tenant: "globex"}
	eve = approval.Principal{ID: "eve", Tenant: "acme"}
	ops = approval.Principal{ID: "ops"}
)

type payment struct {
	To    string `json:"to"`
	Cents int64  `json:"cents"`
	Memo  string `json:"memo,omitempty"`
}

type (
	payAction = approval.Action[payment, payment, receipt]
	payOp     = approval.Op[payment, payment, receipt]
)

// A payment of small runs unasked, one of large needs a person, and one of huge two reviewers.
const (
	small = 10
	large = 100
	huge  = 1000
)

// keepsakes are what the clients of one scene kept, by names of the scene's choosing.
type keepsakes struct {
	IDs     map[string]string `json:"ids,omitempty"`
	Tickets map[string]string `json:"tickets,omitempty"`
	// Tokens are those of forms and pauses, and checkpoints.
	Tokens map[string]string `json:"tokens,omitempty"`
}

// A stage is the server of one scene, while it is written or checked.
type stage struct {
	keepsakes
	t     *testing.T
	ctx   context.Context
	name  string
	store store.Store

	elapsed atomic.Int64
	gate    *approval.Gate
	freezer *freezer

	mu  sync.Mutex
	ran []string
}

// at sets the clock, from the time at which the fixtures were made.
func (s *stage) at(elapsed time.Duration) { s.elapsed.Store(int64(elapsed)) }

// start closes the stage's gate, if it has one, and starts another.
func (s *stage) start(opts approval.Options) {
	s.stop()
	ring, err := ticket.ParseRing(sceneKey)
	require.NoError(s.t, err)
	s.freezer = &freezer{Store: cmp.Or(opts.Store, s.store)}
	opts.Name = s.name
	opts.Store = s.freezer
	opts.Keys = ring
	opts.Logger = slog.New(slog.DiscardHandler)
	opts.Now = func() time.Time { return made.Add(time.Duration(s.elapsed.Load())) }
	s.gate, err = approval.New(s.ctx, &opts)
	require.NoError(s.t, err)
}

func (s *stage) stop() {
	if s.gate != nil {
		assert.NoError(s.t, s.gate.Close())
	}
}

// crash keeps the gate from storing anything more.
func (s *stage) crash() { s.freezer.frozen.Store(true) }

// bind returns an action that pays, as edit leaves it. edit may be nil.
func (s *stage) bind(name string, edit func(*payAction)) *payOp {
	a := payAction{
		Name:     name,
		Plan:     func(_ context.Context, _ approval.Call, p payment) (payment, error) { return p, nil },
		Describe: describePayment,
		RequiresApproval: func(_ context.Context, _ approval.Call, p payment) (approval.Verdict, error) {
			switch {
			case p.Cents >= huge:
				return approval.Ask("a huge sum").From("finance", 2), nil
			case p.Cents >= large:
				return approval.Ask("a large sum"), nil
			}
			return approval.Allow(), nil
		},
		Apply: func(_ context.Context, _ approval.Call, p payment) (receipt, error) {
			s.noteEffect(p.To)
			return receipt{"R-" + p.To}, nil
		},
	}
	if edit != nil {
		edit(&a)
	}
	return approval.Bind(s.gate, a)
}

func describePayment(p payment) approval.Impact {
	return approval.Impact{
		Summary: fmt.Sprintf("Pay %d¢ to %s", p.Cents, p.To),
		Amounts: approval.Amounts{"cents": p.Cents},
		Risk:    risk.Facts{Undo: risk.Reversible},
	}
}

// endsWith makes an action's Apply return err.
func endsWith(err error) func(*payAction) {
	return func(a *payAction) {
		a.Apply = func(context.Context, approval.Call, payment) (receipt, error) { return receipt{}, err }
	}
}

func (s *stage) noteEffect(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ran = append(s.ran, what)
}

// requireRan checks the effects since it was last called.
func (s *stage) requireRan(want ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	require.Equal(s.t, want, s.ran)
	s.ran = nil
}

// plan plans as ana, and keeps the request's id and ticket under name.
func (s *stage) plan(op *payOp, name string, p payment) approval.Plan[payment] {
	s.t.Helper()
	plan, err := op.Plan(s.ctx, ana, p, nil)
	require.NoError(s.t, err, name)
	s.IDs[name] = plan.RequestID
	s.Tickets[name] = plan.Ticket
	return plan
}

// apply presents a ticket that was kept, and requires the outcome want, which is nil for success.
// It returns the refusal, if there was one.
func (s *stage) apply(op *payOp, name string, opts *approval.CallOptions, want error) approval.Error {
	s.t.Helper()
	_, err := op.Apply(s.ctx, ana, s.Tickets[name], opts)
	if refusal := s.requireOutcome(name, err, want); refusal != nil {
		return *refusal
	}
	return approval.Error{}
}

// run makes a ticketless call as ana. It keeps the request's id under name, or
// requires the id that is kept there.
func (s *stage) run(op *payOp, name string, p payment, opts *approval.CallOptions, want error) {
	s.t.Helper()
	result, err := op.Run(s.ctx, ana, p, opts)
	id := result.RequestID
	if refusal := s.requireOutcome(name, err, want); refusal != nil {
		id = refusal.RequestID
	}
	s.IDs[name] = cmp.Or(s.IDs[name], id)
	require.Equal(s.t, s.IDs[name], id, name)
}

func (s *stage) requireOutcome(name string, err, want error) (refusal *approval.Error) {
	s.t.Helper()
	require.ErrorIs(s.t, err, want, name)
	if err != nil {
		require.ErrorAs(s.t, err, &refusal, name)
	}
	return refusal
}

// queue plans a request that needs a person, and leaves it to reviewers.
func (s *stage) queue(op *payOp, name string, p payment) {
	s.t.Helper()
	s.plan(op, name, p)
	s.apply(op, name, nil, approval.ErrPending)
}

// approve votes as a reviewer who has the request on their screen.
func (s *stage) approve(name string, by approval.Principal) {
	s.t.Helper()
	r := s.get(name)
	review := approval.Review{By: by, Reason: "checked", Digest: r.Digest, Phrase: r.Phrase, Repeats: r.Repeats()}
	require.NoError(s.t, s.gate.Approve(s.ctx, r.ID, review), name)
}

// leaveForm shows a form that nobody answers yet, and keeps its token under name.
func (s *stage) leaveForm(name string) *approval.CallOptions {
	return &approval.CallOptions{Confirm: func(_ context.Context, p approval.Prompt) (approval.Answer, error) {
		s.Tokens[name] = p.Token
		return approval.Answer{}, nil
	}}
}

// answerForm answers the form that leaveForm kept.
func (s *stage) answerForm(name string, decision approval.Decision) *approval.CallOptions {
	return &approval.CallOptions{Answer: &approval.Answer{Token: s.Tokens[name], Decision: decision}}
}

// answering answers a form at once.
func answering(decision approval.Decision) *approval.CallOptions {
	return &approval.CallOptions{Confirm: func(_ context.Context, p approval.Prompt) (approval.Answer, error) {
		return approval.Answer{Token: p.Token, Decision: decision}, nil
	}}
}

func (s *stage) get(name string) approval.Request {
	s.t.Helper()
	r, err := s.gate.AsOperator().Get(s.ctx, s.IDs[name])
	require.NoError(s.t, err, name)
	return r
}

// events returns those of one kind: of the named request, or of all if name is empty.
func (s *stage) events(name string, kind approval.EventKind) (found []approval.Event) {
	s.t.Helper()
	for e, err := range s.gate.AsOperator().Events(s.ctx, &approval.EventFilter{RequestID: s.IDs[name]}) {
		require.NoError(s.t, err)
		if e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}

// await returns the next value, and fails a test that would otherwise hang.
func await[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(2 * time.Minute):
		t.Fatal("nothing came")
	}
	return value
}
