package reviewui

import (
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/planapply/planapply/approval"
)

// A route is matched against the end of a path, and every link and redirect is
// relative. So the handler never needs to know its prefix.
type route struct {
	path    string
	methods methods
}

type methods map[string]func(*visit) error

const (
	apiPrefix = "api/v1/"
	get       = http.MethodGet
	post      = http.MethodPost
)

// The first match wins.
var routes = []route{
	{apiPrefix + "me", methods{get: (*visit).apiMe}},
	{apiPrefix + "requests", methods{get: (*visit).apiRequests}},
	{apiPrefix + "requests/{id}", methods{get: (*visit).apiRequest}},
	{apiPrefix + "requests/{id}/approve", methods{post: (*visit).apiApprove}},
	{apiPrefix + "requests/{id}/reject", methods{post: (*visit).apiReject}},
	{apiPrefix + "requests/{id}/resolve", methods{post: (*visit).apiResolve}},
	{apiPrefix + "decisions", methods{post: (*visit).apiDecideSeveral}},
	{apiPrefix + "requests/{id}/reveal", methods{post: (*visit).apiReveal}},
	{apiPrefix + "requests/{id}/plan", methods{get: (*visit).apiValues}},
	{apiPrefix + "events", methods{get: (*visit).apiEvents}},
	{apiPrefix + "rules", methods{get: (*visit).apiRules, post: (*visit).apiAddRule}},
	{apiPrefix + "rules/{id}", methods{http.MethodDelete: (*visit).apiRevokeRule}},
	{apiPrefix + "budgets", methods{get: (*visit).apiBudgets}},
	{apiPrefix + "fatigue", methods{get: (*visit).apiFatigue}},
	{"requests/{id}/plan.txt", methods{get: (*visit).wholePlan}},
	{"requests/{id}/skip", methods{get: (*visit).skip}},
	{"requests/{id}/plan", methods{get: (*visit).valuesPage}},
	{"requests/{id}/reveal", methods{post: (*visit).postReveal}},
	{"requests/{id}", methods{get: (*visit).requestPage, post: (*visit).postDecision}},
	{"several", methods{get: (*visit).severalPage, post: (*visit).postSeveral}},
	{"history", methods{get: (*visit).historyPage}},
	{"unknown", methods{get: (*visit).unknownPage}},
	{"rules", methods{get: (*visit).rulesPage, post: (*visit).postRule}},
	{"figures", methods{get: (*visit).figuresPage}},
	{"", methods{get: (*visit).inboxPage}},
}

var (
	noPage     = route{}
	noEndpoint = route{path: apiPrefix}
	noSlash    = route{methods: methods{get: (*visit).addSlash}}
)

func match(r *http.Request) (_ *route, id string) {
	full, rest := original(r).Path, r.URL.Path
	if rest == "" && !strings.HasSuffix(full, "/") {
		return &noSlash, ""
	}
	// A ServeMux tells the prefix, which may itself look like part of a route.
	if i := strings.IndexByte(r.Pattern, '/'); i >= 0 && rest == full && strings.HasSuffix(r.Pattern, "/") {
		rest = strings.TrimPrefix(rest, r.Pattern[i:])
	}
	segments, api := strings.Split(rest, "/"), strings.Contains("/"+rest, "/"+apiPrefix)
	for i := range routes {
		if id, ok := routes[i].matches(segments); ok && routes[i].isAPI() == api {
			return &routes[i], id
		}
	}
	if api {
		return &noEndpoint, ""
	}
	return &noPage, ""
}

func (rt *route) matches(segments []string) (id string, ok bool) {
	want := strings.Split(rt.path, "/")
	if len(segments) < len(want) {
		return "", false
	}
	for i, got := range segments[len(segments)-len(want):] {
		if want[i] == "{id}" && got != "" {
			id = got
		} else if want[i] != got {
			return "", false
		}
	}
	return id, true
}

func (rt *route) isAPI() bool { return strings.HasPrefix(rt.path, apiPrefix) }

// root is the relative link from the route to the inbox.
func (rt *route) root() string {
	if depth := strings.Count(rt.path, "/"); depth > 0 {
		return strings.Repeat("../", depth)
	}
	return "./"
}

func (rt *route) method(w http.ResponseWriter, name string) (func(*visit) error, error) {
	if name == http.MethodHead {
		name = get
	}
	if serve := rt.methods[name]; serve != nil {
		return serve, nil
	}
	if len(rt.methods) == 0 {
		return nil, refusal(approval.ErrNotFound, "there is nothing at this address")
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(rt.methods)), ", ")
	w.Header().Set("Allow", allowed)
	return nil, refusal(codeMethod, "this address takes only %s", allowed)
}

// original returns the URL as it arrived, before any http.StripPrefix.
func original(r *http.Request) *url.URL {
	if u, err := url.ParseRequestURI(r.RequestURI); err == nil {
		return u
	}
	return r.URL
}

func (v *visit) addSlash() error {
	return v.redirect("./" + path.Base(original(v.r).EscapedPath()) + "/")
}

// redirect keeps a relative target relative, which http.Redirect does not.
func (v *visit) redirect(target string) error {
	v.w.Header().Set("Location", target)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}
