package upstream

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
)

// maxErrorBody bounds what is read of a response that reports a failure.
const maxErrorBody = 1 << 20

// An Endpoint is the server at --url, with the credentials that the flags name.
type Endpoint struct {
	URL    string
	Client *http.Client

	origin  *url.URL
	header  http.Header
	secrets []string
}

// Endpoint checks --url and reads its credentials.
func (t *Target) Endpoint() (*Endpoint, error) {
	u, err := url.Parse(t.url)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, cli.Usagef("--url must be a URL that starts with http:// or https://")
	}
	header, secrets, err := t.header()
	if err != nil {
		return nil, err
	}
	if (len(header) > 0 || u.User != nil) && u.Scheme == "http" && !cli.Loopback(u.Hostname()) {
		return nil, cli.Usagef("credentials go only over https, or to this machine")
	}
	e := &Endpoint{URL: t.url, origin: u, header: header, secrets: append(secrets, u.RawQuery)}
	e.Client = &http.Client{Transport: e}
	return e, nil
}

func (t *Target) header() (header http.Header, secrets []string, err error) {
	header = http.Header{}
	add := func(name, prefix, variable string) {
		value := strings.TrimSpace(os.Getenv(variable))
		if value == "" { // Not named: it may be the secret itself, given by mistake.
			err = cli.Usagef("the environment variable for %s is not set; give the variable's name, not its value", name)
		}
		header.Add(name, prefix+value)
		secrets = append(secrets, value)
	}
	if t.tokenEnv != "" {
		add("Authorization", "Bearer ", t.tokenEnv)
	}
	for _, pair := range t.headerEnv {
		name, variable, ok := strings.Cut(pair, "=")
		if !ok || name == "" || strings.ContainsAny(name, ": ") {
			return nil, nil, cli.Usagef("--header-env takes HEADER=VARIABLE")
		}
		add(name, "", variable)
	}
	return header, secrets, err
}

// WithoutSecrets masks the credentials in text, which may quote the URL or a
// server that quotes the request.
func (e *Endpoint) WithoutSecrets(text string) string {
	for _, secret := range e.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "xxxxx")
		}
	}
	return text
}

// RoundTrip adds the credentials to a request, and lets no redirect or SSE
// endpoint carry them to another origin.
func (e *Endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != e.origin.Scheme || req.URL.Host != e.origin.Host {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, errors.New("the server points to another origin; give that as --url if you trust it")
	}
	req = req.Clone(req.Context())
	for name, values := range e.header {
		req.Header[name] = values
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil || res.StatusCode < http.StatusBadRequest {
		return res, err
	}
	// A refusal may quote the credentials, and the proxy passes it on to a model.
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxErrorBody))
	if err != nil {
		return nil, err
	}
	masked := *res
	masked.Body = io.NopCloser(strings.NewReader(e.WithoutSecrets(string(body))))
	masked.ContentLength = -1
	return &masked, nil
}
