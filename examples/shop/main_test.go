package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// TestMain lets the test binary stand in for the command.
func TestMain(m *testing.M) {
	if os.Getenv("SHOP_TEST_MAIN") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func connect(t *testing.T, transport mcp.Transport) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func call(t *testing.T, session *mcp.ClientSession, tool string, args any) string {
	res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	require.NoError(t, err)
	return res.Content[0].(*mcp.TextContent).Text
}

func planRefund(t *testing.T, session *mcp.ClientSession, args refundArgs) (requestID string, apply map[string]string) {
	var plan struct {
		RequestID string `json:"request_id"`
		Ticket    string `json:"ticket"`
	}
	text := call(t, session, "refund_plan", args)
	require.NoError(t, json.Unmarshal([]byte(text), &plan), text)
	return plan.RequestID, map[string]string{"ticket": plan.Ticket}
}

// The README's walk: real processes, and a restart while the request waits.
func TestLargeRefundOverStdio(t *testing.T) {
	data := filepath.Join(t.TempDir(), "shop data?")
	start := func() *mcp.ClientSession {
		cmd := exec.Command(os.Args[0], "-dir", data)
		cmd.Env, cmd.Stderr = append(os.Environ(), "SHOP_TEST_MAIN=1"), t.Output()
		return connect(t, &mcp.CommandTransport{Command: cmd})
	}
	session := start()
	id, apply := planRefund(t, session, refundArgs{"A-1004", 4200_00})
	approve := func(reviewer string) {
		out, err := exec.Command("go", "run", "../../cmd/planapply", "approve", id, "--yes",
			"--store", filepath.Join(data, "approvals.db"), "--by", reviewer, "--role", "finance").CombinedOutput()
		require.NoError(t, err, "%s", out)
		t.Logf("%s", out)
	}
	require.Regexp(t, "^pending: .*2 finance reviewers", call(t, session, "refund_apply", apply))
	approve("kim")
	require.Regexp(t, "^pending: .*1 finance reviewer", call(t, session, "refund_apply", apply))
	require.NoError(t, session.Close())
	approve("lee")

	session = start()
	require.Eventually(t, func() bool {
		return strings.Contains(call(t, session, "check_status", map[string]string{"request_id": id}), `"state":"applied"`)
	}, time.Minute, 20*time.Millisecond, "the worker pays it")
	require.Contains(t, call(t, session, "refund_apply", apply), `"replayed":true`)
	require.Contains(t, call(t, session, "get_order", orderArgs{"A-1004"}), `"refunded_pence":420000`)
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestHTTPNeedsTokens(t *testing.T) {
	require.Equal(t, "127.0.0.1:8080", *addr)
	for _, list := range []string{"", "ana", "ana=short", "=0123456789abcdef", "ana=0123456789abcdef,bo=0123456789abcdef"} {
		require.ErrorContains(t, serveHTTP(t.Context(), nil, "127.0.0.1:0", list), "SHOP_TOKENS", list)
	}

	verify, err := verifier("ana=token-of-ana-0123, bo=token-of-bo-01234")
	require.NoError(t, err)
	web := httptest.NewServer(handler(newDesk(t).server, verify))
	t.Cleanup(web.Close)
	for _, client := range []*http.Client{web.Client(), {Transport: bearer("token-of-nobody-0")}} {
		res, err := client.Post(web.URL+"/mcp", "application/json", nil)
		require.NoError(t, err)
		require.NoError(t, res.Body.Close())
		require.Equal(t, http.StatusUnauthorized, res.StatusCode)
	}

	as := func(token bearer) *mcp.ClientSession {
		return connect(t, &mcp.StreamableClientTransport{Endpoint: web.URL + "/mcp", HTTPClient: &http.Client{Transport: token}})
	}
	ana, bo := as("token-of-ana-0123"), as("token-of-bo-01234")
	_, apply := planRefund(t, ana, refundArgs{"A-1001", 35_00})
	require.Regexp(t, "^invalid_ticket: ", call(t, bo, "refund_apply", apply))
	require.Contains(t, call(t, ana, "refund_apply", apply), `"status":"applied"`)
}
