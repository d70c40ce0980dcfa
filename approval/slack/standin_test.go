package slack_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The stand-in is written from Slack's reference and shares no code with
// slack-go. A call that breaks one of these limits fails the test.
const (
	maxBlocks       = 50
	maxText         = 3000 // That of a section. Slack publishes none for rich text.
	maxFallbackText = 4000
	maxBlocksInAll  = 12000 // Under the 13,200 or so at which users report msg_blocks_too_long.
	maxButtons      = 25
	maxButtonText   = 75
	maxButtonValue  = 2000
	maxActionID     = 255
	maxAnswerTime   = 3 * time.Second

	botToken      = "xoxb-stand-in"
	signingSecret = "stand-in-signing-secret"
)

// A node is a block, or any element in one.
type node struct {
	Type     string          `json:"type"`
	Text     json.RawMessage `json:"text"`
	URL      string          `json:"url"`
	ActionID string          `json:"action_id"`
	Value    string          `json:"value"`
	Elements []node          `json:"elements"`
}

// A posted is a message as a person in the channel sees it.
type posted struct {
	channel, timestamp, thread string
	notification               string
	blocks                     json.RawMessage
	text                       string
	links                      []string
	buttons                    map[string]node // By label.
}

func length(text string) int { return len(utf16.Encode([]rune(text))) }

// setBlocks lays blocks out. It knows only the elements that cannot hold markup.
func (p *posted) setBlocks(raw string) error {
	var blocks []node
	if err := json.Unmarshal([]byte(raw), &blocks); err != nil {
		return err
	}
	p.blocks = json.RawMessage(raw)
	p.text = ""
	p.links = nil
	p.buttons = map[string]node{}
	err := p.layOut(blocks)
	if len(blocks) == 0 || len(blocks) > maxBlocks || length(p.text) > maxBlocksInAll {
		err = errors.Join(err, errors.New("the blocks are none, too many or too long"))
	}
	return err
}

func (p *posted) layOut(nodes []node) error {
	var errs []error
	for _, n := range nodes {
		var text string
		var label struct{ Type, Text string }
		valid := false
		switch n.Type {
		case "rich_text", "rich_text_section", "rich_text_preformatted", "actions":
			errs = append(errs, p.layOut(n.Elements))
			p.text = strings.TrimSuffix(p.text, "\n") + "\n"
			valid = len(n.Elements) > 0 && len(n.Elements) <= maxButtons
		case "text", "link":
			valid = json.Unmarshal(n.Text, &text) == nil && text != "" && length(text) <= maxText
			p.text += text
			if n.Type == "link" {
				p.links = append(p.links, n.URL)
			}
		case "button":
			valid = json.Unmarshal(n.Text, &label) == nil && label.Type == "plain_text" && length(label.Text) <= maxButtonText &&
				length(n.Value) <= maxButtonValue && n.ActionID != "" && length(n.ActionID) <= maxActionID
			for _, other := range p.buttons {
				valid = valid && other.ActionID != n.ActionID
			}
			p.buttons[label.Text] = n
		}
		if !valid {
			errs = append(errs, fmt.Errorf("an element of type %q is not allowed, or breaks a limit", n.Type))
		}
	}
	return errors.Join(errs...)
}

// A standIn is Slack, on loopback.
type standIn struct {
	t      *testing.T
	server *httptest.Server

	mu       sync.Mutex
	messages []posted
	private  map[string][]string // By user.
	calls    []time.Time
	// intercept, if set, may answer a call of a method in Slack's place.
	intercept func(method string, w http.ResponseWriter) (answered bool)
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{t: t, private: map[string][]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/{method}", s.serveAPI)
	mux.HandleFunc("POST /respond/{user}", s.serveResponse)
	s.server = httptest.NewServer(mux)
	t.Cleanup(s.server.Close)
	return s
}

func refuse(w http.ResponseWriter, code string) { fmt.Fprintf(w, `{"ok":false,"error":%q}`, code) }

func (s *standIn) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	method := r.PathValue("method")
	s.calls = append(s.calls, time.Now())
	if s.intercept != nil && s.intercept(method, w) {
		return
	}
	if r.FormValue("token") != botToken && r.Header.Get("Authorization") != "Bearer "+botToken {
		refuse(w, "invalid_auth")
		return
	}
	text := r.FormValue("text")
	assert.True(s.t, text != "" && length(text) <= maxFallbackText, "the length of text")
	assert.NotContains(s.t, text, "<", "text could hold a mention or a link")
	assert.Equal(s.t, "none", r.FormValue("parse"))

	var message *posted
	switch method {
	case "chat.postMessage":
		for _, option := range []string{"mrkdwn", "unfurl_links", "unfurl_media"} {
			assert.Equal(s.t, "false", r.FormValue(option), option)
		}
		s.messages = append(s.messages, posted{
			channel: r.FormValue("channel"), timestamp: fmt.Sprintf("1900000000.%06d", len(s.calls)), thread: r.FormValue("thread_ts"), notification: text,
		})
		message = &s.messages[len(s.messages)-1]
	case "chat.update":
		i := slices.IndexFunc(s.messages, func(p posted) bool { return p.channel == r.FormValue("channel") && p.timestamp == r.FormValue("ts") })
		if i < 0 {
			refuse(w, "message_not_found")
			return
		}
		message = &s.messages[i]
	default:
		assert.Fail(s.t, "the scope chat:write may not cover "+method)
		return
	}
	if r.Form.Has("blocks") {
		assert.NoError(s.t, message.setBlocks(r.FormValue("blocks")))
	}
	fmt.Fprintf(w, `{"ok":true,"channel":%q,"ts":%q}`, message.channel, message.timestamp)
}

