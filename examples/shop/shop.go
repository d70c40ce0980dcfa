package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	_ "modernc.org/sqlite"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

//go:embed schema.sql
var schema string

type shop struct {
	db *sql.DB
	// limitsInFile means that a policy file says who approves a refund.
	limitsInFile bool
}

func openShop(ctx context.Context, path string) (*shop, error) {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?_pragma=busy_timeout(5000)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return nil, errors.Join(fmt.Errorf("setting up %s: %w", path, err), db.Close())
	}
	return &shop{db: db}, nil
}

// server lists the tools. Each one that changes something goes through the gate.
func (s *shop) server(gate *approval.Gate) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1.0.0"}, nil)
	s.addLookups(server)
	s.addTickets(server)

	a := mcpadapter.New(server, gate, nil)
	if err := a.TrackOrigins(&origins); err != nil {
		panic(err) // As for a tool that is registered wrongly.
	}
	mcpadapter.AddPair(a, s.refund(), &mcpadapter.PairOptions{Batch: true})
	mcpadapter.AddSingle(a, s.cancelOrder(), nil)
	mcpadapter.AddSingle(a, s.changeAddress(), nil)
	mcpadapter.AddSingle(a, s.sendMail(), nil)
	mcpadapter.AddSingle(a, s.sendCampaign(), nil)
	mcpadapter.AddSingle(a, s.closeAccount(), nil)
	a.AddStatusTools(&mcpadapter.StatusOptions{Withdraw: true})
	return server
}

// change runs a statement whose WHERE clause repeats what the plan relied on.
// The warehouse does not go through the gate, so only the database can close
// the gap between the gate's last check and the write.
func (s *shop) change(ctx context.Context, ifStale, statement string, args ...any) error {
	res, err := s.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	n, err := res.RowsAffected()
	if err == nil && n == 0 {
		return approval.Stale(ifStale)
	}
	return err
}

// missing words sql.ErrNoRows for the model.
func missing(err error, kind, name string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("there is no %s %q", kind, name)
	}
	return err
}
