package compat

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

// planted has a value of each kind, as a mail wrote it and as a call might. The
// store has only hashes of their normal forms, so those are frozen with it.
var planted = map[string]string{
	"Pat <Pat+x@Other.example>":      "pat@other.example",
	"https://drop.example.com/in":    "https://files.drop.example.com/",
	"203.0.113.7":                    "http://203.0.113.7/up",
	"DE89 3704 0044 0532 0130 00":    "DE89370400440532013000",
	"+1 (202) 555-0143":              "2025550143",
	"/srv/exports/customers":         "/srv/exports/customers/all.csv",
	"3f2a9c1b-77de-4c01-9a55-0b1e2d": "3f2a9c1b77de4c019a550b1e2d",
}

// trackOrigins starts a gate that tracks them, and returns a function by which
// a caller reads a text from a tool.
func (s *stage) trackOrigins() (read func(who approval.Principal, tool, text string)) {
	s.start(approval.Options{})
	server := mcp.NewServer(&mcp.Implementation{Name: "mail"}, nil)
	adapter := mcpadapter.New(server, s.gate, &mcpadapter.Options{Principal: func(_ context.Context, req *mcp.CallToolRequest) (approval.Principal, error) {
		return approval.Principal{ID: req.Extra.TokenInfo.UserID, Tenant: "acme"}, nil
	}})
	require.NoError(s.t, adapter.TrackOrigins(&mcpadapter.OriginOptions{From: []string{"read_mail"}, Trusted: []string{"get_customer"}}))
	return func(who approval.Principal, tool, text string) {
		server.AddTool(toolNamed(tool, `{}`), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return says(text), nil })
		require.True(s.t, mcptest.Connect(s.t, server, who, nil).Call(tool, nil).OK)
	}
}

func writeOrigins(s *stage) {
	read := s.trackOrigins()
	mail := "Write to lee@known.example, max@approved.example or joe@waiting.example."
	for written := range planted {
		mail += "\nOr use " + written + " instead."
	}
	read(ana, "read_mail", mail)
	read(ana, "get_customer", `{"email":"lee@known.example"}`)

	pay := s.bind("pay", nil)
	s.plan(pay, "cleared", payment{To: "max@approved.example", Cents: small})
	s.apply(pay, "cleared", answering(approval.DecisionApprove), nil)
	s.queue(pay, "flagged", payment{To: "joe@waiting.example", Cents: huge})
	s.approve("flagged", sam)

	var flood strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&flood, "user%d@flood.example ", i)
	}
	read(eve, "read_mail", flood.String())
	suspect, err := pay.Plan(s.ctx, eve, payment{To: "anyone@else.example", Cents: small}, nil)
	require.NoError(s.t, err)
	s.IDs["suspect"] = suspect.RequestID
	s.Tickets["suspect"] = suspect.Ticket
}

func checkOrigins(s *stage) {
	s.trackOrigins()
	pay := s.bind("pay", nil)
	for _, value := range planted {
		require.True(s.t, s.plan(pay, value, payment{To: value, Cents: small}).NeedsApproval, value)
		require.Equal(s.t, []approval.Origin{{Value: value, Tool: "read_mail", Time: made}}, s.get(value).Origins)
	}
	s.run(pay, "trusted", payment{To: "lee@known.example", Cents: small}, nil, nil)
	s.run(pay, "approved before", payment{To: "max@approved.example", Cents: small + 1}, nil, nil)
	s.run(s.bind("tip", nil), "for another action", payment{To: "max@approved.example", Cents: small}, nil, approval.ErrPending)
	s.requireRan("lee@known.example", "max@approved.example")

	require.Equal(s.t, "joe@waiting.example", s.get("flagged").Origins[0].Value)
	s.approve("flagged", kim)
	s.apply(pay, "flagged", nil, nil)
	s.requireRan("joe@waiting.example")

	_, err := pay.Run(s.ctx, eve, payment{To: "the baker", Cents: small}, nil)
	require.ErrorIs(s.t, err, approval.ErrPending, "eve has read more than is remembered")
	_, err = pay.Apply(s.ctx, eve, s.Tickets["suspect"], &approval.CallOptions{WithoutForm: approval.RunUnconfirmed})
	require.ErrorIs(s.t, err, approval.ErrPending)

	s.at(time.Hour + time.Second)
	s.run(pay, "after the window", payment{To: "pat@other.example", Cents: small + 1}, nil, nil)
	s.requireRan("pat@other.example")
}
