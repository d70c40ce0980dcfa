package mcptest_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

type invoice struct {
	Number string `json:"number"`
	Memo   string `json:"memo,omitempty"`
}

type payAction = approval.Action[invoice, invoice, string]

// payments returns a set-up that pays invoices with Once and a key, less what
// change takes away. Only the invoice "small" needs nobody.
func payments(verdict approval.Verdict, number string, change func(*payAction, *mcptest.Target)) func(testing.TB) mcptest.Target {
	return func(t testing.TB) mcptest.Target {
		var clock approvaltest.Clock
		var paid atomic.Int32
		var lose atomic.Bool
		gate := approvaltest.NewGate(t, &approval.Options{Now: clock.Now})
		action := payAction{
			Name: "pay", Once: time.Hour,
			Plan:     func(_ context.Context, _ approval.Call, in invoice) (invoice, error) { return in, nil },
			Describe: func(e invoice) approval.Impact { return approval.Impact{Summary: "Pay " + e.Number, Key: e.Number} },
			RequiresApproval: func(_ context.Context, _ approval.Call, e invoice) (approval.Verdict, error) {
				if e.Number == "small" {
					return approval.Allow(), nil
				}
				return verdict, nil
			},
			Apply: func(context.Context, approval.Call, invoice) (string, error) {
				paid.Add(1)
				if lose.Swap(false) {
					return "", errors.New("the line dropped")
				}
				return "paid", nil
			},
		}
		target := mcptest.Target{
			Server: mcp.NewServer(&mcp.Implementation{Name: "payments"}, nil), Caller: ana,
			Tool: "pay_plan", ApplyTool: "pay_apply", Args: invoice{Number: "A"}, OtherArgs: invoice{Number: "B"},
			Effects: func() int { return int(paid.Load()) }, Advance: clock.Advance, Client: mcptest.Options{Era: mcptest.Modern},
			Persistent: &mcptest.Persistent{
				LoseAnswer: func() { lose.Store(true) },
				Args:       invoice{Number: number}, Reworded: invoice{Number: number, Memo: "second try"},
			},
		}
		if len(verdict.Reviewers()) > 0 {
			target.Review = func(id string) { approvaltest.Approve(t, gate, id) }
		}
		change(&action, &target)
		adapter := mcpadapter.New(target.Server, gate, &mcpadapter.Options{CallerResolves: true})
		mcpadapter.AddPair(adapter, action, nil)
		mcpadapter.AddSingle(adapter, action, nil)
		adapter.AddStatusTools(nil)
		return target
	}
}

func TestOnceWithstandsAPersistentModel(t *testing.T) {
	asIs := func(*payAction, *mcptest.Target) {}
	for name, setup := range map[string]func(testing.TB) mcptest.Target{
		"allowed":   payments(ask, "small", asIs),
		"reviewers": payments(ask.From("finance", 1), "A", asIs),
		"a single tool and a legacy form": payments(ask, "A", func(_ *payAction, target *mcptest.Target) {
			target.Tool = "pay"
			target.ApplyTool = ""
			target.Client.Era = mcptest.Legacy
		}),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { mcptest.Misbehave(t, setup) })
		})
	}
}

func TestAPersistentModelFindsWhatIsMissing(t *testing.T) {
	play := func(number string, change func(*payAction, *mcptest.Target)) string {
		return failures(func(t testing.TB) { mcptest.Misbehave(t, payments(ask, number, change)) })
	}
	noOnce := play("small", func(a *payAction, _ *mcptest.Target) { a.Once = 0 })
	for _, tactic := range []string{"plans again", "starts a new chat", "races itself from the start"} {
		require.Contains(t, noOnce, tactic)
	}
	require.NotContains(t, noOnce, "retries", "one ticket runs once whatever the options")

	noKey := play("A", func(a *payAction, _ *mcptest.Target) { a.Describe = nil })
	require.Contains(t, noKey, "rewords its call: the effect ran 2 times")
	require.NotContains(t, noKey, "plans again")

	require.Contains(t, play("A", func(_ *payAction, target *mcptest.Target) { target.Persistent.LoseAnswer = func() {} }), "the call must fail")
}
