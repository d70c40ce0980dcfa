package approval_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

var centsBudget = budget(approval.Budget{Unit: "cents", Limit: 1000, Window: 24 * time.Hour})

func (s *shop) keysUnder(prefix string) []string {
	entries, err := s.store.Scan(s.ctx, store.Range{From: prefix, To: prefix + "~", Limit: 1000})
	require.NoError(s.t, err)
	var keys []string
	for _, e := range entries {
		keys = append(keys, e.Key)
	}
	return keys
}

// showFormForLater makes a call that is shown a form, and returns the form's token.
func (s *shop) showFormForLater(op *refundOp, in refundArgs) (token, requestID string) {
	e := s.refused(approval.ErrPending)(op.Run(s.ctx, ana, in, &approval.CallOptions{
		Confirm: func(_ context.Context, p approval.Prompt) (approval.Answer, error) {
			token = p.Token
			return approval.Answer{}, nil
		},
	}))
	return token, e.RequestID
}

func lateNo(token string) *approval.CallOptions {
	return &approval.CallOptions{Answer: &approval.Answer{Token: token, Decision: approval.DecisionReject}}
}

func nobodyReviews(o *approval.Options) {
	o.CanReview = func(context.Context, approval.Principal, approval.Request) (bool, error) { return false, nil }
}

func TestACallerCanAlwaysEndItsOwnRequest(t *testing.T) {
	s := newShop(t, nobodyReviews)
	op := s.op()
	for range 3 {
		p := s.pending(op, large)
		require.ErrorIs(t, s.gate.Withdraw(s.ctx, p.RequestID, bob), approval.ErrNotFound)
		require.NoError(t, s.gate.Withdraw(s.ctx, p.RequestID, ana))
		require.NoError(t, s.gate.Withdraw(s.ctx, p.RequestID, ana))
		assert.Equal(t, []approval.EventKind{"planned", "queued", "withdrawn"}, s.kinds(p.RequestID))
		s.refused(approval.ErrRejected)(op.Apply(s.ctx, ana, p.Ticket, answering(yes, nil)))
	}
	require.NoError(t, s.gate.Reject(s.ctx, s.pending(op, large).RequestID, approval.Review{By: ana}))

	applied := s.ok(op.Run(s.ctx, ana, large, answering(yes, nil))) // Withdrawals are no rejections.
	require.ErrorIs(t, s.gate.Withdraw(s.ctx, applied.RequestID, ana), approval.ErrDecided)
}

func TestWithdrawingDoesNotVoidTheUsersNo(t *testing.T) {
	s := newShop(t)
	op := s.op()
	for range 2 {
		token, id := s.showFormForLater(op, large)
		require.NoError(t, s.gate.Withdraw(s.ctx, id, ana))
		s.refused(approval.ErrRejected)(op.Run(s.ctx, ana, large, lateNo(token)))
	}
	s.refused(approval.ErrRejected)(op.Run(s.ctx, ana, large, answering(yes, nil)))
	s.ran(0)
}

func TestANoReachesTheRequestThatReplacedTheOneShown(t *testing.T) {
	replace := func(s *shop, op *refundOp) string {
		s.setCard("amex")
		id := s.refused(approval.ErrPending)(op.Run(s.ctx, ana, large, nil)).RequestID
		s.approve(id, sam)
		return id
	}
	t.Run("in a later call", func(t *testing.T) {
		s := newShop(t)
		op := s.op()
		token, _ := s.showFormForLater(op, large)
		id := replace(s, op)
		s.refused(approval.ErrRejected)(op.Run(s.ctx, ana, large, lateNo(token)))
		assert.Equal(t, approval.StateRejected, s.get(id).State)
	})
	t.Run("in the same call", func(t *testing.T) {
		s := newShop(t)
		op := s.op()
		var id string
		s.refused(approval.ErrRejected)(op.Run(s.ctx, ana, large, &approval.CallOptions{
			Confirm: func(context.Context, approval.Prompt) (approval.Answer, error) {
				id = replace(s, op)
				return no, nil
			},
		}))
		assert.Equal(t, approval.StateRejected, s.get(id).State)
	})
}

func TestFormsComeBackWhereThereIsNoQueue(t *testing.T) {
	for fallback, want := range map[approval.Fallback]int{approval.Refuse: 6, approval.Queue: 3} {
		s := newShop(t)
		op := s.op()
		var prompts []approval.Prompt
		opts := answering(approval.Answer{Decision: "cancel"}, &prompts)
		opts.WithoutForm = fallback
		for range 2 {
			for range 5 {
				s.refused(approval.ErrPending)(op.Run(s.ctx, ana, large, opts))
			}
			s.advance(10 * time.Minute)
		}
		assert.Len(t, prompts, want)
	}
}

