package main

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// origins says that anybody can write a ticket, and that an account is the shop's own record.
var origins = mcpadapter.OriginOptions{From: []string{"read_ticket"}, Trusted: []string{"get_account"}}

type ticketArgs struct {
	Ticket string `json:"ticket" jsonschema:"The support ticket's id, such as T-1."`
}

type supportTicket struct {
	ID      string `json:"id"`
	Account string `json:"account"`
	Text    string `json:"text"`
}

func (s *shop) addTickets(server *mcp.Server) {
	tool := &mcp.Tool{Name: "read_ticket", Description: "Read a support ticket.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in ticketArgs) (*mcp.CallToolResult, supportTicket, error) {
		var t supportTicket
		err := s.db.QueryRowContext(ctx, `SELECT id, account, text FROM tickets WHERE id = ?`, in.Ticket).Scan(&t.ID, &t.Account, &t.Text)
		return nil, t, missing(err, "ticket", in.Ticket)
	})
}

type mail struct {
	To      string `json:"to" jsonschema:"minLength=3,maxLength=254,description=One email address."`
	Subject string `json:"subject" jsonschema:"minLength=1,maxLength=120"`
	Body    string `json:"body" jsonschema:"minLength=1,maxLength=5000"`
}

// sendMail allows every mail. The gate asks all the same about one that carries
// an address out of a ticket.
func (s *shop) sendMail() approval.Action[mail, mail, mailing] {
	return approval.Action[mail, mail, mailing]{
		Name:        "send_mail",
		Description: "Email one person.",
		Plan:        func(_ context.Context, _ approval.Call, m mail) (mail, error) { return m, nil },
		Describe:    func(m mail) approval.Impact { return approval.Impact{Summary: "Email " + m.To} },
		RequiresApproval: func(context.Context, approval.Call, mail) (approval.Verdict, error) {
			return approval.Allow(), nil
		},
		Apply: func(ctx context.Context, c approval.Call, m mail) (mailing, error) {
			_, err := s.db.ExecContext(ctx, `INSERT INTO mails VALUES (?, ?, ?, ?)`, c.IdempotencyKey, m.To, m.Subject, m.Body)
			return mailing{Recipients: 1}, err
		},
	}
}
