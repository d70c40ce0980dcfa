package ask

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/ticket"
)

var form = Question{Message: "Refund?", Fields: []Field{
	{Name: "decision", Title: "Decision", Choices: []string{"reject", "approve"}},
	{Name: "confirm", MayBeEmpty: true},
	{Name: "comment", Optional: true},
}}

var approve = &mcp.ElicitResult{Action: "accept", Content: map[string]any{"decision": "approve", "confirm": "site"}}

// modernCall has a fixed key and clock, so that a fuzzer's workers agree.
func modernCall(t testing.TB) Call {
	keys, err := ticket.ParseRing(strings.Repeat("test", 11))
	require.NoError(t, err)
	return Call{
		Keys: keys, Tenant: "acme", Principal: "ana",
		Now: func() time.Time { return time.Unix(1000, 0) },
		Request: &mcp.CallToolRequest{Params: &mcp.CallToolParamsRaw{Name: "refund", Meta: mcp.Meta{
			mcp.MetaKeyProtocolVersion:    firstModern,
			mcp.MetaKeyClientCapabilities: map[string]any{"elicitation": map[string]any{}},
		}}},
	}
}

func TestResumeNeedsNoQuestion(t *testing.T) {
	c := modernCall(t)
	_, res, err := c.Ask(t.Context(), form, []byte("token"))
	require.NoError(t, err)

	replica := modernCall(t)
	replica.Now = func() time.Time { return c.Now().Add(3 * time.Second) }
	replica.Request.Params.RequestState = res.RequestState
	replica.Request.Params.InputResponses = mcp.InputResponseMap{inputKey: approve}
	for range 2 { // without a ledger nothing is spent
		round, err := replica.Resume(t.Context())
		require.NoError(t, err)
		require.Equal(t, "token", string(round.Payload))
		require.Equal(t, &Answer{Outcome: Accepted, Values: map[string]string{"decision": "approve", "confirm": "site"}, Took: 3 * time.Second}, round.Answer)
		require.Empty(t, replica.Inner(round).Params.RequestState)
		require.Empty(t, replica.Inner(round).Params.InputResponses)
	}
	replica.Tenant = "other"
	_, err = replica.Resume(t.Context())
	require.True(t, Stale(err))
}

func TestCarriedStateAnswersNothing(t *testing.T) {
	c := modernCall(t)
	res, err := c.Carry(&mcp.CallToolResult{RequestState: "\xff", InputRequests: mcp.InputRequestMap{"own": form.params()}}, nil)
	require.NoError(t, err)
	c.Request.Params.RequestState = res.RequestState
	c.Request.Params.InputResponses = mcp.InputResponseMap{"own": approve, inputKey: approve}
	round, err := c.Resume(t.Context())
	require.NoError(t, err)
	require.Nil(t, round.Answer)
	require.Equal(t, "\xff", c.Inner(round).Params.RequestState)
	require.Equal(t, mcp.InputResponseMap{"own": approve}, c.Inner(round).Params.InputResponses)

	_, err = c.Carry(&mcp.CallToolResult{}, nil)
	require.Error(t, err)
}

