package link

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// The methods by which the modern era subscribes to notifications.
const (
	MethodListen       = "subscriptions/listen"
	MethodAcknowledged = "notifications/subscriptions/acknowledged"
)

const (
	// streamPatience is how long a stream of notifications has to open before
	// the conversation goes on without it.
	streamPatience = 2 * time.Second
	// reopenPause is the wait before a broken stream is opened again.
	reopenPause = 2 * time.Second
)

// Listen subscribes to a modern upstream's notifications until ctx ends, and
// returns once the upstream has agreed or refused. A stream that breaks is
// opened again. reopened is then called, since something may have been missed.
func (l *Link) Listen(ctx context.Context, wanted mcp.NotificationSubscriptions, reopened func()) error {
	params := wire.Object{"notifications": wire.Encode(wanted)}
	first := make(chan error, 1)
	agreed := make(chan struct{})
	go func() {
		err := l.listenOnce(ctx, params, sync.OnceFunc(func() { close(agreed) }))
		first <- err
		for !isRefusal(err) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(reopenPause):
			}
			err = l.listenOnce(ctx, params, reopened)
		}
	}()
	select {
	case err := <-first:
		return err
	case <-agreed:
	case <-time.After(streamPatience):
	}
	return nil
}

func (l *Link) listenOnce(ctx context.Context, params wire.Object, acknowledge func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	req := &jsonrpc.Request{ID: l.peer.NewID(), Method: MethodListen, Params: l.inUpstreamEra(params)}
	key := string(wire.Encode(req.ID.Raw()))
	l.acknowledged.Store(key, acknowledge)
	defer l.acknowledged.Delete(key)
	_, err := l.peer.Send(ctx, req)
	return err
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*jsonrpc.Error](err)
	return refused
}
