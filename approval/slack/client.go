package slack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/planapply/planapply/approval/internal/kv"
)

// callTimeout bounds one call of Slack.
const callTimeout = 8 * time.Second

// callInterval keeps under both of Slack's limits: one message a second in a
// channel, and 50 updates a minute. Tests shorten it.
var callInterval = 1200 * time.Millisecond

// A client calls Slack, no faster than Slack takes it.
type client struct {
	api  *slackapi.Client
	http *http.Client

	mu       sync.Mutex
	nextTurn time.Time
	// heldUntil is when the pause that Slack last asked for ends.
	heldUntil time.Time
}

func newClient(opts Options) *client {
	httpClient := &http.Client{
		Transport: opts.Transport,
		Timeout:   callTimeout,
		// The token is in the body, which a redirect could take to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	api := slackapi.New(opts.Token, slackapi.OptionAPIURL(opts.APIURL), slackapi.OptionHTTPClient(httpClient))
	return &client{api: api, http: httpClient}
}

var errHeld = errors.New("Slack has asked for a pause") //nolint:staticcheck // It starts with a name.

// awaitTurn waits until the next call is due. If that would leave no time for
// the call itself, it waits for as long as it can and fails, so that a long
// pause costs a few messages one attempt each and not all of them at once.
func (c *client) awaitTurn(ctx context.Context) error {
	c.mu.Lock()
	wait := max(time.Until(c.nextTurn), time.Until(c.heldUntil))
	c.mu.Unlock()
	if deadline, ok := ctx.Deadline(); ok {
		if spare := time.Until(deadline) - callTimeout; wait > spare {
			kv.Sleep(ctx, spare)
			return errHeld
		}
	}
	kv.Sleep(ctx, wait)
	return ctx.Err()
}

// call makes one call, and notes when the next is due.
func (c *client) call(method string, send func() error) error {
	c.mu.Lock()
	held := time.Now().Before(c.heldUntil)
	c.mu.Unlock()
	if held {
		return errHeld
	}
	err := send()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.nextTurn = time.Now().Add(callInterval)
	if limited, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		c.heldUntil = time.Now().Add(min(limited.RetryAfter, time.Hour))
	}
	if err != nil {
		return fmt.Errorf("slack: %s: %w", method, err)
	}
	return nil
}

// inert keeps Slack from finding markup, mentions or pages to preview in a message's text.
var inert = slackapi.MsgOptionCompose(
	slackapi.MsgOptionDisableMarkdown(), slackapi.MsgOptionParse(false),
	slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl(),
)

// post returns the new message's timestamp, which is Slack's name for it.
func (c *client) post(ctx context.Context, channel string, m message) (timestamp string, err error) {
	// A post that was cut short, as by a deploy, would be made again. callTimeout bounds it.
	ctx = context.WithoutCancel(ctx)
	err = c.call("chat.postMessage", func() error {
		text := slackapi.MsgOptionText(m.headline+": "+m.summary, true)
		_, timestamp, err = c.api.PostMessageContext(ctx, channel, inert, text, slackapi.MsgOptionBlocks(m.blocks...))
		return err
	})
	return timestamp, err
}

// update sends no caller's text outside the blocks, since chat.update cannot turn markup off.
func (c *client) update(ctx context.Context, channel, timestamp string, m message) error {
	return c.call("chat.update", func() error {
		_, _, _, err := c.api.UpdateMessageContext(ctx, channel, timestamp,
			slackapi.MsgOptionParse(false), slackapi.MsgOptionText(m.headline, true), slackapi.MsgOptionBlocks(m.blocks...))
		return err
	})
}

// alert replies to a message, in the channel too. An update alone notifies nobody.
func (c *client) alert(ctx context.Context, channel, timestamp, text string) error {
	return c.call("chat.postMessage", func() error {
		_, _, err := c.api.PostMessageContext(ctx, channel, inert,
			slackapi.MsgOptionText(text, true), slackapi.MsgOptionTS(timestamp), slackapi.MsgOptionBroadcast())
		return err
	})
}

// tellPrivately answers a click so that only the one who clicked sees it.
func (c *client) tellPrivately(ctx context.Context, responseURL, text string) error {
	err := slackapi.PostWebhookCustomHTTPContext(ctx, responseURL, c.http, &slackapi.WebhookMessage{
		ResponseType: slackapi.ResponseTypeEphemeral,
		Text:         "About your click",
		Blocks:       &slackapi.Blocks{BlockSet: []slackapi.Block{paragraph(text)}},
	})
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // The URL lets anyone post to the channel, so it stays out of the log.
	}
	return err
}

// refusedWith reports whether Slack answered with one of these errors.
func refusedWith(err error, codes ...string) bool {
	refusal, ok := errors.AsType[slackapi.SlackErrorResponse](err)
	return ok && slices.Contains(codes, refusal.Err)
}

// isHopeless reports whether trying again cannot help. A wrong token or a
// missing invitation is not hopeless, since an operator can fix it.
func isHopeless(err error) bool {
	status, ok := errors.AsType[slackapi.StatusCodeError](err)
	return ok && status.Code == http.StatusGone || refusedWith(err, "is_archived", "cant_update_message", "edit_window_closed")
}