func (s *standIn) serveResponse(_ http.ResponseWriter, r *http.Request) {
	var reply struct {
		ResponseType    string          `json:"response_type"`
		ReplaceOriginal *bool           `json:"replace_original"`
		Blocks          json.RawMessage `json:"blocks"`
	}
	assert.NoError(s.t, json.NewDecoder(r.Body).Decode(&reply))
	assert.Equal(s.t, "ephemeral", reply.ResponseType)
	assert.Equal(s.t, new(false), reply.ReplaceOriginal, "the answer must not replace the message for everyone")
	var p posted
	assert.NoError(s.t, p.setBlocks(string(reply.Blocks)))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.private[r.PathValue("user")] = append(s.private[r.PathValue("user")], p.text)
}

func (s *standIn) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *standIn) all() (messages []posted) {
	s.with(func() { messages = slices.Clone(s.messages) })
	return messages
}

// toldTo returns, and forgets, what a user was told privately.
func (s *standIn) toldTo(user string) (text string) {
	s.with(func() {
		text = strings.Join(s.private[user], "")
		delete(s.private, user)
	})
	return text
}

// await returns a request's newest message once it has the given text.
func (s *standIn) await(requestID, text string) (found posted) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		for _, p := range s.all() {
			if len(p.links) > 0 && strings.HasSuffix(p.links[0], requestID) {
				found = p
			}
		}
		assert.Contains(t, found.text, text)
	}, 20*time.Second, 2*time.Millisecond)
	return found
}

// clickBody returns what Slack sends when user, of team, presses a button of p.
func (s *standIn) clickBody(p posted, label, team, user string) string {
	s.t.Helper()
	button, ok := p.buttons[label]
	require.True(s.t, ok, "there is no button %q in:\n%s", label, p.text)
	payload, err := json.Marshal(map[string]any{
		"type":         "block_actions",
		"team":         map[string]string{"id": "T0HOME"},
		"user":         map[string]string{"id": user, "team_id": team},
		"channel":      map[string]string{"id": p.channel},
		"container":    map[string]any{"type": "message", "channel_id": p.channel, "message_ts": p.timestamp, "is_ephemeral": false},
		"message":      map[string]any{"type": "message", "ts": p.timestamp, "blocks": p.blocks},
		"state":        map[string]any{"values": struct{}{}},
		"response_url": s.server.URL + "/respond/" + user,
		"actions":      []map[string]string{{"type": "button", "block_id": "b1", "action_id": button.ActionID, "value": button.Value, "action_ts": "1900000001.000001"}},
	})
	require.NoError(s.t, err)
	return url.Values{"payload": {string(payload)}}.Encode()
}

func sign(secret string, at time.Time, body string) http.Header {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%s:%s", timestamp, body)
	return http.Header{
		"Content-Type":              {"application/x-www-form-urlencoded"},
		"X-Slack-Request-Timestamp": {timestamp},
		"X-Slack-Signature":         {"v0=" + hex.EncodeToString(mac.Sum(nil))},
	}
}

// send posts a body to the handler at address, and gives up as Slack does.
func (s *standIn) send(address string, header http.Header, body string) (status int) {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, address, strings.NewReader(body))
	if !assert.NoError(s.t, err) {
		return 0
	}
	request.Header = header
	response, err := (&http.Client{Timeout: maxAnswerTime}).Do(request)
	if !assert.NoError(s.t, err) {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}