// The whole of the package comment: our question, then the wrapped handler's own.
func TestWrappedHandlerWithRealClients(t *testing.T) {
	wrapped := func(req *mcp.CallToolRequest) *mcp.CallToolResult {
		if req.Params.RequestState == "own state" && req.Params.InputResponses["own"] != nil {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}
		}
		own := Question{Message: "Own?", Fields: form.Fields}
		return &mcp.CallToolResult{RequestState: "own state", InputRequests: mcp.InputRequestMap{"own": own.params()}}
	}
	for _, version := range []string{"2025-11-25", firstModern} {
		var seen Client
		base := modernCall(t)
		server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
		server.AddTool(&mcp.Tool{Name: "refund", InputSchema: map[string]any{"type": "object"}}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			c := base
			c.Request, seen = req, ClientOf(req)
			round, err := c.Resume(ctx)
			if err != nil {
				return nil, err
			}
			if round == nil {
				if _, retry, err := c.Ask(ctx, form, nil); retry != nil || err != nil {
					return retry, err
				}
			}
			res := wrapped(c.Inner(round))
			if NeedsInput(res) {
				return c.Carry(res, nil)
			}
			return res, nil
		})
		var messages []string
		client := mcp.NewClient(&mcp.Implementation{Name: "host"}, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				messages = append(messages, req.Params.Message)
				return approve, nil
			},
		})
		serverEnd, clientEnd := mcp.NewInMemoryTransports()
		_, err := server.Connect(t.Context(), serverEnd, nil)
		require.NoError(t, err)
		session, err := client.Connect(t.Context(), clientEnd, &mcp.ClientSessionOptions{ProtocolVersion: version})
		require.NoError(t, err)
		res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund"})
		require.NoError(t, err)
		require.NoError(t, session.Close())
		require.Equal(t, []mcp.Content{&mcp.TextContent{Text: "done"}}, res.Content)
		require.Equal(t, []string{"Refund?", "Own?"}, messages)
		require.Equal(t, Client{Name: "host", Modern: version == firstModern, Forms: true}, seen)
	}
}

func TestSchemaIsPortableAndOrdered(t *testing.T) {
	got, err := json.Marshal(form.params().RequestedSchema)
	require.NoError(t, err)
	require.JSONEq(t, `{"type":"object","required":["decision","confirm"],"properties":{
		"decision":{"type":"string","title":"Decision","enum":["reject","approve"]},
		"confirm":{"type":"string","maxLength":4000},
		"comment":{"type":"string","maxLength":4000}}}`, string(got))
	require.Regexp(t, `"decision":.*"confirm":.*"comment":`, string(got))
}

func TestMessagesAreEscapedAndBounded(t *testing.T) {
	for in, want := range map[string]string{
		"é\n\u202e\x1b\r\u2028\u200b\u3164\U000e0041": "é\n" + `\u202e\u001b\r\u2028\u200b\u3164\U000e0041`,
		"\u2800\ufffc\xff":                          `\u2800\ufffc\xff`,
		strings.Repeat("é", MaxMessage):             strings.Repeat("é", MaxMessage),
		strings.Repeat("é", MaxMessage) + "the end": strings.Repeat("é", 1987) + "… [33 chars not shown] …" + strings.Repeat("é", 1980) + "the end",
		strings.Repeat("a\n", MaxLines) + "b":       strings.Repeat("a\n", MaxLines-1) + `a\nb`,
	} {
		require.Equal(t, want, Question{Message: in}.params().Message)
	}
}

func TestCheck(t *testing.T) {
	fields := func(f ...Field) Question { return Question{Message: "m", Fields: f} }
	link := func(u string) Question { return Question{Message: "m", URL: u} }
	for _, c := range []struct {
		q    Question
		want string
	}{
		{Question{Fields: form.Fields}, "no message"},
		{Question{Message: "m", Fields: form.Fields, URL: "https://example.com"}, "both"},
		{fields(), "required field"},
		{fields(Field{Name: "a", Optional: true}), "required field"},
		{fields(Field{Name: "1"}), "must be a letter"},
		{fields(Field{Name: "a"}, Field{Name: "A"}), "twice"},
		{fields(Field{Name: "a", Choices: []string{"x", "x"}}), "repeated"},
		{fields(Field{Name: "a", Choices: []string{"x\u200b"}}), "invisible"},
		{link("javascript:alert(1)"), "absolute"},
		{link("https://ex\u0430mple.com"), "ASCII"},
		{link("https://ana:pw@example.com"), "user name"},
		{link("http://localhost.example.com"), "must be https"},
	} {
		require.ErrorContains(t, c.q.Check(), c.want)
	}
	for _, u := range []string{"https://example.com/r?id=1", "http://localhost:8080/", "http://[::1]/"} {
		require.NoError(t, link(u).Check())
	}
}

