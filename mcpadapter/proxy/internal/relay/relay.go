// Package relay joins one MCP client to one upstream server, in whichever era
// of the protocol each speaks. It knows nothing of approvals: [Relay.Run] gives
// each request to a [Gatekeeper], which may pass it on with [Relay.Forward].
package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// answerPatience is how long requests in flight have to be answered once either side has gone.
const answerPatience = 2 * time.Second

// A Gatekeeper decides what becomes of the client's requests.
type Gatekeeper interface {
	// Open is called once, when the upstream has been greeted and the client has
	// yet to be answered. It may forward requests. Its error ends the relay.
	Open(ctx context.Context, upstream link.Greeting) error
	// Serve answers every request but those that only concern the connection.
	Serve(ctx context.Context, req *Request) (json.RawMessage, error)
	// ToolsChanged is called before the client is told so. It must not wait.
	ToolsChanged()
}

// A Relay serves one client.
type Relay struct {
	client *wire.Peer
	keeper Gatekeeper

	// introduced delivers what the client says of itself in its first request.
	introduced chan link.Client
	spoke      chan struct{}
	introduce  sync.Once
	// session is the latest initialize, or nil while the client speaks the modern era.
	session atomic.Pointer[link.Client]
	// initializing is closed by the first initialize.
	initializing chan struct{}

	// opened is closed once the client's requests can be served, or openErr says why not.
	opened   chan struct{}
	upstream *link.Link
	openErr  error
	// life ends when the relay starts to close.
	life context.Context
	end  context.CancelFunc

	backlog       *backlog
	progress      progressRoutes
	questions     questions
	parked        sync.Map // Of a requestState, its *job.
	subscriptions subscriptions
	logLevel      atomic.Value // The string that a modern client last asked for.
}

// New starts to read from a client. Its requests wait for [Relay.Run].
func New(ctx context.Context, client mcp.Connection, keeper Gatekeeper) *Relay {
	r := &Relay{
		client:       wire.NewPeer(client),
		keeper:       keeper,
		introduced:   make(chan link.Client, 1),
		spoke:        make(chan struct{}),
		initializing: make(chan struct{}),
		opened:       make(chan struct{}),
		backlog:      newBacklog(),
	}
	r.life, r.end = context.WithCancel(context.WithoutCancel(ctx))
	r.client.Start(ctx, fromClient{r})
	return r
}

// Spoke is closed when the client has opened the conversation.
func (r *Relay) Spoke() <-chan struct{} { return r.spoke }

// Left is closed when the client has gone.
func (r *Relay) Left() <-chan struct{} { return r.client.Ended() }

// Run relays until the client leaves or ctx ends, and then returns nil. It
// returns an error if the upstream cannot be greeted within limit, or goes away.
// In every case it closes both connections, after answering what is in flight.
func (r *Relay) Run(ctx context.Context, source link.Source, limit time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-r.client.Ended()
		r.client.Drain(answerPatience)
		cancel()
	}()

	upstream, err := link.Start(ctx, source, fromUpstream{r})
	if err != nil {
		return r.Refuse(fmt.Errorf("cannot start the server: %w", err))
	}
	if err := r.open(ctx, upstream, limit); err != nil {
		failure := upstream.Close()
		if ctx.Err() == nil {
			return r.Refuse(err)
		}
		// Nobody is waiting any more, but a server that has failed is still news.
		return r.Refuse(failure)
	}
	close(r.opened)

	select {
	case <-ctx.Done():
	case <-upstream.Ended():
		err = upstream.Err()
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the server closed the connection")
	}
	_ = upstream.Close() // How it takes being closed is not the proxy's failure.
	return errors.Join(err, r.closeClient())
}

// open greets the upstream in the client's name, once the client has given it.
func (r *Relay) open(ctx context.Context, upstream *link.Link, limit time.Duration) error {
	var client link.Client
	select {
	case client = <-r.introduced:
	case <-upstream.Ended():
		return fmt.Errorf("cannot start the server: %w", upstream.Err())
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := Greet(ctx, upstream, client); err != nil {
		return err
	}
	if upstream.Modern {
		r.listenForLists(upstream)
	}
	r.upstream = upstream
	return r.keeper.Open(ctx, upstream.Greeting)
}

// Greet is [link.Link.Greet], with its error in words for the operator.
func Greet(ctx context.Context, upstream *link.Link, client link.Client) error {
	err := upstream.Greet(ctx, client)
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errors.New("cannot connect to the server: it did not answer in time")
	}
	return fmt.Errorf("cannot connect to the server: %s", err.Error())
}

// Refuse ends a relay that has no upstream, and returns why. The client's
// requests are answered with the same.
func (r *Relay) Refuse(why error) error {
	r.openErr = errors.New("planapply proxy: it was stopped while it started")
	if why != nil {
		r.openErr = errors.New("planapply proxy: " + why.Error())
	}
	close(r.opened)
	if why != nil {
		// Clients show the error of initialize, which a modern one tries after its discovery fails.
		select {
		case <-r.initializing:
		case <-r.client.Ended():
		case <-time.After(introductionPatience):
		}
	}
	return errors.Join(why, r.closeClient())
}

// closeClient returns an error if the client's connection had broken.
func (r *Relay) closeClient() error {
	broken := r.client.Err()
	r.subscriptions.endAll()
	r.client.Drain(answerPatience)
	r.end()
	r.client.Interrupt() // What is left waits for a person.
	r.client.Drain(answerPatience)
	_ = r.client.Close() // Everything has been written.
	if broken == nil || errors.Is(broken, io.EOF) || errors.Is(broken, io.ErrClosedPipe) {
		return nil
	}
	return fmt.Errorf("reading from the client: %w", broken)
}
