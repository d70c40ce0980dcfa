package mcpadapter_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/mcpadapter"
)

// report sends progress and a log message, as a handler that checks its errors would.
func report(ctx context.Context, req *mcp.CallToolRequest) error {
	return errors.Join(
		req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: "job", Progress: 1}),
		req.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "error", Data: "working"}), //nolint:staticcheck // Deprecated, and in use.
	)
}

func TestNotificationsAfterTheReply(t *testing.T) {
	for name, register := range map[string]func(*testing.T, *rig, mcp.ToolHandler){
		"Wrap": func(t *testing.T, r *rig, job mcp.ToolHandler) {
			tool := rawTool("purge", nil)
			h, err := r.Wrap(tool, job, &mcpadapter.GuardOptions[json.RawMessage]{RequiresApproval: verdict[json.RawMessage](approval.Allow())})
			require.NoError(t, err)
			r.server.AddTool(tool, h)
		},
		"Protect": func(t *testing.T, r *rig, job mcp.ToolHandler) {
			r.server.AddTool(rawTool("purge", nil), job)
			require.NoError(t, r.Protect(&mcpadapter.ProtectOptions{Auto: true, RequiresApproval: verdict[json.RawMessage](approval.Allow())}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, c *client) {
				t.Parallel()
				r := &rig{t: t, server: mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)}
				sent := recordNotifications(r.server)
				gate, err := approval.New(t.Context(), &approval.Options{Patience: 500 * time.Millisecond, Logger: slog.New(slog.DiscardHandler)})
				require.NoError(t, err)
				t.Cleanup(func() { gate.Close() })
				r.Adapter = mcpadapter.New(r.server, gate, nil)

				answered := make(chan struct{})
				errs := make(chan error, 2)
				register(t, r, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
					errs <- report(ctx, req)
					<-answered
					errs <- errors.Join(report(ctx, req),
						req.Session.NotifyElicitationComplete(ctx, &mcp.ElicitationCompleteParams{ElicitationID: "sign-in"}))
					return says("done"), nil
				})
				c.join(r)
				params := mcp.CallToolParams{Name: "purge"}
				if c.version == legacy {
					require.NoError(t, c.session.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "info"})) //nolint:staticcheck // As above.
				} else {
					params.Meta = mcp.Meta{"io.modelcontextprotocol/logLevel": "info"}
				}

				res := c.send(params)
				close(answered)
				res.refused(approval.ErrRunning)
				assert.NoError(t, <-errs)
				assert.NoError(t, <-errs)
				assert.Equal(t, []string{"notifications/progress", "notifications/message", "notifications/elicitation/complete"}, sent())
			})
		})
	}
}

// recordNotifications returns a function that lists what has reached the
// transport, apart from changes of the tool list. Call it before the adapter is made.
func recordNotifications(s *mcp.Server) func() []string {
	var mu sync.Mutex
	var methods []string
	s.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method != "notifications/tools/list_changed" {
				mu.Lock()
				methods = append(methods, method)
				mu.Unlock()
			}
			return next(ctx, method, req)
		}
	})
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return methods
	}
}
