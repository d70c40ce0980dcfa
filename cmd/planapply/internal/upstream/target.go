package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
	"github.com/planapply/planapply/toolcheck"
)

// A Target is the MCP server that a command line names.
type Target struct {
	url, tokenEnv string
	headerEnv     []string
	timeout       cli.SpanFlag
}

// Flags adds the flags that name a server and its credentials.
func (t *Target) Flags(cmd *cobra.Command) {
	cli.NameVar(cmd, &t.url, "url", "URL", "the server's HTTP endpoint, in place of a command")
	cli.NameVar(cmd, &t.tokenEnv, "token-env", "VARIABLE", "send this environment variable's value as a bearer token")
	cmd.Flags().StringArrayVar(&t.headerEnv, "header-env", nil, "send a header from the environment, as `HEADER=VARIABLE` (repeatable)")
	cmd.Flags().Var(&t.timeout, "timeout", "how long the server has to list its tools (default 1m)")
	cmd.ValidArgsFunction = nil
}

// Args checks that the command line names exactly one server.
func (t *Target) Args(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0 && cmd.ArgsLenAtDash() != 0:
		return cli.Usagef("put -- before the server's command")
	case (len(args) > 0) == (t.url != ""):
		return cli.Usagef("name one server: either -- COMMAND ARGS, or --url")
	case t.url == "" && (t.tokenEnv != "" || len(t.headerEnv) > 0):
		return cli.Usagef("--token-env and --header-env go with --url; a command inherits the environment")
	}
	return nil
}

// Timeout returns how long the server has to answer.
func (t *Target) Timeout() time.Duration { return cmp.Or(t.timeout.Duration, time.Minute) }

// HasURL reports whether the server is at --url, and not a command.
func (t *Target) HasURL() bool { return t.url != "" }

// Tools lists the tools of the server at --url, or of the one that command starts.
func (t *Target) Tools(ctx context.Context, command []string) (tools []*mcp.Tool, err error) {
	timeout := t.Timeout()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if t.url != "" {
		tools, err = t.overHTTP(ctx)
	} else {
		tools, err = overStdio(ctx, command)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("no answer within %s (see --timeout): %w", timeout, err)
	}
	return tools, err
}

func overStdio(ctx context.Context, command []string) ([]*mcp.Tool, error) {
	var said tail // What the server logs must not reach the terminal raw.
	tools, err := toolcheck.ListAll(ctx, func() (mcp.Transport, error) {
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		cmd.Stderr = &said
		cmd.WaitDelay = time.Second
		return &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Second}, nil
	})
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, terminal.Around(". It last wrote: ", said.String(), ""))
	}
	return tools, nil
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, b...)
	t.text = t.text[max(0, len(t.text)-1000):]
	return len(b), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(strings.Fields(string(t.text)), " ")
}

func (t *Target) overHTTP(ctx context.Context) ([]*mcp.Tool, error) {
	endpoint, err := t.Endpoint()
	if err != nil {
		return nil, err
	}
	client := endpoint.Client
	tools, err := toolcheck.ListAll(ctx, func() (mcp.Transport, error) {
		return &mcp.StreamableClientTransport{Endpoint: t.url, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, nil
	})
	if err == nil {
		return tools, nil
	}
	tools, sseErr := toolcheck.ListAll(ctx, func() (mcp.Transport, error) {
		return &mcp.SSEClientTransport{Endpoint: t.url, HTTPClient: client}, nil
	})
	if sseErr == nil {
		return tools, nil
	}
	return nil, errors.New(endpoint.WithoutSecrets(err.Error()))
}
