// Command shop is a support desk's MCP server, over a SQLite database of
// invented orders. Each tool shows another way to decide who must approve.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/sqlitestore"
)

var (
	dir     = flag.String("dir", "shop-data", "the `folder` for shop.db and approvals.db")
	useHTTP = flag.Bool("http", false, "serve HTTP in place of stdio, to the users in SHOP_TOKENS (ana=TOKEN,sam=TOKEN)")
	addr    = flag.String("addr", "127.0.0.1:8080", "the `address` for -http")
	limits  = flag.String("policy", "", "take the limits on refunds from this `file`, such as policy.yaml")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// With a store, requests outlive the process, and the planapply command can decide them.
	store, err := sqlitestore.Open(ctx, filepath.Join(*dir, "approvals.db"), nil)
	if err != nil {
		return err
	}
	defer store.Close()
	s, err := openShop(ctx, filepath.Join(*dir, "shop.db"))
	if err != nil {
		return err
	}
	defer s.db.Close()
	opts := &approval.Options{Name: "shop", Store: store, Budgets: budgets}
	if *limits != "" {
		if err := s.followPolicy(*limits, opts); err != nil {
			return err
		}
	}
	gate, err := approval.New(ctx, opts)
	if err != nil {
		return err
	}
	defer gate.Close() // First, since it waits for running effects.

	server := s.server(gate)
	// Finance may approve a refund long after the chat has ended.
	go approval.Bind(gate, s.refund()).Work(ctx, &approval.WorkOptions{OnlyPending: true})

	if *useHTTP {
		return serveHTTP(ctx, server, *addr, os.Getenv("SHOP_TOKENS"))
	}
	if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}
