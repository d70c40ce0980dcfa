package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/policyfile"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/internal/foreign"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/relay"
)

// Options configure [Serve]. A zero field takes its default.
type Options struct {
	// Adapter says who the caller is and how people are asked. CallerResolves is
	// always on.
	Adapter mcpadapter.Options
	// Timeout is how long the upstream has to start, to list its tools, or to
	// make a preview (1 minute). The gate's Timeout bounds an approved call.
	Timeout time.Duration
}

const (
	methodList = "tools/list"
	methodCall = "tools/call"
	methodRead = "resources/read"
)

// Serve relays one client to the upstream, and runs each call that needs it
// through gate. opts may be nil.
//
// It returns nil when the client leaves or ctx ends. It returns an error if the
// upstream cannot start or goes away, or if a preview in the gate's policy file
// does not fit its tool. Calls in flight are answered first. Close the gate
// afterwards, which records how they ended.
//
// Gates of one name share approvals, so give each upstream a name of its own.
// It panics, as [mcpadapter.New] does, if a field of opts.Adapter is wrong.
func Serve(ctx context.Context, client mcp.Transport, gate *approval.Gate, upstream Upstream, opts *Options) error {
	if opts == nil {
		opts = &Options{}
	}
	if opts.Timeout < 0 {
		return errors.New("proxy: option Timeout is negative")
	}
	source, err := upstream.source()
	if err != nil {
		return err
	}
	p, err := newProxy(gate, *opts)
	if err != nil {
		return err
	}
	conn, err := client.Connect(ctx)
	if err != nil {
		return fmt.Errorf("connecting to the client: %w", err)
	}
	p.relay = relay.New(ctx, conn, keeper{p})
	defer p.own.close()
	defer func() { p.stopWatching() }() // It is set once the upstream is open.

	if upstream.URL != "" || hasPreviews(p.policy()) {
		if proceed, err := p.rehearseUnlessClientSpeaks(ctx, source); !proceed {
			return p.relay.Refuse(err)
		}
	}
	return p.relay.Run(ctx, source, p.timeout)
}

// A proxy decides what becomes of one client's requests.
type proxy struct {
	gate    foreign.Gate
	source  policyfile.Source // Nil without a policy file.
	log     *slog.Logger
	timeout time.Duration

	relay   *relay.Relay
	own     *ownServer
	catalog catalog
	pins    pinKeeper
	// stopWatching ends the goroutine that follows the policy file and the pins.
	stopWatching func()
	// warned holds the warnings that have been logged.
	warned sync.Map
	// tasks holds, by a task's id, the call of a tool whose origins are tracked.
	tasks sync.Map
}

func newProxy(gate *approval.Gate, opts Options) (*proxy, error) {
	engine := gate.Options()
	p := &proxy{source: engine.Policy, log: engine.Logger, timeout: cmp.Or(opts.Timeout, time.Minute), stopWatching: func() {}}
	p.pins.shelf = gateparts.Of(gate).Pins()
	p.own = newOwnServer(p)
	opts.Adapter.CallerResolves = true
	adapter := mcpadapter.New(p.own.server, gate, &opts.Adapter)
	adapter.AddStatusTools(&mcpadapter.StatusOptions{Withdraw: true})
	var err error
	if p.gate, err = foreign.Of(adapter); err != nil {
		return nil, err
	}
	return p, p.own.start()
}

// policy returns the policy file in force, or nil if there is none or it only observes.
func (p *proxy) policy() *policyfile.File { return policyfile.Current(p.source).Enforced() }

// warn logs something that the operator should fix, once.
func (p *proxy) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, again := p.warned.LoadOrStore(text, nil); !again {
		p.log.Warn("planapply: " + text)
	}
}

// A keeper is the proxy as its relay sees it.
type keeper struct{ *proxy }

// ToolsChanged implements [relay.Gatekeeper].
func (p keeper) ToolsChanged() { p.catalog.invalidate() }

// Serve implements [relay.Gatekeeper].
func (p keeper) Serve(ctx context.Context, req *relay.Request) (json.RawMessage, error) {
	switch {
	case req.Method == methodList:
		return p.listTools(ctx, req)
	case req.Method == methodCall:
		return p.callTool(ctx, req)
	case req.Method == methodRead && p.own.hasResource(req.Params.Text("uri")):
		return p.own.readResource(ctx, req)
	case strings.EqualFold(strings.TrimSpace(req.Method), methodCall):
		// A lax upstream would take it for a call.
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found"}
	}
	return p.forward(ctx, req)
}

// forward relays a request that the gate has no part in.
func (p *proxy) forward(ctx context.Context, req *relay.Request) (json.RawMessage, error) {
	result, err := p.relay.Forward(ctx, req)
	if err != nil && !isUpstreamsAnswer(err) {
		return nil, fmt.Errorf("the server behind planapply proxy did not answer: %w", err)
	}
	p.recordOrigins(ctx, req, result, err)
	return result, err
}

// isUpstreamsAnswer tells an error that the upstream answered with from a failure to hear it.
func isUpstreamsAnswer(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	return answered
}
