package payments

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// A fault is how the provider fails to answer one call.
type fault struct {
	name    string
	charges bool
	answer  http.HandlerFunc
}

var faults = []fault{
	{"charges and drops the connection", true, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
	{"charges and answers 504", true, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) }},
	{"charges and hangs", true, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	{"answers 504 and does not charge", false, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) }},
}

// A provider charges for every call, whatever its key, so only the gate can keep
// it to one. Looking a key up closes it, so that "not found" is final.
type provider struct {
	web *httptest.Server

	mu      sync.Mutex
	next    *fault
	charges int
	charged map[string]bool // A key that is false has been closed.
}

func newProvider(t testing.TB, first fault) *provider {
	p := &provider{next: &first, charged: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /charge/{key}", p.charge)
	mux.HandleFunc("POST /close/{key}", p.closeKey)
	p.web = httptest.NewServer(mux)
	t.Cleanup(p.web.Close)
	return p
}

func (p *provider) charge(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	charged, known := p.charged[r.PathValue("key")]
	if known && !charged {
		p.mu.Unlock()
		w.WriteHeader(http.StatusConflict)
		return
	}
	failure := p.next
	p.next = nil
	if failure == nil || failure.charges {
		p.charges++
		p.charged[r.PathValue("key")] = true
	}
	p.mu.Unlock()
	if failure != nil {
		failure.answer(w, r)
	}
}

func (p *provider) closeKey(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if key := r.PathValue("key"); !p.charged[key] {
		p.charged[key] = false
		w.WriteHeader(http.StatusNotFound)
	}
}

func (p *provider) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.charges
}

// post is the server's side of a call. Any status but 200 comes with an error.
func (p *provider) post(ctx context.Context, path string) (status int, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.web.URL+path, nil)
	if err != nil {
		return 0, err
	}
	resp, err := p.web.Client().Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return resp.StatusCode, fmt.Errorf("the provider answered %d", resp.StatusCode)
	}
	return resp.StatusCode, nil
}
