package clients

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	legacyVersion = "2025-11-25"
	modernVersion = "2026-07-28"
)

type object = map[string]any

// A client is one library speaking one version of the protocol.
type client struct {
	name, version string
	dial          func(*testing.T, *session) (conn, error)
}

var (
	ts2Modern = client{"ts2", modernVersion, dialNode("client")}
	clients   = []client{
		{"ts1", legacyVersion, dialNode("sdk")},
		{"ts2", legacyVersion, dialNode("client")},
		ts2Modern,
		{"go-sdk", legacyVersion, dialGoSDK},
		{"go-sdk", modernVersion, dialGoSDK},
		{"mcp-go", legacyVersion, dialMCPGo},
		{"mcp-go", modernVersion, dialMCPGo},
	}
)

func (c client) modern() bool { return c.version == modernVersion }

// A conn is a connected library. Its results encode as they were on the wire.
type conn interface {
	negotiated() string
	list(ctx context.Context) (any, error)
	call(ctx context.Context, tool string, args object) (any, error)
	read(ctx context.Context, uri string) (any, error)
}

// A session is a client connected to a server, with a script for its user.
type session struct {
	client
	*server
	user  string
	forms bool   // It declares both forms and links, or neither.
	root  string // If set, it also declares sampling, and roots with this one.
	conn  conn
	tools []string

	mu        sync.Mutex
	script    []reply
	questions []question
}

// connect checks the version that was negotiated, and lists the tools, without
// which the TypeScript clients check no result against its schema.
func (c client) connect(t *testing.T, to *server, user string, forms bool) *session {
	return (&session{client: c, server: to, user: user, forms: forms}).open(t)
}

func (s *session) open(t *testing.T) *session {
	var err error
	s.conn, err = s.dial(t, s)
	require.NoError(t, err)
	require.Equal(t, s.version, s.conn.negotiated())
	list, err := s.conn.list(t.Context())
	require.NoError(t, err)
	for _, tool := range convert[struct{ Tools []struct{ Name string } }](list).Tools {
		s.tools = append(s.tools, tool.Name)
	}
	return s
}

func (s *session) token() string { return "token-of-" + s.user }

func (s *session) capabilities() object {
	capabilities := object{}
	if s.forms {
		capabilities["elicitation"] = object{"form": object{}, "url": object{}}
	}
	if s.root != "" {
		capabilities["sampling"] = object{}
		capabilities["roots"] = object{"listChanged": true}
	}
	return capabilities
}

// sample is what every client's model says.
var sample = object{"role": "assistant", "model": "small", "content": object{"type": "text", "text": "A sample."}}

type question struct {
	Mode, Message, URL string
	RequestedSchema    struct{ Required []string }
}

// A reply is what the user does with a question.
type reply func(question) object

func action(name string) reply { return func(question) object { return object{"action": name} } }

func fill(content object) reply {
	return func(question) object { return object{"action": "accept", "content": content} }
}

var approves = fill(object{"decision": "approve"})

// ask is each library's elicitation handler.
func (s *session) ask(params any) object {
	q, next := convert[question](params), action("cancel")
	s.mu.Lock()
	if n := len(s.questions); n < len(s.script) {
		next = s.script[n]
	}
	s.questions = append(s.questions, q)
	s.mu.Unlock()
	return next(q)
}

type result struct {
	IsError    bool
	Content    []struct{ Text string }
	Structured any `json:"structuredContent"`
	Meta       struct {
		Outcome struct {
			Code      string
			RequestID string `json:"request_id"`
		} `json:"planapply/outcome"`
	} `json:"_meta"`
	questions []question
}

// call calls a tool, and demands one question for each reply.
func (s *session) call(t *testing.T, tool string, args object, script ...reply) result {
	t.Helper()
	s.mu.Lock()
	s.script, s.questions = script, nil
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	res, err := s.conn.call(ctx, tool, args)
	require.NoError(t, err, tool)
	r := convert[result](res)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.questions = s.questions
	require.Len(t, r.questions, len(script), "questions asked; the result was: %s", r.text())
	return r
}

func (s *session) resource(t *testing.T, uri string) string {
	t.Helper()
	res, err := s.conn.read(t.Context(), uri)
	require.NoError(t, err)
	contents := convert[struct{ Contents []struct{ Text string } }](res).Contents
	require.Len(t, contents, 1)
	return contents[0].Text
}

func (r result) text() string {
	var texts []string
	for _, c := range r.Content {
		texts = append(texts, c.Text)
	}
	return strings.Join(texts, "\n")
}

// ok demands a success that says the same in both forms, and returns that.
func (r result) ok(t *testing.T) object {
	t.Helper()
	require.False(t, r.IsError, r.text())
	require.NotEmpty(t, r.Content)
	var said object
	require.NoError(t, json.Unmarshal([]byte(r.Content[0].Text), &said))
	assert.Equal(t, said, r.Structured)
	return said
}

// refused demands an error of text alone with this code, and returns its request's id.
func (r result) refused(t *testing.T, code string) string {
	t.Helper()
	require.True(t, r.IsError, r.text())
	require.Equal(t, code, r.Meta.Outcome.Code, r.text())
	assert.Regexp(t, "^"+code+": ", r.text())
	assert.Nil(t, r.Structured)
	return r.Meta.Outcome.RequestID
}

// convert passes a value between two types for the same JSON.
func convert[T any](v any) (out T) {
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	if err != nil {
		panic(err)
	}
	return out
}
