package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// protect calls a read-only tool with and without Protect.
func protect(ctx context.Context, c config) error {
	gate, err := approval.New(ctx, nil)
	if err != nil {
		return err
	}
	defer gate.Close()
	var clients []*mcp.ClientSession
	defer func() {
		for _, client := range clients {
			_ = client.Close()
		}
	}()
	serve := func(tools int, opts *mcpadapter.ProtectOptions) (side, error) {
		server := newServer()
		for i := range tools {
			mcp.AddTool(server, &mcp.Tool{Name: fmt.Sprint("get_order_", i), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
				func(context.Context, *mcp.CallToolRequest, refundArgs) (*mcp.CallToolResult, receipt, error) {
					return nil, receipt{"re_1"}, nil
				})
		}
		if opts != nil {
			if err := mcpadapter.New(server, gate, nil).Protect(opts); err != nil {
				return nil, err
			}
		}
		client, err := connect(ctx, server)
		if err == nil {
			clients = append(clients, client)
		}
		return func(int) error { _, err := callTool(ctx, client, "get_order_20", refundArgs{"A1", 1}); return err }, err
	}
	for _, mode := range []struct {
		name   string
		tools  int
		opts   *mcpadapter.ProtectOptions
		target float64
	}{
		{"by list", 40, &mcpadapter.ProtectOptions{Confirm: []string{"get_order_1", "get_order_3?"}}, 1.05},
		{"in automatic mode", 40, &mcpadapter.ProtectOptions{Auto: true}, 1.05},
		{"in automatic mode", 1000, &mcpadapter.ProtectOptions{Auto: true}, 1.1},
	} {
		bare, bareErr := serve(mode.tools, nil)
		protected, err := serve(mode.tools, mode.opts)
		if err = errors.Join(bareErr, err); err == nil {
			work := fmt.Sprintf("one of %d tools that Protect lets through, %s", mode.tools, mode.name)
			err = c.compare(row{work: work, beside: "no middleware", target: mode.target}, 1, protected, bare)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
