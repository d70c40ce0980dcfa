package policy_test

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/approval/store"
)

var (
	ana = approval.Principal{ID: "ana"}
	bob = approval.Principal{ID: "bob"}
	sam = approval.Principal{ID: "sam", Roles: []string{"finance"}}
	kim = approval.Principal{ID: "kim", Roles: []string{"finance"}}
)

type refundArgs struct {
	Order string `json:"order"`
	Cents int64  `json:"cents"`
	Memo  string `json:"memo,omitempty"`
}

type refund struct {
	refundArgs
	Fee int64 `json:"fee"`
}

type (
	refundAction = approval.Action[refundArgs, refund, int64]
	refundOp     = approval.Op[refundArgs, refund, int64]
)

func cents(n int64) refundArgs { return refundArgs{Order: "A1", Cents: n} }

// limits is the start of a file, which a test can add to.
const limits = `version: 1
tools:
  - match: [refund]
    summary: '"Refund " + string(args.cents) + " cents on " + args.order'
    amounts: {cents: plan.cents + plan.fee}
    resource: '"order:" + args.order'
    rules:
      - {name: small, when: amounts.cents <= 100, then: allow}
      - {name: huge, when: args.cents > 5000, then: deny, reason: too much}
      - {name: large, when: args.cents > 1000, then: ask, reviewers: {finance: 2}, reason: a large sum}
`

const observing = "mode: observe\n"

// A desk is a gate with a policy file that a test can change.
type desk struct {
	t       *testing.T
	path    string
	file    *policy.File
	store   store.Store
	clock   approvaltest.Clock
	gate    *approval.Gate
	effects atomic.Int64

	mu  sync.Mutex
	log bytes.Buffer
}

// newDesk gives the gate no file if text is empty.
func newDesk(t *testing.T, text string, configure ...func(*approval.Options)) *desk {
	d := &desk{t: t, store: store.NewMemory(nil)}
	if text != "" {
		d.path = save(t, text)
		d.file = open(t, d.path)
		configure = append(configure, func(o *approval.Options) { o.Policy = d.file })
	}
	d.gate = d.newGate(configure...)
	return d
}

// newGate returns another gate on the desk's store, with no file.
func (d *desk) newGate(configure ...func(*approval.Options)) *approval.Gate {
	opts := &approval.Options{Store: d.store, Now: d.clock.Now, Logger: slog.New(slog.NewTextHandler(d, nil))}
	for _, f := range configure {
		f(opts)
	}
	return approvaltest.NewGate(d.t, opts)
}

func (d *desk) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.Write(p)
}

func (d *desk) logged() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.String()
}

func (d *desk) change(text string) {
	d.t.Helper()
	overwrite(d.t, d.path, text+"...\n")
	require.NoError(d.t, d.file.Reload())
}

// action has no Describe and no RequiresApproval.
func (d *desk) action(edit ...func(*refundAction)) refundAction {
	a := refundAction{
		Name: "refund",
		Plan: func(_ context.Context, _ approval.Call, in refundArgs) (refund, error) {
			return refund{refundArgs: in}, nil
		},
		Apply: func(context.Context, approval.Call, refund) (int64, error) { return d.effects.Add(1), nil },
	}
	for _, f := range edit {
		f(&a)
	}
	return a
}

func (d *desk) op(edit ...func(*refundAction)) *refundOp {
	return approval.Bind(d.gate, d.action(edit...))
}

func hook(v approval.Verdict) func(*refundAction) {
	return func(a *refundAction) {
		a.RequiresApproval = func(context.Context, approval.Call, refund) (approval.Verdict, error) { return v, nil }
	}
}

// try plans and applies, and returns the request's id and how the call ended.
func (d *desk) try(op *refundOp, who approval.Principal, in refundArgs) (string, error) {
	plan, err := op.Plan(d.t.Context(), who, in, nil)
	if err == nil {
		_, err = op.Apply(d.t.Context(), who, plan.Ticket, nil)
	}
	return plan.RequestID, err
}

// ends requires that a call ends with code or, if that is empty, runs.
func (d *desk) ends(code approval.Code, op *refundOp, who approval.Principal, in refundArgs) (requestID string) {
	d.t.Helper()
	id, err := d.try(op, who, in)
	if code == "" {
		require.NoError(d.t, err)
	} else {
		require.ErrorIs(d.t, err, code)
	}
	return id
}

func (d *desk) request(id string) approval.Request {
	d.t.Helper()
	r, err := d.gate.AsOperator().Get(d.t.Context(), id)
	require.NoError(d.t, err)
	return r
}

func (d *desk) events() (events []approval.Event) {
	for e, err := range d.gate.AsOperator().Events(d.t.Context(), nil) {
		require.NoError(d.t, err)
		events = append(events, e)
	}
	return events
}

func (d *desk) observed() approval.Observation {
	d.t.Helper()
	figures, err := d.gate.AsOperator().Fatigue(d.t.Context(), nil)
	require.NoError(d.t, err)
	require.NotEmpty(d.t, figures.Observed)
	return figures.Observed[0]
}
