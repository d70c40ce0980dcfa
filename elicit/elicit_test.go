package elicit_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/elicit"
	"github.com/planapply/planapply/ticket"
)

var first mcp.CallToolParams

func TestOutcomes(t *testing.T) {
	replies := []struct {
		res  *mcp.ElicitResult
		want string
	}{
		{yes, "accepted"},
		{accept(map[string]any{"confirm": "no"}), "declined"},
		{&mcp.ElicitResult{Action: "decline", Content: yes.Content}, "declined"},
		{&mcp.ElicitResult{Action: "cancel", Content: yes.Content}, "cancelled"},
		{&mcp.ElicitResult{Action: "ACCEPT", Content: yes.Content}, "no answer"},
		{accept(nil), "no answer"},
		{accept(map[string]any{"confirm": true}), "no answer"},
		{accept(map[string]any{"confirm": "Yes"}), "no answer"},
		{accept(map[string]any{"confirm": "yes", "Confirm": "no"}), "no answer"},
	}
	for _, way := range [][2]string{{legacy, ""}, {"2025-06-18", ""}, {modern, ""}, {legacy, "stateful"}, {modern, "stateless"}} {
		for place, server := range map[string]*mcp.Server{"handler": confirm(nil).inHandler(), "middleware": confirm(nil).inMiddleware()} {
			t.Run(way[0]+"/"+way[1]+"/"+place, func(t *testing.T) {
				for _, r := range replies {
					// A legacy client is manual, as foreign ones know nothing of InputRequests.
					c := &client{version: way[0], transport: way[1], user: "ana", manual: way[0] != modern, reply: always(r.res)}
					require.Equal(t, r.want, c.connect(t, server).call(t, first), "%+v", r.res)
					require.EqualValues(t, 1, c.asked.Load())
				}
			})
		}
	}
}

func TestClientsThatCannotBeAsked(t *testing.T) {
	urls := &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}
	for name, c := range map[string]*client{
		"legacy, no forms":  {version: legacy},
		"modern, no forms":  {version: modern},
		"legacy, URLs only": {version: legacy, caps: urls, reply: always(yes)},
		"modern, URLs only": {version: modern, caps: urls, reply: always(yes)},
		"legacy, stateless": {version: legacy, transport: "stateless", user: "ana", reply: always(yes)},
	} {
		require.Equal(t, "unsupported", c.connect(t, confirm(nil).inHandler()).call(t, first), name)
		require.Zero(t, c.asked.Load(), name)
	}
}

func TestLinkFallsBackToAForm(t *testing.T) {
	server := asker(func(ctx context.Context, req *mcp.CallToolRequest) (elicit.Answer, *mcp.CallToolResult, error) {
		a, retry, err := elicit.Ask(ctx, req, elicit.Question{Message: "Review it", URL: "https://example.com/r/1"}, nil)
		if a.Outcome == elicit.Unsupported {
			return confirm(nil)(ctx, req)
		}
		return a, retry, err
	}).inHandler()
	for _, version := range []string{legacy, modern} {
		var got *mcp.ElicitParams
		c := &client{version: version, caps: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}}
		c.reply = func(_ context.Context, p *mcp.ElicitParams) (*mcp.ElicitResult, error) { got = p; return yes, nil }
		require.Equal(t, "opened", c.connect(t, server).call(t, first))
		require.Equal(t, "https://example.com/r/1", got.URL)
		require.Equal(t, version == legacy, got.ElicitationID != "", "only the legacy protocol has this field")

		c = &client{version: version, reply: always(yes)}
		require.Equal(t, "accepted", c.connect(t, server).call(t, first))
	}
}

func TestLegacySilenceAndErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late := &client{version: legacy, reply: func(ctx context.Context, _ *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			<-ctx.Done()
			return yes, nil
		}}
		start := time.Now()
		require.Equal(t, "no answer", late.connect(t, confirm(nil).inHandler()).call(t, first))
		require.Equal(t, 50*time.Second, time.Since(start))

		broken := &client{version: legacy, reply: func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			return nil, errors.New("client does not support elicitation")
		}}
		require.Equal(t, "no answer", broken.connect(t, confirm(nil).inHandler()).call(t, first))
	})
}

func TestAnswersThatNobodyAskedFor(t *testing.T) {
	server := confirm(nil).inHandler()
	c := (&client{version: modern, manual: true}).connect(t, server)
	old := (&client{version: legacy, reply: always(&mcp.ElicitResult{Action: "decline"})}).connect(t, server)
	params := c.answered(t, first)
	for _, params.RequestState = range []string{"", "invented", params.RequestState[:len(params.RequestState)-1]} {
		require.Equal(t, "asks", c.call(t, params))
		require.Equal(t, "declined", old.call(t, params))
	}
}

func TestStateIsBoundAndSingleUse(t *testing.T) {
	as := func(user string, ask asker) *client {
		return (&client{version: modern, transport: "stateless", user: user, manual: true}).connect(t, ask.inHandler())
	}
	ana := as("ana", confirm(nil))
	retry := ana.answered(t, mcp.CallToolParams{Arguments: json.RawMessage(`{"a":9007199254740992,"b":2}`)})

	otherTool, otherArgs := retry, retry
	otherTool.Name = "other"
	otherArgs.Arguments = json.RawMessage(`{"a":9007199254740993,"b":2}`)
	require.Equal(t, "asks", ana.call(t, otherTool))
	require.Equal(t, "asks", ana.call(t, otherArgs))
	require.Equal(t, "asks", as("bob", confirm(nil)).call(t, retry))
	require.Equal(t, "asks", as("ana", confirm(&elicit.Options{Name: "another server"})).call(t, retry))
	require.Equal(t, "asks", as("ana", func(ctx context.Context, req *mcp.CallToolRequest) (elicit.Answer, *mcp.CallToolResult, error) {
		return elicit.Confirm(ctx, req, "Another question?", nil)
	}).call(t, retry))

	retry.Arguments = json.RawMessage(`{"b":2,"a":9007199254740992}`)
	require.Equal(t, "accepted", ana.call(t, retry), "none of those spent it")
	require.Equal(t, "asks", ana.call(t, retry))
}

func TestRetriesWithoutAGoodAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := (&client{version: modern, manual: true}).connect(t, confirm(nil).inHandler())
		retry := c.answered(t, first)
		time.Sleep(10 * time.Minute)
		require.Equal(t, "asks", c.call(t, retry))

		retry = c.answered(t, first)
		bare := mcp.CallToolParams{RequestState: retry.RequestState}
		require.Equal(t, "no answer", c.call(t, bare))
		require.Equal(t, "asks", c.call(t, retry), "a state cannot be answered twice")
	})
}

func TestReplicasShareKeysAndALedger(t *testing.T) {
	keys, err := ticket.NewRing(ticket.GenerateKey())
	require.NoError(t, err)
	replica := func(opts *elicit.Options) *client {
		return (&client{version: modern, manual: true}).connect(t, confirm(opts).inHandler())
	}
	opts := &elicit.Options{Keys: keys, Ledger: ticket.NewMemoryLedger(&ticket.MemoryLedgerOptions{Capacity: 1})}
	a, b := replica(opts), replica(opts)
	retry := a.answered(t, first)
	require.Equal(t, "asks", replica(nil).call(t, retry))
	require.Equal(t, "accepted", b.call(t, retry))
	require.Equal(t, "asks", a.call(t, retry))
	require.Contains(t, a.call(t, a.answered(t, first)), "the ledger is full")
	require.Contains(t, replica(&elicit.Options{Keys: keys}).call(t, first), "Options.Ledger is needed")
}

func TestHTTPNeedsAnIdentity(t *testing.T) {
	named := func(id string, err error) *elicit.Options {
		return &elicit.Options{Principal: func(context.Context, *mcp.CallToolRequest) (string, error) { return id, err }}
	}
	for _, way := range [][2]string{{legacy, "stateful"}, {legacy, "sse"}, {modern, "stateless"}} {
		for opts, want := range map[*elicit.Options]string{
			nil:                              elicit.ErrUnauthenticated.Error(),
			named("", nil):                   elicit.ErrUnauthenticated.Error(),
			named("ana", errors.New("down")): "naming the caller: down",
			named("ana", nil):                "accepted",
			{AllowAnonymous: true}:           "accepted",
		} {
			c := &client{version: way[0], transport: way[1], reply: always(yes)}
			require.Contains(t, c.connect(t, confirm(opts).inHandler()).call(t, first), want, way)
		}
	}
}

func TestASecondQuestionIsRefused(t *testing.T) {
	server := asker(func(ctx context.Context, req *mcp.CallToolRequest) (elicit.Answer, *mcp.CallToolResult, error) {
		if a, retry, err := confirm(nil)(ctx, req); a.Outcome != elicit.Accepted {
			return a, retry, err
		}
		return elicit.Confirm(ctx, req, "Really?", nil)
	}).inHandler()
	for _, version := range []string{legacy, modern} {
		c := (&client{version: version, reply: always(yes)}).connect(t, server)
		require.Contains(t, c.call(t, first), "has had its one question")
		require.EqualValues(t, 1, c.asked.Load())
	}
}

func TestFormsNeverAskForSecrets(t *testing.T) {
	refused := func(message string, f elicit.Field) bool {
		req := &mcp.CallToolRequest{Params: &mcp.CallToolParamsRaw{Name: "tool"}}
		_, _, err := elicit.Ask(t.Context(), req, elicit.Question{Message: message, Fields: []elicit.Field{f}}, nil)
		if !errors.Is(err, elicit.ErrSecret) {
			require.NoError(t, err)
		}
		return err != nil
	}
	for _, name := range []string{
		"password", "newPassword", "DB_PASSWORD", "dbpassword", "pass-phrase", "apiKey", "APIKey", "openai_api_key", "key", "token",
		"slack_token", "client_secret", "ssh_private_key", "cardNumber", "credit_card", "cvv", "cvv2", "pin", "otp", "seed_phrase",
	} {
		require.True(t, refused("Details", elicit.Field{Name: name}), name)
	}
	for _, name := range []string{"comment", "shipping", "issue_key", "keyword", "secret_name", "api_key_id", "max_tokens", "secretary", "passenger"} {
		require.False(t, refused("Details", elicit.Field{Name: name}), name)
	}
	require.True(t, refused("Details", elicit.Field{Name: "value", Title: "Card number"}))
	require.True(t, refused("Details", elicit.Field{Name: "value", Description: "Your API key"}))
	require.True(t, refused("Please enter your GitHub password.", elicit.Field{Name: "value"}))
	require.False(t, refused("Password reset for ana. Why?", elicit.Field{Name: "reason"}))
	require.False(t, refused("Type the secret's name to delete it.", elicit.Field{Name: "confirm"}))
	require.False(t, refused("Details", elicit.Field{Name: "password", Choices: []string{"keep", "reset"}}))
}
