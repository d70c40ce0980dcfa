package main

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/reviewui"
	"github.com/planapply/planapply/approval/webhook"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

// job is the input of a tool that takes a value of any shape.
type job struct {
	Job any `json:"job"`
}

// showEverywhere sends value to a gated tool, and returns what a person reads of
// it on each surface. A text is the request's summary too. This is the command's
// test because only here are all the surfaces in reach.
func showEverywhere(t *testing.T, value any) map[string]string {
	u, store := newDesk(t)
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer logFile.Close()
	logger := slog.New(slog.NewJSONHandler(logFile, &slog.HandlerOptions{Level: slog.LevelDebug}))
	gate, err := approval.New(t.Context(), &approval.Options{Name: "jobs", Store: store, Logger: logger})
	require.NoError(t, err)
	defer gate.Close()
	deliveries := map[string]<-chan string{
		"webhook": firstDelivery(t, gate, nil),
		"slack":   firstDelivery(t, gate, &webhook.Options{Slack: true}),
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "jobs"}, nil)
	mcpadapter.AddSingle(mcpadapter.New(server, gate, nil), approval.Action[job, job, string]{
		Name: "run_job",
		Plan: func(_ context.Context, _ approval.Call, j job) (job, error) { return j, nil },
		Describe: func(j job) approval.Impact {
			text, _ := j.Job.(string)
			return approval.Impact{Summary: text}
		},
		Apply: func(context.Context, approval.Call, job) (string, error) { return "done", nil },
	}, nil)
	asked := mcptest.Connect(t, server, approval.Principal{ID: "ana"}, nil).Call("run_job", job{value}, mcptest.Cancel())
	require.Equal(t, approval.ErrPending, asked.Code, asked.Text)

	page := httptest.NewRecorder()
	reviewer := func(*http.Request) (approval.Principal, error) {
		return approval.Principal{ID: "sam"}, nil
	}
	reviewui.New(gate, reviewer, nil).ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/requests/"+asked.RequestID, nil))
	require.Equal(t, http.StatusOK, page.Code)
	_, plan, _ := strings.Cut(page.Body.String(), "What will happen")
	plan, _, _ = strings.Cut(plan, "What the agent asked for")

	// The summary heads the form, and must not stand in for the values below it.
	_, formValues, _ := strings.Cut(asked.Prompts[0].Message, "\n")
	shown := map[string]string{
		"form":   formValues,
		"page":   html.UnescapeString(plan),
		"show":   u.ok("show", asked.RequestID),
		"list":   u.ok("list"),
		"export": u.ok("show", "--json", asked.RequestID),
	}
	for name, delivery := range deliveries {
		shown[name] = <-delivery
	}
	logged, err := os.ReadFile(logFile.Name())
	require.NoError(t, err)
	shown["log"] = string(logged)
	return shown
}

// firstDelivery subscribes an endpoint to gate, and yields the first body that it gets.
func firstDelivery(t *testing.T, gate *approval.Gate, opts *webhook.Options) <-chan string {
	bodies := make(chan string, 10)
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		bodies <- string(body)
	}))
	t.Cleanup(endpoint.Close)
	_, err := webhook.Subscribe(t.Context(), gate, endpoint.URL, "whsec_"+strings.Repeat("A", 32), opts)
	require.NoError(t, err)
	return bodies
}

func TestPaddingHidesNothingOnAnySurface(t *testing.T) {
	t.Parallel()
	const danger = "rm -r data"
	var steps []any
	fields := map[string]any{"z": danger}
	for i := range 500 {
		steps = append(steps, i)
		fields["a"+strings.Repeat("b", i%20)+string(rune('a'+i/20))] = i
	}
	for name, c := range map[string]struct {
		value any
		gap   string // how the form and the page say what they leave out
	}{
		"long text":   {strings.Repeat("echo ok; ", 2000) + danger, `\[\d+ chars not shown\]`},
		"spaces":      {"ls;" + strings.Repeat(" ", 2000) + danger + strings.Repeat(" ", 2000) + "#", `\[2000 spaces\]`},
		"line breaks": {"ls" + strings.Repeat("\n", 2000) + danger + strings.Repeat("\n", 2000) + "#", `\[2000 line breaks\]`},
		"long key":    {map[string]any{strings.Repeat("k", 2000): danger}, `\[\d+ chars not shown\]`},
		"long list":   {append(steps, danger), `\d+ more (values )?not shown`},
		"many fields": {fields, `\d+ more (values )?not shown`},
		"deep":        {json.RawMessage(strings.Repeat(`{"some_long_option_name":[`, 12) + `"` + danger + `"` + strings.Repeat("]}", 12)), `\[\d+ chars not shown\]`},
	} {
		t.Run(name, func(t *testing.T) {
			shown := showEverywhere(t, c.value)
			for surface, text := range shown {
				assert.Contains(t, text, danger, surface)
			}
			assert.Regexp(t, c.gap, shown["form"])
			assert.Contains(t, shown["form"], "Read all of it with `planapply show ")
			assert.Regexp(t, c.gap, shown["page"])
			assert.Contains(t, shown["page"], "Read the whole plan")
		})
	}
}

func TestLookAlikesAreMarkedOnEverySurface(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ address, fake, code string }{
		"mixed scripts": {"billing@ex\u0430mple.com", "\u0430", `\u0430`},
		"whole script":  {"billing@\u0441\u043e\u0441\u043e.com", "\u0441", `\u0441`},
		"full width":    {"billing@\uff45xample.com", "\uff45", `\uff45`},
		"combining":     {"billing@exa\u0323mple.com", "\u0323", `\u0323`},
	} {
		t.Run(name, func(t *testing.T) {
			shown := showEverywhere(t, "Привет, 請求書: "+c.address)
			for surface, text := range shown {
				assert.NotContains(t, text, c.fake, surface)
				assert.Contains(t, text, c.code, surface)
				assert.Contains(t, text, "Привет, 請求書", surface)
			}
			assert.Contains(t, shown["form"], "look-alike")
			assert.Contains(t, shown["show"], "look-alike")
			assert.Contains(t, shown["page"], "only look like others")
		})
	}
}
