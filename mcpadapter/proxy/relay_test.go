//nolint:staticcheck // Roots, sampling and logging are deprecated, and servers still use them.
package proxy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (r *rig) addNote(uri string) {
	r.server.AddResource(&mcp.Resource{URI: uri, Name: uri}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "in " + uri}}}, nil
	})
}

func (r *rig) addPrompt(name string) {
	r.server.AddPrompt(&mcp.Prompt{Name: name}, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Description: "for " + req.Params.Arguments["who"]}, nil
	})
}

func TestListsResourcesPromptsAndCompletionAreRelayed(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			r.add(toolNamed("get_"+name, readOnly), nil)
			r.addNote("note://" + name)
		}
		r.addPrompt("greet")
		s := r.connect().session
		ctx := t.Context()

		assert.Equal(t, "Be kind.", s.InitializeResult().Instructions)
		assert.Equal(t, "upstream", s.InitializeResult().ServerInfo.Name)
		first, err := s.ListTools(ctx, nil)
		require.NoError(t, err)
		assert.Len(t, first.Tools, 2, "the upstream's own page")
		assert.Equal(t, []string{"get_a", "get_b", "get_c", "get_d", "get_e"}, r.tools())
		var uris []string
		for resource, err := range s.Resources(ctx, nil) {
			require.NoError(t, err)
			uris = append(uris, resource.URI)
		}
		assert.Equal(t, []string{"note://a", "note://b", "note://c", "note://d", "note://e"}, uris)

		read, err := s.ReadResource(ctx, &mcp.ReadResourceParams{URI: "note://c"})
		require.NoError(t, err)
		assert.Equal(t, "in note://c", read.Contents[0].Text)
		_, err = s.ReadResource(ctx, &mcp.ReadResourceParams{URI: "note://z"})
		var answer *jsonrpc.Error
		require.ErrorAs(t, err, &answer)
		assert.JSONEq(t, `{"uri":"note://z"}`, string(answer.Data))
		prompt, err := s.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greet", Arguments: map[string]string{"who": "Ana"}})
		require.NoError(t, err)
		assert.Equal(t, "for Ana", prompt.Description)
		completed, err := s.Complete(ctx, &mcp.CompleteParams{
			Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "greet"}, Argument: mcp.CompleteParamsArgument{Name: "who", Value: "A"},
		})
		require.NoError(t, err)
		assert.Equal(t, []string{"Ana"}, completed.Completion.Values)
		if r.client == legacy {
			assert.NoError(t, s.Ping(ctx, nil))
		}
	})
}

// eventually repeats a change until it is heard of, since a modern client subscribes in the background.
func eventually(t *testing.T, heard <-chan string, want string, change func()) {
	t.Helper()
	deadline := time.After(30 * time.Second)
	for {
		change()
		select {
		case got := <-heard:
			if got == want {
				return
			}
		case <-time.After(50 * time.Millisecond):
		case <-deadline:
			require.FailNow(t, "no notification of "+want)
		}
	}
}

func TestChangesAreAnnounced(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		heard := make(chan string, 1000)
		r.hooks.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { heard <- "tools" }
		r.hooks.PromptListChangedHandler = func(context.Context, *mcp.PromptListChangedRequest) { heard <- "prompts" }
		r.hooks.ResourceListChangedHandler = func(context.Context, *mcp.ResourceListChangedRequest) { heard <- "resources" }
		r.hooks.ResourceUpdatedHandler = func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { heard <- req.Params.URI }
		r.add(toolNamed("peek", readOnly), nil)
		r.addNote("note://a")
		r.addPrompt("greet")
		r.connect()
		assert.Equal(t, "done", r.call("peek", nil).text())

		eventually(t, heard, "tools", func() { r.add(toolNamed("peek", nil), nil) })
		r.call("peek", nil).refused("pending") // It stopped passing before anyone listed it again.
		eventually(t, heard, "prompts", func() { r.addPrompt("part") })
		eventually(t, heard, "resources", func() { r.addNote("note://b") })
		require.NoError(t, r.session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "note://a"}))
		eventually(t, heard, "note://a", func() {
			require.NoError(t, r.server.ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: "note://a"}))
		})
		require.NoError(t, r.session.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: "note://a"}))
	})
}

