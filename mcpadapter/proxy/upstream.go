package proxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/link"
)

// An Upstream is the server behind the proxy. Set one of Command, URL and Connect.
type Upstream struct {
	// Command is a program and its arguments, which the proxy starts and speaks to
	// over stdio. It gets this process's environment, less PLANAPPLY_*, and is
	// ended with its children when [Serve] returns.
	Command []string
	// Stderr takes the command's error stream, and any line of its output that
	// is no message. The default is [os.Stderr].
	Stderr io.Writer

	// URL is a server's HTTP endpoint.
	URL string
	// HTTPClient adds the credentials for URL, which must be the proxy's own.
	// Nothing of the client's is passed on. The default is [http.DefaultClient].
	HTTPClient *http.Client

	// Connect returns a new transport to any other server. It can be called more
	// than once, though only one connection is open at a time.
	Connect func() (mcp.Transport, error)
}

func (u Upstream) source() (link.Source, error) {
	var sources []link.Source
	if len(u.Command) > 0 {
		sources = append(sources, link.Command(slices.Clone(u.Command), u.stderr()))
	}
	if u.URL != "" {
		sources = append(sources, link.HTTP(u.URL, u.HTTPClient))
	}
	if u.Connect != nil {
		sources = append(sources, link.Source{Dial: u.dial})
	}
	if len(sources) != 1 {
		return link.Source{}, errors.New("proxy: the upstream needs exactly one of Command, URL and Connect")
	}
	return sources[0], nil
}

func (u Upstream) dial(ctx context.Context) (mcp.Connection, error) {
	transport, err := u.Connect()
	if err != nil {
		return nil, err
	}
	return transport.Connect(context.WithoutCancel(ctx))
}

// stderr returns a writer that is safe for concurrent use.
func (u Upstream) stderr() io.Writer {
	switch w := u.Stderr.(type) {
	case nil:
		return os.Stderr
	case *os.File:
		return w // The child writes to it directly.
	}
	return &lockedWriter{w: u.Stderr}
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(b)
}
