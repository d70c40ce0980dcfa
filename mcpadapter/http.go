package mcpadapter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/internal/ask"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
)

// HTTPOptions configure [NewHTTPHandler].
type HTTPOptions struct {
	// StatelessOnly keeps no sessions, so that any replica can serve any
	// request. Clients of protocol 2025-11-25 or older then cannot be shown
	// forms, and get [Options.WithoutForm].
	StatelessOnly bool
	// Transport holds go-sdk's own options. Here an idle session ends after 24
	// hours unless SessionTimeout says otherwise, a body is bounded by
	// MaxRequestBodyBytes (4 MiB), Stateless is the same as StatelessOnly, and
	// PropagateRequestCancellation is always on. With JSONResponse, a client of
	// protocol 2025-11-25 or older can be shown forms only while it keeps a GET
	// stream open. CrossOriginProtection replaces the check of AllowedOrigins.
	Transport mcp.StreamableHTTPOptions
	// AllowedOrigins lists the other sites whose pages may call the server from a
	// browser, as in "https://app.example.com", or is "*" for all. The rest get 403,
	// with a token or without.
	//
	// While it is empty, a page of another site is served only if it puts a token in
	// Authorization. Cookies and Basic credentials do not count, since a browser adds
	// those by itself. The handler sets no CORS headers.
	AllowedOrigins []string
}

// NewHTTPHandler returns a streamable HTTP handler under which clients of every
// protocol version can be shown forms. Older clients get sessions, which need
// sticky routing behind a load balancer; newer ones get none. getServer is
// called for each new session and each sessionless request. opts may be nil.
//
// It authenticates nobody: put go-sdk's auth.RequireBearerToken in front.
//
// It panics, naming the field, if an option is wrong.
func NewHTTPHandler(getServer func(*http.Request) *mcp.Server, opts *HTTPOptions) http.Handler {
	if getServer == nil {
		panic("mcpadapter: NewHTTPHandler needs a function that returns the server")
	}
	o := valueOf(opts)
	handler, err := checkOrigins(routeByEra(getServer, o), o)
	if err != nil {
		panic("mcpadapter: NewHTTPHandler: option AllowedOrigins: " + err.Error())
	}
	return handler
}

// routeByEra joins two of go-sdk's handlers, since the stateless one cannot show
// a legacy client a form and the stateful one refuses modern clients.
func routeByEra(getServer func(*http.Request) *mcp.Server, o HTTPOptions) http.Handler {
	withoutSessions := o.Transport
	withoutSessions.Stateless = true
	// The gate must learn that a caller has left, to end its wait and to keep
	// the outcome for its return.
	withoutSessions.PropagateRequestCancellation = true
	stateless := mcp.NewStreamableHTTPHandler(getServer, &withoutSessions)
	if o.StatelessOnly || o.Transport.Stateless {
		return stateless
	}

	withSessions := o.Transport
	withSessions.SessionTimeout = cmp.Or(withSessions.SessionTimeout, 24*time.Hour)
	var stateful http.Handler = mcp.NewStreamableHTTPHandler(getServer, &withSessions)
	if o.Transport.JSONResponse {
		stateful = &streamTracker{next: stateful, open: map[string]int{}}
	}

	maxBody := o.Transport.MaxRequestBodyBytes
	if maxBody <= 0 {
		maxBody = mcp.DefaultMaxRequestBodyBytes
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version := r.Header.Get(versionHeader)
		if !ask.Modern(version) && r.Method == http.MethodPost && r.Header.Get(sessionHeader) == "" {
			// This may be a modern request with a missing or wrong header. The
			// stateless handler says so, where the other would tell the client
			// that the server does not speak its version.
			version, r = versionInBody(r, maxBody)
		}
		if ask.Modern(version) {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	})
}

// versionInBody returns the protocol version in a request's _meta, or "", and a
// copy of r whose body can still be read from its start.
func versionInBody(r *http.Request, maxBody int64) (string, *http.Request) {
	var message struct {
		Params struct {
			Meta struct {
				Version string `json:"io.modelcontextprotocol/protocolVersion"`
			} `json:"_meta"`
		} `json:"params"`
	}
	var read bytes.Buffer
	// go-sdk reports a body that is malformed or too long.
	_ = json.NewDecoder(io.TeeReader(io.LimitReader(r.Body, maxBody), &read)).Decode(&message)
	unread := *r
	unread.Body = io.NopCloser(io.MultiReader(&read, r.Body))
	return message.Params.Meta.Version, &unread
}

// A streamTracker serves sessions whose POSTs are answered in plain JSON. A
// question can reach such a client only on its GET stream, so the tracker marks
// the requests of a session that has none.
type streamTracker struct {
	next http.Handler

	mu   sync.Mutex
	open map[string]int // GET requests in progress, by session.
}

func (t *streamTracker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	session := r.Header.Get(sessionHeader)
	if r.Method == http.MethodGet {
		t.add(session, 1)
		defer t.add(session, -1)
	} else if !t.hasStream(session) {
		r = ask.WithoutStream(r)
	}
	t.next.ServeHTTP(w, r)
}

func (t *streamTracker) add(session string, streams int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[session] += streams
	if t.open[session] == 0 {
		delete(t.open, session)
	}
}

func (t *streamTracker) hasStream(session string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open[session] > 0
}
