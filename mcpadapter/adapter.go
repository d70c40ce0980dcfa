package mcpadapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/internal/ask"
	"github.com/planapply/planapply/internal/gateparts"
	"github.com/planapply/planapply/internal/offered"
	"github.com/planapply/planapply/internal/policyfile"
)

// Options configure an [Adapter]. A zero field takes its default.
type Options struct {
	// Principal names the caller. An error or an empty ID is no identity, and the
	// error's text goes to the log. A request's Extra, which holds the token, is nil
	// over stdio. A read of a status resource comes as a call of check_status, with
	// the read's session and token.
	//
	// By default the caller is "local:<user>" over stdio and in memory, with no
	// scopes. Over HTTP it is the user id and scopes of the call's bearer token; a
	// user id is refused if it starts with "local:", or is "anonymous" under
	// AllowAnonymous. The default gives no tenant and no roles, and finds nobody
	// under go-sdk's SSE handler, which passes no token to tools.
	Principal func(context.Context, *mcp.CallToolRequest) (approval.Principal, error)
	// AllowAnonymous serves callers with no ID, all as the one principal
	// "anonymous", so they share requests, results, rules and budgets.
	AllowAnonymous bool

	// WithoutForm says what happens when a call needs a person and its client cannot
	// show a form. The default is [approval.Queue] if the gate was given a store or
	// ReviewURL is set, and otherwise [approval.Refuse].
	//
	// A client says for itself whether it has forms, so under
	// [approval.RunUnconfirmed] any client can skip them. A call that requires
	// reviewers is always queued. On a memory store, only this process can then
	// decide it.
	WithoutForm approval.Fallback
	// DisableForms treats every client as one that cannot show a form.
	DisableForms bool
	// DisableFormsFor does so for the clients whose names match one of these globs.
	// Use it for a client that mishandles forms. It is no defence, since a client
	// chooses its own name.
	DisableFormsFor []string
	// FormTimeout is how long a call waits for a person before it answers
	// "pending" (50 seconds, since common clients give up after 60).
	FormTimeout time.Duration
	// CallerResolves is for a server with no operator. When a caller's own unknown
	// request blocks a call, a form says that it may have run and offers to go on.
	// See [approval.CallOptions.CallerResolves].
	CallerResolves bool

	// ReviewURL is where the review page is mounted: https, or http to localhost. A
	// pending result then has the link ReviewURL/requests/<id>.
	//
	// A client that can open links is also offered it once, by the call that queues
	// the request, unless that call showed a form. Opening it approves nothing: the
	// call waits up to FormTimeout for a reviewer, and then applies or answers
	// "pending".
	ReviewURL string
}

// An Adapter joins a server to a gate. It is safe for concurrent use.
type Adapter struct {
	server      *mcp.Server
	gate        *approval.Gate
	opts        Options
	engine      approval.Options
	offered     *offered.Actions
	workable    workable
	hasStatus   atomic.Bool // check_status is registered.
	origins     originSettings
	hasWithdraw atomic.Bool // withdraw_request is.
	protected   atomic.Bool // Protect has been called.
	// checkedPolicy is the version of the policy file that was last compared with the tools.
	checkedPolicy atomic.Pointer[policyfile.File]
}

// New returns an adapter that adds tools to server and runs them through gate.
// opts may be nil. It panics, naming the field, if an option is wrong.
//
// Servers that share a gate are one server to it: an approval of a tool holds
// on each of them. Give servers whose tools differ gates with different names.
func New(server *mcp.Server, gate *approval.Gate, opts *Options) *Adapter {
	if server == nil || gate == nil {
		panic("mcpadapter: New needs a server and a gate")
	}
	a := &Adapter{server: server, gate: gate, opts: valueOf(opts), engine: gate.Options(), offered: gateparts.Of(gate).Actions()}
	o := &a.opts
	if err := o.check(); err != nil {
		panic("mcpadapter: " + err.Error())
	}
	o.DisableFormsFor = slices.Clone(o.DisableFormsFor)
	o.ReviewURL = strings.TrimRight(o.ReviewURL, "/")
	o.FormTimeout = cmp.Or(o.FormTimeout, ask.DefaultTimeout)
	o.WithoutForm = cmp.Or(o.WithoutForm, a.defaultFallback())
	server.AddSendingMiddleware(a.dropLateNotifications)
	if a.engine.Policy != nil {
		a.watchResults() // The file may come to have origins at any time.
	}
	if a.engine.Policy != nil {
		server.AddReceivingMiddleware(a.hideByPolicy)
	}
	return a
}

func (o *Options) check() error {
	switch {
	case o.WithoutForm != 0 && !slices.Contains([]approval.Fallback{approval.Queue, approval.Refuse, approval.RunUnconfirmed}, o.WithoutForm):
		return errors.New("option WithoutForm is not Queue, Refuse or RunUnconfirmed")
	case o.FormTimeout < 0:
		return errors.New("option FormTimeout is negative")
	case o.ReviewURL == "":
		return nil
	case strings.ContainsAny(o.ReviewURL, "?#"):
		return errors.New("option ReviewURL must have no query or fragment")
	}
	if err := (ask.Question{Message: "review", URL: o.ReviewURL}).Check(); err != nil {
		return fmt.Errorf("option ReviewURL: %w", err)
	}
	return nil
}

// defaultFallback queues only where somebody is likely to read the queue.
func (a *Adapter) defaultFallback() approval.Fallback {
	if a.engine.Store != nil || a.opts.ReviewURL != "" {
		return approval.Queue
	}
	return approval.Refuse
}

// link returns the address of a request's review page, or "" if there is none.
func (a *Adapter) link(requestID string) string {
	if a.opts.ReviewURL == "" || requestID == "" {
		return ""
	}
	return a.opts.ReviewURL + "/requests/" + requestID
}

// fault logs what the model must not read.
func (a *Adapter) fault(ctx context.Context, what, tool string, err error) {
	a.engine.Logger.ErrorContext(ctx, "planapply: "+what, slog.String("tool", tool), slog.Any("error", err))
}

// warned holds the warnings given, by gate, since adapters may last one request.
var warned sync.Map

type warning struct {
	gate weak.Pointer[approval.Gate]
	text string
}

// warn logs a mistake of configuration, once in the gate's life.
func (a *Adapter) warn(format string, args ...any) {
	w := warning{weak.Make(a.gate), fmt.Sprintf(format, args...)}
	if _, again := warned.LoadOrStore(w, nil); !again {
		runtime.AddCleanup(a.gate, func(w warning) { warned.Delete(w) }, w)
		a.engine.Logger.Warn("planapply: " + w.text)
	}
}

// errPanic marks the errors that [contain] makes.
var errPanic = errors.New("panic")

// contain calls user code and turns its panic into an error.
func contain(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, p, debug.Stack())
		}
	}()
	return f()
}

// valueOf copies a struct that may be nil.
func valueOf[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