func TestRead(t *testing.T) {
	rules := []rule{{Name: "a"}, {Name: "b", MayBeEmpty: true}, {Name: "c", Optional: true}}
	for reply, cause := range map[string]string{
		`{"roots":[]}`:                                                "no reply",
		`{"action":"accept","content":{}}`:                            `"a" of the reply is missing`,
		`{"action":"accept","content":{"a":"x"}}`:                     "",
		`{"action":"accept","content":{"a":" ","b":""}}`:              "is blank",
		`{"action":"accept","content":{"a":"x","b":"","c":1}}`:        "not a string",
		`{"action":"accept","content":{"a":"x","b":"","c":null}}`:     "",
		`{"action":"accept","content":{"a":"x","b":"","c":"<long>"}}`: "over 4000",
	} {
		var responses mcp.InputResponseMap
		require.NoError(t, json.Unmarshal([]byte(`{"k":`+strings.Replace(reply, "<long>", strings.Repeat("x", MaxText+1), 1)+`}`), &responses))
		got := read(responses["k"], rules)
		if cause == "" {
			require.Equal(t, Answer{Outcome: Accepted, Values: map[string]string{"a": "x"}}, got)
			continue
		}
		require.Equal(t, NoAnswer, got.Outcome)
		require.ErrorContains(t, got.Cause, cause)
	}
}

func TestFingerprint(t *testing.T) {
	groups := [][]string{
		{``, `null`, ` { } `},
		{`{"a":1,"b":{"c":"é","d":[1,2]}}`, `{ "b":{"d":[1, 2],"c":"\u00e9"}, "\u0061":1 }`},
		{`{"a":1,"b":{"c":"é","d":[2,1]}}`},
		{`{"a":1}`}, {`{"a":"1"}`}, {`{"a":[1]}`}, {`{"a":null}`}, {`{"a":"<nil>"}`}, {`{"a":[]}`}, {`{"a":{}}`}, {`{"a":`},
		{`{"a":2,"a":1}`}, {`{"a":1,"a":2}`}, {`{"a":1,"A":2}`}, {`{"A":2,"a":1}`}, {`{"s":1,"ſ":2}`}, {`{"ſ":2,"s":1}`},
	}
	seen := map[string]bool{}
	for _, same := range groups {
		want := fingerprint([]byte(same[0]))
		require.False(t, seen[string(want)], same[0])
		seen[string(want)] = true
		for _, args := range same[1:] {
			require.Equal(t, want, fingerprint([]byte(args)), args)
		}
	}
}

// Whatever a client sends, only our state for these arguments resumes, and only
// a reply that fits the form is accepted.
func FuzzRequestState(f *testing.F) {
	c := modernCall(f)
	c.Request.Params.Arguments = []byte(`{"order":"A-17"}`)
	_, res, err := c.Ask(f.Context(), form, []byte("token"))
	require.NoError(f, err)
	for _, state := range []string{res.RequestState, res.RequestState[1:], "invented"} {
		f.Add(state, `{"order":"A-17"}`, `{"planapply":{"action":"accept","content":{"decision":"approve","confirm":""}}}`)
		f.Add(state, `{"order":["A-17",{"a":1e9}]}`, `{"planapply":{"roots":[]}}`)
	}
	f.Fuzz(func(t *testing.T, state, args, responses string) {
		params := &mcp.CallToolParamsRaw{Name: "refund", RequestState: state, Arguments: []byte(args)}
		if state == "" || json.Unmarshal([]byte(responses), &params.InputResponses) != nil {
			return
		}
		c := c
		c.Request = &mcp.CallToolRequest{Params: params}
		round, err := c.Resume(t.Context())
		if err != nil {
			require.True(t, Stale(err))
			require.Nil(t, round)
			return
		}
		require.JSONEq(t, `{"order":"A-17"}`, args)
		require.Equal(t, "token", string(round.Payload))
		if round.Answer.Outcome == Accepted {
			require.Contains(t, form.Fields[0].Choices, round.Answer.Values["decision"])
		} else {
			require.Empty(t, round.Answer.Values)
		}
	})
}
