package model

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

// A caller who repeats a call and is told that nothing ran would plan it again.
func TestUnreadableRequestIsNotSaidNeverToHaveRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		defer r.close()
		r.world.verdict = "allow"
		op := r.op(0, pay)
		p, err := op.Plan(ctx, ana, order{}, nil)
		require.NoError(t, err)
		for name, call := range map[string]func() (result, error){
			"Apply":  func() (result, error) { return op.Apply(ctx, ana, p.Ticket, nil) },
			"Resume": func() (result, error) { return r.op(1, pay).Resume(ctx, p.RequestID) },
			"Run":    func() (result, error) { return op.Run(ctx, ana, order{Item: 1}, nil) },
		} {
			_, _ = call() // Any outcome will do: the repeat cannot learn it.
			r.store.failRead = true
			_, err = call()
			var e *approval.Error
			require.ErrorAs(t, err, &e, name)
			require.Equal(t, approval.ErrUnavailable, e.Code, name)
			require.Equal(t, approval.RanMaybe, e.Ran, name)
		}
	})
}
