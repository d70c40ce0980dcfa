package reviewui

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/planapply/planapply/approval"
)

// Options configure [New]. A zero field takes its default.
type Options struct {
	// Hosts are the names or addresses, with no scheme or port, under which the
	// page is served. Any other Host header is refused, which stops DNS
	// rebinding. The default is localhost and the loopback addresses.
	Hosts []string
	// SignInURL is where a signed-out person is sent: an http or https URL, or
	// a path from the root. The page that they wanted is added as the query
	// parameter "next". By default they are only told to sign in.
	SignInURL string
	// AllTenants is for a server's operator. It shows everyone who signs in every
	// tenant's requests, including those that CanReview would hide, and lets them
	// decide as a member of each tenant. Quorums, roles and CanReview still bind
	// those decisions.
	AllTenants bool

	// Title heads every page. The default is "Approvals".
	Title string
	// Location is the time zone of the pages, and of the history's days. By default
	// it is the browser's, or UTC with scripts off.
	Location *time.Location
	// FormatAmount formats an amount of a unit, or returns "" for the default:
	// "1,200 rows", and "£12.00" for the units usd_cents, eur_cents, gbp_cents,
	// gbp_pence and pence.
	FormatAmount func(unit string, amount int64) string
	// ServersURL, if set, is linked from every page as "All servers". It is for a
	// site that mounts the pages of several gates.
	ServersURL string
	// RoleHelp is shown to a reviewer who cannot count towards a request's
	// quorum. It can say whom to ask for a role.
	RoleHelp string
}

// New returns the review page and API of gate. opts may be nil. It panics, naming
// the cause, if gate or authenticate is nil or an option is malformed.
//
// authenticate is called for each HTTP request, and says which person made it. It
// must not accept a credential that the agent holds, and must give a person the
// ID and tenant that they have as a caller. An error means signed out, unless it
// is [approval.ErrForbidden] (not a reviewer) or [approval.ErrUnavailable]
// (cannot tell just now). Its text is never shown.
//
// Links and redirects are relative, so any prefix works, with [http.StripPrefix]
// or without. A prefix that contains api/v1 needs a plain [http.ServeMux] pattern
// or StripPrefix.
//
// A reverse proxy should pass on the browser's Host. X-Forwarded-Host is not
// read, and a proxy that rewrites Host takes over the job of checking it. If the
// proxy removes the prefix, the "next" of [Options.SignInURL] lacks it too, and
// the proxy must redirect /review to /review/.
func New(gate *approval.Gate, authenticate func(*http.Request) (approval.Principal, error), opts *Options) http.Handler {
	if gate == nil || authenticate == nil {
		panic("reviewui: New needs a gate and a function that authenticates the reviewer")
	}
	h := &handler{gate: gate, authenticate: authenticate, now: gate.Options().Now, log: gate.Options().Logger}
	if opts != nil {
		h.opts = *opts
	}
	h.opts.Title, h.log = cmp.Or(h.opts.Title, "Approvals"), cmp.Or(h.log, slog.Default())
	var err error
	if h.hosts, err = parseHosts(h.opts.Hosts); err == nil {
		h.signIn, err = parseSignIn(h.opts.SignInURL)
	}
	if err != nil {
		panic("reviewui: " + err.Error())
	}
	h.words = words{now: h.now, zone: h.opts.Location, format: h.opts.FormatAmount}
	h.pages = parseTemplates(h.words)
	return h
}

type handler struct {
	gate         *approval.Gate
	authenticate func(*http.Request) (approval.Principal, error)
	opts         Options
	hosts        hosts
	signIn       *url.URL
	origins      http.CrossOriginProtection
	now          func() time.Time
	log          *slog.Logger
	words        words
	pages        templates
}

// A visit is one HTTP request, with what is known of it so far.
type visit struct {
	*handler
	w     http.ResponseWriter
	r     *http.Request
	route *route
	id    string // The {id} in the route.
	who   approval.Principal
	view  approval.View
}

const maxBody = 64 << 10

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setSecurityHeaders(w.Header())
	v := &visit{handler: h, w: w, r: r}
	v.route, v.id = match(r)
	if err := v.serve(); err != nil {
		v.fail(err)
	}
}

func (v *visit) serve() error {
	if !v.hosts.allow(v.r.Host) {
		return refusal(codeHost, "this page is not served under the host name %.100q; if it should be, add the name to reviewui.Options.Hosts", hostOf(v.r.Host))
	}
	if v.origins.Check(v.r) != nil {
		return refusal(codeCrossOrigin, "this was sent from another site, so nothing was changed")
	}
	if err := v.identify(); err != nil {
		return err
	}
	serve, err := v.route.method(v.w, v.r.Method)
	if err != nil {
		return err
	}
	if v.r.Body != nil {
		v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxBody)
	}
	return serve(v)
}

func (v *visit) identify() error {
	who, err := v.authenticate(v.r)
	switch {
	case errors.Is(err, approval.ErrForbidden):
		return refusal(approval.ErrForbidden, "your account may not review requests")
	case errors.Is(err, approval.ErrUnavailable):
		return fmt.Errorf("authenticating: %s", err.Error())
	case err != nil || who.ID == "":
		return refusal(approval.ErrUnauthenticated, "you are not signed in, so nothing was shown or changed")
	}
	v.who, v.view = who, v.gate.AsReviewer(who)
	if v.opts.AllTenants {
		v.view = v.gate.AsOperator()
	}
	return nil
}

// actingIn returns the reviewer as they act on something of the given tenant.
func (v *visit) actingIn(tenant string) approval.Principal {
	who := v.who
	if v.opts.AllTenants {
		who.Tenant = tenant
	}
	return who
}
