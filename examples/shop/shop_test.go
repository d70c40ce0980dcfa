package main

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/approvaltest"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

var ana = approval.Principal{ID: "ana"}

// A desk is the shop as main builds it, in memory and with a clock to move.
type desk struct {
	*shop
	t      testing.TB
	clock  approvaltest.Clock
	gate   *approval.Gate
	server *mcp.Server
	seeded int
}

func newDesk(t testing.TB) *desk {
	s, err := openShop(t.Context(), ":memory:")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.db.Close()) })
	d := &desk{shop: s, t: t}
	d.gate = approvaltest.NewGate(t, &approval.Options{Budgets: budgets, Now: d.clock.Now})
	d.server, d.seeded = s.server(d.gate), d.writes()
	return d
}

// writes counts the rows written, in any table, since the shop was seeded.
func (d *desk) writes() (n int) {
	require.NoError(d.t, d.db.QueryRow(`SELECT total_changes()`).Scan(&n))
	return n - d.seeded
}

func inBothEras(t *testing.T, test func(*testing.T, *desk, *mcptest.Client)) {
	for _, era := range []mcptest.Era{mcptest.Legacy, mcptest.Modern} {
		t.Run(string(era), func(t *testing.T) {
			d := newDesk(t)
			test(t, d, mcptest.Connect(t, d.server, ana, &mcptest.Options{Era: era}))
		})
	}
}

func TestLookupsRunFreely(t *testing.T) {
	inBothEras(t, func(t *testing.T, _ *desk, c *mcptest.Client) {
		require.Equal(t, "Teapot", mcptest.Decode[order](t, c.Call("get_order", orderArgs{"A-1001"})).Item)
		require.Equal(t, "A-1001, A-1002", mcptest.Decode[account](t, c.Call("get_account", accountArgs{"maya"})).Orders)
		require.Equal(t, `there is no order "A-1"`, c.Call("get_order", orderArgs{"A-1"}).Text)
	})
}

func TestRefundPolicy(t *testing.T) {
	d := newDesk(t)
	op := approval.Bind(d.gate, d.refund())
	approvaltest.RunsAtOnce(t, op, ana, refundArgs{"A-1002", 100_00})
	approvaltest.NeedsPerson(t, op, ana, refundArgs{"A-1002", 1}, "automatic limit") // The second half of a split.
	require.Empty(t, approvaltest.NeedsPerson(t, op, ana, refundArgs{"A-1004", 1000_00}, "automatic limit").Reviewers)
	large := approvaltest.NeedsPerson(t, op, ana, refundArgs{"A-1004", 1000_01}, "would pass £1000.00")
	require.Equal(t, []approval.Quorum{{Role: "finance", Count: 2}}, large.Reviewers)

	_, err := op.Plan(t.Context(), ana, refundArgs{"A-1001", 35_01}, nil)
	approvaltest.Refused(t, err, approval.ErrPlanFailed, "only £35.00 is left")
}

func TestManyRefundsNeedOneForm(t *testing.T) {
	inBothEras(t, func(t *testing.T, d *desk, c *mcptest.Client) {
		items := []refundArgs{{"A-1001", 35_00}, {"A-1002", 200_00}, {"A-1003", 280_00}}
		plan := c.Call("refund_plan_batch", map[string]any{"items": items})
		res := c.Call("refund_apply_batch", plan.ApplyArgs(), mcptest.Approve())
		require.Len(t, res.Prompts, 1)
		require.Contains(t, res.Text, `"applied":3,"not_applied":0`)
		require.Equal(t, 3, d.writes())
	})
}

func TestRefundBudget(t *testing.T) {
	d := newDesk(t)
	op := approval.Bind(d.gate, d.refund())
	p := approvaltest.NeedsPerson(t, op, ana, refundArgs{"A-1004", 4200_00}, "")
	approvaltest.Approve(t, d.gate, p.RequestID)
	approvaltest.Applies(t, op, ana, p.Ticket)

	_, err := op.Run(t.Context(), approval.Principal{ID: "bo"}, refundArgs{"A-1005", 800_01}, nil)
	approvaltest.Refused(t, err, approval.ErrOverBudget, "")
	d.clock.Advance(25 * time.Hour)
	approvaltest.NeedsPerson(t, op, ana, refundArgs{"A-1005", 800_01}, "")
}

func TestALostRefundIsFoundAndNotPaidTwice(t *testing.T) {
	for rows, loseAfterWriting := range []bool{false, true} {
		d := newDesk(t)
		lossy := d.refund()
		lossy.Apply = func(ctx context.Context, c approval.Call, r refund) (receipt, error) {
			if loseAfterWriting {
				_, _ = d.refund().Apply(ctx, c, r)
			}
			return receipt{}, errors.New("the line dropped")
		}
		_, err := approval.Bind(d.gate, lossy).Run(t.Context(), ana, refundArgs{"A-1002", 10_00}, nil)
		approvaltest.Refused(t, err, approval.ErrUnknown, "")
		require.Equal(t, rows, d.writes())

		c := mcptest.Connect(t, d.server, ana, &mcptest.Options{NoForms: true})
		for range 2 {
			c.Call("refund_apply", c.Call("refund_plan", refundArgs{"A-1002", 10_00}).ApplyArgs())
		}
		require.Equal(t, 1, d.writes())
		approvaltest.NeedsPerson(t, approval.Bind(d.gate, d.refund()), ana, refundArgs{"A-1002", 10_00}, "repeats request")
	}
}

