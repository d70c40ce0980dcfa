package pgtest

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Relay carries connections to a cluster. It can let the open ones go silent,
// as a firewall that has forgotten them does, while new ones work.
type Relay struct {
	url string
	// era counts the silences. A connection works only in the era of its start.
	era     atomic.Int64
	trigger atomic.Pointer[string]
}

// NewRelay starts a relay to c, which stops when t ends.
func NewRelay(t testing.TB, c *Cluster) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	address := fmt.Sprint("127.0.0.1:", c.port)
	r := &Relay{url: strings.Replace(c.URL(), address, listener.Addr().String(), 1)}
	ctx := t.Context()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", address)
			if err != nil {
				_ = client.Close()
				continue
			}
			era := r.era.Load()
			go r.carry(ctx, era, client, server)
			go r.carry(ctx, era, server, client)
		}
	}()
	return r
}

// URL is the cluster's, through the relay.
func (r *Relay) URL() string { return r.url }

// Silence makes the open connections drop whatever is sent either way.
func (r *Relay) Silence() { r.era.Add(1) }

// SilenceAt calls Silence just before text would next be carried.
func (r *Relay) SilenceAt(text string) { r.trigger.Store(&text) }

// carry copies one direction of a connection.
func (r *Relay) carry(ctx context.Context, era int64, from, to net.Conn) {
	context.AfterFunc(ctx, func() { _ = from.Close() })
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if text := r.trigger.Load(); text != nil && bytes.Contains(buffer[:n], []byte(*text)) {
			r.trigger.Store(nil)
			r.Silence()
		}
		if r.era.Load() != era {
			return // Not even the connection's end is passed on.
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			_ = to.Close()
			return
		}
	}
}