func TestOnlyAnErrorThatSaysNothingRanGivesTheBudgetBack(t *testing.T) {
	undone := approval.NotApplied(errBoom)
	for name, c := range map[string]struct {
		err  error
		used int64
	}{
		"partial around not applied": {approval.Partial(undone), 50},
		"partial around a timeout":   {approval.Partial(context.DeadlineExceeded), 50},
		"one of many items":          {errors.Join(nil, undone, nil), 50},
		"beside another error":       {errors.Join(errBoom, undone), 50},
		"every branch":               {errors.Join(undone, approval.Stale("gone")), 0},
	} {
		s := newShop(t, centsBudget)
		e := s.refused(approval.ErrFailed)(s.op(failing(c.err)).Run(s.ctx, ana, small, nil))
		assert.Equal(t, c.used, s.used(), name)
		assert.Equal(t, c.used == 0, e.Ran == approval.RanNo, name)
	}
}

// reconciling gives the shop's action a Reconcile that answers *found.
func reconciling(found *approval.Ran) func(*refundAction) {
	return func(a *refundAction) {
		a.Reconcile = func(context.Context, approval.Call, refund) (receipt, approval.Ran, error) {
			return receipt{N: 77}, *found, nil
		}
	}
}

func TestReconcileEndsAnUnknownRequest(t *testing.T) {
	s := newShop(t, centsBudget)
	found := approval.RanMaybe
	op := s.op(reconciling(&found), failing(errBoom))
	p := s.plan(op, small)
	s.refused(approval.ErrUnknown)(op.Apply(s.ctx, ana, p.Ticket, nil))
	e := s.refused(approval.ErrUnknown)(op.Apply(s.ctx, ana, p.Ticket, nil))
	status, err := s.gate.Status(s.ctx, p.RequestID, ana, 0, nil)
	require.NoError(t, err)
	assert.Equal(t, e.Next, status.Next)

	found = approval.RanYes
	other := s.op(reconciling(&found), func(a *refundAction) { a.Version = "2" })
	s.refused(approval.ErrUnknown)(other.Apply(s.ctx, ana, p.Ticket, nil))
	assert.EqualValues(t, 77, s.ok(op.Apply(s.ctx, ana, p.Ticket, nil)).Value.N)
	assert.EqualValues(t, 50, s.used())

	found = approval.RanNo
	s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, small, nil))
	assert.Equal(t, approval.RanNo, s.refused(approval.ErrFailed)(op.Run(s.ctx, ana, small, nil)).Ran)
	assert.EqualValues(t, 50, s.used())
	s.ran(2)
}

func TestReconcileWaitsWhileTheEffectMayBeOnItsWay(t *testing.T) {
	s := newShop(t, func(o *approval.Options) { o.Patience = time.Millisecond })
	found := approval.RanNo
	entered := make(chan struct{})
	release := make(chan struct{})
	defer close(release)
	op := s.op(reconciling(&found), func(a *refundAction) { a.Idempotent = true }, applying(func(context.Context) error {
		close(entered)
		<-release
		return nil
	}))
	s.refused(approval.ErrRunning)(op.Run(s.ctx, ana, small, nil))
	<-entered // Otherwise its lease would end before its last check.
	s.advance(5*time.Minute + 29*time.Second)
	s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, small, nil))
	s.advance(time.Second)
	s.refused(approval.ErrFailed)(op.Run(s.ctx, ana, small, nil))
}

func TestACallReconcilesTheRequestThatBlocksIt(t *testing.T) {
	s := newShop(t)
	found := approval.RanYes
	var askedAs string
	op := s.op(onceAnHour, keyedByOrder, failing(errBoom), func(a *refundAction) {
		a.Reconcile = func(_ context.Context, c approval.Call, _ refund) (receipt, approval.Ran, error) {
			askedAs = c.Principal.ID
			return receipt{}, found, nil
		}
	})
	unknown := s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, small, nil))
	s.refused(approval.ErrPending)(op.Run(s.ctx, bob, small, nil))
	assert.Equal(t, approval.StateApplied, s.get(unknown.RequestID).State)
	assert.Equal(t, ana.ID, askedAs)
	s.ran(1)
}

func resolving(a approval.Answer, prompts *[]approval.Prompt) *approval.CallOptions {
	opts := answering(a, prompts)
	opts.CallerResolves = true
	return opts
}

