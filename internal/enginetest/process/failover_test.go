//go:build unix

package process

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/pgtest"
)

// When its wait for the standby is ended, a claim is visible on the primary and
// nowhere else. If the effect began on the strength of it, the promoted standby
// would still show an approved request, and run it again.
func TestAClaimLostInAFailoverRunsOnce(t *testing.T) {
	t.Parallel()
	for _, endWait := range []string{"pg_terminate_backend", "pg_cancel_backend"} {
		t.Run(endWait, func(t *testing.T) {
			primary, standby := pgtest.NewPair(t)
			c := newConfig(t, pgtest.PairURL(primary, standby))
			server := c.start(t)
			plan := server.approved("rent")

			require.NoError(t, standby.Stop())
			first := server.send(command{Verb: "apply", Ticket: plan.Ticket})
			pgtest.AwaitSession(t, primary.URL(), "wait_event = 'SyncRep'")
			require.True(t, until(func() bool {
				pgtest.Exec(t, primary.URL(), "SELECT "+endWait+"(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
				return len(first.replies) > 0
			}), "the call never ended")
			require.Empty(t, c.effects(t), "the effect began on a claim that no standby has")
			refusal := first.next()
			require.Equal(t, approval.ErrUnavailable, refusal.Code, refusal.Text)

			require.NoError(t, primary.Stop())
			require.NoError(t, standby.Start())
			require.NoError(t, standby.Promote())
			require.NoError(t, primary.StartAsStandby())

			second := server.must(command{Verb: "apply", Ticket: plan.Ticket})
			require.Equal(t, receipt(plan.Request), second.Receipt)
			require.True(t, c.start(t).must(command{Verb: "apply", Ticket: plan.Ticket}).Replayed)
			require.Equal(t, map[string]int{"begin rent": 1, "end rent": 1}, c.effects(t))
			requireBooks(t, c.inspect(t), 1)
		})
	}
}
