package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// The newest version of each era that the proxy can translate.
const (
	ModernVersion = "2026-07-28"
	LegacyVersion = "2025-11-25"
)

const (
	// discoverPatience is how long silence may mean that a server is starting,
	// before it may also mean that the server ignores methods it does not know.
	discoverPatience = 3 * time.Second
	// lateDiscover is the wait for that answer once the server has shown itself awake.
	lateDiscover = 500 * time.Millisecond
)

// A Client is what the proxy's client says of itself. The upstream is told the
// same, since the tools that it lists can depend on it.
type Client struct {
	Version      string
	Capabilities wire.Object
	Info         json.RawMessage
}

// meta returns what a modern request must say of its sender.
func (c Client) meta() wire.Object {
	return wire.Object{
		mcp.MetaKeyProtocolVersion:    wire.Encode(ModernVersion),
		mcp.MetaKeyClientCapabilities: c.Capabilities.JSON(),
		mcp.MetaKeyClientInfo:         c.Info,
	}
}

// A Greeting is the upstream's answer to initialize or to server/discover.
type Greeting struct {
	Modern  bool
	Version string
	// Result is the whole answer. Both eras give capabilities and instructions in it.
	Result json.RawMessage
	// Info is the server's name and version, or nil.
	Info json.RawMessage
}

// Capability returns what the upstream declares of one kind, such as "tools",
// and whether it declares that kind at all.
func (g Greeting) Capability(kind string) (wire.Object, bool) {
	capabilities := wire.Parse(g.Result).Object("capabilities")
	return capabilities.Object(kind), capabilities.Has(kind)
}

// Greet opens the conversation in the client's own era if the upstream speaks
// it, so that the upstream behaves as it would with no proxy, and otherwise in
// the other.
func (l *Link) Greet(ctx context.Context, client Client) error {
	l.client = client
	greet := l.greetAsLegacy
	if ask.Modern(client.Version) {
		greet = l.greetAsModern
	}
	greeting, err := greet(ctx)
	if err != nil && l.source.DialOlder != nil && l.connect(ctx, l.source.DialOlder) == nil {
		if older, olderErr := l.initialize(ctx); olderErr == nil {
			greeting = older
			err = nil
		}
	}
	if err != nil {
		return err
	}
	l.Greeting = greeting

	overHTTP, _ := l.conn.(*httpConn)
	if overHTTP != nil {
		overHTTP.version.Store(&greeting.Version)
	}
	if greeting.Modern {
		return nil
	}
	if overHTTP != nil {
		overHTTP.openStream()
	}
	l.Notify(ctx, "notifications/initialized", nil)
	return nil
}

func (l *Link) greetAsLegacy(ctx context.Context) (Greeting, error) {
	legacy, err := l.initialize(ctx)
	_, overHTTP := l.conn.(*httpConn)
	// With no session, a legacy server cannot ask or announce anything over HTTP.
	if err == nil && (!overHTTP || l.conn.SessionID() != "") {
		return legacy, nil
	}
	if overHTTP && err != nil { // go-sdk gives up a connection after some refusals.
		if err := l.connect(ctx, l.source.Dial); err != nil {
			return Greeting{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, discoverPatience)
	defer cancel()
	if modern, modernErr := discover(ctx, l.peer, l.client); modernErr == nil {
		return modern, nil
	}
	return legacy, err
}

func (l *Link) greetAsModern(ctx context.Context) (Greeting, error) {
	// A discovery that is never answered is left to end with the connection,
	// since a legacy server may not expect its cancellation either.
	discovered := make(chan *Greeting, 1)
	go func(peer *wire.Peer) {
		defer close(discovered)
		if modern, err := discover(context.WithoutCancel(ctx), peer, l.client); err == nil {
			discovered <- &modern
		}
	}(l.peer)
	await := func(limit time.Duration) *Greeting {
		select {
		case modern := <-discovered:
			return modern
		case <-time.After(limit):
		case <-ctx.Done():
		}
		return nil
	}

	if modern := await(discoverPatience); modern != nil {
		return *modern, nil
	}
	legacy, err := l.initialize(ctx)
	if modern := await(lateDiscover); modern != nil {
		return *modern, nil
	}
	if err == nil || l.Err() == nil && !errors.Is(err, wire.ErrNotSent) || ctx.Err() != nil {
		return legacy, err
	}
	// Some legacy servers exit if their first message is not initialize.
	if err := l.connect(ctx, l.source.Dial); err != nil {
		return Greeting{}, err
	}
	return l.initialize(ctx)
}

func discover(ctx context.Context, peer *wire.Peer, client Client) (Greeting, error) {
	answer, err := peer.Call(ctx, "server/discover", wire.Object{"_meta": client.meta().JSON()}.JSON())
	if err != nil {
		return Greeting{}, err
	}
	result := wire.Parse(answer)
	var versions []string
	if json.Unmarshal(result["supportedVersions"], &versions) != nil || !slices.Contains(versions, ModernVersion) {
		return Greeting{}, fmt.Errorf("it does not speak MCP %s", ModernVersion)
	}
	return Greeting{Modern: true, Version: ModernVersion, Result: answer, Info: result.Object("_meta")[mcp.MetaKeyServerInfo]}, nil
}

func (l *Link) initialize(ctx context.Context) (Greeting, error) {
	params := wire.Object{"capabilities": l.client.Capabilities.JSON(), "clientInfo": l.client.Info}
	params.Default("clientInfo", mcp.Implementation{Name: "planapply", Version: "1"})
	params.Set("protocolVersion", min(cmp.Or(l.client.Version, LegacyVersion), LegacyVersion))
	answer, err := l.peer.Call(ctx, "initialize", params.JSON())
	if err != nil {
		return Greeting{}, err
	}
	result := wire.Parse(answer)
	version := result.Text("protocolVersion")
	if version == "" || ask.Modern(version) {
		return Greeting{}, fmt.Errorf("it answered initialize with the protocol version %.40q", version)
	}
	return Greeting{Version: version, Result: answer, Info: result["serverInfo"]}, nil
}
