// Package proxycmd holds the commands that put a gate in front of another MCP server.
package proxycmd

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
	"github.com/planapply/planapply/cmd/planapply/internal/cli"
	"github.com/planapply/planapply/cmd/planapply/internal/desk"
	"github.com/planapply/planapply/cmd/planapply/internal/upstream"
	"github.com/planapply/planapply/mcpadapter/proxy"
)

// maxMessage bounds one message from the client. It is far above go-sdk's
// default, so that the proxy refuses nothing that the server would take.
const maxMessage = 256 << 20

// proxyFlags are those of "planapply proxy".
type proxyFlags struct {
	serving     desk.Serving
	target      upstream.Target
	policyPath  string
	callTimeout cli.SpanFlag
}

// Proxy returns the command "planapply proxy".
func Proxy(a *cli.App) *cobra.Command {
	var f proxyFlags
	cmd := a.Command("proxy --server NAME (-- COMMAND ARGS | --url URL)", `Stand between a client and any MCP server, and ask before dangerous calls.

Put it before the server's command in the client's configuration. A tool passes
only if it is marked read-only and its name is not of high risk. Every other
call needs a person: in the client's form, or else through "planapply review".
A policy file changes that, and adds previews and pins. The command gets this
environment, less PLANAPPLY_*. The store is made if need be.`, f.checkArgs, func(ctx context.Context, command []string) error {
		return f.run(ctx, a, command)
	})
	f.serving.Flags(cmd, "this server's name in the store (required, since servers of one name share approvals)")
	f.target.Flags(cmd)
	cli.NameVar(cmd, &f.policyPath, "policy", "FILE", "a policy file, whose changes take effect while the proxy runs")
	cmd.Flags().Lookup("timeout").Usage = "how long the server has to start, to list its tools or to make a preview (default 1m)"
	cmd.Flags().Var(&f.callTimeout, "call-timeout", "how long an approved call may take before its outcome is unknown (default 5m)")
	return cmd
}

func (f *proxyFlags) checkArgs(cmd *cobra.Command, args []string) error {
	if f.serving.Gate.Name == "" {
		return cli.Usagef("give --server NAME, with a name of its own for each server that you proxy")
	}
	return f.target.Args(cmd, args)
}

func (f *proxyFlags) run(ctx context.Context, a *cli.App, command []string) error {
	behind := proxy.Upstream{Command: command}
	withoutSecrets := func(text string) string { return text }
	if f.target.HasURL() {
		endpoint, err := f.target.Endpoint()
		if err != nil {
			return err
		}
		behind = proxy.Upstream{URL: endpoint.URL, HTTPClient: endpoint.Client}
		withoutSecrets = endpoint.WithoutSecrets
	}
	if f.policyPath != "" {
		file, err := openPolicy(f.policyPath)
		if err != nil {
			return cli.Usagef("%v", err)
		}
		f.serving.Gate.Policy = file
	}
	f.serving.Gate.Timeout = f.callTimeout.Duration

	// Either signal would otherwise end this process on the spot, and leave the server running.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	return f.serving.With(ctx, a, func(gate *approval.Gate) error {
		opts := &proxy.Options{Adapter: f.serving.Adapter, Timeout: f.target.Timeout()}
		if err := proxy.Serve(ctx, &mcp.StdioTransport{MaxLineLength: maxMessage}, gate, behind, opts); err != nil {
			return errors.New(withoutSecrets(err.Error()))
		}
		return nil
	})
}

func openPolicy(path string) (*policy.File, error) {
	// A client's configuration has no shell to expand it.
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(home, rest)
	}
	return policy.Open(path, nil)
}
