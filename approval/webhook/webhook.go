// Package webhook tells an HTTP endpoint what becomes of the requests that need a
// person. Call [Subscribe] once at start-up:
//
//	stop, err := webhook.Subscribe(ctx, gate, "https://desk.example.com/hooks", secret, nil)
//
// Each [Message] is signed as Standard Webhooks specifies, and sent at least
// once, in the background and across restarts. It holds no ticket and no plan.
// With [Options.Slack] it is written for a Slack incoming webhook instead.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/planapply/planapply/approval"
)

// Options configure [Subscribe]. A zero field takes its default.
type Options struct {
	// ReviewURL is where the review page is mounted. Each message then links to
	// ReviewURL/requests/<id>.
	ReviewURL string
	// Slack sends a message for a Slack incoming webhook in place of a [Message], at
	// most one a second, which is Slack's limit. The secret may then be empty. Text
	// from outside is sent as plain text, with its addresses made unclickable, so it
	// cannot mention anyone, format anything or make a link.
	Slack bool
	// Filter says which events to send. By default all are, of every tenant.
	Filter func(approval.Event) bool
	// Kinds, if given, are the kinds of event to send in place of the usual six,
	// as in [approval.SubscribeOptions]. [AllKinds] adds how each request ends.
	Kinds []approval.EventKind

	// Name identifies the queue of unsent messages, which replicas share. The
	// default is the endpoint. Set it to keep the queue when the endpoint
	// changes, or to subscribe one endpoint twice.
	Name string
	// Attempts bounds the tries at one message. By default they go on for as long
	// as a request can wait, as in [approval.SubscribeOptions].
	Attempts int
	// OldSecrets sign each message too, while receivers move to a new secret.
	OldSecrets []string
	// Transport sends the requests. The default is [http.DefaultTransport].
	Transport http.RoundTripper
}

// AllKinds returns the kinds of event that follow a request from the queue to
// its end, for [Options.Kinds]: the usual six, and reminder, blocked, withdrawn,
// applied, failed and stale.
func AllKinds() []approval.EventKind {
	return []approval.EventKind{
		approval.EventQueued, approval.EventApproved, approval.EventRejected, approval.EventExpired,
		approval.EventUnknown, approval.EventResolved, approval.EventReminder, approval.EventBlocked,
		approval.EventWithdrawn, approval.EventApplied, approval.EventFailed, approval.EventStale,
	}
}

// Subscribe posts gate's events to endpoint, an http or https URL, until stop is
// called or the gate closes. ctx bounds only the set-up. opts may be nil.
//
// secret is "whsec_" and 24 to 64 random bytes in base64. Each delivery has the
// headers webhook-id, webhook-timestamp and webhook-signature, with v1
// (HMAC-SHA256) signatures. Neither the secret nor the endpoint is stored, logged
// or put in an error, and nor is the endpoint's reply.
//
// Messages are stored from the first Subscribe until the subscription has not run
// for 7 days, and one of the replicas sends each. They start in order, but a slow
// one holds up the next for only a quarter of a second, and eight can be under
// way.
//
// Only a 2xx status within 20 seconds is a success, and redirects are not
// followed. The pause after a failure starts at 5 seconds and triples, up to an
// hour. When the tries that [Options.Attempts] allows are used up, the message is
// dropped and the gate's logger says so.
//
// After a Retry-After header, the replica that got it sends nothing for that
// long, up to a day. A 429, 502 or 504 without one means five seconds. A 410
// stops the subscription, with an error in the log. Its messages are kept, and a
// restart tries the endpoint again.
func Subscribe(ctx context.Context, gate *approval.Gate, endpoint, secret string, opts *Options) (stop func(), err error) {
	s := &sender{}
	if opts != nil {
		s.Options = *opts
	}
	if gate == nil {
		return nil, errors.New("webhook: Subscribe needs a gate")
	}
	if err := s.configure(endpoint, secret); err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	delivery := &approval.SubscribeOptions{Attempts: s.Attempts, Kinds: s.Kinds, Concurrency: 8}
	if s.Slack {
		delivery.Interval = time.Second // Slack's limit for a channel.
	}
	stop, err = gate.Subscribe(ctx, "webhook "+cmp.Or(s.Name, endpoint), s.deliver, delivery)
	if err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	return stop, nil
}

func (s *sender) configure(endpoint, secret string) error {
	if s.endpoint = parseURL(endpoint); s.endpoint == nil {
		return errors.New("the endpoint is not an http or https URL")
	}
	if s.ReviewURL != "" {
		u := parseURL(s.ReviewURL)
		if u == nil || u.User != nil || strings.ContainsAny(s.ReviewURL, "?#<>| ") {
			return errors.New("the option ReviewURL must be an http or https URL with no user, query or fragment")
		}
		s.ReviewURL = strings.TrimRight(u.String(), "/")
	}
	if s.Transport == nil {
		s.Transport = http.DefaultTransport
	}
	if secret == "" && s.Slack && len(s.OldSecrets) == 0 {
		return nil
	}
	for i, text := range slices.Concat([]string{secret}, s.OldSecrets) {
		key, err := parseSecret(text)
		if err != nil && i > 0 {
			return fmt.Errorf("in Options.OldSecrets[%d]: %w", i-1, err)
		} else if err != nil {
			return err
		}
		s.keys = append(s.keys, key)
	}
	return nil
}

// parseURL returns nil, and no error that would quote it, for a wrong URL.
func parseURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	return u
}
