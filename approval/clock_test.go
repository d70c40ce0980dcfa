package approval_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

func TestFollowMissesNothingWhateverAWritersClockSays(t *testing.T) {
	for _, skew := range []time.Duration{time.Second, 7 * time.Minute, 400 * time.Hour, -time.Second, -7 * time.Minute, -400 * time.Hour} {
		t.Run(skew.String(), func(t *testing.T) {
			bubble(t, func(t *testing.T, s *shop) {
				skewed := s.open(func(o *approval.Options) { o.Now = func() time.Time { return time.Now().Add(skew) } })
				ops := []*refundOp{s.op(), approval.Bind(skewed, s.action()), s.op()}
				s.ok(ops[0].Run(s.ctx, ana, small, nil))

				following, stop := context.WithCancel(s.ctx)
				defer stop()
				var followed []approval.Event
				var follower sync.WaitGroup
				follower.Go(func() {
					for e, err := range s.gate.AsOperator().Events(following, &approval.EventFilter{Follow: true}) {
						assert.NoError(t, err)
						followed = append(followed, e)
					}
				})
				for i := range 12 {
					s.ok(ops[i%len(ops)].Run(s.ctx, ana, refundArgs{fmt.Sprint(i), 1}, nil))
					time.Sleep(300 * time.Millisecond)
				}
				time.Sleep(2 * time.Second)
				stop()
				follower.Wait()

				assert.Len(t, followed, 13*3)
				assert.ElementsMatch(t, s.events(nil), followed)
			})
		})
	}
}

func TestAGateRecoversFromAClockThatJumped(t *testing.T) {
	for _, jump := range []time.Duration{time.Minute, 9 * 24 * time.Hour, -9 * 24 * time.Hour} {
		t.Run(jump.String(), func(t *testing.T) {
			s := newShop(t)
			op := s.op()
			s.ok(op.Run(s.ctx, ana, refundArgs{"before", 1}, nil))
			s.advance(jump)
			during := s.plan(op, refundArgs{"during", 1})
			s.advance(time.Second - jump)
			// A request's own events keep their order, even across the jump.
			_, _ = op.Apply(s.ctx, ana, during.Ticket, nil)
			assert.Equal(t, approval.EventPlanned, s.kinds(during.RequestID)[0])

			after := s.ok(op.Run(s.ctx, ana, refundArgs{"after", 1}, nil)).RequestID
			assert.WithinDuration(t, s.time(), s.get(after).CreatedAt, time.Millisecond)
			thisSecond := &approval.EventFilter{RequestID: after, Since: s.time(), Until: s.time().Add(time.Second)}
			assert.Len(t, s.events(thisSecond), 3)

			s.advance(time.Second)
			_, err := s.gate.Prune(s.ctx, &approval.PruneOptions{EventsBefore: s.time()})
			require.NoError(t, err)
			assert.Empty(t, s.kinds(after), "its events are not stamped ahead")
			assert.Empty(t, s.verify("").Problems)
		})
	}
}
