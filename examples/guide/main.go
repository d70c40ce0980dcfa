// Command guide is the server that docs/guide.md builds. It serves stdio, and
// keeps its requests in approvals.db.
package main

import (
	"context"
	"flag"
	"log"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/mcpadapter"
)

func main() {
	guarded := flag.Bool("guarded", false, "serve the guide's first step, a guarded handler with no store")
	flag.Parse()
	serve := serveAction
	if *guarded {
		serve = serveGuarded
	}
	if err := serve(context.Background(), newShop()); err != nil {
		log.Fatal(err)
	}
}

func serveGuarded(ctx context.Context, s *Shop) error {
	server, gate, err := guardedServer(ctx, s)
	if err != nil {
		return err
	}
	defer gate.Close()
	return server.Run(ctx, &mcp.StdioTransport{})
}

func serveAction(ctx context.Context, s *Shop) error {
	store, err := sqlitestore.Open(ctx, "approvals.db", nil)
	if err != nil {
		return err
	}
	defer store.Close()
	gate, err := approval.New(ctx, &approval.Options{
		Name:    "shop",
		Store:   store,
		Budgets: []approval.Budget{{Unit: "usd_cents", Limit: 5000_00, Window: 24 * time.Hour}},
	})
	if err != nil {
		return err
	}
	defer gate.Close()
	go approval.Bind(gate, s.refundAction()).Work(ctx, nil)

	return actionServer(gate, s).Run(ctx, &mcp.StdioTransport{})
}

func actionServer(gate *approval.Gate, s *Shop) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1.0.0"}, nil)
	a := mcpadapter.New(server, gate, nil)
	mcpadapter.AddPair(a, s.refundAction(), nil)
	a.AddStatusTools(&mcpadapter.StatusOptions{Withdraw: true})
	return server
}
