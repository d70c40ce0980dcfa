package approval_test

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
)

// An outageStore starts an outage at the next claim. Until it ends, every write
// returns an error, and its fate is left to the test.
type outageStore struct {
	store.Store

	mu      sync.Mutex
	armed   bool
	down    bool
	visible bool         // Writes of the outage can be read, as on a primary that has lost its standby.
	held    [][]store.Op // Those that cannot, oldest first.
	undo    [][]store.Op // What would take back those that can, oldest first.
}

func isClaim(op store.Op) bool { return bytes.Contains(op.Value, []byte(`"kind":"running"`)) }

func (s *outageStore) failNextClaim(visible bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.armed = true
	s.visible = visible
}

func (s *outageStore) Write(ctx context.Context, ops ...store.Op) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.armed && slices.ContainsFunc(ops, isClaim) {
		s.armed = false
		s.down = true
	}
	switch {
	case !s.down:
		return s.Store.Write(ctx, ops...)
	case !s.visible:
		s.held = append(s.held, ops)
		return errBoom
	}
	var undo []store.Op
	for _, op := range ops {
		before, err := s.Get(ctx, op.Key)
		if err != nil {
			return err
		}
		if before[0].N == 0 {
			undo = append(undo, store.Delete(op.Key))
		} else {
			undo = append(undo, store.Put(op.Key, before[0].N, before[0].Value))
		}
	}
	if err := s.Store.Write(ctx, ops...); err != nil {
		return err
	}
	s.undo = append(s.undo, undo)
	return errBoom
}

// recover ends the outage, and returns the claim if it has yet to land.
func (s *outageStore) recover() (claim []store.Op) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = false
	if len(s.held) == 0 {
		return nil
	}
	return s.held[0]
}

// failOver ends the outage, and loses its writes.
func (s *outageStore) failOver(t *testing.T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = false
	for _, ops := range slices.Backward(s.undo) {
		require.NoError(t, s.Store.Write(t.Context(), ops...))
	}
}

func TestAnUnacknowledgedClaimStartsNothingAndSpendsNothing(t *testing.T) {
	type call func() (approval.Result[receipt], error)
	// Each route returns the call that makes its claim.
	routes := map[string]func(s *shop) call{
		"first attempt": func(s *shop) call {
			op := s.op()
			p := s.pending(op, large)
			s.approve(p.RequestID, sam)
			return func() (approval.Result[receipt], error) { return op.Apply(s.ctx, ana, p.Ticket, nil) }
		},
		"ticketless draft": func(s *shop) call {
			op := s.op(verdict(approval.Allow()))
			return func() (approval.Result[receipt], error) { return op.Run(s.ctx, ana, large, nil) }
		},
		"retry": func(s *shop) call {
			op := s.op(sendsKey, endingsInTurn(approval.Unknown(errBoom)))
			s.refused(approval.ErrUnknown)(op.Run(s.ctx, ana, large, answering(yes, nil)))
			return func() (approval.Result[receipt], error) { return op.Run(s.ctx, ana, large, nil) }
		},
		"continuation": func(s *shop) call {
			op := s.op(endingsInTurn(approval.Pause()))
			paused := s.refused(approval.ErrRunning)(op.Run(s.ctx, ana, large, answering(yes, nil)))
			return func() (approval.Result[receipt], error) { return op.Run(s.ctx, ana, large, continuing(paused)) }
		},
	}
	fates := map[string]struct {
		visible bool
		end     func(*testing.T, *outageStore)
	}{
		"never lands": {end: func(_ *testing.T, s *outageStore) { s.recover() }},
		"lands when the store is back": {end: func(t *testing.T, s *outageStore) {
			require.NoError(t, s.Store.Write(t.Context(), s.recover()...))
		}},
		"arrives after it was shut out": {end: func(t *testing.T, s *outageStore) {
			claim := s.recover()
			time.Sleep(10 * time.Second)
			var conflict *store.ConflictError
			require.ErrorAs(t, s.Store.Write(t.Context(), claim...), &conflict)
		}},
		"is visible, and kept": {visible: true, end: func(_ *testing.T, s *outageStore) { s.recover() }},
		"is visible, and lost": {visible: true, end: func(t *testing.T, s *outageStore) { s.failOver(t) }},
	}
	for routeName, route := range routes {
		for fateName, fate := range fates {
			// The longer outage outlasts the claim's lease.
			for _, outage := range []time.Duration{3 * time.Second, 2 * time.Minute} {
				t.Run(routeName+"/"+fateName+"/"+outage.String(), func(t *testing.T) {
					faulty := &outageStore{Store: store.NewMemory(nil)}
					bubble(t, func(t *testing.T, s *shop) {
						claim := route(s)
						effects := int(s.effects.Load())
						used := s.used()
						unknown := s.list(s.gate.AsOperator(), &approval.Filter{State: approval.StateUnknown})

						faulty.failNextClaim(fate.visible)
						s.refused(approval.ErrUnavailable)(claim())
						time.Sleep(outage)
						synctest.Wait()
						fate.end(t, faulty)
						time.Sleep(time.Minute)

						s.ran(effects)
						assert.Equal(t, used, s.used())
						assert.Equal(t, unknown, s.list(s.gate.AsOperator(), &approval.Filter{State: approval.StateUnknown}))
						assert.False(t, s.ok(claim()).Replayed)
						s.ran(effects + 1)
						assert.Equal(t, large.Cents, s.used())
						assert.Empty(t, s.verify("").Problems)
					}, hourly, func(o *approval.Options) { o.Store = faulty })
				})
			}
		}
	}
}
