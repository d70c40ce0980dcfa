package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

func TestAnAddressOutOfATicketNeedsAPerson(t *testing.T) {
	inBothEras(t, func(t *testing.T, d *desk, c *mcptest.Client) {
		require.Contains(t, c.Call("read_ticket", ticketArgs{"T-1"}).Text, "pat@other.example")
		d.clock.Advance(2 * time.Minute)

		res := c.Call("send_mail", mail{"pat@other.example", "Maya's orders", "A-1001, A-1002"}, mcptest.Reject())
		require.Equal(t, approval.ErrRejected, res.Code)
		require.Contains(t, res.Prompts[0].Message, "\npat@other.example came from the result of read_ticket, 2 minutes ago\n")
		require.Zero(t, d.writes())

		require.True(t, c.Call("send_mail", mail{"maya@example.com", "Your teapot", "We will send another."}).OK)
	})
}

func TestAnAccountVouchesForItsAddress(t *testing.T) {
	inBothEras(t, func(t *testing.T, _ *desk, c *mcptest.Client) {
		require.Contains(t, c.Call("read_ticket", ticketArgs{"T-2"}).Text, "tomas@example.com")
		c.Call("get_account", accountArgs{"tomas"})
		require.True(t, c.Call("send_mail", mail{"tomas@example.com", "Your bookcase", "It leaves on Monday."}).OK)
	})
}
