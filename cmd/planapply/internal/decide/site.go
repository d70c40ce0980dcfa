package decide

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"html/template"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/reviewui"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/internal/safetext"
)

const (
	cookieName  = "planapply_session"
	serversPath = "servers"
)

// A site is the review pages of a desk's servers, for one signed-in operator.
type site struct {
	who            approval.Principal
	link           string
	token, session string
	spent          atomic.Bool
	// base is the cookie's path. It is random because a browser sends a host's
	// cookies to all of its ports, where an agent may be serving something.
	base string
	// signedIn is called once, with the address that the browser can come back to.
	signedIn func(address string)

	mu    sync.Mutex
	desk  *desk.Desk
	pages []page // One for each of the desk's servers, in order.
}

type page struct {
	Name, Path string
	handler    http.Handler
}

func newSite(d *desk.Desk, who approval.Principal, address string) *site {
	s := &site{desk: d, who: who, token: rand.Text(), session: rand.Text(), base: "/" + strings.ToLower(rand.Text()) + "/"}
	s.link = "http://" + address + "/sign-in?token=" + s.token
	return s
}

func matchesSecret(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (s *site) authenticate(r *http.Request) (approval.Principal, error) {
	for _, c := range r.CookiesNamed(cookieName) {
		if matchesSecret(c.Value, s.session) {
			return s.who, nil
		}
	}
	return approval.Principal{}, approval.ErrUnauthenticated
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = strings.Trim(r.Host, "[]")
	}
	if !cli.Loopback(host) {
		http.Error(w, "This page is served only under a loopback address.", http.StatusForbidden)
		return
	}
	if r.URL.Path == "/sign-in" && r.Method == http.MethodGet && matchesSecret(r.URL.Query().Get("token"), s.token) && !s.spent.Swap(true) {
		http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.session, Path: s.base, HttpOnly: true, SameSite: http.SameSiteLaxMode})
		s.signedIn("http://" + r.Host + s.base)
		http.Redirect(w, r, s.base, http.StatusSeeOther)
		return
	}
	if _, err := s.authenticate(r); err != nil {
		http.Error(w, s.wayIn(), http.StatusUnauthorized)
		return
	}
	pages, err := s.current(r.Context())
	if err != nil {
		s.desk.Scope.Log.ErrorContext(r.Context(), "planapply: listing servers", "error", err)
		http.Error(w, "The store cannot be read just now.", http.StatusServiceUnavailable)
		return
	}
	for _, p := range pages {
		if strings.HasPrefix(r.URL.Path, p.Path) {
			p.handler.ServeHTTP(w, r)
			return
		}
	}
	switch {
	case r.URL.Path != s.base && r.URL.Path != s.base+serversPath:
		http.NotFound(w, r)
	case len(pages) == 1 && r.URL.Path == s.base:
		http.Redirect(w, r, pages[0].Path, http.StatusSeeOther)
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = serverList.Execute(w, pages) // It fails only if the browser has left.
	}
}

// wayIn tells a visitor with no cookie how to reach the inbox. It cannot send
// them there, since an agent could be asking, and must not learn the cookie's path.
func (s *site) wayIn() string {
	if !s.spent.Load() {
		return `To sign in, open the link that "planapply review" printed in its terminal.`
	}
	return `The inbox has an address of its own, which "planapply review" printed in its terminal when you signed in.
Open that address in the same browser. For another browser, restart the command and use its new link.`
}

// current returns a page for each server, also those that appeared lately.
func (s *site) current(ctx context.Context) ([]page, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.desk.Attach(ctx)
	for _, srv := range s.desk.Servers[len(s.pages):] {
		name := safetext.Line(srv.Name, 0)
		// A name can be any text, so the path has a number.
		path := s.base + strconv.Itoa(len(s.pages)+1)
		ui := reviewui.New(srv.Gate, s.authenticate, &reviewui.Options{
			Title: "Approvals: " + name, AllTenants: !s.desk.Scope.Tenant.Given, ServersURL: s.base + serversPath,
			RoleHelp: `To decide under another name or with a role, run "planapply review --by NAME --role ROLE".`,
		})
		s.pages = append(s.pages, page{name, path + "/", http.StripPrefix(path, ui)})
	}
	return s.pages, err
}

var serverList = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Approvals</title>
<h1>Approvals</h1>
{{if .}}<p>Choose a server.</p>
<ul>{{range .}}<li><a href="{{.Path}}">{{.Name}}</a></li>{{end}}</ul>
{{else}}<meta http-equiv="refresh" content="5">
<p>No server has used the store yet. This page reloads until one does.</p>
{{end}}</html>
`))
