package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/reviewui"
	"github.com/planapply/planapply/approval/webhook"
	"github.com/planapply/planapply/mcpadapter"
	"github.com/planapply/planapply/mcpadapter/mcptest"
)

// sightings gather all that each surface has shown.
type sightings struct {
	mu   sync.Mutex
	seen map[string]string
}

func (s *sightings) add(surface, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[surface] += text + "\n"
}

func (s *sightings) on(surface string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen[surface]
}

var (
	// The ways in which any tool's call can go, and those that need an action's hooks.
	anyToolDoes = []string{
		"", "is rejected", "is queued", "has a wrong type", "has a key twice", "does not decode", "breaks its decoder",
		"plan fails", "plan panics", "policy denies", "policy fails", "policy panics",
		"apply fails", "apply panics", "apply is stale", "apply does nothing", "apply loses track",
	}
	actionDoes  = []string{"keys change", "has details", "has a brief", "is doubted", "preview fails", "is blocked", "costs too much"}
	guardedDoes = []string{"apply reports", "authorize fails", "authorize panics"}
)

// arguments returns v as a client sends it, spoiled as v asks.
func (v vault) arguments(p *planter) json.RawMessage {
	switch v.Does {
	case "does not decode":
		v.Decoded = "bad " + v.Decoded
	case "breaks its decoder":
		v.Decoded = "panic " + v.Decoded
	}
	data, _ := json.Marshal(v)
	key, _ := json.Marshal(p.text())
	extra := map[string]string{"has a wrong type": `%s:[1],`, "has a key twice": `%s:"a",%[1]s:"b",`}[v.Does]
	if extra == "" {
		return data
	}
	return json.RawMessage(strings.Replace(string(data), `"map":{`, `"map":{`+fmt.Sprintf(extra, key), 1))
}

func TestATaggedSecretReachesNoSurface(t *testing.T) {
	u, store := newDesk(t)
	const seed = 15
	p := &planter{random: rand.New(rand.NewPCG(seed, seed))}
	s := &sightings{seen: map[string]string{}}
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer logFile.Close()
	logger := slog.New(slog.NewJSONHandler(logFile, &slog.HandlerOptions{Level: slog.LevelDebug}))
	var skew atomic.Int64
	gate, err := approval.New(t.Context(), &approval.Options{
		Name: "vaults", Store: store, Logger: logger, Now: func() time.Time { return time.Now().Add(time.Duration(skew.Load())) },
		Budgets: []approval.Budget{
			{Unit: "keys", Limit: 100, Window: time.Hour, Tools: "pair"},
			{Unit: "keys", Limit: 100, Window: time.Hour, Tools: "single"},
		},
	})
	require.NoError(t, err)
	defer gate.Close()
	for name, opts := range map[string]*webhook.Options{"webhook": nil, "slack": {Slack: true}} {
		endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			s.add(name, string(body))
		}))
		defer endpoint.Close()
		_, err := webhook.Subscribe(t.Context(), gate, endpoint.URL, "whsec_"+strings.Repeat("A", 32), opts)
		require.NoError(t, err)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "vaults"}, nil)
	require.NoError(t, addOpeners(server, mcpadapter.New(server, gate, nil), p, func(v vault) { s.add("the tool", v.echo()) }))

	client := mcptest.Connect(t, server, approval.Principal{ID: "ana"}, nil)
	codes := map[approval.Code]bool{}
	call := func(tool, name, does string) {
		args := p.vault(name, does).arguments(p)
		codes[openWith(client, s, tool, args, answersFor(does)).Code] = true
	}
	for tool, ways := range [][]string{
		slices.Concat(anyToolDoes, actionDoes), slices.Concat(anyToolDoes, actionDoes),
		slices.Concat(anyToolDoes, guardedDoes), {"", "is rejected", "is queued", "has a key twice", "apply reports"},
	} {
		for i, does := range ways {
			// The length of the name chooses how the tool quotes its input.
			call([]string{"pair", "single", "guarded", "protected"}[tool], "public"+strings.Repeat("-", (i+tool)%2), does)
		}
	}
	for _, code := range []approval.Code{
		"", approval.ErrRejected, approval.ErrPending, approval.ErrInvalidArguments, approval.ErrPlanFailed, approval.ErrDenied,
		approval.ErrUnavailable, approval.ErrFailed, approval.ErrStale, approval.ErrUnknown, approval.ErrBusy, approval.ErrOverBudget,
	} {
		assert.True(t, codes[code], "no call ended in %q", code)
	}
	decideAsReviewer(t, gate)
	skew.Store(int64(48 * time.Hour)) // What still waits expires.
	call("protected", "the last", "is queued")
	for _, surface := range []string{"webhook", "slack"} {
		require.Eventually(t, func() bool { return strings.Contains(s.on(surface), "the last") }, time.Minute, 10*time.Millisecond)
	}

	readAsReviewer(t, gate, u, s)
	require.NoError(t, gate.Close())
	logged, err := os.ReadFile(logFile.Name())
	require.NoError(t, err)
	s.add("log", string(logged))
	assert.Len(t, s.seen, 10)
	for _, surface := range slices.Sorted(maps.Keys(s.seen)) {
		text := s.on(surface)
		assert.True(t, strings.Contains(text, "public"), "%s shows nothing", surface)
		leak := firstLeak(text, p.markers)
		if surface == "the tool" {
			assert.NotEmpty(t, leak, "the tool must get its secrets")
		} else {
			assert.Empty(t, leak, surface)
		}
	}
}