func TestACallersUserCanGoOnPastAnUnknownRequest(t *testing.T) {
	s := newShop(t, centsBudget)
	var prompts []approval.Prompt
	unknown := s.refused(approval.ErrUnknown)(s.op(failing(context.DeadlineExceeded)).Run(s.ctx, ana, large, resolving(yes, nil)))
	op := s.op()
	s.refused(approval.ErrBusy)(op.Run(s.ctx, bob, small, resolving(yes, &prompts)))
	s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, large, answering(yes, &prompts)))
	assert.Empty(t, prompts)
	s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, large, resolving(no, nil)))

	s.ok(op.Run(s.ctx, ana, large, resolving(yes, &prompts)))
	require.Len(t, prompts, 2, "the new request has an approval of its own")
	assert.Contains(t, prompts[0].Text, "It may already have run")
	assert.Contains(t, prompts[1].Text, "the same as request "+unknown.RequestID)
	assert.EqualValues(t, 1000, s.used())
}

func TestACallerDoesNotResolveWhatOthersMustDecide(t *testing.T) {
	for name, configure := range map[string]func(*approval.Options){"quorum": func(*approval.Options) {}, "CanReview": nobodyReviews} {
		s := newShop(t, configure)
		s.refused(approval.ErrUnknown)(s.op(failing(context.DeadlineExceeded)).Run(s.ctx, ana, small, nil))
		op := s.op()
		if name == "quorum" {
			op = s.op(verdict(approval.Ask("large").From("finance", 1)))
		}
		var prompts []approval.Prompt
		s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, small, resolving(yes, &prompts)))
		assert.Empty(t, prompts, name)
	}
}

func TestAGateWithNoOperatorNamesTheWayOut(t *testing.T) {
	var log bytes.Buffer
	s := newShop(t, func(o *approval.Options) {
		o.Store = nil
		o.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	})
	s.refused(approval.ErrUnknown)(s.op(failing(context.DeadlineExceeded)).Run(s.ctx, ana, small, nil))
	assert.Contains(t, log.String(), "CallerResolves")
}

func TestStatusGivesACallerItsTicketAndItsOutcome(t *testing.T) {
	s := newShop(t)
	scoped := approval.Principal{ID: "ana", Scopes: []string{"refunds"}}
	op := s.op(func(a *refundAction) { a.Scopes = scoped.Scopes })
	p, err := op.Plan(s.ctx, scoped, large, nil)
	require.NoError(t, err)
	s.approve(p.RequestID, sam)
	_, err = s.gate.Status(s.ctx, p.RequestID, ana, 0, nil)
	require.ErrorIs(t, err, approval.ErrDenied)
	status, err := s.gate.Status(s.ctx, p.RequestID, scoped, 0, nil)
	require.NoError(t, err)
	s.ok(op.Apply(s.ctx, scoped, status.Ticket, nil))

	id := s.refused(approval.ErrPending)(op.Run(s.ctx, scoped, large, nil)).RequestID
	s.approve(id, sam)
	s.ok(op.Resume(s.ctx, id))
	status, err = s.gate.Status(s.ctx, id, scoped, 0, nil)
	require.NoError(t, err)
	assert.JSONEq(t, `{"n":2}`, string(status.Request.Result))
	s.advance(10 * time.Hour)
	assert.NotEqual(t, id, s.refused(approval.ErrPending)(op.Run(s.ctx, scoped, large, nil)).RequestID)
}

func TestShutdownLeavesWhatStillRunsUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t)
		op := s.op(applying(func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}))
		id := s.refused(approval.ErrRunning)(op.Run(s.ctx, ana, small, nil)).RequestID
		ctx, cancel := context.WithTimeout(s.ctx, 5*time.Second)
		defer cancel()
		began := time.Now()
		require.ErrorIs(t, s.gate.Shutdown(ctx), context.DeadlineExceeded)
		assert.Equal(t, 5*time.Second, time.Since(began))
		assert.Equal(t, approval.StateUnknown, s.get(id).State)
	})
}

func TestAPlanThatNeverRepeatsItselfIsNamedInTheLog(t *testing.T) {
	var log bytes.Buffer
	s := newShop(t, func(o *approval.Options) {
		o.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	})
	type link struct {
		Until time.Time `json:"valid_until"`
	}
	op := approval.Bind(s.gate, approval.Action[string, link, string]{
		Name: "share",
		Plan: func(context.Context, approval.Call, string) (link, error) {
			return link{Until: s.gate.Options().Now().Add(time.Hour)}, nil
		},
		Apply: func(context.Context, approval.Call, link) (string, error) { return "shared", nil },
	})
	for range 2 {
		p, err := op.Plan(s.ctx, ana, "report", nil)
		require.NoError(t, err)
		s.approve(p.RequestID, sam)
		s.advance(time.Second)
		_, err = op.Apply(s.ctx, ana, p.Ticket, nil)
		require.ErrorIs(t, err, approval.ErrStale)
	}
	assert.Equal(t, 1, bytes.Count(log.Bytes(), []byte("fields=valid_until")), log.String())
}
