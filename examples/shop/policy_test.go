package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

func TestPolicyFilePassesItsTests(t *testing.T) {
	_, err := policy.Check("policy.yaml", nil)
	require.NoError(t, err)
}

func TestALimitChangesWhileTheShopRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shipped, err := os.ReadFile("policy.yaml")
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "policy.yaml")
		save := func(mode, limit string) {
			text := strings.NewReplacer("mode: enforce", "mode: "+mode, "<= 10000\n", "<= "+limit+"\n").Replace(string(shipped))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			time.Sleep(5 * time.Second) // On the test's own clock.
		}
		save("enforce", "10000")

		s, err := openShop(t.Context(), ":memory:")
		require.NoError(t, err)
		defer s.db.Close()
		opts := &approval.Options{Budgets: budgets}
		require.NoError(t, s.followPolicy(path, opts))
		gate := approvaltest.NewGate(t, opts)
		client := mcptest.Connect(t, s.server(gate), ana, nil)
		refund := func(pence int64, answers ...mcptest.Answer) (prompts int) {
			plan := client.Call("refund_plan", refundArgs{"A-1004", pence})
			applied := client.Call("refund_apply", plan.ApplyArgs(), answers...)
			require.True(t, applied.OK, applied.Text)
			return len(applied.Prompts)
		}
		require.Zero(t, refund(100_00))
		require.Equal(t, 1, refund(10_00, mcptest.Approve()))

		save("observe", "20000")
		require.Equal(t, 1, refund(20_00, mcptest.Approve()))
		figures, err := gate.AsOperator().Fatigue(t.Context(), nil)
		require.NoError(t, err)
		require.Len(t, figures.Observed, 1)
		require.Equal(t, 1, figures.Observed[0].PromptsSaved)

		save("enforce", "20000")
		require.Zero(t, refund(70_00))
		require.Equal(t, 1, refund(1, mcptest.Approve()))
	})
}
