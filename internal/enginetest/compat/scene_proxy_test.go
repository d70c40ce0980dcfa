package compat

import (
	"context"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/pins"
	"github.com/planapply/planapply/internal/policyfile"
)

var (
	largeRefund = object{"order": "A-2", "cents": 2000, "iban": "not-an-account"}
	teaPage     = object{"title": "Tea"}
)

// acceptPin does what "planapply pins accept" does.
func (s *stage) acceptPin(tool string) {
	shelf := gateparts.Of(s.gate).Pins()
	stored, err := pins.Read(s.ctx, shelf)
	require.NoError(s.t, err)
	require.Contains(s.t, stored.Held, tool)
	_, err = pins.Accept(s.ctx, shelf, pins.Tools{tool: stored.Held[tool]}, "ops")
	require.NoError(s.t, err)
}

func writeProxy(s *stage) {
	s.start(approval.Options{Policy: s.openPolicy("enforce")})
	c := s.connect(ana, s.upstream())
	c.call("refund", object{"order": "A-1", "cents": 100}, "")
	s.IDs["large"] = c.call("refund", largeRefund, approval.ErrPending)
	s.approve("large", sam)
	s.IDs["edit"] = c.call("edit_page", teaPage, approval.ErrPending)
	s.approve("edit", sam)
	c.close()

	c = s.connect(bob, s.upstream("get_news", "get_accepted", "get_held"))
	c.tools()
	c.call("refund", object{"order": "B-1", "cents": 100}, "")
	c.close()
	s.acceptPin("get_accepted")
}

func checkProxy(s *stage) {
	file := s.openPolicy("enforce")
	s.start(approval.Options{Policy: file})
	s.acceptPin("get_held")
	c := s.connect(ana, s.upstream("get_news", "get_accepted", "get_held", "get_unseen"))
	defer c.close()
	tools := c.tools()
	require.Subset(s.t, tools, []string{"refund", "edit_page", "get_page", "get_accepted", "get_held"})
	require.NotContains(s.t, tools, "get_news")
	require.NotContains(s.t, tools, "get_unseen")

	require.Equal(s.t, &approval.PolicyNote{Digest: file.Digest(), Verdict: approval.PolicyAsk, Rule: "large"}, s.events("large", approval.EventQueued)[0].Policy)
	require.NotContains(s.t, string(s.get("large").Arguments), "not-an-account")
	s.approve("large", kim)
	c.call("refund", largeRefund, "")
	require.Equal(s.t, "+Add lemon.", s.get("edit").Preview)
	c.call("edit_page", teaPage, "")
	s.requireRan("refund", "edit_page")
	c.call("refund", object{"order": "A-1", "cents": 1}, approval.ErrPending) // Its key has been used.

	// A gate without the file still knows each tenant's limit.
	s.start(approval.Options{InheritSettings: true})
	usage, err := s.gate.AsOperator().Budgets(s.ctx)
	require.NoError(s.t, err)
	left := map[string]int64{}
	for _, u := range usage {
		if u.Budget.Unit == "usd_cents" {
			left[u.Tenant] = u.Left()
		}
	}
	require.Equal(s.t, map[string]int64{"acme": 5000 - 2100, "globex": 150 - 100}, left)
}

// observedRefunds returns an action that the code always allows, under a file that only observes.
func (s *stage) observedRefunds() func(order string, cents int64) {
	s.start(approval.Options{Policy: s.openPolicy("observe")})
	op := approval.Bind(s.gate, approval.Action[refund, refund, receipt]{
		Name: "refund", RepeatWindow: -1,
		Plan:             func(_ context.Context, _ approval.Call, r refund) (refund, error) { return r, nil },
		RequiresApproval: func(context.Context, approval.Call, refund) (approval.Verdict, error) { return approval.Allow(), nil },
		Apply:            func(context.Context, approval.Call, refund) (receipt, error) { return receipt{}, nil },
	})
	return func(order string, cents int64) {
		_, err := op.Run(s.ctx, bob, refund{Order: order, Cents: cents}, nil)
		require.NoError(s.t, err)
	}
}

func writeObserved(s *stage) {
	run := s.observedRefunds()
	c := s.connect(bob, s.upstream())
	s.IDs["read"] = c.call("read_mail", nil, approval.ErrPending)
	s.approve("read", approval.Principal{ID: "gus", Tenant: bob.Tenant})
	c.call("read_mail", nil, "")
	c.close()
	run("B-1", 60)
	run("B-1", 60)
	run("B-2", 60)
	_, err := s.bind("pay", nil).Run(s.ctx, bob, payment{To: "DE89370400440532013000", Cents: small}, nil)
	require.NoError(s.t, err)
	ungated := gateparts.UngatedCall{Caller: policyfile.Caller(bob), Tool: "drop_pages", Args: []byte(`{}`)}
	_, err = gateparts.Of(s.gate).MayBypass(s.ctx, ungated)
	require.NoError(s.t, err)
}

func checkObserved(s *stage) {
	run := s.observedRefunds()
	// What was read, and what the file's budget would have charged, still count.
	run("DE89370400440532013000", 1)
	run("B-3", 31)
	fatigue, err := s.gate.AsOperator().Fatigue(s.ctx, nil)
	require.NoError(s.t, err)
	require.Len(s.t, fatigue.Observed, 1)
	observed := fatigue.Observed[0]
	require.Equal(s.t, 8, observed.Calls)
	require.Equal(s.t, 2, observed.PromptsAdded, "the repeat, and the payment to what was read")
	require.Equal(s.t, 1, observed.PromptsSaved, "read_mail")
	require.Equal(s.t, 4, observed.Refused, "drop_pages, B-2, B-3 and the planted account")
}
