package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/mcpadapter"
)

type planReply struct {
	RequestID string `json:"request_id"`
	Ticket    string `json:"ticket"`
	Summary   string `json:"summary"`
	Plan      refund `json:"plan"`
	Risk      struct {
		Level   string   `json:"level"`
		Reasons []string `json:"reasons"`
	} `json:"risk"`
	NeedsApproval bool   `json:"needs_approval"`
	ExpiresAt     string `json:"expires_at"`
	Next          string `json:"next"`
}

type applyArgs struct {
	Ticket string `json:"ticket"`
}

type applyReply struct {
	RequestID string  `json:"request_id"`
	Status    string  `json:"status"`
	Replayed  bool    `json:"replayed"`
	Result    receipt `json:"result"`
}

func newServer() *mcp.Server { return mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil) }

func connect(ctx context.Context, server *mcp.Server) (*mcp.ClientSession, error) {
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		return nil, err
	}
	return mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, clientEnd, nil)
}

func callTool[In any](ctx context.Context, client *mcp.ClientSession, name string, in In) (*mcp.CallToolResult, error) {
	res, err := client.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: in})
	if err == nil && res.IsError {
		err = fmt.Errorf("%s: %v", name, res.Content[0])
	}
	return res, err
}

// orders counts the orders that pairOver has refunded.
var orders atomic.Int64

// pairOver plans and applies the refund of a new order. A repeat would get a
// longer reply than the first, which is the one that the baselines send.
func pairOver(ctx context.Context, client *mcp.ClientSession) (plan, applied *mcp.CallToolResult, err error) {
	order := fmt.Sprintf("A%07d", orders.Add(1))
	if plan, err = callTool(ctx, client, "refund_plan", refundArgs{order, 25_00}); err != nil {
		return nil, nil, err
	}
	ticket, _ := plan.StructuredContent.(map[string]any)["ticket"].(string)
	applied, err = callTool(ctx, client, "refund_apply", applyArgs{ticket})
	return plan, applied, err
}

// addEcho adds a typed tool that does nothing but send an earlier reply.
func addEcho[In, Out any](server *mcp.Server, name string, reply *mcp.CallToolResult) error {
	var out Out
	mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, In) (*mcp.CallToolResult, Out, error) {
		return nil, out, nil
	})
	return json.Unmarshal([]byte(reply.Content[0].(*mcp.TextContent).Text), &out)
}

// addRawEcho is addEcho with no decoding, validation or encoding at all.
func addRawEcho(server *mcp.Server, name string, reply *mcp.CallToolResult) {
	text := reply.Content[0].(*mcp.TextContent).Text
	server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, StructuredContent: json.RawMessage(text)}, nil
		})
}

// fullMemoryGate returns a gate whose memory store is already shedding, as a
// long-lived server's is.
func fullMemoryGate(ctx context.Context, calls int) (*approval.Gate, error) {
	memory := store.NewMemory(nil)
	gate, err := approval.New(ctx, &approval.Options{Store: memory})
	if err != nil {
		return nil, err
	}
	call := planAndApply(ctx, gate)
	for range calls {
		if used, bound := memory.Usage(); err != nil || used > bound/100*74 {
			break
		}
		err = call(0)
	}
	return gate, err
}

func adapter(ctx context.Context, c config) error {
	gate, err := fullMemoryGate(ctx, c.calls)
	if err != nil {
		return err
	}
	defer gate.Close()
	gated, typed, raw := newServer(), newServer(), newServer()
	mcpadapter.AddPair(mcpadapter.New(gated, gate, nil), refundAction, nil)

	var sides []side
	for _, server := range []*mcp.Server{gated, typed, raw} {
		client, err := connect(ctx, server)
		if err != nil {
			return err
		}
		defer client.Close()
		sides = append(sides, func(int) error { _, _, err := pairOver(ctx, client); return err })
		if server != gated {
			continue
		}
		plan, applied, err := pairOver(ctx, client)
		if err != nil {
			return err
		}
		addRawEcho(raw, "refund_plan", plan)
		addRawEcho(raw, "refund_apply", applied)
		if err := errors.Join(addEcho[refundArgs, planReply](typed, "refund_plan", plan), addEcho[applyArgs, applyReply](typed, "refund_apply", applied)); err != nil {
			return err
		}
	}
	const work = "an allowed plan and apply through go-sdk, memory store"
	return errors.Join(
		c.compare(row{work: work, beside: "two typed tools that send the same replies", target: 1.25}, 1, sides[0], sides[1]),
		c.compare(row{work: work, beside: "two raw handlers that send them ready-made", target: 1.5}, 1, sides[0], sides[2]))
}
