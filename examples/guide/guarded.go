package main

import (
	"context"
	"crypto/rand"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// RefundArgs are what the model sends.
type RefundArgs struct {
	OrderID string `json:"order_id"`
	Cents   int64  `json:"cents" jsonschema:"How much to give back."`
}

func (s *Shop) handleRefund(ctx context.Context, _ *mcp.CallToolRequest, in RefundArgs) (*mcp.CallToolResult, Receipt, error) {
	receipt, err := s.payBack(ctx, rand.Text(), in.OrderID, in.Cents)
	return nil, receipt, err
}

// guardedServer is the guide's first step: the handler as it was, behind a gate.
func guardedServer(ctx context.Context, s *Shop) (*mcp.Server, *approval.Gate, error) {
	gate, err := approval.New(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1.0.0"}, nil)
	a := mcpadapter.New(server, gate, &mcpadapter.Options{CallerResolves: true})
	mcpadapter.AddGuarded(a, &mcp.Tool{Name: "refund"}, s.handleRefund, nil)
	return server, gate, nil
}
