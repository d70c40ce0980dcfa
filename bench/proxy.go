package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/mcpadapter/proxy"
)

// proxiedPolicy lets the measured tool pass, after the checks that a file brings.
const proxiedPolicy = "version: 1\npin: true\ntools:\n  - match: [refund]\n"

// proxied calls a read-only tool through the proxy, and through the least relay that go-sdk allows.
func proxied(ctx context.Context, c config) error {
	upstream := newServer()
	for i := range 40 {
		mcp.AddTool(upstream, &mcp.Tool{Name: fmt.Sprint("get_order_", i), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
			func(context.Context, *mcp.CallToolRequest, refundArgs) (*mcp.CallToolResult, receipt, error) {
				return nil, receipt{"re_1"}, nil
			})
	}
	behindRelay, err := connect(ctx, upstream)
	if err != nil {
		return err
	}
	defer behindRelay.Close()
	bare, err := connect(ctx, bareRelay(behindRelay))
	if err != nil {
		return err
	}
	defer bare.Close()

	dir, err := os.MkdirTemp("", "planapply-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	store, err := sqlitestore.Open(ctx, filepath.Join(dir, "approvals.db"), nil)
	if err != nil {
		return err
	}
	defer store.Close()
	path := filepath.Join(dir, "policy.yaml")
	if err := os.WriteFile(path, []byte(proxiedPolicy), 0o600); err != nil {
		return err
	}
	file, err := policy.Open(path, nil)
	if err != nil {
		return err
	}

	const work = "a call that passes through the proxy"
	return errors.Join(
		c.compareProxy(ctx, work, upstream, &approval.Options{Store: store}, bare),
		c.compareProxy(ctx, work+", with a policy file and pins on SQLite", upstream, &approval.Options{Store: store, Policy: file}, bare))
}

// bareRelay returns a server whose one tool calls the same tool upstream.
func bareRelay(upstream *mcp.ClientSession) *mcp.Server {
	relay := newServer()
	relay.AddTool(&mcp.Tool{Name: "get_order_20", InputSchema: map[string]any{"type": "object"}},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return upstream.CallTool(ctx, &mcp.CallToolParams{Name: req.Params.Name, Arguments: req.Params.Arguments})
		})
	return relay
}

func (c config) compareProxy(ctx context.Context, work string, upstream *mcp.Server, opts *approval.Options, bare *mcp.ClientSession) error {
	gate, err := approval.New(ctx, opts)
	if err != nil {
		return err
	}
	defer gate.Close()
	behind := proxy.Upstream{Connect: func() (mcp.Transport, error) {
		near, far := mcp.NewInMemoryTransports()
		_, err := upstream.Connect(ctx, far, nil)
		return near, err
	}}
	near, far := mcp.NewInMemoryTransports()
	var serving sync.WaitGroup
	var serveErr error
	serving.Go(func() { serveErr = proxy.Serve(ctx, far, gate, behind, nil) })
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, near, nil)
	if err != nil {
		return err
	}
	through := func(client *mcp.ClientSession) side {
		return func(int) error {
			_, err := callTool(ctx, client, "get_order_20", refundArgs{"A1", 1})
			return err
		}
	}
	err = c.compare(row{work: work, beside: "a bare go-sdk relay", target: 1.2}, 1, through(client), through(bare))
	err = errors.Join(err, client.Close())
	serving.Wait()
	return errors.Join(err, serveErr)
}