func TestDeclinedRefundWritesNothing(t *testing.T) {
	inBothEras(t, func(t *testing.T, d *desk, c *mcptest.Client) {
		plan := c.Call("refund_plan", refundArgs{"A-1002", 640_00})
		res := c.Call("refund_apply", plan.ApplyArgs(), mcptest.Decline())
		require.Equal(t, approval.ErrRejected, res.Code)
		require.Contains(t, res.Prompts[0].Message, "Refund £640.00 to maya on order A-1002")
		require.Equal(t, approval.ErrInvalidArguments, c.Call("refund_plan", refundArgs{"A-1002", -5}).Code)
		require.Zero(t, d.writes())
	})
}

func TestCancelAsksFirst(t *testing.T) {
	inBothEras(t, func(t *testing.T, _ *desk, c *mcptest.Client) {
		require.True(t, c.Call("cancel_order", orderArgs{"A-1002"}, mcptest.Approve()).OK)
		require.Equal(t, "cancelled", mcptest.Decode[order](t, c.Call("get_order", orderArgs{"A-1002"})).Status)
		require.Contains(t, c.Call("cancel_order", orderArgs{"A-1001"}).Text, "already shipped")
	})
}

func TestOrderShipsWhileTheFormIsOpen(t *testing.T) {
	inBothEras(t, func(t *testing.T, d *desk, c *mcptest.Client) {
		ship := func(mcptest.Prompt) {
			_, err := d.db.Exec(`UPDATE orders SET status = 'shipped' WHERE id = 'A-1002'`)
			require.NoError(t, err)
		}
		res := c.Call("cancel_order", orderArgs{"A-1002"}, mcptest.Approve().Meanwhile(ship))
		require.Equal(t, approval.ErrStale, res.Code)
		require.Equal(t, "shipped", mcptest.Decode[order](t, c.Call("get_order", orderArgs{"A-1002"})).Status)
	})
}

func TestOrderShipsAfterTheLastCheck(t *testing.T) {
	d := newDesk(t)
	_, err := d.cancelOrder().Apply(t.Context(), approval.Call{}, order{ID: "A-1001"})
	require.ErrorContains(t, err, "just shipped")
	require.Zero(t, d.writes())
}

func TestAddressChangeNeedsNobody(t *testing.T) {
	inBothEras(t, func(t *testing.T, d *desk, c *mcptest.Client) {
		require.True(t, c.Call("change_address", addressArgs{"A-1003", "2 Mill Yard, Welford"}).OK)
		require.Equal(t, "2 Mill Yard, Welford", mcptest.Decode[order](t, c.Call("get_order", orderArgs{"A-1003"})).Address)
		require.Contains(t, c.Call("change_address", addressArgs{"A-1001", "2 Mill Yard, Welford"}).Text, "already shipped")
		require.Equal(t, 1, d.writes())

		require.True(t, c.Call("change_address", addressArgs{"A-1003", "9 Quay Street, Welford"}).OK)
		require.True(t, c.Call("change_address", addressArgs{"A-1003", "2 Mill Yard, Welford"}).OK, "changing it back is no retry")
	})
}

func TestCampaignAsksWhenItsSegmentIsLarge(t *testing.T) {
	inBothEras(t, func(t *testing.T, d *desk, c *mcptest.Client) {
		require.Equal(t, mailing{12}, mcptest.Decode[mailing](t, c.Call("send_campaign", campaignArgs{"staff", "Sale", "Half price."})))
		res := c.Call("send_campaign", campaignArgs{"recent", "Sale", "Half price."}, mcptest.Reject().Comment("only trade"))
		require.Contains(t, res.Prompts[0].Message, "Email 400000 people")
		require.Contains(t, res.Text, "only trade")
		require.Equal(t, 1, d.writes())
	})
}

func TestClosingAnAccountNeedsItsName(t *testing.T) {
	inBothEras(t, func(t *testing.T, d *desk, c *mcptest.Client) {
		require.Equal(t, approval.ErrPending, c.Call("close_account", accountArgs{"tomas"}, mcptest.Approve().Typing("maya")).Code)
		require.Zero(t, d.writes())
		require.True(t, c.Call("close_account", accountArgs{"tomas"}, mcptest.Approve().Typing("tomas")).OK)
		require.Equal(t, account{Name: "tomas", Closed: true, Orders: "A-1003"}, mcptest.Decode[account](t, c.Call("get_account", accountArgs{"tomas"})))
	})
}

func TestLargeRefundWithstandsBadClients(t *testing.T) {
	mcptest.Misbehave(t, func(t testing.TB) mcptest.Target {
		d := newDesk(t)
		return mcptest.Target{
			Server: d.server, Tool: "refund_plan", ApplyTool: "refund_apply",
			Args:    refundArgs{"A-1004", 2000_00},
			Effects: d.writes,
			Review:  func(id string) { approvaltest.Approve(t, d.gate, id) },
		}
	})
}

func TestClosingWithstandsBadClients(t *testing.T) {
	mcptest.Misbehave(t, func(t testing.TB) mcptest.Target {
		d := newDesk(t)
		return mcptest.Target{
			Server: d.server, Tool: "close_account",
			Args: accountArgs{"tomas"}, OtherArgs: accountArgs{"maya"},
			Effects: d.writes,
			Answers: []mcptest.Answer{mcptest.Approve().Typing("tomas")},
		}
	})
}