func TestProgressAndLogsReachTheClient(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		heard := make(chan string, 10)
		r.hooks.ProgressNotificationHandler = func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			heard <- fmt.Sprint(req.Params.ProgressToken, " ", req.Params.Progress)
		}
		r.hooks.LoggingMessageHandler = func(_ context.Context, req *mcp.LoggingMessageRequest) { heard <- fmt.Sprint(req.Params.Data) }
		work := func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			assert.NoError(t, req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: 3}))
			assert.NoError(t, req.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "debug", Data: "too quiet"}))
			assert.NoError(t, req.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "error", Data: "loud"}))
			return says(fmt.Sprint(req.Params.Meta["own/key"])), nil
		}
		r.add(toolNamed("scan", readOnly), work)
		r.add(toolNamed("rebuild", nil), work)
		r.answers(approves).connect()
		meta := mcp.Meta{"progressToken": "<p>", "own/key": "kept"}
		if r.client == modern {
			meta[mcp.MetaKeyLogLevel] = "info"
		} else {
			require.NoError(t, r.session.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "info"}))
		}
		for _, name := range []string{"scan", "rebuild"} {
			res, err := r.session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Meta: meta})
			require.NoError(t, err)
			assert.Equal(t, "kept", result{res, t}.text())
			assert.ElementsMatch(t, []string{"<p> 3", "loud"}, []string{await(t, heard), await(t, heard)})
		}
	})
}

func TestCancellationReachesTheUpstream(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		r.add(toolNamed("scan", readOnly), func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			cancel()
			<-ctx.Done()
			ended <- ctx.Err()
			return nil, ctx.Err()
		})
		_, err := r.connect().session.CallTool(ctx, &mcp.CallToolParams{Name: "scan"})
		assert.ErrorIs(t, err, context.Canceled)
		assert.ErrorIs(t, await(t, ended), context.Canceled)
	})
}

// asksEverything wants a form, then a sample and the roots. go-sdk asks a legacy client for it, in requests.
func asksEverything(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	answers := req.Params.InputResponses
	switch state := req.Params.RequestState; state {
	case "":
		form := &mcp.ElicitParams{Message: "Which colour?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"colour":{"type":"string"}}}`)}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"form": form}, RequestState: "asked"}, nil
	case "asked":
		return &mcp.CallToolResult{
			InputRequests: mcp.InputRequestMap{
				"sample": &mcp.CreateMessageParams{MaxTokens: 5, Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: "Hi"}}}},
				"roots":  &mcp.ListRootsParams{},
			},
			RequestState: answers["form"].(*mcp.ElicitResult).Content["colour"].(string),
		}, nil
	default:
		model := answers["sample"].(*mcp.CreateMessageWithToolsResult).Model
		return says(state + " " + model + " " + answers["roots"].(*mcp.ListRootsResult).Roots[0].URI), nil
	}
}

func TestTheUpstreamsQuestionsReachTheClient(t *testing.T) {
	everyRoute(t, func(t *testing.T, r *rig) {
		r.add(toolNamed("guess", readOnly), asksEverything)
		r.add(toolNamed("paint", nil), asksEverything)
		r.hooks.CreateMessageHandler = func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "small", Content: &mcp.TextContent{Text: "Hello"}}, nil
		}
		r.answers(func(message string) object {
			if message == "Which colour?" {
				return object{"colour": "red"}
			}
			return approves(message)
		}).connect(&mcp.Root{URI: "file:///work"})

		for _, name := range []string{"guess", "paint"} {
			assert.Equal(t, "red small file:///work", r.call(name, nil).text())
			assert.Len(t, r.sent(), 3, "one entry for each round")
		}
		assert.Len(t, r.shown(), 3, "the gate asks once, whatever the upstream asks after it")
	})
}