// answersFor returns the user's answer, if the call gets as far as a form.
func answersFor(does string) []mcptest.Answer {
	switch {
	case does == "is rejected":
		return []mcptest.Answer{mcptest.Reject()}
	case does == "is queued":
		return []mcptest.Answer{mcptest.Cancel()}
	case neverAsked.MatchString(does):
		return nil
	}
	return []mcptest.Answer{mcptest.Approve()}
}

var neverAsked = regexp.MustCompile(`^(plan|policy|preview|authorize|costs) |decode|wrong type|twice`)

// openWith makes one call of a tool, or both of a pair, and answers any form.
func openWith(client *mcptest.Client, s *sightings, tool string, args any, answers []mcptest.Answer) mcptest.Result {
	if tool == "pair" {
		plan := client.Call("pair_plan", args)
		if !plan.OK {
			return plan
		}
		s.add("plan", plan.Text)
		tool = "pair_apply"
		args = plan.ApplyArgs()
	}
	res := client.Call(tool, args, answers...)
	for _, prompt := range res.Prompts {
		s.add("form", prompt.Message)
	}
	if res.OK && tool == "pair_apply" {
		client.Call(tool, args) // A replay has an event of its own.
	}
	return res
}

// decideAsReviewer approves one queued request, rejects another, and resolves an unknown one.
func decideAsReviewer(t *testing.T, gate *approval.Gate) {
	in := func(state approval.State) []approval.Request {
		page, err := gate.AsOperator().List(t.Context(), &approval.Filter{State: state})
		require.NoError(t, err)
		return page.Requests
	}
	review := approval.Review{By: approval.Principal{ID: "sam"}}
	pending := in(approval.StatePending)
	require.NoError(t, gate.Approve(t.Context(), pending[0].ID, review))
	require.NoError(t, gate.Reject(t.Context(), pending[1].ID, review))
	require.NoError(t, gate.Resolve(t.Context(), in(approval.StateUnknown)[0].ID, approval.StateFailed, review))
}

// readAsReviewer opens every request in every way, and reveals what can be.
func readAsReviewer(t *testing.T, gate *approval.Gate, u *user, s *sightings) {
	site := reviewui.New(gate, func(*http.Request) (approval.Principal, error) { return approval.Principal{ID: "sam"}, nil }, nil)
	visit := func(surface, method, path string) {
		r := httptest.NewRequestWithContext(t.Context(), method, "http://localhost/"+path, strings.NewReader("{}"))
		r.Header.Set("Content-Type", "application/json")
		w := httptest.NewRecorder()
		site.ServeHTTP(w, r)
		require.Equal(t, http.StatusOK, w.Code, path)
		s.add(surface, w.Body.String())
	}
	page, err := gate.AsOperator().List(t.Context(), &approval.Filter{Limit: 1000})
	require.NoError(t, err)
	shownStates := map[approval.State]bool{}
	for _, r := range page.Requests {
		path := "requests/" + r.ID
		visit("page", http.MethodPost, path+"/reveal")
		for _, suffix := range []string{"", "/plan", "/plan.txt"} {
			visit("page", http.MethodGet, path+suffix)
		}
		visit("api", http.MethodPost, "api/v1/"+path+"/reveal")
		visit("api", http.MethodGet, "api/v1/"+path)
		if !shownStates[r.State] { // The command reads what the API does, and is slow to start.
			shownStates[r.State] = true
			s.add("command", u.ok("show", r.ID)+u.ok("reveal", r.ID))
		}
	}
	assert.True(t, shownStates[approval.StateExpired])
	visit("page", http.MethodGet, "history")
	s.add("events", u.ok("audit", "--json"))
}

// firstLeak returns the text around the first marker that it holds.
func firstLeak(text string, markers []string) string {
	for _, marker := range markers {
		if i := strings.Index(text, marker); i >= 0 {
			return text[max(0, i-300):min(len(text), i+100)]
		}
	}
	return ""
}

func TestAPasswordInAnAddressIsMaskedOnEverySurface(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]any{
		"in a summary too": "postgres://app:hunter2@dbhost/prod",
		"in a field":       map[string]string{"dsn": "app:hunter2@tcp(dbhost)/prod"},
		"beside its name":  []map[string]string{{"name": "DB_PWD", "value": "hunter2", "for": "dbhost"}},
	} {
		t.Run(name, func(t *testing.T) {
			shown := showEverywhere(t, value)
			for surface, text := range shown {
				assert.NotContains(t, text, "hunter2", surface)
				assert.Contains(t, text, "dbhost", surface)
			}
			for _, surface := range []string{"form", "page", "show"} {
				assert.Contains(t, shown[surface], "Hidden on a guess", surface)
			}
			assert.Regexp(t, "`planapply reveal [a-z0-9]{26}`", shown["form"])
			assert.Contains(t, shown["form"], "Choose a decision before you accept")
		})
	}
}

func TestTheCommandRevealsAGuess(t *testing.T) {
	u, store := newDesk(t)
	sh := newShop(t, store, "shop")
	guessed := sh.queue(approval.Principal{ID: "ana"}, order{Note: "see x://app:hunter2@dbhost", Cents: 5})
	assert.Contains(t, u.ok("reveal", guessed[:8], "--by", "sam", "--reason", "checking"), "x://app:hunter2@dbhost")
	assert.Regexp(t, `"kind":"revealed".*"by":\["sam"\].*checking`, u.ok("audit", "--json"))

	plain := sh.queue(approval.Principal{ID: "ana"}, order{Note: "plain", Cents: 5})
	assert.JSONEq(t, `{"revealed":[]}`, u.ok("reveal", "--json", plain))
}
