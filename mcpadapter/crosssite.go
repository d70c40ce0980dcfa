package mcpadapter

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// checkOrigins returns next behind a check that a browser did not send the
// request for a page of another site. Such a page could otherwise use the
// visitor's cookies, or their place inside a network, to call tools.
func checkOrigins(next http.Handler, o HTTPOptions) (http.Handler, error) {
	hasList := len(o.AllowedOrigins) > 0
	hasOwnCheck := o.Transport.CrossOriginProtection != nil //nolint:staticcheck // Deprecated, but go-sdk still applies it.
	if hasList && hasOwnCheck {
		return nil, errors.New("it cannot be set beside Transport.CrossOriginProtection")
	}
	if hasOwnCheck || slices.Contains(o.AllowedOrigins, "*") {
		return next, nil
	}
	protection := http.NewCrossOriginProtection()
	for _, origin := range o.AllowedOrigins {
		if strings.Contains(origin, "*") {
			return nil, fmt.Errorf("%q has a wildcard; list each origin", origin)
		}
		if err := protection.AddTrustedOrigin(asBrowsersSend(origin)); err != nil {
			return nil, err
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// net/http lets every GET pass, but here one opens a session's stream.
		asPost := *r
		asPost.Method = http.MethodPost
		if protection.Check(&asPost) == nil || !hasList && hasToken(r) {
			next.ServeHTTP(w, r)
			return
		}
		http.Error(w, "Forbidden: this request comes from another site, which is not among the server's AllowedOrigins", http.StatusForbidden)
	}), nil
}

// asBrowsersSend spells an origin as the Origin header does: in lower case, with
// no final slash and no default port.
func asBrowsersSend(origin string) string {
	origin = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(origin)), "/")
	switch {
	case strings.HasPrefix(origin, "https://"):
		return strings.TrimSuffix(origin, ":443")
	case strings.HasPrefix(origin, "http://"):
		return strings.TrimSuffix(origin, ":80")
	}
	return origin
}

// ambientSchemes are the credentials that a browser adds by itself, as it does cookies.
var ambientSchemes = []string{"basic", "digest", "negotiate", "ntlm"}

// hasToken reports whether the sender set Authorization itself. A page can do
// that across sites only if the server's CORS policy has let it.
func hasToken(r *http.Request) bool {
	scheme, _, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return scheme != "" && !slices.Contains(ambientSchemes, strings.ToLower(scheme))
}
