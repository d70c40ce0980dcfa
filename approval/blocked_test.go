package approval_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/planapply/planapply/approval"
)

// These tests are about user code that does not return in time.

func TestALastCheckThatOutlastsTheTimeoutRunsNothing(t *testing.T) {
	const timeout = 5 * time.Second
	checks := map[string]func(ctx context.Context) error{
		"it ignores its context, and passes": func(context.Context) error {
			time.Sleep(time.Minute)
			return nil
		},
		"it passes at the deadline": func(ctx context.Context) error {
			<-ctx.Done()
			return nil
		},
		"it fails at the deadline": func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		},
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, s *shop) {
				slow := s.op(func(a *refundAction) {
					a.Timeout = timeout
					a.Recheck = func(ctx context.Context, _ approval.Call, _ refundArgs, _ refund) error { return check(ctx) }
				})
				p := s.pending(slow, large)
				s.approve(p.RequestID, sam)

				start := time.Now()
				e := s.refused(approval.ErrUnavailable)(slow.Apply(s.ctx, ana, p.Ticket, nil))
				assert.Equal(t, timeout, time.Since(start))
				assert.Equal(t, approval.RanNo, e.Ran)
				assert.NotContains(t, e.Next, "operator")

				time.Sleep(2 * time.Minute)
				s.ran(0)
				assert.Zero(t, s.used())
				assert.NotContains(t, s.kinds(p.RequestID), approval.EventUnknown)
				s.ok(s.op().Apply(s.ctx, ana, p.Ticket, nil))
			}, hourly)
		})
	}
}

func TestACheckThatIsStuckHoldsNoLaterCallPastTheTimeout(t *testing.T) {
	bubble(t, func(t *testing.T, s *shop) {
		op := s.op(func(a *refundAction) {
			a.Timeout = 5 * time.Second
			a.Recheck = func(ctx context.Context, _ approval.Call, _ refundArgs, _ refund) error {
				kept, cancel := context.WithTimeout(ctx, time.Hour)
				defer cancel()
				<-kept.Done()
				return kept.Err()
			}
		})
		p := s.plan(op, small)
		for range 3 {
			start := time.Now()
			_, err := op.Apply(s.ctx, ana, p.Ticket, nil)
			assert.Error(t, err)
			assert.Equal(t, 5*time.Second, time.Since(start))
		}
		s.ran(0)
	})
}

// A stuckHandler is a log handler that calls wait for each line.
type stuckHandler struct {
	slog.Handler
	wait func()
}

func (stuckHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h stuckHandler) Handle(context.Context, slog.Record) error {
	h.wait()
	return nil
}

func TestABlockedObserverHoldsUpNoCallAndNoClose(t *testing.T) {
	const patience = 3 * time.Second
	observers := map[string]func(o *approval.Options, wait func()){
		"OnEvent": func(o *approval.Options, wait func()) {
			o.OnEvent = func(context.Context, approval.Event) { wait() }
		},
		"logger": func(o *approval.Options, wait func()) {
			o.Logger = slog.New(stuckHandler{Handler: slog.DiscardHandler, wait: wait})
		},
	}
	for name, observe := range observers {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var told atomic.Int64
				s := newShop(t, func(o *approval.Options) {
					o.Patience = patience
					observe(o, func() {
						told.Add(1)
						<-t.Context().Done()
					})
				})
				op := s.op()
				within := func(what string, f func()) {
					start := time.Now()
					f()
					assert.LessOrEqual(t, time.Since(start), patience, what)
				}
				var id string
				within("a call that asks and runs", func() { id = s.ok(op.Run(s.ctx, ana, large, answering(yes, nil))).RequestID })
				within("a refusal", func() { s.refused(approval.ErrInvalidTicket)(op.Apply(s.ctx, ana, "no ticket", nil)) })
				assert.Equal(t, approval.StateApplied, s.get(id).State)
				assert.Len(t, s.events(nil), int(told.Load()), "it is still told of each event")
				within("Close", func() { assert.NoError(t, s.gate.Close()) })
			})
		})
	}
}
