package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
)

type browser struct {
	t *testing.T
	http.Client
	at string // where the last visit ended
}

func newBrowser(t *testing.T) *browser {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return &browser{t: t, Client: http.Client{Jar: jar}}
}

func (b *browser) visit(want int, method, address, body string, header ...string) (string, http.Header) {
	b.t.Helper()
	req, err := http.NewRequestWithContext(b.t.Context(), method, address, strings.NewReader(body))
	require.NoError(b.t, err)
	req.Header.Set("Content-Type", "application/json")
	if len(header) == 2 {
		req.Header.Set(header[0], header[1])
		req.Host = req.Header.Get("Host")
	}
	res, err := b.Do(req)
	require.NoError(b.t, err)
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	require.NoError(b.t, err)
	require.Equal(b.t, want, res.StatusCode, "%s", text)
	b.at = res.Request.URL.String()
	return string(text), res.Header
}

func TestReviewSignsInOnceAndReachesEveryServer(t *testing.T) {
	u, s := newDesk(t)
	early := newShop(t, s, "early").queue(ana, order{})
	link := decode[map[string]string](t, u.start("review", "--json", "--by", "sam")())["url"]
	me, other := newBrowser(t), newBrowser(t)
	other.visit(401, "GET", link+"x", "")
	other.visit(403, "GET", link, "", "Host", "review.example")

	me.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	_, header := me.visit(303, "GET", link, "")
	assert.Contains(t, header.Get("Set-Cookie"), "HttpOnly; SameSite=Lax")
	other.visit(401, "GET", link, "")
	me.CheckRedirect = nil
	origin, _, _ := strings.Cut(link, "/sign-in")
	root, err := url.Parse(origin + "/")
	require.NoError(t, err)
	assert.Empty(t, me.Jar.Cookies(root), "another port's pages would get the cookie")
	base := origin + header.Get("Location")
	inbox, _ := me.visit(200, "GET", base, "")
	assert.Contains(t, inbox, early)
	other.visit(401, "GET", me.at, "")

	late := newShop(t, s, "<late>/..")
	id := late.queue(approval.Principal{ID: "bo", Tenant: "other"}, order{})
	servers, _ := me.visit(200, "GET", base, "")
	assert.Contains(t, servers, `2/">&lt;late&gt;/..</a>`)
	r := decode[approval.Request](t, u.ok("show", id, "--json"))
	approve, body := base+"2/api/v1/requests/"+id+"/approve", `{"digest": "`+r.Digest+`"}`
	other.visit(401, "POST", approve, body)
	me.visit(403, "POST", approve, body, "Sec-Fetch-Site", "same-site")
	require.Equal(t, approval.StatePending, late.state(id))
	me.visit(200, "POST", approve, body)
	assert.Equal(t, "sam", decode[approval.Request](t, u.ok("show", id, "--json")).Votes[0].By.ID)
}

func TestReviewKeepsToItsTenant(t *testing.T) {
	u, s := newDesk(t)
	sh := newShop(t, s, "shop")
	mine, theirs := sh.queue(ana, order{}), sh.queue(approval.Principal{ID: "bo"}, order{})
	inbox, _ := newBrowser(t).visit(200, "GET", strings.TrimSpace(u.start("review", "--tenant", "acme", "--listen", "localhost:0")()), "")
	assert.Contains(t, inbox, mine)
	assert.NotContains(t, inbox, theirs)
}

func TestReviewListensOnLoopbackOnly(t *testing.T) {
	t.Parallel()
	u := newUser(t) // It has no store, so even a broken check would open no socket.
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "localhost.example:0", "8080", ""} {
		assert.Contains(t, u.fails(2, "review", "--listen", address), "loopback")
	}
}

func TestReviewLeadsOn(t *testing.T) {
	u, s := newDesk(t)
	newShop(t, s, "east")
	link := strings.TrimSpace(u.start("review")())
	origin, _, _ := strings.Cut(link, "/sign-in")
	me := newBrowser(t)
	bare, _ := me.visit(401, "GET", origin, "")
	assert.Contains(t, bare, "open the link")

	inbox, _ := me.visit(200, "GET", link, "")
	base := strings.TrimSuffix(strings.TrimPrefix(me.at, origin), "1/")
	assert.Contains(t, inbox, `href="`+base+`servers">All servers`)
	servers, _ := me.visit(200, "GET", origin+base+"servers", "")
	assert.Contains(t, servers, ">east</a>")

	bare, _ = me.visit(401, "GET", origin, "")
	assert.Contains(t, bare, "printed in its terminal when you signed in")
	assert.NotContains(t, bare, base)
}
