package model

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// The first call's reply is lost on the way. Its repeat hears "running", and
// with it the promise that calling again gets the result.
func TestRunToldToCallAgainGetsTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, err := approval.New(ctx, nil)
		require.NoError(t, err)
		defer g.Close()
		var effects atomic.Int64
		op := approval.Bind(g, approval.Action[order, order, int64]{
			Name: pay,
			Plan: func(_ context.Context, _ approval.Call, in order) (order, error) { return in, nil },
			RequiresApproval: func(context.Context, approval.Call, order) (approval.Verdict, error) {
				return approval.Allow(), nil
			},
			Apply: func(context.Context, approval.Call, order) (int64, error) {
				time.Sleep(20 * time.Second)
				return effects.Add(1), nil
			},
		})
		run := func() (approval.Result[int64], error) { return op.Run(ctx, ana, order{}, nil) }
		go func() {
			_, err := run()
			assert.NoError(t, err)
		}()
		synctest.Wait()
		_, err = run()
		require.ErrorIs(t, err, approval.ErrRunning)

		time.Sleep(5 * time.Minute)
		res, err := run()
		require.NoError(t, err)
		require.EqualValues(t, 1, effects.Load())
		require.True(t, res.Replayed)

		res, err = run()
		require.NoError(t, err)
		require.EqualValues(t, 2, res.Value, "once the result is heard, a later call is a new one")
	})
}