func TestConcurrentQuestionsGetTheirOwnAnswers(t *testing.T) {
	r := newRig(t, route{client: modern, upstream: legacy})
	r.add(toolNamed("echo", readOnly), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		res, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: string(req.Params.Arguments)})
		if err != nil {
			return nil, err
		}
		return says(res.Content["said"].(string)), nil
	})
	r.answers(func(message string) object { return object{"said": message} }).connect()
	var calls sync.WaitGroup
	for i := range 6 {
		calls.Go(func() { assert.Equal(t, fmt.Sprintf(`{"n":%d}`, i), r.call("echo", object{"n": i}).text()) })
	}
	calls.Wait()
	assert.Len(t, r.sent(), 6)
}

func TestAParkedCallIsResumedOnceOrExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, route{client: modern, upstream: legacy})
		gaveUp := make(chan error, 2)
		r.add(toolNamed("ask", readOnly), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			_, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Sure?"})
			gaveUp <- err
			return says("done"), nil
		})
		r.hooks.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
		r.answers(nil).connect()
		retry := func(name string, asked result) (*mcp.CallToolResult, error) {
			return r.session.CallTool(t.Context(), &mcp.CallToolParams{
				Name: name, RequestState: asked.RequestState, InputResponses: mcp.InputResponseMap{"0": &mcp.ElicitResult{Action: "accept"}},
			})
		}

		asked := r.call("ask", nil)
		_, err := retry("other", asked)
		require.ErrorContains(t, err, "another request's")
		res, err := retry("ask", asked)
		require.NoError(t, err)
		assert.Equal(t, "done", result{res, t}.text())
		require.NoError(t, <-gaveUp)
		_, err = retry("ask", asked)
		require.ErrorContains(t, err, "used already")

		asked = r.call("ask", nil)
		require.Error(t, <-gaveUp, "the upstream is not left waiting for ever")
		_, err = retry("ask", asked)
		require.ErrorContains(t, err, "expired")
		assert.Len(t, r.sent(), 2)
	})
}

// A legacy server asks for the roots as it starts, when a modern client has no call to ask in.
func TestRootsAreKnownBeforeTheFirstCall(t *testing.T) {
	for _, idle := range []time.Duration{time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, route{client: modern, upstream: legacy})
			known := make(chan string, 1)
			askForRoots := func(session *mcp.ServerSession) {
				ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
				defer cancel()
				if res, err := session.ListRoots(ctx, nil); err == nil {
					known <- res.Roots[0].URI
				}
			}
			r.server = mcp.NewServer(&mcp.Implementation{Name: "files"}, &mcp.ServerOptions{
				SupportedProtocolVersions: []string{legacy},
				InitializedHandler:        func(_ context.Context, req *mcp.InitializedRequest) { go askForRoots(req.Session) },
				RootsListChangedHandler:   func(_ context.Context, req *mcp.RootsListChangedRequest) { go askForRoots(req.Session) },
			})
			r.add(toolNamed("where", readOnly), func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				require.Len(t, known, 1)
				return says(<-known), nil
			})
			r.connect(&mcp.Root{URI: "file:///work"})
			time.Sleep(idle)
			assert.Equal(t, "file:///work", r.call("where", nil).text())
		})
	}
}

func TestArgumentsAreRepeatedInTheHeadersThatAToolAsksFor(t *testing.T) {
	r := newRig(t, route{client: legacy, upstream: modern, http: true})
	schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"},
		"at":{"type":"object","properties":{"shard":{"type":"integer","x-mcp-header":"Shard"},"hot":{"type":"boolean","x-mcp-header":"Hot"}}}}}`)
	r.add(&mcp.Tool{Name: "find", Annotations: readOnly, InputSchema: schema}, nil)
	r.add(&mcp.Tool{Name: "move", InputSchema: schema}, nil)
	r.answers(approves).connect()
	for _, args := range []string{`{"region":"eu","at":{"shard":7,"hot":false}}`, `{"region":" Zürich"}`, `{"at":{"shard":1e2}}`, `{}`} {
		assert.Equal(t, "done", r.call("find", json.RawMessage(args)).text())
		assert.Equal(t, "done", r.call("move", json.RawMessage(args)).text())
	}
}
