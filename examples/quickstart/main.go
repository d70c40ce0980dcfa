// Quickstart starts an MCP server and a client, and takes a refund through its
// plan, approval, application and replay. It then shows a damaged ticket and a
// stale plan being refused. On a terminal you answer the approval form.
//
// The server's side, which is the part to copy, is in shop.go.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"

	"golang.org/x/term"

	"github.com/planapply/planapply/approval"
)

func main() {
	var keyboard io.Reader
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
		keyboard = os.Stdin
	}
	if err := run(context.Background(), keyboard, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// run tells the story. With a nil keyboard it approves the form itself.
func run(ctx context.Context, keyboard io.Reader, out io.Writer) error {
	// The story makes a plan stale on purpose, so the gate's warning of that is left out.
	errorsOnly := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	gate, err := approval.New(ctx, &approval.Options{Logger: errorsOnly})
	if err != nil {
		return err
	}
	defer gate.Close()
	shop := &shop{orders: map[string]int64{"A-1001": 250_00, "A-1002": 40_00}}
	agent, err := connect(ctx, newServer(gate, shop), keyboard, out)
	if err != nil {
		return err
	}
	defer agent.session.Close()

	fmt.Fprintln(out, "1. The agent plans a refund. No money moves.")
	ticket := agent.plan(ctx, "A-1001")

	fmt.Fprintln(out, "\n2. It presents the ticket. The amount is over the limit, so the server asks you.")
	agent.apply(ctx, ticket)

	fmt.Fprintln(out, "\n3. It presents the same ticket again, as after a lost reply.")
	agent.apply(ctx, ticket)

	fmt.Fprintln(out, "\n4. It plans a small refund, and drops a character of the ticket.")
	ticket = agent.plan(ctx, "A-1002")
	agent.apply(ctx, ticket[min(1, len(ticket)):])

	fmt.Fprintln(out, "\n5. Someone credits £15.00 of that order by hand. The agent presents the intact ticket.")
	shop.credit("A-1002", 15_00)
	agent.apply(ctx, ticket)

	if agent.err != nil {
		return agent.err
	}
	fmt.Fprintf(out, "\nCalls to refund_apply: %d. Payments made: %d.\n", agent.applies, shop.paymentsMade())
	return nil
}
