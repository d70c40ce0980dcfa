// Package slack lets reviewers decide requests in Slack. [New] posts each queued
// request to its tenant's channel with Approve and Reject buttons, keeps that
// message up to date, and returns the handler for the clicks:
//
//	app, err := slack.New(ctx, gate, slack.Options{...})
//	mux.Handle("/slack", app)
//
// The package is tested against a stand-in for Slack, and not against Slack.
//
// # Deciding
//
// Seeing a button gives nobody the right to press it: [Options.Reviewer] says who
// a Slack user is, and the gate judges that person as it would on the review
// page. A click names the digest and the repeat that its message showed. If
// either has changed, the approval does not count and the message is refreshed. A
// repeated click counts once.
//
// A message with buttons shows the whole plan, any preview, a possible repeat and
// each untrusted value. If that takes more than 40 lines or 2,800 characters, it
// has only a link to the page. Text from outside is sent with no markup, so it
// cannot mention anyone or disguise a link.
//
// # Delivery
//
// Messages are sent in the background, through [approval.Gate.Subscribe]. The
// store remembers each request's message, so any replica can update it, after a
// restart too. Apart from answering clicks, a process calls Slack at most once in
// 1.2 seconds, and waits when Slack asks it to. A request that is decided before
// its turn is not posted. One that was queued before the app first started is
// posted only at its next vote or reminder.
//
// An update notifies nobody. So a reminder, an approved request that cannot
// start, and an unknown outcome also get a reply that the channel sees. Erasing a
// request replaces its message with one that has none of its text.
//
// A failure goes to the gate's logger and is tried again, but a message for an
// archived channel is dropped. The request stays on the review page either way.
// If Slack's answer to a post is lost, the request is posted again. Both
// messages' buttons work, and only the second is kept up to date.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	slackapi "github.com/slack-go/slack"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/risk"
)

// Options configure [New]. The first five are required.
type Options struct {
	// Token is the app's bot token, with the scope chat:write.
	Token string
	// SigningSecret is the app's, and proves that a click comes from Slack.
	SigningSecret string
	// Channels gives each tenant's channel by its id, such as C0123ABCD. A server
	// with no tenants has the one key "". Other tenants' requests are posted
	// nowhere. Everyone in a channel reads its messages, whatever
	// [approval.Options.CanReview] says.
	Channels map[string]string
	// Reviewer returns the principal of the Slack user who clicked, with their tenant
	// and roles, or the zero Principal for anyone who may not decide. Give a person
	// the ID that they have as a caller and on the page, or a quorum takes them for
	// two people.
	//
	// team is the id of the user's own workspace, which in a shared channel need not
	// be yours. On Enterprise Grid it may be the organisation's id.
	Reviewer func(ctx context.Context, team, user string) (approval.Principal, error)
	// ReviewURL is where the review page is mounted.
	ReviewURL string

	// MaxRisk is the highest level that can be decided in Slack, which cannot
	// ask for a second factor. The default is [risk.Medium].
	MaxRisk risk.Level
	// Name keeps apart several Slack apps on one gate. Replicas share it.
	Name string
	// APIURL replaces "https://slack.com/api/", as for GovSlack or a test.
	APIURL string
	// Transport sends the requests. The default is [http.DefaultTransport].
	Transport http.RoundTripper
}

// An App keeps a gate's requests in Slack. It is also the [http.Handler] for the
// Request URL of the Slack app's interactivity settings, and needs no sign-in in
// front of it.
type App struct {
	gate   *approval.Gate
	opts   Options
	log    *slog.Logger
	client *client
	space  *kv.Space

	unsubscribe func()

	mu     sync.Mutex
	closed bool
	clicks sync.WaitGroup
}

// followedKinds are the events after which a request's message may read differently.
var followedKinds = []approval.EventKind{
	approval.EventQueued, approval.EventVoted, approval.EventRaised, approval.EventReminder, approval.EventApproved,
	approval.EventRejected, approval.EventWithdrawn, approval.EventExpired, approval.EventBlocked, approval.EventApplied,
	approval.EventFailed, approval.EventStale, approval.EventUnknown, approval.EventErased,
}

// New starts posting the requests that are queued from now on, until the app or
// the gate closes. Call it in every replica that serves the handler. ctx bounds
// only the set-up, which does not call Slack: what goes wrong there, such as a
// wrong token, reaches the gate's logger and is tried again.
func New(ctx context.Context, gate *approval.Gate, opts Options) (*App, error) {
	if gate == nil {
		return nil, errors.New("slack: New needs a gate")
	}
	if err := opts.resolve(); err != nil {
		return nil, fmt.Errorf("slack: %w", err)
	}
	a := &App{gate: gate, opts: opts, log: gate.Options().Logger, client: newClient(opts), space: kv.SpaceOf(gate)}
	var err error
	a.unsubscribe, err = gate.Subscribe(ctx, "slack "+opts.Name, a.deliver, &approval.SubscribeOptions{Kinds: followedKinds})
	if err != nil {
		return nil, fmt.Errorf("slack: %w", err)
	}
	return a, nil
}

// Close stops posting, refuses new clicks and waits for those under way. Call it
// before closing the gate. What is still to be posted is kept for the next start.
func (a *App) Close() {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.unsubscribe()
	a.clicks.Wait()
}

var channelID = regexp.MustCompile(`^[CDG][A-Z0-9]+$`)

// resolve checks o and fills in its defaults. Its errors quote no secret.
func (o *Options) resolve() error {
	// A secret that is read from a file ends with a line break.
	o.Token = strings.TrimSpace(o.Token)
	o.SigningSecret = strings.TrimSpace(o.SigningSecret)
	o.Channels = maps.Clone(o.Channels)
	o.MaxRisk = cmp.Or(o.MaxRisk, risk.Medium)
	o.ReviewURL = strings.TrimRight(o.ReviewURL, "/")
	o.APIURL = strings.TrimRight(cmp.Or(o.APIURL, slackapi.APIURL), "/") + "/"
	switch {
	case o.Reviewer == nil:
		return errors.New("Options.Reviewer is required: without it, whoever sees a button could press it")
	case o.Token == "":
		return errors.New("Options.Token is required")
	case o.SigningSecret == "":
		return errors.New("Options.SigningSecret is required")
	case len(o.Channels) == 0:
		return errors.New(`Options.Channels is required; a server with no tenants has the one key ""`)
	case !isBaseURL(o.ReviewURL):
		return errors.New("Options.ReviewURL must be an http or https URL with no user, query or fragment")
	case !isBaseURL(o.APIURL):
		return errors.New("Options.APIURL must be an http or https URL with no user, query or fragment")
	case o.MaxRisk < risk.Low || o.MaxRisk > risk.Critical:
		return errors.New("Options.MaxRisk is not a risk level")
	}
	for tenant, channel := range o.Channels {
		if !channelID.MatchString(channel) {
			return fmt.Errorf("Options.Channels[%q] must be a channel's id, such as C0123ABCD, and not its name", tenant)
		}
	}
	return nil
}

func isBaseURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https") &&
		u.User == nil && !strings.ContainsAny(text, "?#<>| ")
}
